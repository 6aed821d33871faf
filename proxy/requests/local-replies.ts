import type { Resource } from '../budget/usage.ts';
import type { Headers, ResponseHead } from '../http/exchange.ts';
import { headerValue, withoutHeaders } from '../http/headers.ts';
import { reply, type LocalReply } from '../stats/local-reply.ts';

export type { LocalReply };

export const REPLIES = {
  badPath: reply(400, 'bad_request', 'http_request_error', 'the path is malformed or ambiguous'),
  noRoute: reply(404, 'no_route', 'destination_not_found', 'no route matches'),
  noBackend: reply(404, 'invalid_backend', 'destination_not_found', 'the rule has no backend'),
  misdirected: reply(421, 'misdirected', 'destination_not_found', 'this host needs a connection of its own'),
  headTooLarge: reply(431, 'bad_request', 'http_request_error', 'the headers are too large for the backend'),
  invalidBackend: reply(
    500,
    'invalid_backend',
    'proxy_configuration_error',
    'the route has no valid backend for this request',
  ),
  unanswered: reply(502, 'unanswered', 'connection_terminated', 'the backend closed the connection without a response'),
  cut: reply(502, 'cut', 'http_response_incomplete', 'the backend closed the connection during its response'),
  malformed: reply(502, 'malformed', 'http_protocol_error', 'the response from the backend is malformed'),
  handshake: reply(502, 'tls', 'tls_protocol_error', 'TLS to the backend failed'),
  notHttp2: reply(502, 'malformed', 'http_protocol_error', 'the backend did not accept HTTP/2'),
  noEndpoint: reply(503, 'no_endpoint', 'destination_unavailable', 'the Service has no ready endpoint'),
  unreachable: reply(503, 'unreachable', 'destination_unavailable', 'no endpoint of the Service is reachable'),
  breakerOpen: reply(503, 'breaker_open', 'connection_limit_reached', 'the circuit breaker is at its limit'),
  queueTimeout: reply(
    503,
    'breaker_open',
    'connection_limit_reached',
    'the circuit breaker stayed at its limit while the request waited',
  ),
  queueFull: reply(
    503,
    'breaker_open',
    'connection_limit_reached',
    'the circuit breaker is at its limit and its queue is full',
  ),
  noShare: reply(503, 'no_share', 'connection_limit_reached', 'this replica has no share of the limit'),
  noMemory: reply(503, 'no_memory', 'connection_limit_reached', 'the proxy has no memory for another connection'),
  noSocket: reply(
    503,
    'no_socket',
    'connection_limit_reached',
    'the proxy has no descriptor or port for another connection',
  ),
  timeout: reply(504, 'timeout', 'http_response_timeout', 'the backend did not respond in time'),
  grpcTimeout: reply(504, 'timeout', 'http_response_timeout', 'the grpc-timeout of the call has passed'),
} as const;

export const SHORTAGE_REPLIES: Readonly<Record<Resource, LocalReply>> = {
  memory: REPLIES.noMemory,
  descriptors: REPLIES.noSocket,
};

export function replyHead({ status, proxyStatus, body, headers: more = [] }: LocalReply): ResponseHead {
  const type = headerValue(more, 'content-type') === undefined ? ['content-type', 'text/plain; charset=utf-8'] : [];
  const headers = [...type, ...more, 'proxy-status', proxyStatus];
  return { status, headers, bodyLength: body.length, upgrade: undefined };
}

const GRPC_UNAVAILABLE = 14;
const GRPC_STATUSES: Readonly<Record<number, number>> = {
  400: 13, // INTERNAL
  401: 16, // UNAUTHENTICATED
  403: 7, // PERMISSION_DENIED
  404: 12, // UNIMPLEMENTED
  413: 8, // RESOURCE_EXHAUSTED
  429: 8,
  431: 8,
  504: 4, // DEADLINE_EXCEEDED
};

export function grpcStatusFor({ status, grpcStatus }: LocalReply): number {
  return grpcStatus ?? GRPC_STATUSES[status] ?? GRPC_UNAVAILABLE;
}

export function grpcTrailers(reply: LocalReply): Headers {
  return ['grpc-status', `${grpcStatusFor(reply)}`, 'grpc-message', reply.details, 'proxy-status', reply.proxyStatus];
}

/** A response of trailers only, which is how gRPC reports an error. */
export function grpcReplyHead(reply: LocalReply): ResponseHead {
  const more = withoutHeaders(reply.headers ?? [], (name) => /^(?:content-|grpc-(?:status|message)$)/.test(name));
  const headers = ['content-type', 'application/grpc', ...more, ...grpcTrailers(reply)];
  return { status: 200, headers, bodyLength: 0, upgrade: undefined };
}
