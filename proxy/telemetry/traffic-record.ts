import type { Cluster, Endpoint } from '../balancing/cluster.ts';
import type { Split } from '../balancing/split.ts';
import type { Outcome } from '../balancing/strategy.ts';
import type { CutReason } from '../budget/usage.ts';
import { NO_AFFINITY, type Affinity } from '../sessions/affinity.ts';
import { causeNamed, type Cause, type LocalError } from '../stats/causes.ts';
import {
  RETRIES,
  UNCOUNTED,
  ZONE_ATTEMPTS,
  type QUEUE_EXITS,
  type RETRY_KINDS,
  type ServiceStats,
} from '../stats/service-stats.ts';
import type { Tallies } from './recent/tallies.ts';

/** The client gets a reset. The status is that of a local reply with the same cause. */
const CUTS: Readonly<Record<CutReason, LocalError>> = {
  memory: { status: 503, cause: causeNamed('no_memory'), details: 'the proxy cut it to free memory' },
  descriptors: { status: 503, cause: causeNamed('no_socket'), details: 'the proxy cut it to free descriptors' },
  drain: { status: 503, cause: causeNamed('drain_timeout'), details: 'it was still open when the drain ended' },
  stalledBackend: { status: 504, cause: causeNamed('timeout'), details: 'the backend stopped reading the request' },
};

/** Where a worker counts. */
export interface Counting {
  readonly counts: boolean;
  /** For whatever reaches no Service. */
  readonly unrouted: ServiceStats;
  /** For the live page. Absent unless it counts. */
  readonly recent: Tallies | undefined;
}

/** What the metrics and the access log need to know of a request or a stream. The dispatcher fills it in. */
export class TrafficRecord {
  split: Split | undefined = undefined;
  cluster: Cluster | undefined = undefined;
  /** The last one that was picked. */
  endpoint: Endpoint | undefined = undefined;
  /** When that was, by `Date.now()`. */
  pickedAt = 0;
  affinity: Affinity = NO_AFFINITY;
  /** What chose the endpoint, if its strategy did not. */
  pinnedBy: 'Session' | 'Connection' | undefined = undefined;
  /** Of the last attempt. */
  outcome: Outcome | undefined = undefined;
  reason: string | undefined = undefined;
  cause: Cause | undefined = undefined;
  details: string | undefined = undefined;
  retries = 0;
  queuedMs: number | undefined = undefined;
  readonly #counting: Counting;

  constructor(counting: Counting) {
    this.#counting = counting;
  }

  get stats(): ServiceStats {
    return this.#counting.counts ? (this.cluster?.service.stats ?? this.#counting.unrouted) : UNCOUNTED;
  }

  protected get recent(): Tallies | undefined {
    return this.#counting.recent;
  }

  /** Before each attempt. A backendRef's filter may yet answer in its place. */
  onEndpoint(endpoint: Endpoint, now: number): void {
    if (this.outcome) this.recent?.onRetried(this.endpoint!, this.outcome);
    this.outcome = this.reason = undefined;
    this.endpoint = endpoint;
    this.pickedAt = now;
    const { preferredZone } = endpoint.cluster;
    if (preferredZone === undefined) return;
    this.stats.count(ZONE_ATTEMPTS.at[endpoint.zone === preferredZone ? 'same' : 'other']);
  }

  onDequeued(how: (typeof QUEUE_EXITS)[number], waitedMs: number): void {
    this.queuedMs = (this.queuedMs ?? 0) + waitedMs;
    this.stats.countQueueExit(how, waitedMs);
  }

  onRetry(kind: (typeof RETRY_KINDS)[number]): void {
    this.retries++;
    this.stats.count(RETRIES.at[kind]);
  }

  onCut(why: CutReason, endsCall = false): void {
    this.onLocalError(CUTS[why], endsCall);
  }

  onLocalError({ cause, details }: LocalError, _endsCall = false): void {
    this.cause = cause;
    this.details = details;
  }
}
