import { expect } from 'chai';
import * as fc from 'fast-check';
import { describe, it } from 'mocha';
import { claimHeaders } from './claims.ts';

const valueOf = (claims, claim = 'c') => claimHeaders(claims, [{ claim, header: 'h' }])[1];

describe("a claim's header", () => {
  it('has plain text as UTF-8, and all else as JSON', () => {
    const values = ['acme', '', 'é', 7, false, ['a', 'b'], { a: 1 }, 'a\r\nx-admin: 1', ' acme', null];
    const written = ['acme', '', '\xc3\xa9', '7', 'false', '["a","b"]', '{"a":1}', '"a\\r\\nx-admin: 1"', '" acme"'];
    expect(values.map((c) => valueOf({ c }))).to.eql([...written, undefined]);
  });

  it('holds any string so that it can be read back', () => {
    const unit = fc.constantFrom('a', ' ', '"', '\\', '\t', '\r', '\n', '\0', '\x7f', '\x85', 'é', '\ud800', '\udc00');
    const property = fc.property(fc.string({ unit, maxLength: 5 }), (c) => {
      const value = valueOf({ c });
      expect(value).to.match(/^(?! )[ -~\x80-\xff]*(?<! )$/);
      const text = Buffer.from(value, 'latin1').toString();
      expect(text.startsWith('"') ? JSON.parse(text) : text).to.equal(c);
    });
    return fc.assert(property, { seed: 1, numRuns: 2000 });
  });

  it('comes from the whole name, or else from a path', () => {
    const claims = { 'https://a.example/org': 'url', 'org.id': 'whole', org: { id: 'nested', name: 'acme' }, sub: 'x' };
    const names = ['https://a.example/org', 'org.id', 'org.name', 'org.absent.deeper', 'sub.length', 'constructor'];
    expect(names.map((name) => valueOf(claims, name))).to.eql([
      'url',
      'whole',
      'acme',
      undefined,
      undefined,
      undefined,
    ]);
  });
});
