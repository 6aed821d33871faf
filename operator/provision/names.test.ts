import { expect } from 'chai';
import * as fc from 'fast-check';
import { describe, it } from 'mocha';
import { gatewayLabelValue, proxyName } from './names.ts';

const gatewayName = fc
  .array(fc.stringMatching(/^[a-z0-9]([-a-z0-9]{0,40}[a-z0-9])?$/, { size: 'max' }), { minLength: 1, maxLength: 5 })
  .map((labels) => labels.join('.'));

describe("the names of a Gateway's objects", () => {
  it('are <gateway>-plimsoll wherever that is allowed', () => {
    expect(proxyName('web')).to.equal('web-plimsoll');
    expect(proxyName('a'.repeat(54))).to.equal(`${'a'.repeat(54)}-plimsoll`);
    expect(gatewayLabelValue('1.example')).to.equal('1.example');
  });

  it('never change, since that would replace a load balancer', () => {
    expect(proxyName('shop.example')).to.equal('shop-example-0f59463c-plimsoll');
    expect(proxyName('1st')).to.equal('gw-1st-e01ddf65-plimsoll');
  });

  it('always suit a Service and a label', async () => {
    await fc.assert(
      fc.property(gatewayName, (name) => {
        expect(proxyName(name)).to.match(/^[a-z][-a-z0-9]{0,53}-plimsoll$/);
        expect(gatewayLabelValue(name)).to.match(/^[a-z0-9]([-.a-z0-9]{0,61}[a-z0-9])?$/);
      }),
    );
  });

  it('keep apart Gateways that differ only in what was altered', () => {
    const long = 'a'.repeat(70);
    const names = ['a.b', 'a-b', '1a', 'gw-1a', `${long}x`, `${long}y`];
    expect(new Set(names.map(proxyName)).size).to.equal(names.length);
    expect(new Set(names.map(gatewayLabelValue)).size).to.equal(names.length);
  });
});
