import type { X509Certificate } from 'node:crypto';
import type { Headers, Peer } from '../http/exchange.ts';
import { isIP, SocketAddress } from '../transport/addresses.ts';
import { AddressSet } from './address-set.ts';

/** How a listener on all interfaces names each IPv4 client. */
const MAPPED_IPV4 = /^::ffff:[\d.]+\.\d+$/;

/** One spelling for each address, so that it hashes alike wherever it was read. */
export function canonicalAddress(address: string): string {
  if (!address.includes(':')) return address;
  if (MAPPED_IPV4.test(address)) return address.slice('::ffff:'.length);
  // SocketAddress drops a zone too, but throws on a long address that has one.
  return new SocketAddress({ address: address.split('%')[0], family: 'ipv6' }).address.replace(
    /^::ffff:(?=[\d.]+$)/,
    '',
  );
}

/** Some load balancers add a port to a hop of `X-Forwarded-For`. */
function hopAddress(hop: string): string | undefined {
  const address = hop.trim().replace(/^\[(.*)\](?::\d+)?$|^([\d.]+):\d+$/, '$1$2');
  return isIP(address) ? canonicalAddress(address) : undefined;
}

export class TrustedProxies extends AddressSet {
  /** Here a range such as `::/0`, which holds all mapped addresses, trusts IPv4 too. */
  constructor(cidrs: readonly string[]) {
    super(new AddressSet(cidrs).has('::ffff:0:0') ? [...cidrs, '0.0.0.0/0'] : cidrs);
  }
}

/** A client's connection, and whether its forwarding headers are trusted. */
export class Client implements Peer {
  readonly address: string;
  readonly localPort: number;
  readonly secure: boolean;
  readonly serverName: string | undefined;
  /** It is a proxy whose forwarding headers are believed. */
  readonly trusted: boolean;
  /** The one that the listener has verified. */
  readonly certificate: X509Certificate | undefined;
  closed = false;
  readonly #proxies: TrustedProxies;

  constructor(peer: Peer, proxies: TrustedProxies, certificate?: X509Certificate) {
    this.certificate = certificate;
    this.address = canonicalAddress(peer.address);
    this.localPort = peer.localPort;
    this.secure = peer.secure;
    this.serverName = peer.serverName;
    this.trusted = proxies.has(this.address);
    this.#proxies = proxies;
  }

  /** The rightmost hop that is not a trusted proxy. The client could have forged anything to its left. */
  sourceAddress(headers: Headers): string {
    let source = this.address;
    if (!this.trusted) return source;
    for (let i = headers.length - 2; i >= 0; i -= 2) {
      if (headers[i] !== 'x-forwarded-for') continue;
      for (const hop of headers[i + 1]!.split(',').toReversed()) {
        const address = hopAddress(hop);
        if (address === undefined) return source;
        if (!this.#proxies.has(address)) return address;
        source = address;
      }
    }
    return source;
  }
}
