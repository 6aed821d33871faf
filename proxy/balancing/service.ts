import type { Tally } from '../telemetry/tally.ts';
import type { Cluster } from './cluster.ts';
import type { Ledger } from './ledger.ts';
import { ShareQueue } from './share-queue.ts';

/** How long the departure of an endpoint is remembered: longer than any session counts as young. */
const DEPARTURE_MEMORY_MS = 30_000;

/** What the ports of one Service share: the circuit breaker, and the pods that sessions name. */
export class Service {
  /** `namespace/name` */
  readonly name: string;
  readonly ledger: Ledger;
  readonly tally: Tally;
  readonly clusters = new Set<Cluster>();
  limit = Infinity;
  /** The limit is the Gateway's, and the ledger holds this replica's share of it. */
  isShared = false;
  readonly #slot: number;
  #queue: ShareQueue | undefined = undefined;
  /** By endpoint id, oldest first. */
  readonly #departures = new Map<string, number>();

  constructor(name: string, ledger: Ledger, slot: number, tally: Tally) {
    this.name = name;
    this.tally = tally;
    this.ledger = ledger;
    this.#slot = slot;
  }

  /** Requests are counted without a limit too, so that one set later is exact at once. */
  takePermit(): boolean {
    return this.isShared ? this.ledger.enterWithinShare(this.#slot) : this.ledger.enterBelow(this.#slot, this.limit);
  }

  /** What `takePermit` would find. */
  get permits(): { readonly taken: number; readonly available: number } {
    return {
      taken: this.ledger.inFlight(this.#slot),
      available: this.isShared ? this.ledger.share(this.#slot) : this.limit,
    };
  }

  /** The replica has no share at all. */
  get lacksShare(): boolean {
    return this.isShared && this.ledger.share(this.#slot) === 0;
  }

  /** `false`: too many wait already. */
  awaitShare(wake: () => void): boolean {
    return (this.#queue ??= new ShareQueue(() => !this.lacksShare || this.clusters.size === 0)).join(wake);
  }

  releasePermit(): void {
    this.ledger.leave(this.#slot);
  }

  noteDeparture(endpointId: string, now: number): void {
    for (const [id, time] of this.#departures) {
      if (now - time < DEPARTURE_MEMORY_MS) break;
      this.#departures.delete(id);
    }
    this.#departures.delete(endpointId);
    this.#departures.set(endpointId, now);
  }

  departedAt(endpointId: string): number | undefined {
    return this.#departures.get(endpointId);
  }
}
