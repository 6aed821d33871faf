import { expect } from 'chai';
import * as fc from 'fast-check';
import { describe, it } from 'mocha';
import { JsonLines, keyOf } from './json-lines.ts';

const anyText = fc.oneof(
  fc.string({ size: 'large' }),
  fc.nat(0xa0).map((code) => `a${String.fromCharCode(code)}`),
  fc.constantFrom('\x1f', ' ', '~', '\x7f'),
  fc.array(fc.nat(0xffff)).map((codes) => String.fromCharCode(...codes)),
  fc.nat(6000).map((length) => `${'a'.repeat(length)}"\n\x7f\x85\u2028`),
);
const optional = (arbitrary) => fc.option(arbitrary, { nil: undefined });
const scalar = fc.oneof(
  fc.tuple(fc.constant('text'), optional(anyText)),
  fc.tuple(fc.constant('integer'), optional(fc.oneof(fc.nat(1001), fc.maxSafeNat()))),
  fc.tuple(fc.constant('decimal'), optional(fc.oneof(fc.nat(3000), fc.nat(2 ** 31 - 1)).map((us) => us / 1000))),
  fc.tuple(fc.constant('flag'), fc.boolean()),
  fc.tuple(
    fc.constant('time'),
    fc.oneof(
      fc.nat(3000),
      fc.maxSafeNat().map((n) => n % 2 ** 45),
    ),
  ),
);
// A name that is a number would change its place in an object.
const fieldsOf = (value) =>
  fc.dictionary(
    fc.string().map((name) => `k${name}`),
    value,
  );
const anyLine = fieldsOf(fc.oneof(scalar, fc.tuple(fc.constant('object'), fieldsOf(scalar))));

const PLAIN = {
  text: (text) => text,
  integer: (value) => value,
  decimal: (value) => (value === undefined ? undefined : Math.round(value * 100) / 100),
  flag: (isSet) => isSet || undefined,
  time: (ms) => new Date(ms).toISOString(),
  object: (fields) =>
    Object.fromEntries(Object.entries<any>(fields).map(([name, [kind, value]]) => [name, PLAIN[kind](value)])),
};

function write(lines, fields) {
  for (const [name, [kind, value]] of Object.entries<any>(fields)) {
    if (kind === 'object') {
      lines.beginObject(keyOf(name));
      write(lines, value);
      lines.endObject();
    } else lines[kind](keyOf(name), value);
  }
}

describe('JsonLines', () => {
  it('writes what JSON.stringify does, but in ASCII', () => {
    const escape = (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`;
    const property = fc.property(fc.array(fc.array(anyLine), { maxLength: 3 }), (batches) => {
      const lines = new JsonLines();
      for (const batch of batches) {
        for (const fields of batch) {
          lines.beginLine();
          write(lines, fields);
          lines.endLine();
        }
        const expected = batch.map((fields) => `${JSON.stringify(PLAIN.object(fields)).replace(/[^ -~]/g, escape)}\n`);
        expect(Buffer.from(lines.take()).toString('latin1')).to.equal(expected.join(''));
      }
    });
    return fc.assert(property, { seed: 19, numRuns: 150 });
  });
});
