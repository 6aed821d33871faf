// The attempt phase: get a connection to the endpoint, send the request, and judge what comes back.
import type { Rule } from '../../snapshot/types.ts';
import { PAUSED_BODY_BYTES, TLS_BYTES } from '../budget/memory-weights.ts';
import type {
  Headers,
  RequestHead,
  ResponseHandler,
  ResponseHead,
  Upstream,
  UpstreamConnection,
  UpstreamFailure,
} from '../http/exchange.ts';
import { DEADLINE_EXCEEDED, failureStatusOf, grpcStatusOf, isGrpcCall } from '../http/grpc-status.ts';
import type { Request } from '../routing/request.ts';
import { RETRY_OVERFLOWS } from '../stats/service-stats.ts';
import type { RequestRecord } from '../telemetry/request-record.ts';
import type { ConnectFailure, ConnectionUser, Pool, Reuse } from '../upstream/connection-pool.ts';
import { beginsHandshake } from '../upstream/private-pools.ts';
import type { Dispatcher, Traffic } from './dispatcher.ts';
import { REPLIES, type LocalReply } from './local-replies.ts';
import type { RequestBody } from './request-body.ts';
import { isRepeatable, retryDelayMs, RetryState, type FailedAttempt, type NextAttempt } from './retry.ts';
import { after } from './timer.ts';
import type { WorkerContext } from './worker-context.ts';

/** A reused connection that is lost within this time of a request was already being closed, as far as we can tell. */
const CLOSE_RACE_MS = 1000;

/** A backend that closes after waiting this long for the client may be enforcing its own timeout. */
export const SLOW_CLIENT_MS = 1000;

/** What the attempts need of their request. It hears only of the response that is passed on. */
export interface Requester extends Traffic, Omit<ResponseHandler, 'onUpstreamAbort'> {
  readonly request: Request;
  readonly record: RequestRecord | undefined;
  readonly dispatcher: Dispatcher;
  readonly body: RequestBody;
  /** A gRPC client's own deadline has passed. What follows from that is no fault of the endpoint. */
  readonly isPastGrpcTimeout: boolean;
  /** That of the picked endpoint. */
  poolOf(http2: boolean, head: RequestHead): Pool;
}

/** The attempts of one request, one at a time. */
export class Attempts implements ConnectionUser, ResponseHandler {
  /** Of the latest attempt. */
  pool: Pool | undefined = undefined;
  upstream: Upstream | undefined = undefined;
  reuse: Reuse = 'any';
  readonly #context: WorkerContext;
  readonly #requester: Requester;
  #rule!: Rule;
  #head!: RequestHead;
  #isBackendHttp2 = false;
  #isOnReusedConnection = false;
  #isResponding = false;
  /** When the client paused the response. 0 while it flows. */
  #pausedAt = 0;
  #earlierPausesMs = 0;
  /** The timeout of the current attempt, or the wait before the next. */
  #timer: NodeJS.Timeout | undefined = undefined;
  #retryState: RetryState | undefined = undefined;
  #areOver = false;

  constructor(context: WorkerContext, requester: Requester) {
    this.#context = context;
    this.#requester = requester;
  }

  get isGrpcCall(): boolean {
    return this.pool?.http2 === true && isGrpcCall(this.#head);
  }

  /** An estimate of what both bodies and its own connection to the backend hold. */
  get heldBytes(): number {
    const { body } = this.#requester;
    const http2 = this.pool?.http2 === true;
    // No drain need follow a body's end. HTTP/2 may hold its last chunks until the backend has answered.
    const isSent = body.ended && (!http2 || this.#isResponding);
    const paused = Number(body.isPaused && !isSent) + Number(this.#pausedAt > 0 && http2);
    const connectionBytes = (this.upstream?.kernelBytes ?? 0) + (this.pool?.tls && !http2 ? TLS_BYTES : 0);
    return body.heldBytes + paused * PAUSED_BODY_BYTES + connectionBytes;
  }

  /** The request has an endpoint. `http2` is what its backend speaks. */
  begin(rule: Rule, head: RequestHead, http2: boolean): void {
    const { dispatcher, trace } = this.#requester;
    const isUpgrade = head.upgrade !== undefined;
    this.#rule = rule;
    this.#head = head;
    this.#isBackendHttp2 = http2;
    if (!this.pool) dispatcher.picker.endpoint!.cluster.service.retryBudget?.countRequest(Date.now());
    const pool = (this.pool = this.#requester.poolOf(http2 && !isUpgrade, head));
    if (this.reuse === 'any' && this.#needsRecentConnection(pool)) this.reuse = 'recent';
    // An upgrade needs HTTP/1.1, which an HTTP/2 backend may refuse. A client must not get it ejected that way.
    dispatcher.beginAttempt(http2 && isUpgrade);
    trace?.onAttempt(head, this.#requester.record!, this.#requester.request);
    const idle = pool.takeIdle(this.reuse);
    if (idle) this.onConnection(idle);
    else pool.connect(this);
  }

  onConnection(connection: UpstreamConnection): boolean {
    if (this.#areOver) return false;
    const requester = this.#requester;
    this.#isOnReusedConnection = connection.reused;
    this.upstream = connection.send(requester.trace?.onConnection(this.#head) ?? this.#head, this);
    requester.record?.onSent();
    const timeoutMs = this.#rule.timeouts?.backendRequestMs;
    if (timeoutMs) this.#timer = after(timeoutMs, () => this.#onAttemptTimeout());
    if (requester.body.replay(this.upstream)) requester.onUpstreamDrain();
    return true;
  }

  onNoConnection(failure: ConnectFailure, reason: string): void {
    if (this.#areOver) return;
    const { dispatcher } = this.#requester;
    if (failure !== 'handshake' && failure !== 'notHttp2') return dispatcher.failOver(failure, reason);
    if (failure === 'notHttp2') this.#context.outcomes.logMalformed(dispatcher.picker.endpoint!, reason);
    dispatcher.endAttempt('failure', reason);
    this.#continueWith(this.#retries?.afterFailedHandshake(dispatcher.picker), REPLIES[failure]);
  }

  onResponseHead(head: ResponseHead): void {
    const { status, headers } = head;
    const { dispatcher, record } = this.#requester;
    dispatcher.onAnswer();
    if (status < 200 && status !== 101) return this.#requester.onResponseHead(head);
    const grpcStatus = grpcStatusOf(headers);
    this.#requester.trace?.onResponse(status, grpcStatus);
    const next = this.#rule.retry && this.#withinBudget(this.#retries?.afterStatus(status, this.#rule.retry));
    if (status >= 500) dispatcher.endAttempt('failure', `status ${status}`);
    // A refusal is quick however busy the endpoint is.
    else if (!failureStatusOf(grpcStatus) && !next) dispatcher.onHead(status < 400 && !grpcStatus);
    if (status < 500 && (grpcStatus !== undefined || status === 101 || next)) this.#endByGrpcStatus(grpcStatus);
    if (next) return this.#retryLater();
    this.#isResponding = true;
    record?.onStatus(status);
    if (grpcStatus !== undefined) record?.onGrpcStatus(grpcStatus);
    this.#requester.onResponseHead(head);
  }

  onResponseData(chunk: Buffer): boolean {
    this.#requester.dispatcher.onAnswer();
    const isFlowing = this.#requester.onResponseData(chunk);
    this.#pausedAt = isFlowing ? 0 : this.#pausedAt || Date.now();
    return isFlowing;
  }

  resumeResponse(): void {
    this.#earlierPausesMs = this.#pausedMs;
    this.#pausedAt = 0;
    this.upstream?.resume();
  }

  onResponseEnd(trailers: Headers | undefined): void {
    const grpcStatus = trailers && grpcStatusOf(trailers);
    this.#requester.trace?.onResponse(undefined, grpcStatus);
    this.#endByGrpcStatus(grpcStatus);
    if (grpcStatus !== undefined) this.#requester.record?.onGrpcStatus(grpcStatus);
    this.#requester.onResponseEnd(trailers);
  }

  onUpstreamAbort(failure: UpstreamFailure, details?: string, grpcStatus?: number): void {
    const { dispatcher, isPastGrpcTimeout } = this.#requester;
    // A gRPC server cancels a call at its deadline, and that can reach us before our own timer fires.
    if (isPastGrpcTimeout) return this.#requester.fail(REPLIES.grpcTimeout);
    if (failure === 'headTooLarge') return this.#requester.fail(REPLIES.headTooLarge);
    const reply = REPLIES[failure === 'unsent' || failure === 'reset' ? 'unanswered' : failure];
    const reason = details ?? reply.details;
    const isCloseRace =
      this.#isOnReusedConnection &&
      (failure === 'unsent' || (failure === 'unanswered' && Date.now() - dispatcher.since < CLOSE_RACE_MS));
    if (failure === 'malformed') this.#context.outcomes.logMalformed(dispatcher.picker.endpoint!, reason);
    const isExcused = isCloseRace || (failure !== 'malformed' && this.#isClientSlow);
    dispatcher.endAttempt(isExcused ? 'neither' : 'failure', reason);
    this.#afterFailure(failure, isCloseRace, grpcStatus === undefined ? reply : { ...reply, grpcStatus });
  }

  onUpstreamDrain(): void {
    this.#requester.onUpstreamDrain();
  }

  /**
   * One of the rule's timeouts has passed, `queuedMs` of it in a queue or a filter. The endpoint has failed only if it
   * had a whole request for most of the time.
   */
  onTimeout(queuedMs = 0): void {
    const { body, dispatcher } = this.#requester;
    const wholeAt = Math.max(body.endedAt, dispatcher.since);
    const hadTime = !this.#awaitsClient && Date.now() - wholeAt >= wholeAt - dispatcher.since + queuedMs;
    dispatcher.endAttempt(hadTime && !this.#isResponding ? 'failure' : 'neither', REPLIES.timeout.details);
  }

  /** Gives up the current attempt. */
  abort(): void {
    this.upstream?.abort();
    this.upstream = undefined;
    clearTimeout(this.#timer);
  }

  /** There is no further attempt, and the current one has no timeout any more. */
  stop(): void {
    this.#areOver = true;
    if (this.#timer) clearTimeout(this.#timer);
  }

  /** There is none once the body is no longer held, since the request cannot be sent again. */
  get #retries(): RetryState | undefined {
    return this.#requester.body.replayable ? (this.#retryState ??= new RetryState()) : undefined;
  }

  /** The backend would read more of the request's body, and the client has not sent it. */
  get #awaitsClient(): boolean {
    const { ended, isPaused } = this.#requester.body;
    return this.upstream !== undefined && Boolean(this.#head.bodyLength) && !ended && !isPaused;
  }

  get #pausedMs(): number {
    return this.#earlierPausesMs + (this.#pausedAt && Date.now() - this.#pausedAt);
  }

  /** Backends close on clients that send or read slowly. A client must not get a pod ejected that way. */
  get #isClientSlow(): boolean {
    if (this.#isResponding) return this.#pausedMs >= SLOW_CLIENT_MS;
    return this.#awaitsClient && Date.now() - this.#requester.dispatcher.since >= SLOW_CLIENT_MS;
  }

  /** A request that cannot be sent again must not race a backend's idle timeout, unless only its own connection will do. */
  #needsRecentConnection(pool: Pool): boolean {
    if (isRepeatable(this.#head, this.#rule.retry)) return false;
    return !this.#context.pools.private.all.has(pool) || beginsHandshake(this.#head.headers);
  }

  #endByGrpcStatus(grpcStatus: number | undefined): void {
    const requester = this.#requester;
    if (!failureStatusOf(grpcStatus)) return requester.dispatcher.endAttempt('success');
    const isExcused = grpcStatus === DEADLINE_EXCEEDED && requester.isPastGrpcTimeout;
    requester.dispatcher.endAttempt(isExcused ? 'neither' : 'failure', `grpc-status ${grpcStatus}`);
  }

  #onAttemptTimeout(): void {
    this.onTimeout();
    this.#afterFailure('timeout', false, REPLIES.timeout);
  }

  #afterFailure(failure: FailedAttempt['failure'], isCloseRace: boolean, reply: LocalReply): void {
    const { picker } = this.#requester.dispatcher;
    this.abort();
    const attempt = { failure, isCloseRace, picker, method: this.#head.method, retry: this.#rule.retry };
    const next = this.#retries?.afterFailure(attempt);
    this.#continueWith(failure === 'unsent' ? next : this.#withinBudget(next), reply);
  }

  /** For a request that a backend may have read. The Service whose attempt failed pays for the next. */
  #withinBudget(next: NextAttempt): NextAttempt {
    const { dispatcher, record } = this.#requester;
    const budget = next && dispatcher.picker.endpoint!.cluster.service.retryBudget;
    if (!budget || budget.takeRetry(Date.now())) return next;
    record?.stats.count(RETRY_OVERFLOWS);
    return undefined;
  }

  #continueWith(next: NextAttempt, reply: LocalReply): void {
    if (next === undefined) this.#requester.fail(reply);
    else if (next === 'retryByRule') this.#retryLater();
    else this.#resend(next === 'resendHere');
  }

  #resend(stays: boolean): void {
    const { dispatcher, record } = this.#requester;
    const { picker } = dispatcher;
    this.reuse = 'none';
    dispatcher.since = Date.now();
    // A pinned request would come back to an endpoint that is only avoided.
    if (picker.endpoint!.gone || (!stays && picker.isPinned && picker.canMove)) {
      picker.leave('exclude');
    } else {
      record?.onRetry('resend');
      if (stays) {
        record?.onEndpoint(picker.endpoint!, dispatcher.since);
        return this.begin(this.#rule, this.#head, this.#isBackendHttp2);
      }
      picker.leave('avoid');
    }
    this.#requester.route(dispatcher.since);
  }

  #retryLater(): void {
    const { dispatcher, record } = this.#requester;
    this.reuse = 'recent';
    record?.onRetry('rule');
    this.abort();
    dispatcher.picker.leave('avoid');
    this.#timer = after(retryDelayMs(this.#rule.retry!), () => this.#requester.route((dispatcher.since = Date.now())));
  }
}
