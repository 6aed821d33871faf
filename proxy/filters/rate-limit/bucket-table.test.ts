import { once } from 'node:events';
import { Worker } from 'node:worker_threads';
import { expect } from 'chai';
import * as fc from 'fast-check';
import { describe, it } from 'mocha';
import { canonicalAddress } from '../../routing/client.ts';
import { allocateTable, BucketTable, KEYS_PER_SET } from './bucket-table.ts';
import { halfSipHash } from './half-siphash.ts';
import { networkOf } from './key.ts';
import { MAX_TABLE_SETS } from './limits.ts';

const HOUR = 3_600_000;
const hourly = (requests) => ({ requests, perMs: HOUR, burst: requests });
const tableOf = (sets) => new BucketTable(allocateTable(sets));

/** Takes until the key is refused, and says how many were admitted. */
function exhaust(table, key, rate, now = 0) {
  let admitted = 0;
  while (table.take(key, rate, now) === 0) admitted++;
  return admitted;
}

/** The definition: no span of time holds more requests than the burst plus the rate's share of that span. */
function slowWait(admitted, { requests, perMs, burst }, now) {
  const waits = admitted.map((time, index) => time + ((admitted.length - index + 1 - burst) * perMs) / requests - now);
  return Math.max(0, ...waits);
}

describe('a table of leaky buckets', () => {
  it('agrees with a list of every admitted request', () => {
    // Powers of two keep both sides' arithmetic exact.
    const rates = fc.record({
      requests: fc.integer({ min: 1, max: 12 }),
      perMs: fc.constantFrom(1, 64, 1024),
      burst: fc.integer({ min: 1, max: 6 }),
    });
    const step = fc.tuple(fc.nat(KEYS_PER_SET - 1), fc.oneof(fc.constant(0), fc.nat(20), fc.nat(400)));
    const property = fc.property(rates, fc.array(step, { maxLength: 300, size: 'max' }), (rate, steps) => {
      const [table, admitted] = [tableOf(1), Array.from({ length: KEYS_PER_SET }, () => [])];
      let now = 1e9;
      for (const [key, pause] of steps) {
        now += pause;
        const expected = slowWait(admitted[key], rate, now);
        expect(table.peek(`${key}`, rate, now)).to.be.closeTo(expected, 1e-3);
        const wait = table.take(`${key}`, rate, now);
        expect(wait).to.be.closeTo(expected, 1e-3);
        if (wait === 0) admitted[key].push(now);
      }
    });
    return fc.assert(property, { seed: 1 });
  });

  it('keeps what a key has used when the limit is edited', () => {
    const table = tableOf(1);
    expect(exhaust(table, 'a', hourly(10))).to.equal(10);
    expect(exhaust(table, 'a', hourly(100))).to.equal(90);
    expect(table.take('a', hourly(2), 0)).to.equal(HOUR / 2);
    expect(table.take('a', { requests: 10, perMs: 1000, burst: 10 }, 100)).to.equal(0);
  });

  it('gives no time twice to threads that read the clock out of order', () => {
    const [table, rate] = [tableOf(1), { requests: 1, perMs: 10, burst: 2 }];
    expect([100, 90, 100].map((now) => table.take('a', rate, now))).to.eql([0, 0, 10]);
  });

  for (const limit of [1, 5]) {
    it(`admits a million new keys, and still refuses those over a limit of ${limit}`, () => {
      const [table, rate] = [tableOf(MAX_TABLE_SETS), hourly(limit)];
      const over = Array.from({ length: 1000 }, (_, index) => `over-${index}`);
      for (const key of over) exhaust(table, key, rate);
      let refused = 0;
      for (let key = 0; key < 1e6; key++) refused += Math.sign(table.take(`${key}`, rate, key / 100));
      // Two keys of a set have the same tag once in 300 million times.
      expect(refused).to.be.below(3);
      expect(over.filter((key) => table.take(key, rate, 1e4) === 0)).to.eql([]);
    });
  }

  it('forgets the emptiest bucket first', () => {
    const [table, rate] = [tableOf(1), hourly(5)];
    for (let count = 0; count < 2; count++) table.take('busy', rate, 0);
    for (let key = 0; key < 100; key++) table.take(`${key}`, rate, 0);
    expect(exhaust(table, 'busy', rate)).to.equal(3);
  });

  it('counts new keys together while every slot is over its limit', () => {
    const [table, rate] = [tableOf(1), hourly(2)];
    for (let key = 0; key < KEYS_PER_SET; key++) exhaust(table, `${key}`, rate);
    expect(['a', 'b', 'c', '0'].map((key) => table.take(key, rate, 0))).to.eql([0, 0, HOUR / 2, HOUR / 2]);
    expect(table.peek('d', rate, 0)).to.equal(HOUR / 2);
    expect(table.check('d', rate, 0)).to.equal(0);
    expect(exhaust(table, 'c', rate, HOUR / 2)).to.equal(2);
  });

  it('goes on from a level that it has copied', () => {
    const [table, rate] = [tableOf(1), hourly(4)];
    expect([table.copy('a', rate, 0, 1), table.copy('b', rate, 0, 4)]).to.eql([0, HOUR / 4]);
    expect([table.check('a', rate, 0), table.check('b', rate, 0)]).to.eql([0, HOUR / 4]);
    expect(exhaust(table, 'a', rate)).to.equal(2);
  });

  it('is exact among threads', async () => {
    const code = `
      const { parentPort, workerData: { module, memory, rate, started } } = require('node:worker_threads');
      import(module).then(({ BucketTable }) => {
        const table = new BucketTable(memory);
        Atomics.add(started, 0, 1);
        while (Atomics.load(started, 0) < 3) Atomics.wait(started, 1, 0, 1);
        let admitted = 0;
        for (let i = 0; i < 300000; i++) if (table.take('key' + (i % 3), rate, 0) === 0) admitted++;
        parentPort.postMessage(admitted);
      });`;
    const workerData = {
      module: import.meta.resolve('./bucket-table.ts'),
      memory: allocateTable(1),
      rate: hourly(200_000),
      started: new Int32Array(new SharedArrayBuffer(8)),
    };
    const counts = await Promise.all(
      [1, 2, 3].map(() => once(new Worker(code, { eval: true, workerData }), 'message')),
    );
    expect(counts.flat().reduce((sum, count) => sum + count)).to.equal(600_000);
  });
});

describe("a rate limit's key", () => {
  it("is hashed as HalfSipHash's reference does", () => {
    const bytes = Buffer.from([0, 1, 2, 3, 4, 5, 6, 7, 8, 9]);
    const [seed, result] = [Int32Array.of(0x03020100, 0x07060504), new Int32Array(2)];
    const digests = [0, 2, 4, 10].map((length) => {
      halfSipHash(seed, bytes.toString('utf16le', 0, length), result);
      return Buffer.from(result.buffer).toString('hex');
    });
    expect(digests).to.eql(['218d1f59b9b83cc8', '064f39ef7c50eb57', 'd5e78a175be52ea1', '95b0469f06a6f2ee']);
  });

  it('is the /64 of an IPv6 address, wherever its zeros are', () => {
    const groups = fc.array(fc.constantFrom('0', '0', '1', 'db8'), { minLength: 8, maxLength: 8 });
    const property = fc.property(groups, (all) => {
      expect(networkOf(canonicalAddress(all.join(':')))).to.equal(all.slice(0, 4).join(':'));
    });
    return fc.assert(property, { seed: 1, numRuns: 500 });
  });

  it('is the whole of an IPv4 address, also behind NAT64', () => {
    for (const address of ['192.0.2.1', '64:ff9b::c000:201']) expect(networkOf(address)).to.equal(address);
  });
});
