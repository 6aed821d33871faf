import { Client, TrustedProxies } from '../../../proxy/routing/client.ts';
import { identityOf, ipv4, ipv6 } from '../addresses.ts';
import type { Random } from '../random.ts';
import { demand, type Target } from '../target.ts';

const PEER = '10.9.9.9';
const client = new Client(
  { address: PEER, localPort: 80, secure: false, serverName: undefined },
  new TrustedProxies(['10.0.0.0/8', 'fd00::/16']),
);
const TRUSTED = /^\[(?:::ffff:a[\da-f]{2}:[\da-f]+\]|fd00:)/;

function hop(random: Random): string {
  const port = random.pick(['', '', ':80']);
  if (random.oneIn(2)) return random.unlessFlawed(ipv4(random), ['unknown', '', '_a']) + port;
  return port || random.oneIn(4) ? `[${ipv6(random)}]${port}` : ipv6(random);
}

function identityOfHop(text: string): string | undefined {
  const [, bracketed, withPort] = /^\[(.*)\](?::\d+)?$|^([\d.]+):\d+$/.exec(text) ?? [];
  const [, address] =
    /^(\d+\.[\d.]+$|[\da-f:.]*:[\da-f:.]*(?=$|%[\da-z.:-]+$))/i.exec(bracketed ?? withPort ?? text) ?? [];
  return address && identityOf(address);
}

export const forwardedFor: Target = {
  words: [',', ' ', ':', '::', '.', '[', ']', '%', '%eth0', '0', ':80', 'ffff:', '1.2.3.4'],
  generate: (random) => random.repeat(0, 2, () => hop(random) + random.pick([', ', ','])) + hop(random),
  check(input, random) {
    // Any comma may be the end of a header line.
    const comma = input.indexOf(',', random.below(2 * input.length));
    const lines = comma < 0 ? [input] : [input.slice(0, comma), input.slice(comma + 1)];
    const source = client.sourceAddress(lines.flatMap((line) => ['x-forwarded-for', line]));
    let expected = identityOf(PEER)!;
    for (const text of input.split(',').toReversed()) {
      const identity = identityOfHop(text.trim());
      expected = identity ?? expected;
      if (identity === undefined || !TRUSTED.test(identity)) break;
    }
    demand(identityOf(source) === expected, 'the source is not the rightmost untrusted hop');
    return source !== PEER;
  },
};
