import { BlockList } from 'node:net';
import { networkInterfaces, type NetworkInterfaceInfo } from 'node:os';

type Family = 'ipv4' | 'ipv6';

const familyOf = (address: string): Family => (address.includes(':') ? 'ipv6' : 'ipv4');

/** An IPv4 range also holds its IPv4-mapped IPv6 addresses. */
function within(...ranges: readonly (readonly [string, number])[]): (address: string) => boolean {
  const list = new BlockList();
  for (const [network, prefix] of ranges) list.addSubnet(network, prefix, familyOf(network));
  return (address) => list.check(address.split('%')[0]!, familyOf(address));
}

const isLoopback = within(['127.0.0.0', 8], ['::1', 128]);
const isLinkLocal = within(['169.254.0.0', 16], ['fe80::', 10]);
const isUnspecified = within(['0.0.0.0', 8], ['::', 128]);

/** From a pod, such an address reaches the proxy's own admin port, or a service of its node such as cloud metadata. */
export function isLocalAddress(address: string): boolean {
  return isLoopback(address) || isLinkLocal(address) || isUnspecified(address);
}

/** RFC 1918, 6598 and 4193, and the reserved ranges that clusters use for pods. */
export const isPrivateAddress: (address: string) => boolean = within(
  ['10.0.0.0', 8],
  ['100.64.0.0', 10],
  ['172.16.0.0', 12],
  ['192.0.0.0', 24],
  ['192.168.0.0', 16],
  ['198.18.0.0', 15],
  ['240.0.0.0', 4],
  ['fc00::', 7],
);

/** Leaves out an IP family that this machine has no address in, as `AI_ADDRCONFIG` does (RFC 3493, section 6.1). */
export function inConfiguredFamilies(
  addresses: readonly string[],
  interfaces: NodeJS.Dict<Pick<NetworkInterfaceInfo, 'address'>[]> = networkInterfaces(),
): string[] {
  const own = Object.values(interfaces).flatMap((list = []) => list.map(({ address }) => address));
  const scopeOf = (address: string): string => `${familyOf(address)} ${isLoopback(address)} ${isLinkLocal(address)}`;
  const scopes = new Set(own.map(scopeOf));
  return addresses.filter((address) => scopes.has(scopeOf(address)));
}
