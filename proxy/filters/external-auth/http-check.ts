import type { ExternalAuth } from '../../../snapshot/route-filter.ts';
import { grpcStatusOf } from '../../http/grpc-status.ts';
import { withoutHeaders } from '../../http/headers.ts';
import { markPrivate } from '../../http/private-response.ts';
import { normalisePath } from '../../routing/path.ts';
import { ProtectedHeaders } from '../protected-headers.ts';
import { urlTemplate } from '../url-template.ts';
import { CONTROL_HEADERS, denial, type AuthProtocol } from './check.ts';
import { forwardAuthEncoder } from './forward-auth.ts';

function allBut(names: readonly string[]): (name: string) => boolean {
  const kept = new Set(names.filter((name) => !CONTROL_HEADERS.has(name)));
  return (name) => !kept.has(name);
}

const isNoCookie = (name: string): boolean => name !== 'set-cookie';
const describesBody = (name: string): boolean => name.startsWith('content-') || name === 'etag';

/** The auth service gets a copy of the request's head, and allows it with 200. With `forwardAuth`, any 2xx does. */
export function httpCheck({
  pathPrefix = '',
  allowedHeaders = [],
  allowedResponseHeaders = [],
  forwardAuth,
  signInUrl,
}: ExternalAuth): AuthProtocol {
  const prefix = normalisePath(`/${pathPrefix}`)?.replace(/\/+$/, '');
  if (prefix === undefined || /[^!-~]|\?/.test(prefix)) throw new Error('the path of its auth service is malformed');
  const isUnsent = allBut(['authorization', ...allowedHeaders]);
  const isUncopied = allBut(allowedResponseHeaders);
  const sets = new ProtectedHeaders(allowedResponseHeaders);
  const signIn = signInUrl === undefined ? undefined : urlTemplate(signInUrl);
  return {
    sets,

    encode: forwardAuth
      ? forwardAuthEncoder(forwardAuth)
      : ({ method, target, authority, headers }, _request, body) => ({
          head: {
            method,
            target: prefix + (target === '*' ? '/*' : target),
            authority,
            headers: withoutHeaders(headers, isUnsent),
            bodyLength: body?.length ?? 0,
            upgrade: undefined,
            acceptsTrailers: false,
          },
          body,
        }),

    judge({ status, headers, trailers = [], body }, _head, callbacks, request) {
      if (status >= 500) return `status ${status}`;
      if (status === 401 && signIn) {
        const cookies = withoutHeaders(headers, isNoCookie);
        return {
          ...denial(status, ['location', signIn(request), 'cache-control', 'no-store', ...cookies]),
          status: 302,
        };
      }
      if (status >= 300) return denial(status, body ? headers : withoutHeaders(headers, describesBody), body);
      // The client would take it for the backend's success, and get headers that were meant for the backend.
      if (status !== 200 && !forwardAuth) return `status ${status}; only 200 allows a request`;
      // gRPC reports an error with 200.
      if (grpcStatusOf(headers) || grpcStatusOf(trailers)) return 'a gRPC error, though the protocol is HTTP';
      if (allowedResponseHeaders.length > 0) callbacks.setHeaders(sets, withoutHeaders(headers, isUncopied));
      const cookies = withoutHeaders(headers, isNoCookie);
      if (cookies.length > 0) callbacks.editResponse((given) => markPrivate(given).concat(cookies));
      return undefined;
    },
  };
}
