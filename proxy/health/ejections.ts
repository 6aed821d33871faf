import type { Logger } from '../../platform/log.ts';
import type { Endpoint } from '../balancing/endpoint.ts';
import { EJECTED } from '../balancing/ledger.ts';

/** An ejection lasts at most this many times the first. A pod that then serves for that long starts afresh. */
const MAX_MULTIPLE = 10;

interface Record {
  multiple: number;
  since: number;
  returnedAt: number;
}

/** Ends the ejections that workers begin. */
export class Ejections {
  readonly #log: Logger;
  readonly #records = new WeakMap<Endpoint, Record>();
  readonly #ejected = new Set<Endpoint>();

  constructor(log: Logger) {
    this.#log = log;
  }

  begin(endpoint: Endpoint, now: number): void {
    const baseMs = endpoint.cluster.spec.durations?.baseEjectionMs ?? 0;
    const last = this.#records.get(endpoint);
    const multiple =
      last && now - last.returnedAt < MAX_MULTIPLE * baseMs ? Math.min(MAX_MULTIPLE, last.multiple + 1) : 1;
    this.#records.set(endpoint, { multiple, since: now, returnedAt: Infinity });
    this.#ejected.add(endpoint);
    this.#log.warn({ endpoint: endpoint.name, forMs: multiple * baseMs }, 'endpoint ejected after 5xx responses');
  }

  /** The length comes from today's policy, so shortening or removing it frees a pod at once. */
  tick(now: number): void {
    for (const endpoint of this.#ejected) {
      const record = this.#records.get(endpoint)!;
      if (
        !endpoint.gone &&
        now < record.since + record.multiple * (endpoint.cluster.spec.durations?.baseEjectionMs ?? 0)
      )
        continue;
      this.#ejected.delete(endpoint);
      record.returnedAt = now;
      if (endpoint.gone) continue;
      endpoint.ledger.endFailures(endpoint.slot);
      endpoint.ledger.clear(endpoint.slot, EJECTED);
    }
  }
}
