import { randomUUID } from 'node:crypto';
import type { ExternalAuth } from '../../../snapshot/route-filter.ts';
import type { Headers, RequestHead } from '../../http/exchange.ts';
import { grpcMessageOf, withGrpcPrefix } from '../../http/grpc-message.ts';
import { grpcStatusOf } from '../../http/grpc-status.ts';
import { headerValue, REQUEST_ID, withoutHeaders } from '../../http/headers.ts';
import { MAX_HEAD_BYTES, MAX_HEADER_COUNT } from '../../http/limits.ts';
import { markPrivate } from '../../http/private-response.ts';
import { trimmedValue } from '../../http/semantics.ts';
import type { Request } from '../../routing/request.ts';
import type { CallRequest, CallResponse, FilterCallbacks } from '../filter.ts';
import { ProtectedHeaders } from '../protected-headers.ts';
import { encodeCheckRequest } from './check-request.ts';
import { decodeCheckResponse, type DeniedResponse, type HeaderOption, type OkResponse } from './check-response.ts';
import { CONTROL_HEADERS, denial, type AuthProtocol, type Verdict } from './check.ts';
import { AUTH_TIMEOUT_MS } from './limits.ts';
import { loadProtobuf } from './protobuf.ts';
import { withQueryEdited } from './query.ts';

const CHECK_METHOD = '/envoy.service.auth.v3.Authorization/Check';
const CALL_HEADERS = ['content-type', 'application/grpc', 'grpc-timeout', `${AUTH_TIMEOUT_MS}m`];
const NAME = /^:?[\w!#$%&'*+.^`|~-]+$/;
const VALUE = /^[\t -~\x80-\xff]*$/;
const BAD_HEADERS = 'a header is malformed, or the headers are too large';

/** Without pseudo-headers and control headers. `undefined`: no head can hold them. */
function usable(options: readonly HeaderOption[]): HeaderOption[] | undefined {
  let bytes = 0;
  for (const option of options) {
    if (!NAME.test(option.name) || !VALUE.test(option.value)) return undefined;
    option.value = trimmedValue(option.value);
    bytes += option.name.length + option.value.length;
  }
  if (bytes > MAX_HEAD_BYTES || options.length > MAX_HEADER_COUNT) return undefined;
  return options.filter(({ name }) => name[0] !== ':' && !CONTROL_HEADERS.has(name));
}

function withOptions(given: Headers, options: readonly HeaderOption[]): Headers {
  const isGiven = (name: string): boolean => headerValue(given, name) !== undefined;
  const replaced = new Set<string>();
  const added: Headers = [];
  for (const { name, value, append, action: stated } of options) {
    const action = append === undefined ? stated : append ? 'append' : 'overwrite';
    if (action === 'addIfAbsent' ? isGiven(name) : action === 'overwriteIfPresent' && !isGiven(name)) continue;
    if (action !== 'append') replaced.add(name);
    added.push(name, value);
  }
  const headers = withoutHeaders(given, (name) => replaced.has(name)).concat(added);
  return options.some(({ name }) => name === 'set-cookie') ? markPrivate(headers) : headers;
}

function deny({ status = 0, headers = [], body }: Partial<DeniedResponse> = {}): Verdict {
  const lines = usable(headers)?.flatMap(({ name, value }) => [name, value]);
  return lines ? denial(status >= 200 && status < 600 ? status : 403, lines, body) : BAD_HEADERS;
}

/** The auth service gets a CheckRequest of Envoy's ext_authz protocol. */
class GrpcCheck implements AuthProtocol {
  readonly sets = 'any';
  readonly load = loadProtobuf;
  readonly #authority: string;
  /** Absent: all are sent. */
  readonly #allowed: ReadonlySet<string> | undefined;
  /** A service mostly sets the same headers each time. */
  #lastReplaced = { names: [] as readonly string[], headers: new ProtectedHeaders([]) };

  constructor({ cluster, allowedHeaders = [] }: ExternalAuth) {
    this.#authority = cluster.replace(/^([^/]+)\/([^:]+)/, '$2.$1');
    this.#allowed = allowedHeaders.length > 0 ? new Set(allowedHeaders) : undefined;
  }

  encode(head: RequestHead, request: Request, body: Buffer | undefined): CallRequest {
    const scheme = request.secure ? 'https' : 'http';
    const headers = this.#headersOf(head, scheme);
    if (request.id !== undefined) headers.set(REQUEST_ID, request.id);
    const message = encodeCheckRequest({
      id: request.id ?? randomUUID(),
      time: Date.now(),
      sourceAddress: request.sourceAddress,
      localPort: request.client.localPort,
      serverName: request.client.serverName,
      method: head.method,
      scheme,
      host: head.authority,
      path: head.target,
      headers,
      size: body?.length ?? head.bodyLength ?? 0,
      body,
    });
    const framed = withGrpcPrefix(message);
    return {
      head: {
        method: 'POST',
        target: CHECK_METHOD,
        authority: this.#authority,
        headers: CALL_HEADERS,
        bodyLength: framed.length,
        upgrade: undefined,
        acceptsTrailers: true,
      },
      body: framed,
    };
  }

  judge({ status, headers, trailers, body }: CallResponse, head: RequestHead, callbacks: FilterCallbacks): Verdict {
    if (status !== 200) return `status ${status}`;
    if (!body) return 'the response is too long';
    const grpcStatus = grpcStatusOf(trailers ?? headers);
    if (grpcStatus !== 0) return `grpc-status ${grpcStatus ?? 'is missing'}`;
    const message = grpcMessageOf(body);
    const response = message && decodeCheckResponse(message);
    if (!response) return 'the CheckResponse is malformed';
    const { code, ok, denied, isError } = response;
    if (isError) return 'the CheckResponse is an error_response';
    if (code || denied) return deny(denied);
    if (ok) return this.#allow(ok, head, callbacks);
    return code === 0 ? undefined : 'the CheckResponse is empty';
  }

  #headersOf({ method, target, authority, headers, bodyLength }: RequestHead, scheme: string): Map<string, string> {
    const allowed = this.#allowed;
    const map = new Map<string, string>();
    if (!allowed) map.set(':authority', authority).set(':method', method).set(':path', target).set(':scheme', scheme);
    else if (allowed.has('host')) map.set('host', authority);
    if ((bodyLength ?? -1) >= 0 && (allowed?.has('content-length') ?? true)) map.set('content-length', `${bodyLength}`);
    for (let i = 0; i < headers.length; i += 2) {
      const name = headers[i]!;
      if (allowed && !allowed.has(name)) continue;
      const earlier = map.get(name);
      map.set(
        name,
        earlier === undefined ? headers[i + 1]! : earlier + (name === 'cookie' ? '; ' : ',') + headers[i + 1]!,
      );
    }
    return map;
  }

  #allow(ok: OkResponse, head: RequestHead, callbacks: FilterCallbacks): Verdict {
    const toRequest = usable(ok.headers);
    const toResponse = usable(ok.responseHeaders);
    if (!toRequest || !toResponse) return BAD_HEADERS;
    const { headersToRemove, queryToSet, queryToRemove } = ok;
    const names = [...headersToRemove];
    let values: Headers = [];
    // Only `append` keeps what the client sent. `addIfAbsent` would let the client choose the value.
    for (const { name, value, append } of toRequest) {
      if (headersToRemove.includes(name)) continue;
      if (!append && names.includes(name)) values = withoutHeaders(values, (other) => other === name);
      else if (!append) names.push(name);
      values.push(name, value);
    }
    if (names.length + values.length > 0) callbacks.setHeaders(this.#protect(names), values);
    if (queryToSet.length + queryToRemove.length > 0) {
      head.target = withQueryEdited(head.target, new Map(queryToSet), queryToRemove);
      if (head.target.length > MAX_HEAD_BYTES) return 'the query is too long';
    }
    if (toResponse.length > 0) callbacks.editResponse((given) => withOptions(given, toResponse));
    return undefined;
  }

  #protect(names: readonly string[]): ProtectedHeaders {
    const last = this.#lastReplaced.names;
    if (names.length !== last.length || names.some((name, index) => name !== last[index])) {
      this.#lastReplaced = { names, headers: new ProtectedHeaders(names) };
    }
    return this.#lastReplaced.headers;
  }
}

export function grpcCheck(settings: ExternalAuth): AuthProtocol {
  return new GrpcCheck(settings);
}
