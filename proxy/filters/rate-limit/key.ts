import type { HashKey } from '../../../snapshot/types.ts';
import { keyReader, type KeySource } from '../../balancing/key-reader.ts';

/** RFC 6052. Each of these addresses stands for a different IPv4 client. */
const NAT64_PREFIX = '64:ff9b:';

/** An IPv6 client can use any address of its /64, so that is its key. `address` is canonical. */
export function networkOf(address: string): string {
  if (!address.includes(':') || address.startsWith(NAT64_PREFIX)) return address;
  const [before = [], after = []] = address.split('::').map((groups) => (groups === '' ? [] : groups.split(':')));
  const zeros = Array<string>(8 - before.length - after.length).fill('0');
  return [...before, ...zeros, ...after].slice(0, 4).join(':');
}

/** Requests without the key share one count, so leaving it out is no way past the limit. */
export function rateKeyReader(by: HashKey | undefined): (request: KeySource) => string {
  if (!by) return () => '';
  const read = keyReader(by);
  if ((by.keyType ?? 'SourceIP') !== 'SourceIP') return (request) => read(request) ?? '';
  return (request) => networkOf(request.sourceAddress);
}
