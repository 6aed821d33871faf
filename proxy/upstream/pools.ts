import type { Endpoint } from '../balancing/cluster.ts';
import { HTTP2_BYTES, SOCKET_BYTES, TLS_BYTES } from '../budget/memory-weights.ts';
import type { Resource } from '../budget/usage.ts';
import type { RequestHead } from '../http/exchange.ts';
import type { TlsProfile } from '../transport/tls-profile.ts';
import { TlsProfiles, type PemSource } from './backend-tls.ts';
import type { Pool } from './connection-pool.ts';
import { Dialer } from './dialer.ts';
import { Http1Pool } from './http1-pool.ts';
import { Http2Pool } from './http2-pool.ts';
import { authenticatesConnection, PrivatePools, type Owner } from './private-pools.ts';

/** One worker's connection pools. */
export class Pools {
  readonly dialer: Dialer;
  readonly tlsProfiles: TlsProfiles;
  readonly private = new PrivatePools();
  readonly #shared = new Map<Endpoint, Pool[]>();

  constructor(
    onUnhealthy: (slot: number, reason: string) => void,
    pemOf: PemSource,
    onWarning: (message: string) => void,
  ) {
    this.dialer = new Dialer(onUnhealthy, onWarning);
    this.tlsProfiles = new TlsProfiles(pemOf);
  }

  /**
   * The pool for a request of `client` that is sent with this `head`. `clientCertificate` names a secret, and counts
   * only if the endpoint's cluster uses TLS.
   */
  of(
    endpoint: Endpoint,
    http2: boolean,
    clientCertificate: string | undefined,
    client: Owner,
    head: RequestHead,
  ): Pool {
    const tls = this.tlsProfiles.of(endpoint.cluster, clientCertificate);
    const own = this.private.get(client, endpoint.cluster);
    if (own?.endpoint === endpoint && own.http2 === http2 && own.tls === tls) return own;
    // The client has moved, and must authenticate again.
    own?.retire();
    if (authenticatesConnection(head.headers))
      return this.private.add(client, this.#create(endpoint, http2, tls, true));

    // Over TLS, a connection that can carry a body costs more, so other requests have their own.
    const uploads = !http2 && tls !== undefined && Boolean(head.bodyLength);
    let pools = this.#shared.get(endpoint);
    if (!pools) this.#shared.set(endpoint, (pools = []));
    for (const pool of pools) {
      if (pool.http2 !== http2 || pool.tls !== tls || pool.retired) continue;
      // Other requests keep one such connection in recent use, or each occasional POST would need a handshake.
      if (pool.uploads === uploads || (pool.uploads && pool.needsUse)) return pool;
    }
    const pool = this.#create(endpoint, http2, tls, uploads);
    if (uploads) pools.unshift(pool);
    else pools.push(pool);
    return pool;
  }

  get openSockets(): number {
    return this.dialer.openSockets;
  }

  /** What the idle connections take. */
  get idle(): Record<Resource, number> {
    const taken = { memory: 0, descriptors: 0 };
    for (const { idleCount, tls, http2 } of this.#all()) {
      taken.descriptors += idleCount;
      taken.memory += idleCount * (SOCKET_BYTES + (tls ? TLS_BYTES : 0) + (http2 ? HTTP2_BYTES : 0));
    }
    return taken;
  }

  /** Closes this fraction of each pool's idle connections. What is rounded off in one pool is carried to the next. */
  closeIdle(fraction: number): void {
    let owed = 0;
    for (const pool of this.#all()) {
      owed += pool.idleCount * fraction;
      const count = Math.min(Math.ceil(owed), pool.idleCount);
      if (count > 0) pool.closeIdle(count);
      owed -= count;
    }
  }

  sweep(now: number): void {
    for (const pool of this.#all()) {
      pool.sweep(now);
      if (!this.#isCurrent(pool)) pool.retire();
    }
    this.private.sweep();
    for (const [endpoint, pools] of this.#shared) {
      const kept = pools.filter((pool) => !pool.retired || pool.busy);
      if (kept.length > 0) this.#shared.set(endpoint, kept);
      else this.#shared.delete(endpoint);
    }
  }

  *#all(): Generator<Pool> {
    for (const pools of this.#shared.values()) yield* pools;
    yield* this.private.all;
  }

  #create(endpoint: Endpoint, http2: boolean, tls: TlsProfile | undefined, uploads: boolean): Pool {
    return http2 ? new Http2Pool(endpoint, tls, this.dialer) : new Http1Pool(endpoint, tls, this.dialer, uploads);
  }

  #isCurrent({ endpoint: { gone, cluster }, tls }: Pool): boolean {
    return !gone && tls === this.tlsProfiles.of(cluster, tls?.clientCertificate);
  }
}
