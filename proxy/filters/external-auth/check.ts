// What the two protocols of an auth service have in common.
import { FRAMING_HEADERS, HOP_BY_HOP } from '../../../platform/http-syntax.ts';
import type { Headers, RequestHead } from '../../http/exchange.ts';
import type { Request } from '../../routing/request.ts';
import { reply, type LocalReply } from '../../stats/local-reply.ts';
import type { CallRequest, CallResponse, FilterCallbacks } from '../filter.ts';
import type { ProtectedHeaders } from '../protected-headers.ts';

export const AUTH_REFUSALS = {
  denied: reply(403, 'auth_denied', 'http_request_denied', 'the auth service denied the request'),
  unavailable: reply(503, 'auth_unavailable', 'destination_unavailable', 'the auth service gave no verdict'),
} as const;

/** Nothing: the request is allowed. A string says, for the log, why the response is no verdict. It never quotes it. */
export type Verdict = LocalReply | string | undefined;

export interface AuthProtocol {
  /** The headers that the service may set. */
  readonly sets: ProtectedHeaders | 'any';
  /** `undefined` once it can be used. */
  load?(): Promise<void> | undefined;
  encode(head: RequestHead, request: Request, body: Buffer | undefined): CallRequest;
  /** If the request is allowed, it also makes the edits that the service asks for. */
  judge(response: CallResponse, head: RequestHead, callbacks: FilterCallbacks, request: Request): Verdict;
}

/** They frame or route one message, so none is copied between the client's messages and the auth service's. */
export const CONTROL_HEADERS: ReadonlySet<string> = new Set([
  ...HOP_BY_HOP,
  ...FRAMING_HEADERS,
  'expect',
  'host',
  'trailer',
]);

const NO_BODY = Buffer.alloc(0);
const GRPC_PERMISSION_DENIED = 7;
const GRPC_UNAUTHENTICATED = 16;

export function denial(status: number, headers: Headers, body: Buffer = NO_BODY): LocalReply {
  return {
    ...AUTH_REFUSALS.denied,
    status,
    headers,
    body: status === 204 || status === 304 ? NO_BODY : body,
    grpcStatus: status === 401 ? GRPC_UNAUTHENTICATED : GRPC_PERMISSION_DENIED,
  };
}
