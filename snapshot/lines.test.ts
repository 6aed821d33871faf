import { expect } from 'chai';
import { describe, it } from 'mocha';
import { LineSplitter } from './lines.ts';

describe('splitting lines', () => {
  it('gives the same lines wherever the bytes are cut', () => {
    const bytes = Buffer.from('één\n\n€2\nunfinished');
    for (let cut = 0; cut <= bytes.length; cut++) {
      const lines = new LineSplitter(10);
      expect([...lines.push(bytes.subarray(0, cut)), ...lines.push(bytes.subarray(cut))]).to.deep.equal(['één', '€2']);
    }
  });

  it('keeps no chunk, however small, but a copy of its bytes', () => {
    const lines = new LineSplitter(100);
    const chunk = Buffer.alloc(1);
    const read = 'a line, byte by byte\n'.split('').flatMap((character) => [...lines.push(chunk.fill(character))]);
    expect(read).to.deep.equal(['a line, byte by byte']);
  });

  it('refuses a line that is too long before its end has come', () => {
    const lines = new LineSplitter(5);
    expect([...lines.push(Buffer.from('12345\n123'))]).to.deep.equal(['12345']);
    expect(() => [...lines.push(Buffer.from('456'))]).to.throw('longer than 5 bytes');
  });
});
