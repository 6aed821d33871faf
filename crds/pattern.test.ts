import { expect } from 'chai';
import * as fc from 'fast-check';
import { describe, it } from 'mocha';
import { RE2JS } from 're2js';
import { inspectPattern, sizeOfPattern } from './pattern.ts';

describe('the size of a pattern', () => {
  it('admits the patterns that routes use', () => {
    const patterns = [
      '/u/([a-z0-9-]{1,255})/([^/]{1,255})',
      '.{0,1000}',
      'a'.repeat(4096),
      String.raw`\x{10000}[{]9999}`,
    ];
    expect(patterns.map(inspectPattern)).to.eql([2, 0, 0, 0]);
  });

  it('refuses one that counted repeats make huge, however its group is written', () => {
    const long = 'a'.repeat(100);
    for (const pattern of [
      '.{0,1000}'.repeat(6),
      ...['', '[(]', '[](]', '[[:alpha:](]', String.raw`\(`, String.raw`\Q(\E`].map((end) => `(${long}${end}){1000}`),
      ...['(?i)', String.raw`\Q\E`, '?(?i)'].map((between) => `(${long})${between}{1000}`),
    ]) {
      expect(inspectPattern(pattern), pattern).to.include('use * or +');
    }
  });

  it('bounds the program that RE2 compiles', async () => {
    const pieces = String.raw`a abcdef . ( ( (?: (?i) ) ) | * ? [ ] [^ [:alpha:] \ \Q \E \pL {30} {2,30} {30,} {0}`;
    const patterns = fc.array(fc.constantFrom(...pieces.split(' ')), { maxLength: 12 }).map((it) => it.join(''));
    const isBounded = (pattern) =>
      typeof inspectPattern(pattern) === 'string' ||
      RE2JS.compile(pattern).programSize() <= 3 * sizeOfPattern(pattern) + 4;
    await fc.assert(fc.property(patterns, isBounded), { seed: 17, numRuns: 3000 });
  });
});
