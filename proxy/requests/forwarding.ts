import type { Headers, RequestHead } from '../http/exchange.ts';
import { withoutHeaders } from '../http/headers.ts';
import { withoutCookies } from '../routing/cookies.ts';
import { isForwardingHeader, withForwardingExtended } from '../routing/forwarding-headers.ts';
import type { Request } from '../routing/request.ts';
import type { Affinity } from '../sessions/affinity.ts';
import { withoutRequestId } from './request-id.ts';

/** What the backend gets: the normalised path, and forwarding headers that it can believe. */
export function forwardedHead(request: Request): RequestHead {
  const { head, client } = request;
  const { method, authority, bodyLength, upgrade, acceptsTrailers } = head;
  const headers = client.trusted ? withForwardingExtended(head, client) : request.headers;
  return { method, target: request.path + request.search, authority, headers, bodyLength, upgrade, acceptsTrailers };
}

export function withoutHiddenCookies(head: RequestHead, { hiddenCookies }: Affinity): RequestHead {
  return hiddenCookies.length === 0 ? head : { ...head, headers: withoutCookies(head.headers, hiddenCookies) };
}

/** Some servers merge trailers into the headers, where a forged one would then pass for ours. */
export function forwardedTrailers(trailers: Headers, requestId?: string): Headers {
  return withoutHeaders(requestId === undefined ? trailers : withoutRequestId(trailers), isForwardingHeader);
}
