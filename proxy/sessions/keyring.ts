import type { Secret } from '../../snapshot/secret.ts';
import { MAX_SESSION_KEYS } from '../../snapshot/session-keys.ts';
import { isWellFormed, SessionKey, TOKEN_LENGTH, type Session } from './token.ts';

export interface OpenedSession extends Session {
  readonly service: string;
  /** The cookie has no token under one of our keys. */
  readonly lacksKey: boolean;
}

const MAX_VALUE_LENGTH = MAX_SESSION_KEYS * (TOKEN_LENGTH + 1);
const CACHE_GENERATION = 16_384;

/** A cookie's value is one token for each key, joined by dots. Any one is enough, so keys can rotate. */
export class Keyring {
  readonly #keys: readonly SessionKey[];
  // Only genuine values are cached. When the newer generation fills up, the older one is dropped.
  #newer = new Map<string, OpenedSession>();
  #older = new Map<string, OpenedSession>();

  constructor(secrets: readonly Secret[]) {
    this.#keys = secrets.map((secret) => new SessionKey(secret));
  }

  seal(session: Session, service: string): string {
    return this.#keys.map((key) => key.seal(session, service)).join('.');
  }

  open(value: string, service: string): OpenedSession | undefined {
    if (value.length > MAX_VALUE_LENGTH) return undefined;
    const session =
      this.#newer.get(value) ?? this.#remember(value, this.#older.get(value) ?? this.#verify(value, service));
    return session?.service === service ? session : undefined;
  }

  /** Why `open` refused a value. `foreign`: it bears the id of one of our keys, but is altered or another Service's. */
  whyRefused(value: string): 'unjudged' | 'malformed' | 'wrongKey' | 'foreign' {
    const tokens = value.split('.');
    if (value.length > MAX_VALUE_LENGTH || !tokens.some(isWellFormed)) return 'malformed';
    if (this.#keys.length === 0) return 'unjudged';
    return this.#keys.some((key) => tokens.some((token) => key.mayHaveSealed(token))) ? 'foreign' : 'wrongKey';
  }

  #verify(value: string, service: string): OpenedSession | undefined {
    const tokens = value.split('.');
    const lacksKey = !this.#keys.every((key) => tokens.some((token) => key.mayHaveSealed(token)));
    for (const key of this.#keys) {
      for (const token of tokens) {
        const session = key.open(token, service);
        if (session) return { ...session, service, lacksKey };
      }
    }
    return undefined;
  }

  #remember(value: string, session: OpenedSession | undefined): OpenedSession | undefined {
    if (!session) return undefined;
    if (this.#newer.size >= CACHE_GENERATION) [this.#older, this.#newer] = [this.#newer, new Map()];
    // The value is a slice of the request's head, and would keep all of it alive.
    this.#newer.set(structuredClone(value), session);
    return session;
  }
}
