import { expect } from 'chai';
import * as fc from 'fast-check';
import { describe, it } from 'mocha';
import { History, summarise } from './history.ts';
import { HISTORY_MS, STEP_MS } from './limits.ts';
import { errorCell, packTallies, REQUESTS_CELL, Tally } from './tally.ts';
import { errorsIn, seriesKey } from './traffic.ts';

const START = Date.UTC(2030, 0);
const keyOf = (name) => seriesKey('service', String(name));
const sum = (values) => values.reduce((all, value) => all + value, 0);

function batchOf(counts) {
  const tallies = counts.map(({ requests, errors = 0 }) => {
    const tally = new Tally();
    tally.add(REQUESTS_CELL, requests);
    tally.add(errorCell(599, 'retried'), errors);
    return tally;
  });
  return { keys: counts.map(({ name }) => keyOf(name)), words: packTallies(tallies), failures: [] };
}

describe('the history', () => {
  it('agrees with a list of all that it was given', () => {
    const count = fc.record({
      name: fc.nat(3),
      requests: fc.integer({ min: 1, max: 200_000 }),
      errors: fc.nat(70_000),
    });
    const turns = fc.array(fc.tuple(fc.nat(40_000), fc.array(count, { maxLength: 4 })), { size: 'medium' });
    const property = fc.property(turns, fc.constantFrom(15_000, 60_000, HISTORY_MS), (batches, windowMs) => {
      const [history, given] = [new History(START), []];
      let now = START;
      for (const [laterMs, counts] of batches) {
        history.add(batchOf(counts), (now += laterMs));
        given.push(...counts.map((one) => ({ ...one, step: Math.floor(now / STEP_MS) })));
      }
      history.stop();
      const { summaries, timeline } = summarise(history.read(now), windowMs);
      const inWindow = given.filter(({ step }) => Math.floor(now / STEP_MS) - step < windowMs / STEP_MS);
      const totalsOf = (list) => [sum(list.map(({ requests }) => requests)), sum(list.map(({ errors }) => errors))];
      const totalsIn = (columns = {}) =>
        [0, 1].map((part) => sum(Object.values(columns).map((column) => column[part])));
      expect(totalsIn(timeline)).to.eql(totalsOf(inWindow));
      for (const name of [0, 1, 2, 3]) {
        const { traffic } = summaries.get(keyOf(name)) ?? {};
        const expected = totalsOf(inWindow.filter((one) => one.name === name));
        expect([traffic?.requests ?? 0, errorsIn(traffic)]).to.eql(expected);
        expect(totalsIn(traffic?.timeline)).to.eql(expected);
      }
    });
    return fc.assert(property, { seed: 1, numRuns: 100 });
  });

  it('shortens its window to stay within its memory, and frees it all in the end', () => {
    const history = new History(START, 200_000);
    let now = START;
    for (let step = 0; step < 60; step++, now += STEP_MS) {
      history.add(batchOf(Array.from({ length: 50 }, (_, n) => ({ name: `${step}-${n}`, requests: 1 }))), now);
    }
    history.stop();
    const { since, summaries } = summarise(history.read(now), HISTORY_MS);
    expect(history.bytes).to.be.within(150_000, 200_000);
    expect(summaries.size).to.equal((50 * (now - since)) / STEP_MS);
    expect([summarise(history.read(now + HISTORY_MS), HISTORY_MS).summaries.size, history.bytes]).to.eql([0, 0]);
  });

  it('starts afresh if the clock is set far back', () => {
    const history = new History(START);
    const add = (now) => {
      history.add(batchOf([{ name: 'a', requests: 1 }]), now);
      return summarise(history.read(now), HISTORY_MS).summaries.get(keyOf('a')).traffic.requests;
    };
    expect([START, START - 1000, START - 3_600_000].map(add)).to.eql([1, 2, 1]);
    history.stop();
  });
});
