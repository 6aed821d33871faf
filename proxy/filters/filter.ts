// The Filter contract. A filter is a file in this folder, and a line in the table of chain.ts or of route-filters.ts.
import type { Secret } from '../../snapshot/secret.ts';
import type { KeySource } from '../balancing/key-reader.ts';
import type { Headers, RequestHead } from '../http/exchange.ts';
import type { Request } from '../routing/request.ts';
import type { LocalReply } from '../stats/local-reply.ts';
import type { FetchLimits } from '../transport/https-get.ts';
import type { ProtectedHeaders } from './protected-headers.ts';
import type { RateLimitState } from './rate-limit/worker-state.ts';

/** A response in place of the backend's that is no error, such as a redirect. */
export interface DirectResponse {
  readonly status: number;
  readonly headers: Headers;
  readonly body?: Buffer;
  /** What `explain` says, such as "a filter redirects it". */
  readonly reason: string;
}

/** A guard refuses with a `LocalReply` from refusals.ts, which is counted and logged under its cause. */
export type FilterAnswer = DirectResponse | LocalReply;

/** Nothing: the request continues. `pause`: the filter will call `resume` later. */
export type FilterResult = FilterAnswer | 'pause' | undefined;

/** `explain` cannot know what the filter would do. */
export interface Undecided {
  /** Why, such as "the auth service decides". */
  readonly undecided: string;
  /** The headers whose values are unknown too. */
  readonly sets?: ProtectedHeaders | 'any';
}

export type Preview = FilterAnswer | Undecided | undefined;

/** A filter passes the same object to each of its calls. */
export interface CalledService {
  readonly cluster: string;
  readonly http2: boolean;
  readonly timeoutMs: number;
  /** Of a response. */
  readonly maxBodyBytes: number;
}

export interface CallRequest {
  readonly head: RequestHead;
  readonly body: Buffer | undefined;
}

export interface CallResponse {
  readonly status: number;
  readonly headers: Headers;
  readonly trailers: Headers | undefined;
  /** `undefined`: it is longer than `maxBodyBytes`, and the rest was not waited for. */
  readonly body: Buffer | undefined;
}

/** What a filter may do with a request, also in `explain`. */
export interface PreviewCallbacks {
  /** The name of the listener that took the request. */
  readonly listener: string;
  /** For `keyReader`: the request with the headers that earlier filters have set. */
  readonly keys: KeySource;
  /** Removes all spellings of `names` from the head and from the trailers, and then adds `values` to the head. */
  setHeaders(names: ProtectedHeaders, values: Headers): void;
}

export interface FilterCallbacks extends PreviewCallbacks {
  /** Edits the head of this request's response, whoever gives it, after every `onResponse`. */
  editResponse(edit: (headers: Headers) => Headers): void;
  /**
   * Sends a request to a Service, under that Service's policies. `done` gets the response, or why there is none, perhaps
   * at once. If the client's request ends first, the call is cancelled.
   */
  call(service: CalledService, request: CallRequest, done: (response: CallResponse | string) => void): void;
  /** `cancel` is called if the request ends while this filter has it paused, as when the client leaves. */
  onCancel(cancel: () => void): void;
  /** `ended` is called once, when the request has ended in any way. */
  onEnd(ended: () => void): void;
  /** The request gets 413 once its body is longer than this, and its backend never gets the end of that body. */
  limitBody(maxBytes: number): void;
  /**
   * Calls back with the whole body, perhaps at once, and the backend still gets it. Return `pause` after calling this.
   * A longer body gets 413, and there is no call. The buffer is borrowed until the filter resumes.
   */
  readBody(maxBytes: number, onBody: (body: Buffer) => void): void;
}

export interface Filter {
  /** A request passes the filters that have this key only once, even if its filters run again. For those that count. */
  readonly onceKey?: string;
  /** Headers that it keeps from the backend, and that hashing and other keys still read. */
  readonly hides?: readonly string[];
  /**
   * Runs once for a request. A later attempt runs it again only under changed filters, or at another backendRef.
   * `request` is as the client sent it. `head` is as earlier filters left it, and is what the backend will get: set its
   * fields, but replace `headers` with a new array instead of editing it.
   * After `pause`, call `resume` with an answer, or without one to continue. Meanwhile the body waits and the rule's
   * timeout runs. Only the first call counts. A throw or an unhandled rejection ends the process: catch it, and answer.
   */
  onRequest?(
    head: RequestHead,
    request: Request,
    resume: (answer?: FilterAnswer) => void,
    callbacks: FilterCallbacks,
  ): FilterResult;
  /** What `onRequest` would do, for `explain`. It edits `head` alike, but counts nothing and asks no auth service. */
  preview?(head: RequestHead, request: Request, callbacks: PreviewCallbacks): Preview | Promise<Preview>;
  /** Runs on the backend's response, and on answers of the proxy's own. */
  onResponse?(headers: Headers, request: Request): Headers;
  /** A part of a RouteFilter lives until its own settings change. Requests in progress may still call it after this. */
  close?(): void;
}

/** What a worker lends its filters, and what outlives any snapshot. Without a running proxy, each is absent. */
export interface FilterServices {
  readonly rateLimits?: RateLimitState;
  /** The body at a URL that a route's author has chosen. It rejects with a reason for the log. */
  readonly httpsGet?: (uri: string, limits: FetchLimits) => Promise<string>;
  readonly warn?: (message: string, fields?: object) => void;
}

/** What a filter is built with, besides its settings. */
export interface FilterContext {
  /** The RouteFilter's `namespace/name`. Empty for a filter that is written in its route. */
  readonly name: string;
  readonly services: FilterServices;
  /** The current entry of the snapshot's `secrets`. It is the same object until its text changes. */
  secret(name: string): Secret | undefined;
}
