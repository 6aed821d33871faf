import type { Headers, RequestHead } from '../exchange.ts';
import { withoutHeaders } from '../headers.ts';
import type { Request } from '../routing/request.ts';

/** CGI-style servers read an underscore as a dash, so that spelling is a claim too. */
const CLAIM = /^(?:x[-_]forwarded[-_]|forwarded$)/;

function isClaim(name: string): boolean {
  return name.length >= 'forwarded'.length && (name[0] === 'x' || name[0] === 'f') && CLAIM.test(name);
}

function schemeOf({ client }: Request): string {
  return client.secure ? 'https' : 'http';
}

/** This hop, as an element of `Forwarded` (RFC 7239). */
function forwardedElement(request: Request): string {
  const { address } = request.client;
  const node = address.includes(':') ? `"[${address}]"` : address;
  return `for=${node};host="${request.head.authority.replace(/["\\]/g, '\\$&')}";proto=${schemeOf(request)}`;
}

function replaced(request: Request): Headers {
  const { headers, authority } = request.head;
  const result: Headers = [];
  let hadForwarded = false;
  for (let i = 0; i < headers.length; i += 2) {
    const name = headers[i]!;
    if (!isClaim(name)) result.push(name, headers[i + 1]!);
    else if (name === 'forwarded') hadForwarded = true;
  }
  result.push('x-forwarded-for', request.client.address, 'x-forwarded-proto', schemeOf(request));
  if (authority !== '') result.push('x-forwarded-host', authority);
  if (hadForwarded) result.push('forwarded', forwardedElement(request));
  return result;
}

function extended(request: Request): Headers {
  const { headers, authority } = request.head;
  const result = withoutHeaders(headers, (name) => name === 'x-forwarded-for' || name === 'forwarded');
  const hops = request.header('x-forwarded-for');
  const elements = request.header('forwarded');
  result.push('x-forwarded-for', hops ? `${hops}, ${request.client.address}` : request.client.address);
  if (!request.header('x-forwarded-proto')) result.push('x-forwarded-proto', schemeOf(request));
  if (!request.header('x-forwarded-host') && authority !== '') result.push('x-forwarded-host', authority);
  if (elements) result.push('forwarded', `${elements}, ${forwardedElement(request)}`);
  return result;
}

/** What the backend gets: the path that was matched, and forwarding headers that it can believe. */
export function forwardedHead(request: Request): RequestHead {
  const { method, authority, bodyLength, upgrade, acceptsTrailers } = request.head;
  const headers = request.client.trusted ? extended(request) : replaced(request);
  return { method, target: request.path + request.search, authority, headers, bodyLength, upgrade, acceptsTrailers };
}

/** Some servers merge trailers into the headers, where a claim would then pass for ours. */
export function forwardedTrailers(trailers: Headers): Headers {
  return withoutHeaders(trailers, isClaim);
}
