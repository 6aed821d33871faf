import type { Random } from './random.ts';

export function ipv4(random: Random): string {
  const last = random.unlessFlawed(String(random.below(256)), ['256', '01', '', '1.1', '0x1']);
  return `${random.pick(['10.0.0', '192.0.2'])}.${last}`;
}

export function ipv6(random: Random): string {
  if (random.oneIn(5)) return random.pick(['::ffff:', '::FFFF:', '::', '0:0:0:0:0:ffff:']) + ipv4(random);
  const last = random.unlessFlawed(random.below(65_536).toString(16), ['', ':1', '10000', 'g', '1%eth0', '1%']);
  return random.pick(['2001:db8::', '2001:0DB8:0:0:0:0:0:', 'fd00::', '::']) + last;
}

/** The 16 bytes of an address in one spelling, by the URL parser. `undefined`: it is no address. */
export function identityOf(address: string): string | undefined {
  return URL.parse(`http://[${address.includes(':') ? '' : '::ffff:'}${address}]`)?.hostname;
}
