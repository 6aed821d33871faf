import type { Endpoint } from '../balancing/cluster.ts';
import type { Service } from '../balancing/service.ts';
import type { Outcome } from '../balancing/strategy.ts';
import type { TrafficRecord } from '../telemetry/traffic-record.ts';
import type { RequestTrace } from '../tracing/request-trace.ts';
import type { DialFailure } from '../upstream/dialer.ts';
import { Permit } from './admit.ts';
import { AttemptTimer } from './attempt-timer.ts';
import { replyWithoutEndpoint, type Decision } from './decision.ts';
import { REPLIES, type LocalReply } from './local-replies.ts';
import { EndpointPicker } from './pick.ts';
import type { WorkerContext } from './worker-context.ts';

/** How long a request waits to hear of the endpoint that its young session names. */
export const SNAPSHOT_WAIT_MS = 500;
/** After this long, a request that is still failing to connect tries no further endpoint. */
export const CONNECT_BUDGET_MS = 10_000;

/** An HTTP request, a TCP or TLS connection, or a UDP flow. */
export interface Traffic {
  readonly clientAddress: string;
  readonly record: TrafficRecord | undefined;
  /** A sampled request has one, and a record too. */
  readonly trace?: RequestTrace | undefined;
  /** If not, it is answered at once where others would wait for a snapshot, a share or a permit. */
  readonly canWait: boolean;
  /** When its client had sent all of it, by `Date.now()`. 0 if it has no body, and `undefined` until then. */
  readonly sentAt: number | undefined;
  /** Matches its route anew, since the snapshot may have changed. That leads to `dispatch`, or to an answer. */
  route(now: number): void;
  /** It has a permit and an endpoint, and should begin an attempt. */
  onEndpoint(endpoint: Endpoint): void;
  fail(reply: LocalReply): void;
}

/**
 * Takes one request or stream through admit and pick, as often as it needs an endpoint. It does all waiting and all
 * failover, and reports each attempt's outcome once.
 */
export class Dispatcher {
  readonly picker = new EndpointPicker();
  /** When the search for a connection began, by `Date.now()`. */
  since: number;
  /** How long it has waited in queues and for filters. */
  queuedMs = 0;
  readonly #context: WorkerContext;
  readonly #traffic: Traffic;
  readonly #permit = new Permit();
  /** The Services whose permits it has waited for. */
  #awaited: Service[] | undefined = undefined;
  #failovers = 0;
  #isReleased = false;
  /** `excused`: a failure of this attempt is not the endpoint's fault. */
  #attempt: 'none' | 'open' | 'excused' = 'none';
  #timer: AttemptTimer | undefined = undefined;

  constructor(context: WorkerContext, traffic: Traffic, now: number) {
    this.#context = context;
    this.#traffic = traffic;
    this.since = now;
  }

  dispatch(decision: Decision, now: number): void {
    const { picker } = this;
    const traffic = this.#traffic;
    const patience = this.since + SNAPSHOT_WAIT_MS - now;
    if (decision.affinity.awaitsSnapshot && patience > 0 && traffic.canWait && !this.#awaited) {
      return this.#context.snapshot.onceChanged(patience, () => this.#routeAgain());
    }
    picker.chooseGroup(decision);
    const reply = this.#admitAndPick(now);
    this.#record(decision, reply, now);
    if (!reply) traffic.onEndpoint(picker.endpoint!);
    else if (!this.#awaitPermit(reply, now)) traffic.fail(reply);
  }

  /** A wait that ends now is no endpoint's fault, and is no part of the search for a connection. */
  onWaited(from = this.since): void {
    this.since = Date.now();
    this.queuedMs += this.since - from;
  }

  beginAttempt(isExcused = false): void {
    this.#attempt = isExcused ? 'excused' : 'open';
    this.#timer = AttemptTimer.start(this.picker.endpoint!);
  }

  /** The endpoint has sent something. */
  onAnswer(): void {
    this.picker.endpoint?.noteAnswer();
  }

  /**
   * The response has begun and is no failure so far, or a stream has connected. `isSample` is false where the time says
   * nothing of how long real work takes.
   */
  onHead(isSample: boolean): void {
    if (this.#attempt !== 'none') this.#timer?.onHead(isSample ? this.#traffic.sentAt : undefined);
    this.#permit.onHead();
  }

  /** The first call decides the outcome, and later ones do nothing. `release` ends an open attempt as `neither`. */
  endAttempt(judged: Outcome, reason?: string): void {
    if (this.#attempt === 'none') return;
    const outcome = judged === 'failure' && this.#attempt === 'excused' ? 'neither' : judged;
    const elapsedMs = this.#timer?.onOutcome(outcome, this.#traffic.sentAt) ?? 0;
    const { record } = this.#traffic;
    this.#attempt = 'none';
    if (record) {
      record.outcome = outcome;
      record.reason = reason;
    }
    this.#traffic.trace?.onOutcome(outcome, reason);
    this.#context.outcomes.report(this.picker.endpoint!, outcome, elapsedMs, reason);
  }

  /** The attempt got no connection, so nothing was sent. It goes to another endpoint, if time and endpoints are left. */
  failOver(failure: Exclude<DialFailure, 'handshake'>, reason: string): void {
    const { picker } = this;
    const now = Date.now();
    this.endAttempt(failure === 'unreachable' ? 'failure' : 'neither', reason);
    // Local ports run out for one endpoint at a time, so one other is worth a try.
    if (failure === 'shortage' && (picker.excluded.length > 0 || !picker.canMove))
      return this.#traffic.fail(REPLIES.noSocket);
    if (now - this.since > CONNECT_BUDGET_MS) return this.#traffic.fail(REPLIES.unreachable);
    picker.leave(failure === 'busy' && !picker.canMove ? undefined : 'exclude');
    this.#traffic.route(now);
  }

  /** Every way that a request or stream can end leads here. It may be called any number of times. */
  release(): void {
    this.#isReleased = true;
    this.endAttempt('neither');
    this.#timer?.onRelease();
    this.#timer = undefined;
    this.picker.leave();
    this.#permit.release();
  }

  /** The permit comes first where the Service is known. Where a hash or a lost session decides it, the pick does. */
  #admitAndPick(now: number): LocalReply | undefined {
    const { picker } = this;
    const early = picker.isClusterKnown ? this.#admit() : undefined;
    if (early) return early;
    return picker.pick(now) ? this.#admit() : replyWithoutEndpoint(picker.group);
  }

  #admit(): LocalReply | undefined {
    return this.#permit.take(this.picker.cluster!.service, this.#context.budget, this.#traffic.clientAddress);
  }

  #record({ affinity, pinnedBy }: Decision, reply: LocalReply | undefined, now: number): void {
    const { cluster, endpoint, excluded } = this.picker;
    const { record } = this.#traffic;
    if (!record) return;
    record.cluster = cluster;
    if (reply) return;
    if (excluded.length > this.#failovers) record.onRetry('failover');
    this.#failovers = excluded.length;
    record.onEndpoint(endpoint!, now);
    record.affinity = affinity;
    record.pinnedBy = pinnedBy;
  }

  /**
   * A request waits once for each Service: in its queue, or without one for the replica to get any share of a Gateway's
   * limit. It is routed and picked for again afterwards, which may lead to another Service.
   */
  #awaitPermit(reply: LocalReply, now: number): boolean {
    if (reply !== REPLIES.breakerOpen && reply !== REPLIES.noShare) return false;
    const { picker } = this;
    const { service } = picker.cluster!;
    if (!this.#traffic.canWait || this.#awaited?.includes(service)) return false;
    (this.#awaited ??= []).push(service);
    if (service.queue)
      this.#permit.wait(service, service.queue, picker.decision!.request, this.#traffic.record, (last) =>
        this.#onDequeued(last, now),
      );
    else if (reply !== REPLIES.noShare || !service.awaitShare(() => this.#routeAgain())) return false;
    picker.leave();
    return true;
  }

  #onDequeued(reply: LocalReply | undefined, joinedAt: number): void {
    if (reply) return this.#traffic.fail(reply);
    this.onWaited(joinedAt);
    this.#traffic.route(this.since);
  }

  #routeAgain(): void {
    if (!this.#isReleased) this.#traffic.route(Date.now());
  }
}
