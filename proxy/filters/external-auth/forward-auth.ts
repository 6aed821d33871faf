import type { ExternalAuth } from '../../../snapshot/route-filter.ts';
import { withoutHeaders } from '../../http/headers.ts';
import { isForwardingHeader } from '../../routing/forwarding-headers.ts';
import type { Request } from '../../routing/request.ts';
import { ProtectedHeaders } from '../protected-headers.ts';
import { CONTROL_HEADERS, type AuthProtocol } from './check.ts';

const scheme = ({ secure }: Request): string => (secure ? 'https' : 'http');
const target = ({ path, search }: Request): string => path + search;
const method = ({ head }: Request): string => head.method;
const address = ({ sourceAddress }: Request): string => sourceAddress;

/** Auth services read either the names that nginx's users send, or those that Traefik and Caddy do. */
const DESCRIPTION = Object.entries<(request: Request) => string>({
  'x-original-url': (request) => `${scheme(request)}://${request.head.authority}${target(request)}`,
  'x-original-uri': target,
  'x-original-method': method,
  'x-auth-request-redirect': target,
  'x-real-ip': address,
  'x-forwarded-for': address,
  'x-forwarded-proto': scheme,
  'x-forwarded-host': ({ head }) => head.authority,
  'x-forwarded-uri': target,
  'x-forwarded-method': method,
});
const DESCRIBING = new ProtectedHeaders(DESCRIPTION.map(([name]) => name));

/** The service decides by the description, so no other one reaches it, even from a trusted proxy. */
function isUnsent(name: string): boolean {
  return CONTROL_HEADERS.has(name) || DESCRIBING.has(name) || isForwardingHeader(name);
}

/** A call to one fixed path, whose headers describe the client's request. */
export function forwardAuthEncoder(call: NonNullable<ExternalAuth['forwardAuth']>): AuthProtocol['encode'] {
  return (head, request) => {
    const headers = withoutHeaders(head.headers, isUnsent);
    for (const [name, read] of DESCRIPTION) headers.push(name, read(request));
    return {
      head: {
        method: call.method,
        target: call.path,
        authority: call.host ?? request.head.authority,
        headers,
        bodyLength: 0,
        upgrade: undefined,
        acceptsTrailers: false,
      },
      body: undefined,
    };
  };
}
