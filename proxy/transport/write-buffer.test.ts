import { setImmediate as nextTurn } from 'node:timers/promises';
import { expect } from 'chai';
import * as fc from 'fast-check';
import { describe, it } from 'mocha';
import { SEND_BUFFER } from './send-buffer.ts';
import { UnsentQueue } from './unsent-queue.ts';
import { WriteBuffer } from './write-buffer.ts';

const BYTES = Buffer.from(Array.from({ length: 300_000 }, (_, index) => index % 251));
const size = fc.constantFrom(0, 1, 9, 5000, 16_383, 16_384, 16_384, 16_385, 65_535, 65_536, 140_000);
const textOf = (length) => BYTES.toString('latin1', 7, 7 + length);

/** One that does not copy keeps each buffer, as if its peer never read. */
function sink(copiesUnsent) {
  const parts = [];
  const write = (data, more) => {
    parts.push(copiesUnsent || typeof data === 'string' ? Buffer.from(data, 'latin1') : data);
    transport.isCorked = more;
    return true;
  };
  const writeRange = copiesUnsent ? (start, end, more) => write(SEND_BUFFER.subarray(start, end), more) : undefined;
  const transport = { copiesUnsent, unsentBytes: 1, flushed: true, isCorked: false, write, writeRange };
  return { transport, parts, buffer: new WriteBuffer(transport), expected: '' };
}

describe('write buffers', () => {
  it('each send what was written to them, in order, by the end of the turn', async () => {
    const step = fc.tuple(fc.constantFrom(0, 0, 0, 1, 2), fc.nat(5), size, size);
    const property = fc.property(fc.array(step, { maxLength: 30, size: 'max' }), async (steps) => {
      const sinks = [sink(true), sink(true), sink(false)];
      for (const [index, action, length, other] of steps) {
        const { buffer, parts } = sinks[index];
        const [before, chunk, after] = [textOf(other), Buffer.from(BYTES.subarray(0, length)), textOf(action % 2)];
        if (action === 0) buffer.flush();
        else if (action === 1) buffer.write(before);
        else buffer.writeBetween(before, chunk, after);
        if (action > 0) sinks[index].expected += action === 1 ? before : before + chunk.toString('latin1') + after;
        chunk.fill(0);
        const sent = parts.reduce((sum, part) => sum + part.length, 0);
        expect(buffer.empty).to.equal(sent === sinks[index].expected.length);
      }
      await nextTurn();
      for (const { parts, expected, transport } of sinks) {
        expect([Buffer.concat(parts).toString('latin1') === expected, transport.isCorked]).to.eql([true, false]);
      }
    });
    await fc.assert(property, { seed: 1 });
  });

  it('each send their own text when a turn has more than is encoded at once', async () => {
    const sinks = Array.from({ length: 40 }, (_, index) => sink(index % 8 > 0));
    const texts = sinks.map((_, index) => BYTES.toString('latin1', index, index + 9000));
    sinks.forEach(({ buffer }, index) => buffer.write(texts[index]));
    await nextTurn();
    expect(sinks.map(({ parts }) => Buffer.concat(parts).toString('latin1'))).to.eql(texts);
  });
});

describe('a queue of unsent bytes', () => {
  it('agrees with one buffer', async () => {
    const property = fc.property(fc.array(fc.tuple(fc.boolean(), size), { maxLength: 30, size: 'max' }), (steps) => {
      const queue = new UnsentQueue();
      let plain = Buffer.alloc(0);
      for (const [appends, length] of steps) {
        if (appends) {
          queue.append(BYTES, 3, 3 + length);
          plain = Buffer.concat([plain, BYTES.subarray(3, 3 + length)]);
        } else if (queue.length > 0) {
          const { first } = queue;
          expect(first.length > 0 && first.equals(plain.subarray(0, first.length))).to.equal(true);
          queue.consume(Math.min(length, first.length));
          plain = plain.subarray(Math.min(length, first.length));
        }
        expect(queue.length).to.equal(plain.length);
      }
    });
    await fc.assert(property, { seed: 1 });
  });
});
