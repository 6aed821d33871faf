// Headers by which a proxy tells a backend about the client. Backends believe them, so only a trusted proxy may send them.
import type { Headers, RequestHead } from '../http/exchange.ts';
import { headerValue, withoutHeaders } from '../http/headers.ts';
import type { Client } from './client.ts';

/** Each starts with `f`, `x-e`, `x-f` or `x-o`, or ends in `ip`. */
const NAMES = [
  'forwarded(?:-for)?',
  'x-(?:original-)?forwarded(?:-.*)?',
  '(?:x-real|(?:x-|true-|x-cluster-|fastly-)?client|cf-connecting)-ip',
  'x-envoy-external-address',
];
/** CGI-style servers turn a dash into an underscore, and some do so to any punctuation, so those spellings count too. */
const FORWARDING_HEADER = new RegExp(`^(?:${NAMES.join('|').replaceAll('-', '[^a-z0-9]')})$`);

function isSecondWordStart(character: string): boolean {
  return character === 'e' || character === 'f' || character === 'o';
}

export function isForwardingHeader(name: string): boolean {
  // Testing single characters first spares most names the pattern.
  const { length } = name;
  const mayBe =
    name[length - 1] === 'p' || name[0] === 'f' || (length > 2 && name[0] === 'x' && isSecondWordStart(name[2]!));
  return mayBe && FORWARDING_HEADER.test(name);
}

export function schemeOf({ secure }: Client): string {
  return secure ? 'https' : 'http';
}

/** This hop, as an element of `Forwarded` (RFC 7239). */
function forwardedElement(authority: string, client: Client): string {
  const { address } = client;
  const node = address.includes(':') ? `"[${address}]"` : address;
  return `for=${node};host="${authority.replace(/["\\]/g, '\\$&')}";proto=${schemeOf(client)}`;
}

/** For a peer that is not trusted. `Forwarded` and `X-Real-IP` are written only if it sent them. */
export function withForwardingReplaced({ headers, authority }: RequestHead, client: Client): Headers {
  const result: Headers = [];
  let hadForwarded = false;
  let hadRealIp = false;
  for (let i = 0; i < headers.length; i += 2) {
    const name = headers[i]!;
    if (!isForwardingHeader(name)) result.push(name, headers[i + 1]!);
    else if (name === 'forwarded') hadForwarded = true;
    else if (name === 'x-real-ip') hadRealIp = true;
  }
  result.push('x-forwarded-for', client.address, 'x-forwarded-proto', schemeOf(client));
  if (authority !== '') result.push('x-forwarded-host', authority);
  if (hadForwarded) result.push('forwarded', forwardedElement(authority, client));
  if (hadRealIp) result.push('x-real-ip', client.address);
  return result;
}

/** For a trusted proxy. */
export function withForwardingExtended({ headers, authority }: RequestHead, client: Client): Headers {
  const result = withoutHeaders(headers, (name) => name === 'x-forwarded-for' || name === 'forwarded');
  const hops = headerValue(headers, 'x-forwarded-for');
  const elements = headerValue(headers, 'forwarded');
  result.push('x-forwarded-for', hops ? `${hops}, ${client.address}` : client.address);
  if (!headerValue(headers, 'x-forwarded-proto')) result.push('x-forwarded-proto', schemeOf(client));
  if (!headerValue(headers, 'x-forwarded-host') && authority !== '') result.push('x-forwarded-host', authority);
  if (elements) result.push('forwarded', `${elements}, ${forwardedElement(authority, client)}`);
  return result;
}
