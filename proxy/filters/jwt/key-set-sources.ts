// Where a filter's key set comes from. The remote key set of `jose` is not used: it reads a response of any size, and
// while the issuer is down it fetches for every request.
import { MAX_KEYS } from '../../../snapshot/key-set.ts';
import type { Secret } from '../../../snapshot/secret.ts';
import type { FilterServices } from '../filter.ts';
import { KeySet } from './key-set.ts';
import {
  KEY_SET_COOLDOWN_MS,
  KEY_SET_MAX_AGE_MS,
  KEY_SET_REFRESH_MS,
  KEY_SET_TIMEOUT_MS,
  MAX_KEY_SET_BYTES,
} from './limits.ts';

export interface KeySetSource {
  /** The same object for as long as the keys are the same. `undefined`: there are none that may be trusted. */
  current(now: number): KeySet | undefined;
  /** Whether it is time to `refresh`, even if no token needs a newer key. */
  isDue(now: number): boolean;
  /** Looks for newer keys, if it may. It never rejects. */
  refresh(): Promise<void> | undefined;
}

/** A key set in the snapshot's secrets, which may change while its filter stays. */
export class InlineKeys implements KeySetSource {
  readonly #read: () => Secret | undefined;
  #secret: Secret | undefined = undefined;
  #keys: KeySet | undefined = undefined;

  constructor(read: () => Secret | undefined) {
    this.#read = read;
  }

  current(): KeySet | undefined {
    const secret = this.#read();
    if (secret !== this.#secret) {
      this.#secret = secret;
      this.#keys = secret && KeySet.parse(secret.reveal(), true);
    }
    return this.#keys;
  }

  isDue(): boolean {
    return false;
  }

  refresh(): undefined {}
}

/** The clock may have been set back. */
function isWithin(ms: number, since: number, now: number): boolean {
  return Math.abs(now - since) < ms;
}

/** A key set that is fetched when a request needs it, so one that nobody uses costs nothing. */
export class RemoteKeys implements KeySetSource {
  readonly #fetch: () => Promise<string>;
  readonly #onFailure: (reason: string) => void;
  readonly #clock: () => number;
  #text = '';
  #keys: KeySet | undefined = undefined;
  #fetchedAt = -Infinity;
  #triedAt = -Infinity;
  #fetching: Promise<void> | undefined = undefined;

  constructor(fetch: () => Promise<string>, onFailure: (reason: string) => void, clock: () => number = Date.now) {
    this.#fetch = fetch;
    this.#onFailure = onFailure;
    this.#clock = clock;
  }

  current(now: number): KeySet | undefined {
    return isWithin(KEY_SET_MAX_AGE_MS, this.#fetchedAt, now) ? this.#keys : undefined;
  }

  isDue(now: number): boolean {
    return !isWithin(KEY_SET_REFRESH_MS, this.#fetchedAt, now);
  }

  refresh(): Promise<void> | undefined {
    if (isWithin(KEY_SET_COOLDOWN_MS, this.#triedAt, this.#clock())) return undefined;
    return (this.#fetching ??= this.#load().finally(() => {
      this.#triedAt = this.#clock();
      this.#fetching = undefined;
    }));
  }

  async #load(): Promise<void> {
    try {
      const text = await this.#fetch();
      const keys = this.#keys && text === this.#text ? this.#keys : KeySet.parse(text, false);
      if (!keys) return this.#onFailure(`the response is not a JSON Web Key Set of at most ${MAX_KEYS} keys`);
      this.#text = text;
      this.#keys = keys;
      this.#fetchedAt = this.#clock();
    } catch (error) {
      this.#onFailure((error as Error).message);
    }
  }
}

const shared = new Map<string, { readonly source: RemoteKeys; users: number }>();

/** All of a worker's filters with one URI have one source, which an edit of a filter keeps. */
export function shareRemoteKeys(
  uri: string,
  { httpsGet, warn }: FilterServices,
): { source: RemoteKeys; release: () => void } {
  const fetch = (): Promise<string> => httpsGet!(uri, { maxBytes: MAX_KEY_SET_BYTES, timeoutMs: KEY_SET_TIMEOUT_MS });
  // The query may hold a key.
  const onFailure = (reason: string): void => warn?.('cannot fetch a key set', { uri: uri.split('?')[0], reason });
  const entry = shared.get(uri) ?? { source: new RemoteKeys(fetch, onFailure), users: 0 };
  shared.set(uri, entry);
  entry.users++;
  const release = (): void => {
    if (--entry.users === 0) shared.delete(uri);
  };
  return { source: entry.source, release };
}
