import { BlockList } from 'node:net';
import { expect } from 'chai';
import * as fc from 'fast-check';
import { describe, it } from 'mocha';
import { AddressSet } from './address-set.ts';
import { canonicalAddress, TrustedProxies } from './client.ts';

/** From few values, so that ranges nest and touch. */
const joined = (values, count, separator) =>
  fc.array(fc.constantFrom(...values), { minLength: count, maxLength: count }).map((parts) => parts.join(separator));
const FAMILIES = {
  ipv4: { bits: 32, address: joined([0, 1, 128, 255], 4, '.') },
  ipv6: { bits: 128, address: joined(['0', '0', '1', 'fffe'], 8, ':').map(canonicalAddress) },
};

describe('an address set', () => {
  for (const [family, { bits, address }] of Object.entries(FAMILIES)) {
    it(`agrees with Node's BlockList on ${family}`, () => {
      const cidrs = fc.array(fc.tuple(address, fc.integer({ min: 0, max: bits })), { maxLength: 12 });
      const agrees = fc.property(cidrs, fc.array(address, { minLength: 20, maxLength: 20 }), (ranges, others) => {
        const set = new AddressSet(ranges.map((range) => range.join('/')));
        const list = new BlockList();
        for (const [first, prefix] of ranges) list.addSubnet(first, prefix, family);
        for (const one of [...others, ...ranges.map(([first]) => first)])
          expect(set.has(one), one).to.equal(list.check(one, family));
      });
      return fc.assert(agrees, { seed: 17, numRuns: 200 });
    });
  }

  it('keeps the families apart, but reads a mapped range as IPv4', () => {
    expect(new AddressSet(['::/0']).has('10.0.0.1')).to.equal(false);
    expect(new AddressSet(['0.0.0.0/0']).has('::1')).to.equal(false);
    const mapped = new AddressSet(['::ffff:10.0.0.0/104', 'FE80::1%eth0']);
    expect(['10.9.9.9', '11.0.0.0', 'fe80::1'].map((one) => mapped.has(one))).to.eql([true, false, true]);
  });

  it('of trusted proxies takes ::/0 for every address', () => {
    expect(new TrustedProxies(['::/0']).has('10.0.0.1')).to.equal(true);
  });
});
