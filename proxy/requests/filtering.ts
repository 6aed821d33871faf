// The filter phase: runs a rule's or a backendRef's filters on one request, and serves their callbacks.
import type { KeySource } from '../balancing/key-reader.ts';
import type {
  CalledService,
  CallRequest,
  CallResponse,
  Filter,
  FilterAnswer,
  FilterCallbacks,
} from '../filters/filter.ts';
import { FilteredRequest } from '../filters/filtered-request.ts';
import type { ProtectedHeaders } from '../filters/protected-headers.ts';
import { REFUSALS } from '../filters/refusals.ts';
import type { Step } from '../filters/step.ts';
import { STREAMED, type Downstream, type Headers, type RequestHandler, type RequestHead } from '../http/exchange.ts';
import { headerValue, withoutHeaders } from '../http/headers.ts';
import type { Request } from '../routing/request.ts';
import type { Dispatcher } from './dispatcher.ts';
import type { RequestBody } from './request-body.ts';
import { ServiceCall } from './service-call.ts';

/** What the filters need of their request. */
export interface Filtered {
  readonly request: Request;
  readonly body: RequestBody;
  readonly dispatcher: Pick<Dispatcher, 'onWaited'>;
  /** Its client has left, or it has been answered. */
  readonly isFinished: boolean;
  readonly listener: string;
  editResponse(edit: (headers: Headers) => Headers): void;
  /** Makes the subrequest that sends `head` for this call. */
  subrequest(call: ServiceCall, service: CalledService, head: RequestHead): RequestHandler;
  onFilterAnswer(answer: FilterAnswer, by: Step): void;
}

export class Filtering implements FilterCallbacks {
  /** Of the latest run. */
  keys!: FilteredRequest;
  readonly #filtered: Filtered;
  readonly #downstream: Downstream;
  #step!: Step;
  #passedOnce: string[] | undefined = undefined;
  #cancel: (() => void) | undefined = undefined;
  #onEnd: (() => void)[] | undefined = undefined;
  #bodyLimit: { readonly maxBytes: number; readonly by: Step } | undefined = undefined;
  #onBody: ((body: Buffer) => void) | undefined = undefined;

  constructor(filtered: Filtered, downstream: Downstream) {
    this.#filtered = filtered;
    this.#downstream = downstream;
  }

  /** Calls `next` if all have passed. That is before it returns, unless one pauses. */
  run(steps: readonly Step[], head: RequestHead, earlier: KeySource | undefined, next: () => void): void {
    this.keys = new FilteredRequest(this.#filtered.request, head, earlier);
    this.#runFrom(0, steps, next);
  }

  #runFrom(index: number, steps: readonly Step[], next: () => void): void {
    const step = steps[index];
    if (!step) return next();
    const { filter } = step;
    if (!filter.onRequest || this.#hasPassed(filter)) return this.#runFrom(index + 1, steps, next);
    const filtered = this.#filtered;
    let hasPaused = false;
    let hasResumed = false;
    const resume = (answer?: FilterAnswer): void => {
      if (hasResumed || filtered.isFinished) return;
      hasResumed = true;
      this.#cancel = undefined;
      if (hasPaused) filtered.dispatcher.onWaited();
      if (answer) filtered.onFilterAnswer(answer, step);
      else this.#runFrom(index + 1, steps, next);
    };
    this.#step = step;
    if (filter.hides) this.keys.hide(filter.hides);
    const result = filter.onRequest(this.keys.head, filtered.request, resume, this);
    if (result === 'pause') hasPaused = true;
    else resume(result);
  }

  #hasPassed({ onceKey }: Filter): boolean {
    if (onceKey === undefined) return false;
    if (this.#passedOnce?.includes(onceKey)) return true;
    if (this.#passedOnce) this.#passedOnce.push(onceKey);
    else this.#passedOnce = [onceKey];
    return false;
  }

  // What filters ask.

  get listener(): string {
    return this.#filtered.listener;
  }

  editResponse(edit: (headers: Headers) => Headers): void {
    this.#filtered.editResponse(edit);
  }

  call(service: CalledService, { head, body }: CallRequest, done: (response: CallResponse | string) => void): void {
    const filtered = this.#filtered;
    if (filtered.isFinished) return;
    const call = new ServiceCall(filtered.request.client, service.maxBodyBytes, done);
    this.#cancel = () => call.cancel();
    const { request } = filtered;
    const { withoutHashKey } = request;
    call.start(filtered.subrequest(call, service, head), request.head, body);
    // It is counted for the request's own Service, so the call's pick must leave no trace.
    request.withoutHashKey = withoutHashKey;
  }

  setHeaders(names: ProtectedHeaders, values: Headers): void {
    this.keys.setHeaders(names, values);
    this.#filtered.body.dropTrailers(names.has);
  }

  onCancel(cancel: () => void): void {
    if (this.#filtered.isFinished) cancel();
    else this.#cancel = cancel;
  }

  onEnd(ended: () => void): void {
    if (this.#filtered.isFinished) ended();
    else (this.#onEnd ??= []).push(ended);
  }

  limitBody(maxBytes: number): void {
    const { request, body } = this.#filtered;
    const { bodyLength = 0 } = request.head;
    if (Math.max(bodyLength, body.bytes) > maxBytes) this.#filtered.onFilterAnswer(REFUSALS.bodyTooLarge, this.#step);
    // Codecs hold a client to a stated length. What follows it after an upgrade is no body.
    else if (bodyLength === STREAMED && maxBytes < (this.#bodyLimit?.maxBytes ?? Infinity))
      this.#bodyLimit = { maxBytes, by: this.#step };
  }

  readBody(maxBytes: number, onBody: (body: Buffer) => void): void {
    const { body } = this.#filtered;
    const { head } = this.keys;
    this.limitBody(maxBytes);
    if (this.#filtered.isFinished) return;
    this.#onBody = onBody;
    if (body.holdUpTo(maxBytes)) this.#downstream.resume();
    // The client waits for a 100, and no backend is there yet to send it.
    if (/100-continue/i.test(headerValue(head.headers, 'expect') ?? '')) {
      head.headers = withoutHeaders(head.headers, (name) => name === 'expect');
      if (body.bytes === 0) this.#downstream.head({ status: 100, headers: [], bodyLength: 0, upgrade: undefined });
    }
    this.onBodyProgress();
  }

  // What the request tells.

  /** If not, the request has been answered. */
  admitsData(length: number): boolean {
    const limit = this.#bodyLimit;
    if (!limit || this.#filtered.body.bytes + length <= limit.maxBytes) return true;
    this.#filtered.onFilterAnswer(REFUSALS.bodyTooLarge, limit.by);
    return false;
  }

  onBodyProgress(): void {
    const onBody = this.#onBody;
    if (!onBody) return;
    const { request, body } = this.#filtered;
    if (!body.ended && body.bytes !== (request.head.bodyLength ?? 0)) return;
    this.#onBody = undefined;
    onBody(body.held);
  }

  onFinished(): void {
    const cancel = this.#cancel;
    this.#cancel = this.#onBody = undefined;
    cancel?.();
    while (this.#onEnd?.length) this.#onEnd.pop()!();
  }
}
