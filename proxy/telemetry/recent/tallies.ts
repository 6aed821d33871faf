import type { Listener } from '../../../snapshot/types.ts';
import type { Cluster, Endpoint } from '../../balancing/cluster.ts';
import type { Split } from '../../balancing/split.ts';
import type { Outcome } from '../../balancing/strategy.ts';
import { LinkedList } from '../../budget/linked-list.ts';
import type { Request } from '../../routing/request.ts';
import { REJECTIONS, type Cause, type ConnectionFailure } from '../../stats/causes.ts';
import { CLIENT_LEFT } from '../../stats/service-stats.ts';
import { clipped, withoutParameters } from '../shown-text.ts';
import { LONG_WAIT_MS, MAX_FAILURES_OF_A_CAUSE, MAX_FAILURES_OF_A_KIND } from './limits.ts';
import { errorCell, packTallies, REQUESTS_CELL, Tally } from './tally.ts';
import { seriesKey } from './traffic.ts';
import type { Batch, ErrorCause, Failure, WorkerReading } from './types.ts';

/** What is read of the record of a request or stream. */
export interface Tallied {
  readonly split?: Split;
  readonly cluster?: Cluster;
  readonly endpoint?: Endpoint;
  /** Absent: no attempt was made. */
  readonly outcome?: Outcome;
  readonly reason?: string;
  readonly cause?: Cause;
  readonly details?: string;
  readonly filter?: string;
  readonly requestId?: string;
}

export interface TalliedRequest extends Tallied {
  readonly status: number;
  // By `Date.now()`. `respondedAt` is 0 without a response.
  readonly startedAt: number;
  readonly pickedAt: number;
  readonly respondedAt: number;
}

const RETRIED_CELL = errorCell(0, 'retried');

const ownerKey = ({ cluster, split }: Tallied): string =>
  cluster ? seriesKey('service', cluster.service.name) : seriesKey('elsewhere', split?.route ?? '');

const endpointKey = ({ cluster, name, address, port }: Endpoint): string =>
  seriesKey('endpoint', cluster.spec.name, name, address, port);

function causeOf({ cause, status, outcome, respondedAt }: TalliedRequest): ErrorCause | undefined {
  if (cause) return cause.name;
  if (status >= 500) return outcome ? 'backend' : 'direct_response';
  return status === CLIENT_LEFT && respondedAt === 0 ? 'client_left' : undefined;
}

/** What one worker has counted for the live page since its last batch. Only a series with traffic takes memory. */
export class Tallies {
  /** The requests without a response. */
  readonly pending = new LinkedList<TalliedRequest>();
  #keys: string[] = [];
  #tallies: Tally[] = [];
  /** By Service, endpoint, rule, listener or port. */
  #byOwner = new Map<object | number | undefined, Tally>();
  #bySplit = new Map<Split, Map<Cluster | undefined, Tally>>();
  #failures: Failure[] = [];
  /** How many of those have each status and cause. */
  #listed = new Tally();

  onRequest(record: TalliedRequest, request: Request | undefined, now: number): void {
    const { endpoint, outcome, respondedAt, status } = record;
    const own = this.#tallyOf(record);
    const cause = causeOf(record);
    own.add(REQUESTS_CELL);
    this.#countInSplit(record);
    if (cause) this.onError(record, status, cause, request);
    if (!endpoint || !outcome) return;
    const pod = this.#tallyAt(endpoint);
    pod.add(REQUESTS_CELL);
    // A quick failure would make a Service look fast.
    if (respondedAt === 0 && cause !== 'timeout' && cause !== 'client_left') return;
    own.addLatency((respondedAt || now) - record.startedAt);
    pod.addLatency((respondedAt || now) - record.pickedAt);
  }

  /** For a stream, or for what could not be read as a request. */
  onUntimed(record: Tallied): void {
    this.#tallyOf(record).add(REQUESTS_CELL);
    this.#countInSplit(record);
    if (record.endpoint) this.#tallyAt(record.endpoint).add(REQUESTS_CELL);
  }

  /** For each attempt but the last. */
  onRetried(endpoint: Endpoint, outcome: Outcome): void {
    const pod = this.#tallyAt(endpoint);
    pod.add(REQUESTS_CELL);
    if (outcome === 'failure') pod.add(RETRIED_CELL);
  }

  onError(record: Tallied, status: number, cause: ErrorCause, request?: Request): void {
    const cell = errorCell(status, cause);
    const endpoint = record.outcome && record.endpoint;
    const isRejection = record.cause !== undefined && record.cause.index < REJECTIONS.length;
    if (endpoint && !isRejection) this.#tallyAt(endpoint).add(cell);
    else if (endpoint && record.outcome === 'failure') this.#tallyAt(endpoint).add(RETRIED_CELL);
    if (!this.#countError(this.#tallyOf(record), cell)) return;
    const { details, reason, filter, requestId } = record;
    this.#failures.push({
      at: Date.now(),
      status,
      cause,
      details,
      reason: reason === details ? undefined : reason,
      filter,
      route: record.split?.route,
      service: record.cluster?.service.name,
      endpoint: endpoint?.name,
      method: clipped(request?.head.method),
      host: clipped(request?.host),
      path: clipped(request && withoutParameters(request.path)),
      requestId,
    });
  }

  /** As it begins. The failed ones are weighed against these. */
  onHandshake(port: number, listener: Listener | undefined): void {
    this.#tallyOn(port, listener).add(REQUESTS_CELL);
  }

  onConnectionFailure(
    port: number,
    listener: Listener | undefined,
    serverName: string | undefined,
    { cause, details, reason }: ConnectionFailure,
  ): void {
    if (!this.#countError(this.#tallyOn(port, listener), errorCell(0, cause.name))) return;
    this.#failures.push({
      at: Date.now(),
      status: 0,
      cause: cause.name,
      details,
      reason,
      listener: { name: listener?.name ?? '', port },
      host: clipped(serverName),
    });
  }

  /** Starts afresh. There is no batch if there was no traffic. */
  takeBatch(): Batch | undefined {
    if (this.#keys.length === 0) return undefined;
    const batch = { keys: this.#keys, words: packTallies(this.#tallies), failures: this.#failures };
    this.#keys = [];
    this.#tallies = [];
    this.#byOwner = new Map();
    this.#bySplit = new Map();
    this.#failures = [];
    this.#listed = new Tally();
    return batch;
  }

  read(now: number): WorkerReading {
    const waiting = new Map<string, number>();
    this.pending.forEach((record) => {
      if (now - record.startedAt < LONG_WAIT_MS) return;
      for (const key of ['', ownerKey(record), ...(record.endpoint ? [endpointKey(record.endpoint)] : [])]) {
        waiting.set(key, (waiting.get(key) ?? 0) + 1);
      }
    });
    return { batch: this.takeBatch(), waiting };
  }

  /** Returns whether to list it. Of a flood, all but the first few of each batch are only counted. */
  #countError(tally: Tally, cell: number): boolean {
    return tally.add(cell) <= MAX_FAILURES_OF_A_KIND && this.#listed.add(cell) <= MAX_FAILURES_OF_A_CAUSE;
  }

  #countInSplit({ split, cluster, cause }: Tallied): void {
    if (!split || split.backends.length < 2 || (!cluster && cause?.name !== 'invalid_backend')) return;
    let byCluster = this.#bySplit.get(split);
    if (!byCluster) this.#bySplit.set(split, (byCluster = new Map()));
    const tally =
      byCluster.get(cluster) ??
      this.#open(byCluster, cluster, seriesKey('split', split.route, split.ruleIndex, cluster?.spec.name ?? ''));
    tally.add(REQUESTS_CELL);
  }

  #tallyOf(record: Tallied): Tally {
    const owner = record.cluster?.service ?? record.split;
    return this.#byOwner.get(owner) ?? this.#open(this.#byOwner, owner, ownerKey(record));
  }

  #tallyOn(port: number, listener: Listener | undefined): Tally {
    const owner = listener ?? port;
    return (
      this.#byOwner.get(owner) ?? this.#open(this.#byOwner, owner, seriesKey('listener', listener?.name ?? '', port))
    );
  }

  #tallyAt(endpoint: Endpoint): Tally {
    return this.#byOwner.get(endpoint) ?? this.#open(this.#byOwner, endpoint, endpointKey(endpoint));
  }

  #open<Owner>(index: Map<Owner, Tally>, owner: Owner, key: string): Tally {
    const tally = new Tally();
    index.set(owner, tally);
    this.#keys.push(key);
    this.#tallies.push(tally);
    return tally;
  }
}
