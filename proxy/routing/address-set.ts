import { isIP } from '../transport/addresses.ts';

type Range = readonly [first: bigint, last: bigint];

const DOT = 46;
const ZERO = 48;
/** Where IPv6 holds the IPv4 addresses. */
const MAPPED: Range = [0xffff_0000_0000n, 0xffff_ffff_ffffn];

function ipv4Number(address: string): number {
  let value = 0;
  let octet = 0;
  for (let at = 0; at < address.length; at++) {
    const code = address.charCodeAt(at);
    if (code !== DOT) octet = octet * 10 + code - ZERO;
    else {
      value = value * 256 + octet;
      octet = 0;
    }
  }
  return value * 256 + octet;
}

function hexOf(groups: string): string {
  let hex = '';
  if (groups === '') return hex;
  for (const group of groups.split(':'))
    hex += group.includes('.') ? ipv4Number(group).toString(16).padStart(8, '0') : group.padStart(4, '0');
  return hex;
}

function ipv6Number(address: string): bigint {
  const [before = '', after = ''] = address.split('::');
  const low = hexOf(after);
  return BigInt(`0x${hexOf(before).padEnd(32 - low.length, '0')}${low}`);
}

/** An IPv4 range is given in its mapped form. */
function rangeOf(cidr: string): Range {
  const [, address = '', bits] = /^([^/]+)(?:\/(\d+))?$/.exec(cidr) ?? [];
  const width = isIP(address) === 6 ? 128 : 32;
  const prefix = Number(bits ?? width);
  if (!isIP(address) || prefix > width) throw new Error(`${JSON.stringify(cidr)} is not a CIDR, such as 10.0.0.0/8`);
  const value = width === 32 ? MAPPED[0] + BigInt(ipv4Number(address)) : ipv6Number(address.split('%')[0]!);
  const hosts = (1n << BigInt(width - prefix)) - 1n;
  return [value & ~hosts, value | hosts];
}

/** The first and last address of each range, in order, where no range lies inside another. */
function boundsOf(ranges: Range[]): bigint[] {
  const bounds: bigint[] = [];
  for (const [first, last] of ranges.toSorted((a, b) => Number(a[0] - b[0] || b[1] - a[1]))) {
    if (first > (bounds.at(-1) ?? -1n)) bounds.push(first, last);
  }
  return bounds;
}

function isWithin<T extends number | bigint>(bounds: ArrayLike<T>, value: T): boolean {
  let low = 0;
  let high = bounds.length >> 1;
  while (low < high) {
    const middle = (low + high) >> 1;
    if (value < bounds[2 * middle]!) high = middle;
    else if (value > bounds[2 * middle + 1]!) low = middle + 1;
    else return true;
  }
  return false;
}

function isIpv4([first, last]: Range): boolean {
  return first >= MAPPED[0] && last <= MAPPED[1];
}

/** A set of CIDRs, searched by bisection. `::/0` holds no IPv4 address, but a range of mapped addresses does. */
export class AddressSet {
  readonly #ipv4: Uint32Array;
  readonly #ipv6: readonly bigint[];

  /** Takes CIDRs and single addresses, and throws on anything else. */
  constructor(cidrs: readonly string[]) {
    const ranges = cidrs.map(rangeOf);
    this.#ipv4 = Uint32Array.from(boundsOf(ranges.filter(isIpv4)), (bound) => Number(bound - MAPPED[0]));
    this.#ipv6 = boundsOf(ranges.filter((range) => !isIpv4(range)));
  }

  /** `address` is a `canonicalAddress`. */
  has(address: string): boolean {
    if (!address.includes(':')) return this.#ipv4.length > 0 && isWithin(this.#ipv4, ipv4Number(address));
    return this.#ipv6.length > 0 && isWithin(this.#ipv6, ipv6Number(address));
  }
}
