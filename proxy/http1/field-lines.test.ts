import { expect } from 'chai';
import * as fc from 'fast-check';
import { describe, it } from 'mocha';
import { COMMON_NAMES } from './common-names.ts';
import { readFieldLines } from './field-lines.ts';

function read(section) {
  const fields = [];
  try {
    readFieldLines(section, 0, { add: (...field) => fields.push(field) });
  } catch (error) {
    expect(error.message).to.equal('malformed header line');
    return undefined;
  }
  return fields;
}

/** The grammar of RFC 9112, section 5. */
function readSlowly(section) {
  if (!/^(?:[\w!#$%&'*+.^`|~-]+:[\t -~\x80-\xff]*\r\n)*\r\n$/.test(section)) return undefined;
  return [...section.matchAll(/([^:]+):[ \t]*(.*?)[ \t]*\r\n/g)].map(([, name, value]) => [
    name.toLowerCase(),
    value,
    COMMON_NAMES.includes(name.toLowerCase()),
  ]);
}

describe('field lines', () => {
  it('judges every byte, at every place in a line, as the grammar does', () => {
    for (const line of [
      'Accept: abcdefghi \t',
      'TE: a',
      'Http2-Settings:',
      'content-length:1',
      'X-Own:\xff\x80~ \xa0\t\x9f!',
    ]) {
      for (let at = 0; at < line.length + 2; at++) {
        for (let byte = 0; byte < 256; byte++) {
          const section = Buffer.from(`${line}\r\nb: c\r\n\r\n`, 'latin1')
            .fill(byte, at, at + 1)
            .toString('latin1');
          expect(read(section), JSON.stringify(section)).to.eql(readSlowly(section));
        }
      }
    }
  });

  it('agrees with the grammar on sections of common and other names', () => {
    const text = (...units) => fc.string({ unit: fc.constantFrom(...units), maxLength: 12 });
    const common = fc.constantFrom(...COMMON_NAMES);
    const name = fc.oneof(
      common,
      common.map((known) => known.toUpperCase()),
      common.map((known) => `x${known.slice(1)}`),
      text('a', 'Z', '-', '_'),
    );
    const line = fc.tuple(name, text('a', ' ', '\t', ':', '\xa0', '\xff')).map((field) => `${field.join(':')}\r\n`);
    const property = fc.property(fc.array(line), (lines) => {
      const section = `${lines.join('')}\r\n`;
      expect(read(section)).to.eql(readSlowly(section));
    });
    return fc.assert(property, { seed: 9112, numRuns: 1000 });
  });
});
