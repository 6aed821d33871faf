// Fetches a small document from a URL that a route's author has chosen.
import { lookup, type LookupAddress } from 'node:dns';
import { once } from 'node:events';
import type { IncomingMessage } from 'node:http';
import { isIP, type LookupFunction } from 'node:net';
import { isAllowedName } from '../../platform/external-names.ts';
import { isLocalAddress, isPrivateAddress } from './local-addresses.ts';

/** Says why a host may not be reached at one of its addresses, or nothing. */
export type AddressCheck = (host: string, address: string) => string | undefined;

export interface FetchLimits {
  readonly maxBytes: number;
  readonly timeoutMs: number;
}

/** In a cluster, a URL must not lend its author the proxy's place in the network. `patterns` are `external_names`. */
export function clusterAddressCheck(patterns: readonly string[]): AddressCheck {
  return (host, address) => {
    if (isLocalAddress(address)) return `${address} is a loopback or link-local address`;
    if (!isPrivateAddress(address) || isAllowedName(patterns, host)) return undefined;
    return `${address} is a private address; to allow it, add ${host} to dataplane.config.external_names`;
  };
}

/** The addresses that are checked are those that are connected to, so a second DNS answer cannot slip past. */
function checkedLookup(check: AddressCheck): LookupFunction {
  return (host, options, done) =>
    lookup(host, { ...options, all: true }, (error, found: LookupAddress[]) => {
      if (error) return done(error, []);
      const allowed = found.filter(({ address }) => check(host, address) === undefined);
      return done(allowed.length > 0 ? null : new Error(check(host, found[0]!.address)), allowed);
    });
}

async function readText(response: IncomingMessage, maxBytes: number): Promise<string> {
  const status = response.statusCode!;
  if (status !== 200)
    throw new Error(`status ${status}${status >= 300 && status < 400 ? '; redirects are not followed' : ''}`);
  const chunks: Buffer[] = [];
  let bytes = 0;
  for await (const chunk of response as AsyncIterable<Buffer>) {
    bytes += chunk.length;
    if (bytes > maxBytes) throw new Error(`the response is longer than ${maxBytes} bytes`);
    chunks.push(chunk);
  }
  return Buffer.concat(chunks).toString();
}

/** The body of a 200, from a server whose certificate Node trusts. No error quotes the response. */
export async function httpsGet(
  uri: string,
  limits: FetchLimits,
  check: AddressCheck = () => undefined,
): Promise<string> {
  const url = new URL(uri);
  const host = url.hostname.replace(/^\[|\]$/g, '');
  const objection = isIP(host) ? check(host, host) : undefined;
  if (objection !== undefined) throw new Error(objection);
  const signal = AbortSignal.timeout(limits.timeoutMs);
  const options = {
    agent: false,
    autoSelectFamily: true,
    lookup: checkedLookup(check),
    headers: { accept: 'application/jwk-set+json, application/json', 'user-agent': 'plimsoll' },
    signal,
  };
  // Most workers never need this module.
  const request = process.getBuiltinModule('node:https').get(url, options);
  // An error after the head also fails the reading of the body.
  request.on('error', () => {});
  try {
    const [response] = (await once(request, 'response', { signal })) as [IncomingMessage];
    return await readText(response, limits.maxBytes);
  } catch (error) {
    if (signal.aborted) throw new Error(`no whole response within ${limits.timeoutMs} ms`, { cause: error });
    // One for each address that was tried.
    throw error instanceof AggregateError ? error.errors[0] : error;
  } finally {
    request.destroy();
  }
}
