import { hash } from 'node:crypto';
import { once } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import type * as Iovalkey from 'iovalkey';
import { Backoff } from '../../../platform/backoff.ts';
import type { Secret } from '../../../snapshot/secret.ts';
import { COUNT_SCRIPT, type Rate } from './leaky-bucket.ts';
import { storeAccess, type StoreAccess, type StoreSettings } from './store-settings.ts';

const CONNECT_TIMEOUT_MS = 3000;
const [FIRST_RETRY_MS, MAX_RETRY_MS] = [100, 2000];
const KEEPALIVE_MS = 15_000;
/** Its key is gone within a few milliseconds. */
const PROBE_RATE: Rate = { requests: 1, perMs: 1, burst: 1 };

type Client = Iovalkey.Valkey & {
  count(key: string, requests: number, perMs: number, burst: number, cost: number): Promise<string>;
};

export interface StoreOptions {
  readonly settings: StoreSettings;
  readonly load: () => Promise<typeof Iovalkey>;
  /** The snapshot's credentials, as they are now. */
  readonly credentials: () => Secret | undefined;
  /** Called after each attempt to connect and each lost connection, with why the store cannot be used, or nothing. */
  readonly onState: (problem: string | undefined) => void;
}

/** Rejects after `ms`. A thread that was stalled first reads its sockets, so that the store is not blamed for that. */
function within<T>(ms: number, work: Promise<T>): Promise<T> {
  return new Promise((resolve, reject) => {
    const timer = setTimeout(() => setImmediate(reject, new Error(`it did not answer within ${ms} ms`)), ms);
    void work.then(resolve, reject).then(() => clearTimeout(timer));
  });
}

/**
 * One worker's connection to Valkey. Any error or late answer ends it. Requests do not wait for the store again until a
 * new connection has counted a probe, which also shows that the server is not read-only or full.
 */
export class Store {
  readonly #options: StoreOptions;
  readonly #backoff = new Backoff(FIRST_RETRY_MS, MAX_RETRY_MS);
  readonly #stopping = new AbortController();
  /** Present while the store can be used. */
  #connection: { readonly client: Client; readonly fail: (error: unknown) => void } | undefined;
  #onTried = (): void => {};
  /** Resolves when the first attempt to connect has ended, or has taken as long as a request may wait. */
  readonly tried: Promise<void>;

  constructor(options: StoreOptions) {
    this.#options = options;
    const tried = new Promise<void>((resolve) => (this.#onTried = resolve));
    this.tried = options
      .load()
      .then(() => within(options.settings.timeoutMs, tried))
      .catch(() => {});
    void this.#run();
  }

  get isUsable(): boolean {
    return this.#connection !== undefined;
  }

  /**
   * Call it only while `isUsable`. Resolves with the level that the request met, or with nothing if the store failed.
   * `gateway` and `filter` are `namespace/name`. The key may be a credential and of any length, so only its digest is sent.
   */
  async count(gateway: string, filter: string, key: string, rate: Rate, cost: 0 | 1): Promise<number | undefined> {
    const { client, fail } = this.#connection!;
    const { keyPrefix, timeoutMs } = this.#options.settings;
    const name = `${keyPrefix}:${gateway}:${filter}:${hash('sha256', key, 'base64url')}`;
    // One write for the requests of a turn of the event loop. Auto-pipelining would wait for the previous batch too.
    const { stream } = client;
    if (stream.writableCorked === 0) {
      stream.cork();
      setImmediate(() => stream.uncork());
    }
    try {
      const level = Number.parseFloat(
        await within(timeoutMs, client.count(name, rate.requests, rate.perMs, rate.burst, cost)),
      );
      if (!(level >= 0)) throw new Error('its answer is not a count');
      this.#backoff.reset();
      return level;
    } catch (error) {
      if (this.#connection?.client === client) this.#connection = undefined;
      fail(error);
      return undefined;
    }
  }

  stop(): void {
    this.#stopping.abort();
    this.#connection?.fail(undefined);
  }

  async #run(): Promise<void> {
    const { settings, credentials, onState } = this.#options;
    const { signal } = this.#stopping;
    while (!signal.aborted) {
      let access: StoreAccess | undefined;
      try {
        await this.#hold((access = storeAccess(settings, credentials())));
      } catch (error) {
        if (signal.aborted) return;
        const { message, code } = error as NodeJS.ErrnoException;
        // A server that does not know a command quotes its arguments.
        onState(access?.password ? (message || `${code}`).replaceAll(access.password, '[secret]') : message || code);
      }
      this.#onTried();
      await sleep(this.#backoff.nextMs(), undefined, { signal }).catch(() => {});
    }
  }

  /** Holds one connection, and rejects with why it ended. */
  async #hold(access: StoreAccess): Promise<void> {
    const { settings, load, onState } = this.#options;
    const client = new (await load()).Valkey({
      ...access,
      family: 0,
      keepAlive: KEEPALIVE_MS,
      retryStrategy: () => null,
      enableOfflineQueue: false,
      enableReadyCheck: false,
      disconnectTimeout: 0,
      scripts: { count: { lua: COUNT_SCRIPT, numberOfKeys: 1 } },
    }) as Client;
    let fail!: (error: unknown) => void;
    const failure = new Promise<never>((_, reject) => (fail = reject));
    client.on('error', fail).on('end', () => fail(new Error('it closed the connection')));
    const { requests, perMs, burst } = PROBE_RATE;
    try {
      await within(CONNECT_TIMEOUT_MS, Promise.race([failure, once(client, 'ready')]));
      const probe = client.count(`${settings.keyPrefix}:probe`, requests, perMs, burst, 1);
      await within(settings.timeoutMs, Promise.race([failure, probe]));
      if (this.#stopping.signal.aborted) return;
      this.#connection = { client, fail };
      onState(undefined);
      this.#onTried();
      await failure;
    } finally {
      this.#connection = undefined;
      client.disconnect();
    }
  }
}
