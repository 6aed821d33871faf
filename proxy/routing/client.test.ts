import { expect } from 'chai';
import { describe, it } from 'mocha';
import { requestOf } from '../testing/replica.ts';

const source = (from, hops) =>
  requestOf({ from, trusted: ['10.0.0.0/8', 'fd00::/8'], headers: hops ? { 'x-forwarded-for': hops } : {} })
    .sourceAddress;

describe("the client's address", () => {
  it("is the peer's, whatever an untrusted peer claims", () =>
    expect(source('192.0.2.1', '10.0.0.1')).to.equal('192.0.2.1'));
  it("is a trusted peer's own without a header", () => expect(source('10.0.0.1')).to.equal('10.0.0.1'));
  it('is the rightmost untrusted hop', () =>
    expect(source('10.0.0.1', '198.51.100.9, 192.0.2.7,10.1.1.1')).to.equal('192.0.2.7'));
  it('is the leftmost hop when all are trusted', () =>
    expect(source('fd00::1', '10.2.2.2, 10.1.1.1')).to.equal('10.2.2.2'));
  it('is never taken from beyond a hop that is no address', () =>
    expect(source('10.0.0.1', '192.0.2.7, unknown')).to.equal('10.0.0.1'));

  it('has one spelling', () => {
    expect(source('::ffff:10.0.0.1', '192.0.2.7:4711')).to.equal('192.0.2.7');
    expect(source('10.0.0.1', '::ffff:192.0.2.7')).to.equal('192.0.2.7');
    expect(source('10.0.0.1', '[2001:DB8:0::1]:443')).to.equal('2001:db8::1');
    expect(source('10.0.0.1', '0000:0000:0000:0000:0000:ffff:192.168.100.200%eth0')).to.equal('192.168.100.200');
  });
});
