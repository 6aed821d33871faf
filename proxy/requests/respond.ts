// The respond phase: the head passes the filters, gets its session cookies, and goes to the client's codec.
import type { Endpoint } from '../balancing/cluster.ts';
import type { FilterChain } from '../filters/chain.ts';
import type { DirectResponse } from '../filters/filter.ts';
import type { Downstream, Headers, RequestHead, ResponseHead } from '../http/exchange.ts';
import { isGrpc } from '../http/headers.ts';
import type { Request } from '../routing/request.ts';
import { NO_AFFINITY, type Affinity, type SessionStore } from '../sessions/affinity.ts';
import { withSessionCookies } from '../sessions/issue-tokens.ts';
import type { RequestRecord } from '../telemetry/request-record.ts';
import { grpcReplyHead, grpcTrailers, replyHead, type LocalReply } from './local-replies.ts';
import { withRequestId } from './request-id.ts';

/** Writes the final head of one request's response, and any response of the proxy's own. */
export class Responder {
  /** Absent if its path was refused. */
  request: Request | undefined = undefined;
  requestId: string | undefined = undefined;
  record: RequestRecord | undefined = undefined;
  affinity: Affinity = NO_AFFINITY;
  ruleFilters: FilterChain | undefined = undefined;
  backendFilters: FilterChain | undefined = undefined;
  /** What filters asked for while they saw the request. */
  edits: ((headers: Headers) => Headers)[] | undefined = undefined;
  /** The backend's, once it has been sent. */
  #head: ResponseHead | undefined = undefined;
  readonly #sessions: SessionStore | undefined;
  readonly #downstream: Downstream;

  /** A subrequest has no `sessions`, so that it starts none. */
  constructor(sessions: SessionStore | undefined, downstream: Downstream) {
    this.#sessions = sessions;
    this.#downstream = downstream;
  }

  get hasBegunGrpc(): boolean {
    return this.#head !== undefined && isGrpc(this.#head);
  }

  sendBackendHead(head: ResponseHead, endpoint: Endpoint): void {
    this.#head = head;
    this.#sendHead(head, endpoint);
  }

  sendDirectResponse({ status, headers, body }: DirectResponse): void {
    this.#sendWhole({ status, headers, bodyLength: body?.length ?? 0, upgrade: undefined }, body);
  }

  /** If the backend's response has begun, it is cut instead. */
  sendLocalReply(reply: LocalReply, request: RequestHead): void {
    if (this.#head === undefined) {
      if (isGrpc(request)) this.#sendWhole(grpcReplyHead(reply), undefined);
      else this.#sendWhole(replyHead(reply), reply.body);
    }
    // A gRPC client would report a reset as INTERNAL, and not know to try again.
    else if (this.hasBegunGrpc && request.acceptsTrailers) this.#downstream.end(grpcTrailers(reply));
    else this.#downstream.abort();
  }

  #sendWhole(head: ResponseHead, body: Buffer | undefined): void {
    this.#sendHead(head, undefined);
    if (body) this.#downstream.data(body);
    this.#downstream.end();
  }

  /** Cookies come after the filters, so that no filter can drop them or make their response public. */
  #sendHead(head: ResponseHead, endpoint: Endpoint | undefined): void {
    const request = this.request!;
    if (this.ruleFilters) head.headers = this.ruleFilters.onResponse(head.headers, request);
    if (this.backendFilters) head.headers = this.backendFilters.onResponse(head.headers, request);
    if (this.edits) for (const edit of this.edits) head.headers = edit(head.headers);
    if (this.#sessions && (endpoint || this.affinity.honoured)) {
      const now = this.record?.respondedAt || Date.now();
      head.headers = withSessionCookies(head.headers, this.#sessions, request, this.affinity, endpoint, now);
    }
    if (this.requestId !== undefined) head.headers = withRequestId(head.headers, this.requestId);
    this.record?.onHeadSent(head);
    this.#downstream.head(head);
  }
}
