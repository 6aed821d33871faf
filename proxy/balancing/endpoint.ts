import { hash } from 'node:crypto';
import type { Endpoint as EndpointSpec } from '../../snapshot/types.ts';
import type { Cluster } from './cluster.ts';
import type { Health, Ledger } from './ledger.ts';
import type { RingSeeds } from './ring.ts';

export const ENDPOINT_ID_BYTES = 10;

/** A worker's view of one pod behind one Service port. It lives as long as the pod keeps its address. */
export class Endpoint implements RingSeeds {
  readonly name: string;
  readonly address: string;
  readonly port: number;
  readonly cluster: Cluster;
  readonly ledger: Ledger;
  readonly slot: number;
  /** What a session knows it by, in hex. */
  readonly id: string;
  readonly seedA: number;
  readonly seedB: number;
  draining = false;
  /** It has left the snapshot. Its slot stays its own only while it has requests in flight. */
  gone = false;

  constructor({ name, address, port }: EndpointSpec, cluster: Cluster, slot: number) {
    const digest = hash('sha256', name, 'buffer');
    this.name = name;
    this.address = address;
    this.port = port;
    this.cluster = cluster;
    this.ledger = cluster.service.ledger;
    this.slot = slot;
    this.id = digest.toString('hex', 0, ENDPOINT_ID_BYTES);
    this.seedA = digest.readInt32BE(0);
    this.seedB = digest.readInt32BE(4);
  }

  get health(): Health {
    return this.ledger.health(this.slot);
  }

  enter(): this {
    this.ledger.enter(this.slot);
    return this;
  }

  leave(): void {
    this.ledger.leave(this.slot);
  }
}
