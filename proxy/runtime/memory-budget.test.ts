import { setImmediate as nextTurn } from 'node:timers/promises';
import { expect } from 'chai';
import { describe, it } from 'mocha';
import { times } from '../testing/jar.ts';
import { MemoryBudget } from './memory-budget.ts';

const MB = 2 ** 20;

function budgetOf(bytes) {
  const warnings = [];
  const budget = new MemoryBudget(bytes, (message) => warnings.push(message));
  const connect = (heldBytes, ownBytes = 1024) => {
    const holder = { heldBytes, cut: false, destroy: () => (holder.cut = true) };
    budget.add(holder, ownBytes);
    return holder;
  };
  return { budget, connect, warnings };
}

describe('the memory budget', () => {
  it('refuses new connections before it would cut old ones, until one leaves', () => {
    const { budget, connect } = budgetOf(100 * MB);
    const idle = [];
    while (budget.admits()) idle.push(connect(0, MB));
    budget.sweep(0);
    expect(idle.map(({ cut }) => cut)).to.eql(times(90, () => false));
    budget.delete(idle[0]);
    expect(budget.admits()).to.equal(true);
  });

  it('asks the oldest idle connections to go before it is full, and no more of them while they do', () => {
    const { budget, connect } = budgetOf(100 * MB);
    const asked = [];
    for (let index = 0; index < 78; index++) connect(index === 1 ? 1 : 0, MB).drain = () => asked.push(index);
    budget.sweep(0);
    budget.sweep(500);
    expect(asked).to.eql([0, 2, 3, 4]);
  });

  it('asks idle connections to go when downloads take the room, before it would cut one of those', () => {
    const { budget, connect } = budgetOf(100 * MB);
    const asked = [];
    for (let index = 0; index < 70; index++) connect(0, MB).drain = () => asked.push(index);
    times(8, () => Object.assign(connect(MB, 0), { requestBytes: 0 }));
    budget.sweep(0);
    expect(asked).to.eql([0, 1, 2]);
  });

  it('asks no older connection to go in place of one that is going already', () => {
    const { budget, connect } = budgetOf(100 * MB);
    const asked = [];
    const holders = Array.from({ length: 76 }, (_, index) =>
      Object.assign(connect(index < 10 ? 1 : 0, MB), { drain: () => asked.push(index) }),
    );
    budget.sweep(0);
    for (const holder of holders) holder.heldBytes = 0;
    budget.sweep(500);
    expect(asked).to.eql([10, 11]);
  });

  it('cuts no more than it must: those that hold the most, and of equals the newest', () => {
    const { budget, connect } = budgetOf(10 * MB);
    const holders = [0, 4, 8, 4, 4, 1].map((held) => connect(held * MB));
    budget.sweep(0);
    expect(holders.map(({ cut }) => cut)).to.eql([false, false, true, false, true, false]);
  });

  it('lets others in while slow readers fill it', () => {
    const { budget, connect } = budgetOf(10 * MB);
    times(20, () => connect(MB));
    budget.sweep(0);
    expect(budget.admits()).to.equal(true);
  });

  it('counts requests at the door, but not unfinished heads of the same weight', () => {
    const admitsBeside = (requestBytes) => {
      const { budget, connect } = budgetOf(10 * MB);
      times(200, () => Object.assign(connect(MB / 16), { requestBytes }));
      budget.sweep(0);
      return budget.admits();
    };
    expect([admitsBeside(MB / 16), admitsBeside(0)]).to.eql([false, true]);
  });

  it('does not wait for a sweep in a flood, nor cut from inside the call', async () => {
    const { budget, connect } = budgetOf(10 * MB);
    const holder = connect(11 * MB);
    budget.expect(11 * MB);
    expect(holder.cut).to.equal(false);
    await nextTurn();
    expect(holder.cut).to.equal(true);
  });

  it('says what it did, at most every ten seconds', () => {
    const { budget, connect, warnings } = budgetOf(MB);
    for (const now of [0, 5000, 10_000, 20_000]) {
      if (now < 20_000) connect(2 * MB);
      budget.sweep(now);
    }
    expect(warnings.map((text) => /cut the (\d+)/.exec(text)[1])).to.eql(['1', '2']);
  });
});
