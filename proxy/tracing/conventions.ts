// Names, attributes and errors of spans, by OpenTelemetry's semantic conventions for HTTP and gRPC.
import type { Attributes } from '@opentelemetry/api';
import { hostAndPort } from '../../platform/http-syntax.ts';
import type { FinishedAttempt, FinishedRequest } from './finished.ts';

export interface Description {
  readonly name: string;
  /** The span is an error if they have `error.type`. */
  readonly attributes: Attributes;
  /** What went wrong. */
  readonly message: string | undefined;
}

const OTHER = '_OTHER';
const KNOWN_METHODS = new Set('CONNECT DELETE GET HEAD OPTIONS PATCH POST PUT QUERY TRACE'.split(' '));

const GRPC_STATUSES = [
  'OK',
  'CANCELLED',
  'UNKNOWN',
  'INVALID_ARGUMENT',
  'DEADLINE_EXCEEDED',
  'NOT_FOUND',
  'ALREADY_EXISTS',
  'PERMISSION_DENIED',
  'RESOURCE_EXHAUSTED',
  'FAILED_PRECONDITION',
  'ABORTED',
  'OUT_OF_RANGE',
  'UNIMPLEMENTED',
  'INTERNAL',
  'UNAVAILABLE',
  'DATA_LOSS',
  'UNAUTHENTICATED',
];
const SERVER_ERRORS = new Set('UNKNOWN DEADLINE_EXCEEDED UNIMPLEMENTED INTERNAL UNAVAILABLE DATA_LOSS'.split(' '));

const grpcName = (code: number | undefined): string | undefined =>
  code === undefined ? undefined : (GRPC_STATUSES[code] ?? 'UNKNOWN');

/** Clients must not be able to make up names, so a gRPC method counts as known only if the backend knew it. */
function isKnownRpc({ attempts }: FinishedRequest): boolean {
  const status = grpcName(attempts.at(-1)?.grpcStatus);
  return status !== undefined && status !== 'UNIMPLEMENTED';
}

/** Adds the method to `attributes`, and returns the span's name. `target` has few values. */
function addMethod(attributes: Attributes, request: FinishedRequest, target: string | undefined): string {
  if (request.isGrpc) {
    const method = request.path?.slice(1);
    const known = isKnownRpc(request) ? method : undefined;
    attributes['rpc.system.name'] = 'grpc';
    attributes['rpc.method'] = known ?? OTHER;
    if (!known) attributes['rpc.method_original'] = method;
    return known ?? 'grpc';
  }
  const known = KNOWN_METHODS.has(request.method) ? request.method : undefined;
  attributes['http.request.method'] = known ?? OTHER;
  if (!known) attributes['http.request.method_original'] = request.method;
  return `${known ?? 'HTTP'}${target ? ` ${target}` : ''}`;
}

export function describeRequest(request: FinishedRequest): Description {
  const { status = 0, cause, clientLeft } = request;
  const attributes: Attributes = {
    'server.address': request.host?.replace(/^\[(.*)\]$/, '$1'),
    'server.port': request.host && request.port,
    'network.local.port': request.listenerPort,
    'client.address': request.client,
    'plimsoll.request_id': request.requestId,
    'plimsoll.route': request.route,
    'plimsoll.rule': request.rule,
    'plimsoll.service': request.service,
    'plimsoll.session': request.session,
    'plimsoll.hash_key_missing': request.hashKeyMissing,
    'plimsoll.queued_ms': request.queuedMs,
    'plimsoll.filter': request.filter,
    'plimsoll.cause': cause,
    'plimsoll.details': request.details,
    'plimsoll.client_left': clientLeft,
  };
  const name = addMethod(attributes, request, request.route);
  if (request.isGrpc) {
    // Without a gRPC status, the response was plain HTTP.
    if (request.grpcStatus === undefined && !clientLeft) attributes['http.response.status_code'] = request.status;
    const code = grpcName(request.grpcStatus) ?? (clientLeft ? 'CANCELLED' : 'UNKNOWN');
    attributes['rpc.status_code'] = code;
    if (SERVER_ERRORS.has(code)) attributes['error.type'] = code;
  } else {
    attributes['url.scheme'] = request.scheme;
    attributes['url.path'] = request.path;
    attributes['http.response.status_code'] = request.status;
    if (status >= 500) attributes['error.type'] = String(status);
    // The response was cut, whatever its status had promised.
    else if (status < 400 && !request.filter) attributes['error.type'] = cause;
  }
  return { name, attributes, message: request.details };
}

export function describeAttempt(attempt: FinishedAttempt, request: FinishedRequest): Description {
  const { address, port, status = 0, reason } = attempt;
  const attributes: Attributes = {
    'server.address': address,
    'server.port': port,
    'plimsoll.request_id': request.requestId,
    'plimsoll.service': attempt.service,
    'plimsoll.endpoint': attempt.endpoint,
    'plimsoll.chosen_by': attempt.chosenBy,
    'plimsoll.policy': attempt.policy,
    'plimsoll.queued_ms': attempt.queuedMs,
    'plimsoll.connected_ms': attempt.connectedMs,
    'plimsoll.outcome': attempt.outcome,
    'plimsoll.reason': reason,
  };
  const name = addMethod(attributes, request, attempt.service);
  const code = request.isGrpc ? grpcName(attempt.grpcStatus) : undefined;
  if (request.isGrpc) {
    attributes['rpc.status_code'] = code;
  } else {
    const origin = `${attempt.scheme}://${hostAndPort(address, port)}`;
    if (!attempt.isRewritten && request.path?.startsWith('/')) attributes['url.full'] = origin + request.path;
    attributes['http.response.status_code'] = attempt.status;
    if (attempt.index > 0) attributes['http.request.resend_count'] = attempt.index;
  }
  if (code !== undefined && code !== 'OK') attributes['error.type'] = code;
  else if (status >= 400) attributes['error.type'] = String(status);
  else if (reason !== undefined) attributes['error.type'] = attempt.connectedMs === undefined ? 'connect' : 'response';
  return { name, attributes, message: reason };
}
