// One HTTP request, from its head to the end of its response:
//
//   route ▶ filters ▶ admit ▶ pick ▶ attempt ▶ respond
//     ▲                                 │
//     └─────── failover or retry ───────┘
import type { KeySource } from '../balancing/key-reader.ts';
import { PAUSED_BODY_BYTES, REQUEST_BYTES, weightOfHead } from '../budget/memory-weights.ts';
import type { CutReason, Resource, Usage } from '../budget/usage.ts';
import type { CalledService, FilterAnswer } from '../filters/filter.ts';
import { FilteredRequest } from '../filters/filtered-request.ts';
import { areSameSteps, type Step } from '../filters/step.ts';
import type { BadRequest, Downstream, Headers, RequestHandler, RequestHead, ResponseHead } from '../http/exchange.ts';
import type { Client } from '../routing/client.ts';
import { Request } from '../routing/request.ts';
import { RequestRecord } from '../telemetry/request-record.ts';
import type { RequestTrace } from '../tracing/request-trace.ts';
import type { Pool } from '../upstream/connection-pool.ts';
import { Attempts, type Requester } from './attempts.ts';
import { Deadline, type Timed } from './deadline.ts';
import { decideRequest } from './decision.ts';
import { Dispatcher } from './dispatcher.ts';
import { Filtering, type Filtered } from './filtering.ts';
import { forwardedHead, forwardedTrailers, withoutHiddenCookies } from './forwarding.ts';
import type { LiveBackend, LiveRule } from './live-rule.ts';
import { grpcStatusFor, REPLIES, SHORTAGE_REPLIES, type LocalReply } from './local-replies.ts';
import { startMirrors } from './mirror.ts';
import { RequestBody } from './request-body.ts';
import { requestIdOf, withoutRequestId, withRequestId } from './request-id.ts';
import { Responder } from './respond.ts';
import type { ServiceCall, Subrequest } from './service-call.ts';
import type { WorkerContext } from './worker-context.ts';

const NO_STEPS: readonly Step[] = [];

export class ActiveRequest implements RequestHandler, Requester, Filtered, Timed {
  readonly canWait = true;
  readonly dispatcher: Dispatcher;
  readonly body = new RequestBody();
  request!: Request;
  /** Absent while ids are off. */
  requestId: string | undefined;
  /** A subrequest has none. */
  record: RequestRecord | undefined = undefined;
  trace: RequestTrace | undefined = undefined;
  readonly #context: WorkerContext;
  readonly #client: Client;
  readonly #downstream: Downstream;
  readonly #attempts: Attempts;
  readonly #responder: Responder;
  readonly #given: Subrequest | undefined;
  #filtering: Filtering | undefined = undefined;
  /** The filters that it has passed. */
  #ruleSteps = NO_STEPS;
  #backendSteps = NO_STEPS;
  /** Absent: the request's own. */
  #keys: KeySource | undefined = undefined;
  #rule: LiveRule | undefined = undefined;
  #backend: LiveBackend | undefined = undefined;
  /** The head as the rule's filters left it, and as the backendRef's did. */
  #ruleHead!: RequestHead;
  #backendHead!: RequestHead;
  #state: 'requesting' | 'responding' | 'tunnel' | 'halfClosed' | 'finished' = 'requesting';
  #deadline: Deadline | undefined = undefined;
  #ownBytes = 0;

  constructor(context: WorkerContext, client: Client, downstream: Downstream, given?: Subrequest) {
    this.dispatcher = new Dispatcher(context, this, Date.now());
    this.#context = context;
    this.#client = client;
    this.#downstream = downstream;
    this.#attempts = new Attempts(context, this);
    this.#responder = new Responder(given ? undefined : context.snapshot, downstream);
    this.#given = given;
    this.requestId = given?.requestId;
  }

  // The phases, in order.

  onRequestHead(head: RequestHead): void {
    const now = this.dispatcher.since;
    this.#context.budget.expect((this.#ownBytes = REQUEST_BYTES + weightOfHead(head)));
    if (!this.#given) this.#startRecord(head, now);
    const request = (this.#responder.request = Request.from(head, this.#client));
    if (!request) return this.fail(REPLIES.badPath, head);
    request.id = this.requestId;
    this.request = request;
    this.route(now);
  }

  #startRecord(head: RequestHead, now: number): void {
    const { recorder, tracer } = this.#context;
    if (recorder.hasRequestIds) {
      this.requestId = this.#responder.requestId = requestIdOf(head.headers, this.#client);
      head.headers = withRequestId(head.headers, this.requestId);
    }
    this.trace = tracer?.begin(this.#client, head);
    this.record = recorder.request(this.#client, head, now) ?? (this.trace && new RequestRecord(recorder, now));
    this.#responder.record = this.record;
    if (this.record) this.record.requestId = this.requestId;
  }

  /** Each attempt is routed anew. The filters run again only if the snapshot has changed them since the last. */
  route(now: number): void {
    const previous = this.#rule;
    const rule = this.#given?.rule ?? this.#context.snapshot.match(this.request);
    if (typeof rule === 'string') return this.fail(REPLIES[rule]);
    if (!previous) this.#deadline = Deadline.start(this.request.head, rule.spec.timeouts?.requestMs, now, this);
    this.#rule = rule;
    this.#responder.backendFilters = undefined;
    if (this.record) this.record.split = rule.split;
    this.#responder.ruleFilters = rule.filters;
    const steps = rule.filters?.steps ?? NO_STEPS;
    if (previous && areSameSteps(this.#ruleSteps, steps)) return this.#dispatch(now);

    this.#ruleSteps = steps;
    this.#ruleHead = this.#given?.head ?? forwardedHead(this.request);
    this.#keys = this.#given?.keys && new FilteredRequest(this.request, this.#ruleHead, this.#given.keys);
    this.#backend = undefined;
    if (steps === NO_STEPS) this.#dispatch(now);
    else this.#filterByRule(now);
  }

  /** While a filter pauses, the rule may gain a guard or lose its backends. */
  #filterByRule(now: number): void {
    const { snapshot } = this.#context;
    const { epoch } = snapshot;
    this.#filter(this.#ruleSteps, this.#ruleHead, () => {
      const resumedAt = Math.max(now, this.dispatcher.since);
      this.#keys = this.#filtering!.keys;
      if (snapshot.epoch === epoch) this.#dispatch(resumedAt);
      else this.route(resumedAt);
    });
  }

  #filter(steps: readonly Step[], head: RequestHead, next: () => void): void {
    (this.#filtering ??= new Filtering(this, this.#downstream)).run(steps, head, this.#keys, next);
  }

  onFilterAnswer(answer: FilterAnswer, { type, routeFilter }: Step): void {
    if ('cause' in answer) {
      this.record?.onRefusal(routeFilter ?? type);
      return this.fail(answer);
    }
    this.record?.onStatus(answer.status);
    this.#finish();
    this.#responder.sendDirectResponse(answer);
  }

  /** The dispatcher admits and picks, and then calls `onEndpoint` or `fail`. */
  #dispatch(now: number): void {
    const { snapshot, pools } = this.#context;
    const { split, spec } = this.#rule!;
    if (spec.unimplemented) return this.fail(REPLIES.noBackend);
    const { excluded } = this.dispatcher.picker;
    const authenticated = pools.private.endpointOf(this.#client, split.clusters, excluded);
    const decision = decideRequest(snapshot, split, this.request, now, excluded, authenticated, this.#keys);
    this.#responder.affinity = decision.affinity;
    this.dispatcher.dispatch(decision, now);
  }

  /** A backendRef's own filters can run only now. They run again only if they change, or the backendRef does. */
  onEndpoint(): void {
    const previous = this.#backend;
    const backend = (this.#backend = this.#rule!.backends[this.dispatcher.picker.backendIndex]!);
    this.#responder.backendFilters = backend.filters;
    const steps = backend.filters?.steps ?? NO_STEPS;
    if (backend === previous && areSameSteps(this.#backendSteps, steps)) return this.#attempt();
    this.#backendSteps = steps;
    this.#backendHead = backend.filters ? { ...this.#ruleHead } : this.#ruleHead;
    if (backend.filters) this.#filter(steps, this.#backendHead, () => this.#afterBackendFilters());
    else this.#attempt();
  }

  #afterBackendFilters(): void {
    const { picker, since } = this.dispatcher;
    if (!picker.endpoint!.gone) return this.#attempt();
    picker.leave();
    this.route(since);
  }

  #attempt(): void {
    const { mirrors, http2 } = this.#backend!;
    const { requestId } = this;
    // Filters may have changed the id, and a call to an auth service has a head of its own.
    if (requestId !== undefined && this.#backendHead.headers !== this.request.headers) {
      this.#backendHead.headers = withRequestId(this.#backendHead.headers, requestId);
    }
    if (mirrors.length > 0 && !this.#attempts.pool) {
      const copy = (downstream: Downstream, rule: LiveRule): ActiveRequest =>
        new ActiveRequest(this.#context, this.#client, downstream, {
          rule,
          head: this.#backendHead,
          keys: this.#keys,
          requestId,
        });
      for (const mirror of startMirrors(mirrors, this.#client, this.request.head, copy)) this.body.copyTo(mirror);
    }
    this.#attempts.begin(this.#rule!.spec, withoutHiddenCookies(this.#backendHead, this.#responder.affinity), http2);
  }

  poolOf(http2: boolean, head: RequestHead): Pool {
    const { snapshot, pools } = this.#context;
    const endpoint = this.dispatcher.picker.endpoint!;
    const identity = endpoint.cluster.spec.tls && snapshot.listenerOf(this.request)?.backendCertificate;
    return pools.of(endpoint, http2, identity, this.#client, head);
  }

  onResponseHead(head: ResponseHead): void {
    if (head.status < 200 && head.status !== 101) {
      if (this.requestId !== undefined) head.headers = withoutRequestId(head.headers);
      return this.#downstream.head(head);
    }
    this.#state = head.status === 101 ? 'tunnel' : 'responding';
    this.body.forget();
    if (head.status === 101) this.#clearTimers();
    this.#responder.sendBackendHead(head, this.dispatcher.picker.endpoint!);
  }

  // The bodies, in both directions.

  onRequestData(chunk: Buffer): boolean {
    if (this.#filtering?.admitsData(chunk.length) === false) return true;
    const isFlowing = this.body.data(chunk, this.#attempts.upstream);
    this.#context.budget.expect(chunk.length + (isFlowing ? 0 : PAUSED_BODY_BYTES));
    this.#filtering?.onBodyProgress();
    return isFlowing;
  }

  onRequestEnd(trailers: Headers | undefined): void {
    this.body.end(trailers && forwardedTrailers(trailers, this.requestId), this.#attempts.upstream);
    this.#filtering?.onBodyProgress();
    if (this.#state === 'halfClosed') this.#finish();
  }

  onUpstreamDrain(): void {
    this.body.isPaused = false;
    this.#downstream.resume();
  }

  onResponseData(chunk: Buffer): boolean {
    this.record?.onResponseData(chunk.length);
    const isFlowing = this.#downstream.data(chunk);
    this.#context.budget.expect(chunk.length + (isFlowing ? 0 : PAUSED_BODY_BYTES));
    return isFlowing;
  }

  onClientDrain(): void {
    this.#attempts.resumeResponse();
  }

  // The ways to end.

  onResponseEnd(trailers: Headers | undefined): void {
    if (this.#state === 'tunnel' && !this.body.ended) this.#state = 'halfClosed';
    else this.#finish();
    this.#downstream.end(trailers && this.requestId !== undefined ? withoutRequestId(trailers) : trailers);
  }

  onCut(why: CutReason): void {
    this.record?.onCut(why, this.#responder.hasBegunGrpc);
  }

  onClientAbort(error?: BadRequest): void {
    this.record?.onClientAbort(error);
    if (!this.record?.cause) this.trace?.onClientLeft();
    this.#attempts.abort();
    this.#finish();
  }

  onShortage(short: Resource): void {
    this.fail(SHORTAGE_REPLIES[short]);
  }

  onDeadline(isClients: boolean): void {
    if (!isClients) this.#attempts.onTimeout(this.dispatcher.queuedMs);
    this.fail(isClients ? REPLIES.grpcTimeout : REPLIES.timeout);
  }

  fail(reply: LocalReply, head: RequestHead = this.request.head): void {
    this.#attempts.abort();
    this.record?.onLocalError(reply, this.#responder.hasBegunGrpc);
    this.trace?.onLocalReply(grpcStatusFor(reply));
    this.#finish();
    if (this.#given?.call) this.#given.call.onFailure(reply);
    else this.#responder.sendLocalReply(reply, head);
  }

  /** Every way to end leads here. The dispatcher releases the permit. */
  #finish(): void {
    this.#state = 'finished';
    this.dispatcher.release();
    this.record?.end(this.#context.snapshot, this.request);
    this.trace?.end(this.record!, this.request);
    this.record = this.trace = undefined;
    this.#filtering?.onFinished();
    this.body.abandon();
    this.#clearTimers();
  }

  #clearTimers(): void {
    this.#deadline?.cancel();
    this.#attempts.stop();
  }

  // What codecs, filters and the budget ask.

  get isFinished(): boolean {
    return this.#state === 'finished';
  }

  get listener(): string {
    return this.#context.snapshot.listenerOf(this.request)?.name ?? '';
  }

  editResponse(edit: (headers: Headers) => Headers): void {
    (this.#responder.edits ??= []).push(edit);
  }

  subrequest(call: ServiceCall, service: CalledService, head: RequestHead): RequestHandler {
    const rule = this.#context.snapshot.ruleFor(service);
    return new ActiveRequest(this.#context, this.#client, call, {
      rule,
      head,
      keys: this.#filtering!.keys,
      requestId: this.requestId,
      call,
    });
  }

  get sentAt(): number | undefined {
    return this.body.ended ? this.body.endedAt : undefined;
  }

  get clientAddress(): string {
    return this.#client.address;
  }

  get heldBytes(): number {
    return this.#ownBytes + this.#attempts.heldBytes;
  }

  get usage(): Usage {
    const { picker, since } = this.dispatcher;
    const stage = this.#state === 'requesting' ? 'waiting' : 'active';
    const backendSockets = this.#attempts.pool?.http2 === false ? 1 : 0;
    return { stage, service: picker.cluster?.service.name ?? '', backendSockets, since };
  }

  get isPastGrpcTimeout(): boolean {
    return this.#deadline?.isPastClients ?? false;
  }

  get isGrpcCall(): boolean {
    return this.#attempts.isGrpcCall;
  }

  isBackendReading(nowMs: number): boolean {
    return this.#attempts.upstream?.isReading?.(nowMs) ?? false;
  }
}
