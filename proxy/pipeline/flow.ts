import type {
  Downstream,
  Headers,
  Refusal,
  RequestHandler,
  RequestHead,
  ResponseHandler,
  ResponseHead,
  Upstream,
  UpstreamConnection,
  UpstreamFailure,
} from '../exchange.ts';
import type { FilterChain } from '../filters/chain.ts';
import { isGrpc } from '../headers.ts';
import { ejectsOutlier } from '../health/outliers.ts';
import { PAUSED_BODY_BYTES, REQUEST_BYTES, TLS_BYTES, weightOfHead } from '../memory-weights.ts';
import type { Client } from '../routing/client.ts';
import { Request } from '../routing/request.ts';
import { readAffinity } from '../sessions/affinity.ts';
import { withSessionCookies } from '../sessions/issue.ts';
import type { RequestRecord } from '../telemetry/request-record.ts';
import type { ConnectFailure, ConnectionUser, Pool } from '../upstream/endpoint-pool.ts';
import { forwardedHead, forwardedTrailers } from './forwarding.ts';
import type { LiveMirror, LiveRule } from './live-rule.ts';
import { startMirrors } from './mirror.ts';
import type { Pipeline } from './pipeline.ts';
import { CONNECT_BUDGET_MS, Placement } from './placement.ts';
import { grpcReplyHead, grpcTrailers, REPLIES, replyHead, type Reply } from './replies.ts';
import { RequestBody } from './request-body.ts';
import { isSafeToRepeat, maxResends, retryDelayMs, type Failure } from './retries.ts';

/** How long a request waits to hear of the endpoint that its young session names. */
export const SNAPSHOT_WAIT_MS = 500;
/** The longest delay that a timer can hold. */
const MAX_TIMER_MS = 2 ** 31 - 1;

/** One request, from its head to the end of its response. */
export class Flow implements RequestHandler, ResponseHandler, ConnectionUser {
  readonly #pipeline: Pipeline;
  readonly #client: Client;
  readonly #downstream: Downstream;
  /** A mirrored request is given its rule. */
  readonly #givenRule: LiveRule | undefined;
  readonly #placement = new Placement();
  readonly #body = new RequestBody();
  #request!: Request;
  /** A mirrored request has none. */
  #record: RequestRecord | undefined = undefined;
  #rule: LiveRule | undefined = undefined;
  #filters: FilterChain | undefined = undefined;
  #pool: Pool | undefined = undefined;
  #upstream: Upstream | undefined = undefined;
  #response: ResponseHead | undefined = undefined;
  #phase: 'requesting' | 'responding' | 'tunnel' | 'halfClosed' | 'finished' = 'requesting';
  #triedSince = 0;
  #deadline: NodeJS.Timeout | undefined = undefined;
  /** The timeout of the current try, or the wait before the next. */
  #tryTimer: NodeJS.Timeout | undefined = undefined;
  #resends = 0;
  #retries = 0;
  #ownBytes = 0;
  #isRequestPaused = false;
  #isResponsePaused = false;

  constructor(pipeline: Pipeline, client: Client, downstream: Downstream, rule?: LiveRule) {
    this.#pipeline = pipeline;
    this.#client = client;
    this.#downstream = downstream;
    this.#givenRule = rule;
  }

  get heldBytes(): number {
    const http2 = this.#pool?.http2 === true;
    // No drain need follow a body's end. HTTP/2 may hold its last chunks until the backend has answered.
    const isSent = this.#body.ended && (!http2 || this.#response !== undefined);
    const paused = Number(this.#isRequestPaused && !isSent) + Number(this.#isResponsePaused && http2);
    const tlsBytes = this.#pool?.tls && !http2 ? TLS_BYTES : 0;
    return this.#ownBytes + tlsBytes + this.#body.heldBytes + paused * PAUSED_BODY_BYTES;
  }

  onRequestHead(head: RequestHead): void {
    this.#pipeline.memory.expect((this.#ownBytes = REQUEST_BYTES + weightOfHead(head)));
    const now = Date.now();
    if (!this.#givenRule) this.#record = this.#pipeline.observer.request(this.#client, head, now);
    const request = Request.from(head, this.#client);
    if (!request) return this.#reply(REPLIES.badPath, head);
    this.#request = request;
    this.#dispatch((this.#triedSince = now));
  }

  onRequestData(chunk: Buffer): boolean {
    this.#pipeline.memory.expect(chunk.length);
    this.#isRequestPaused = !this.#body.data(chunk, this.#upstream);
    if (this.#isRequestPaused) this.#pipeline.memory.expect(PAUSED_BODY_BYTES);
    return !this.#isRequestPaused;
  }

  onRequestEnd(trailers: Headers | undefined): void {
    this.#body.end(trailers && forwardedTrailers(trailers), this.#upstream);
    if (this.#phase === 'halfClosed') this.#finish();
  }

  onClientAbort(refusal?: Refusal): void {
    this.#record?.onClientAbort(refusal);
    this.#endTry();
    this.#finish();
  }

  onClientDrain(): void {
    this.#isResponsePaused = false;
    this.#upstream?.resume();
  }

  onConnection(connection: UpstreamConnection): boolean {
    if (this.#phase === 'finished') return false;
    const head = forwardedHead(this.#request);
    this.#filters?.editRequest(head, this.#request);
    this.#upstream = connection.send(head, this);
    this.#record?.onSent();
    const timeoutMs = this.#rule!.spec.timeouts?.backendRequestMs;
    if (timeoutMs) this.#tryTimer = setTimeout(() => this.#onFailure('timeout'), Math.min(timeoutMs, MAX_TIMER_MS));
    if (this.#body.replay(this.#upstream)) this.onUpstreamDrain();
    return true;
  }

  onNoConnection(failure: ConnectFailure): void {
    if (this.#phase === 'finished') return;
    // A pod that is stopping drops what it has just accepted, which a second try tells from a fault of configuration.
    if (failure !== 'unreachable') return this.#resends === 0 ? this.#resend() : this.#reply(REPLIES[failure]);
    this.#placement.giveUpEndpoint();
    const now = Date.now();
    if (now - this.#triedSince > CONNECT_BUDGET_MS) this.#reply(REPLIES.unreachable);
    else this.#dispatch(now);
  }

  onResponseHead(head: ResponseHead): void {
    if (head.status < 200 && head.status !== 101) return this.#downstream.head(head);
    const endpoint = this.#placement.endpoint!;
    if (ejectsOutlier(endpoint, head.status)) this.#pipeline.onEjected(endpoint);
    if (this.#rule!.spec.retry?.codes.includes(head.status) && this.#retry()) return;
    this.#phase = head.status === 101 ? 'tunnel' : 'responding';
    this.#response = head;
    this.#record?.onStatus(head.status);
    this.#body.forget();
    if (head.status === 101) this.#clearTimers();
    this.#respond(head, true);
  }

  onResponseData(chunk: Buffer): boolean {
    this.#record?.onResponseData(chunk.length);
    this.#isResponsePaused = !this.#downstream.data(chunk);
    this.#pipeline.memory.expect(chunk.length + (this.#isResponsePaused ? PAUSED_BODY_BYTES : 0));
    return !this.#isResponsePaused;
  }

  onResponseEnd(trailers: Headers | undefined): void {
    if (this.#phase === 'tunnel' && !this.#body.ended) this.#phase = 'halfClosed';
    else this.#finish();
    this.#downstream.end(trailers);
  }

  onUpstreamAbort(failure: UpstreamFailure): void {
    this.#onFailure(failure);
  }

  onUpstreamDrain(): void {
    this.#isRequestPaused = false;
    this.#downstream.resume();
  }

  /** Each try starts from the route, since the snapshot may have changed since the last. */
  #dispatch(now: number): void {
    const { snapshot } = this.#pipeline;
    const placement = this.#placement;
    const request = this.#request;
    const rule = this.#givenRule ?? snapshot.match(request);
    if (typeof rule === 'string') return this.#reply(REPLIES[rule]);
    const timeoutMs = this.#rule ? undefined : rule.spec.timeouts?.requestMs;
    if (timeoutMs) this.#deadline = setTimeout(() => this.#fail(REPLIES.timeout), Math.min(timeoutMs, MAX_TIMER_MS));
    this.#rule = rule;
    this.#record?.onRouted(rule.split);
    if (this.#isAnsweredBy(rule.filters)) return;

    placement.affinity = readAffinity(snapshot, request, rule.split.clusters, placement.tried, now);
    const patience = this.#triedSince + SNAPSHOT_WAIT_MS - now;
    if (placement.affinity.awaitsSnapshot && patience > 0) return this.#awaitSnapshot(patience);

    const refusal = placement.place(request, rule.split, now);
    this.#record?.onPlaced(placement, refusal);
    if (refusal) return this.#refuse(refusal);
    const backend = rule.backends[placement.backendIndex(rule.split)]!;
    if (this.#isAnsweredBy(backend.filters)) return;
    if (backend.mirrors.length > 0 && !this.#pool) this.#startMirrors(backend.mirrors);

    const pool = this.#choosePool(backend.http2 && request.head.upgrade === undefined);
    const idle = this.#resends > 0 ? undefined : pool.takeIdle();
    if (idle) this.onConnection(idle);
    else pool.connect(this);
  }

  #choosePool(http2: boolean): Pool {
    const { snapshot, pools } = this.#pipeline;
    const endpoint = this.#placement.endpoint!;
    const identity = endpoint.cluster.spec.tls && snapshot.listenerOf(this.#request)?.backendCertificate;
    return (this.#pool = pools.of(endpoint, http2, identity));
  }

  #awaitSnapshot(timeoutMs: number): void {
    this.#pipeline.snapshot.onceChanged(timeoutMs, () => this.#resume());
  }

  #refuse(refusal: Reply): void {
    if (!this.#placement.awaitsShare(refusal, () => this.#resume())) this.#reply(refusal);
  }

  #resume(): void {
    if (this.#phase !== 'finished') this.#dispatch(Date.now());
  }

  #isAnsweredBy(filters: FilterChain | undefined): boolean {
    this.#filters = filters;
    const head = filters?.answer(this.#request);
    if (head) this.#answer(head, undefined);
    return head !== undefined;
  }

  #startMirrors(mirrors: readonly LiveMirror[]): void {
    const copy = (downstream: Downstream, rule: LiveRule): Flow =>
      new Flow(this.#pipeline, this.#client, downstream, rule);
    for (const mirror of startMirrors(mirrors, this.#client, this.#request.head, copy)) this.#body.copyTo(mirror);
  }

  #onFailure(failure: Failure): void {
    this.#endTry();
    if (this.#body.replayable && isSafeToRepeat(this.#request.head.method, failure)) {
      if (this.#resends < maxResends(failure)) return this.#resend();
      if (this.#retry()) return;
    }
    this.#fail(REPLIES[failure === 'unsent' ? 'unanswered' : failure]);
  }

  /** The same endpoint keeps the session. If it has stopped, it refuses, and the request moves on as any would. */
  #resend(): void {
    this.#resends++;
    this.#triedSince = Date.now();
    if (this.#placement.endpoint!.gone) return this.onNoConnection('unreachable');
    this.#record?.onRetry('resend');
    this.#choosePool(this.#pool!.http2).connect(this);
  }

  #retry(): boolean {
    const { retry } = this.#rule!.spec;
    if (!retry || this.#retries >= retry.attempts || !this.#body.replayable) return false;
    this.#retries++;
    this.#record?.onRetry('rule');
    this.#endTry();
    this.#placement.preferAnotherEndpoint();
    this.#tryTimer = setTimeout(
      () => this.#dispatch((this.#triedSince = Date.now())),
      Math.min(retryDelayMs(retry), MAX_TIMER_MS),
    );
    return true;
  }

  #endTry(): void {
    this.#upstream?.abort();
    this.#upstream = undefined;
    clearTimeout(this.#tryTimer);
  }

  #fail(reply: Reply): void {
    this.#endTry();
    if (this.#phase === 'requesting') return this.#reply(reply);
    this.#record?.onFailure(reply);
    this.#finish();
    // A gRPC client would report a reset as INTERNAL, and not know to try again.
    const endsInStatus = this.#request.head.acceptsTrailers && isGrpc(this.#response!);
    if (endsInStatus) this.#downstream.end(grpcTrailers(reply));
    else this.#downstream.abort();
  }

  #reply(reply: Reply, request: RequestHead = this.#request.head): void {
    this.#record?.onFailure(reply);
    if (isGrpc(request)) this.#answer(grpcReplyHead(reply), undefined);
    else this.#answer(replyHead(reply), reply.body);
  }

  #answer(head: ResponseHead, body: Buffer | undefined): void {
    this.#record?.onStatus(head.status);
    this.#finish();
    this.#respond(head, false);
    if (body) this.#downstream.data(body);
    this.#downstream.end();
  }

  /** Cookies come after the filters, so that none can drop them or make their response public. */
  #respond(head: ResponseHead, fromBackend: boolean): void {
    const { affinity, endpoint } = this.#placement;
    if (this.#filters) head.headers = this.#filters.editResponse(head.headers, this.#request);
    if (fromBackend || affinity.honoured) {
      head.headers = withSessionCookies(
        head.headers,
        this.#pipeline.snapshot,
        this.#request,
        affinity,
        endpoint,
        Date.now(),
      );
    }
    this.#downstream.head(head);
  }

  #clearTimers(): void {
    if (this.#deadline) clearTimeout(this.#deadline);
    if (this.#tryTimer) clearTimeout(this.#tryTimer);
  }

  /** Every way that a request can end leads here. */
  #finish(): void {
    this.#phase = 'finished';
    this.#record?.end(this.#pipeline.snapshot, this.#request);
    this.#record = undefined;
    this.#placement.release();
    this.#body.abandon();
    this.#clearTimers();
  }
}
