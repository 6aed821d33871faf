import type { Endpoint } from '../balancing/endpoint.ts';
import { TlsProfiles, type PemSource } from './backend-tls.ts';
import { Dialler } from './dial.ts';
import type { Pool } from './endpoint-pool.ts';
import { Http1Pool } from './http1-pool.ts';
import { Http2Pool } from './http2-pool.ts';

/** One worker's ways to its backends. */
export class Pools {
  readonly dialler: Dialler;
  readonly tlsProfiles: TlsProfiles;
  readonly #pools = new Map<Endpoint, Pool[]>();

  constructor(onUnhealthy: (slot: number) => void, pemOf: PemSource, onWarning: (message: string) => void) {
    this.dialler = new Dialler(onUnhealthy, onWarning);
    this.tlsProfiles = new TlsProfiles(pemOf);
  }

  /** `clientCertificate` names a secret, and counts only if the endpoint's cluster uses TLS. */
  of(endpoint: Endpoint, http2: boolean, clientCertificate: string | undefined): Pool {
    const tls = this.tlsProfiles.of(endpoint.cluster, clientCertificate);
    let pools = this.#pools.get(endpoint);
    if (!pools) this.#pools.set(endpoint, (pools = []));
    for (const pool of pools) if (pool.http2 === http2 && pool.tls === tls && !pool.retired) return pool;
    const pool = new (http2 ? Http2Pool : Http1Pool)(endpoint, tls, this.dialler);
    pools.push(pool);
    return pool;
  }

  sweep(now: number): void {
    for (const [endpoint, pools] of this.#pools) {
      for (const pool of pools) {
        pool.sweep(now);
        if (!this.#isCurrent(endpoint, pool)) pool.retire();
      }
      const kept = pools.filter((pool) => !pool.retired || pool.busy);
      if (kept.length > 0) this.#pools.set(endpoint, kept);
      else this.#pools.delete(endpoint);
    }
  }

  #isCurrent({ gone, cluster }: Endpoint, { tls }: Pool): boolean {
    return !gone && tls === this.tlsProfiles.of(cluster, tls?.clientCertificate);
  }
}
