import { setImmediate as nextTurn } from 'node:timers/promises';
import { expect } from 'chai';
import { describe, it } from 'mocha';
import { times } from '../testing/jar.ts';
import { ResourceBudget } from './resource-budget.ts';

const MB = 2 ** 20;

function budgetOf(memory, descriptors = Infinity) {
  const warnings = [];
  const backends = {
    openSockets: 0,
    idle: { memory: 0, descriptors: 0 },
    closeIdle: (fraction) => (backends.closed = fraction),
  };
  const budget = new ResourceBudget({ memory, descriptors }, backends, (message) => warnings.push(message));
  let clock = 0;
  const connect = (stage, { service = '', client = 'nat', heldBytes = 0, ownBytes = MB, backendSockets = 0 } = {}) => {
    const usage = { stage, service, backendSockets, since: clock++ };
    const consumer = { heldBytes, usage, cut: false, destroy: (why) => Object.assign(consumer, { cut: true, why }) };
    backends.openSockets += backendSockets;
    return Object.assign(consumer, { account: budget.add(consumer, client, ownBytes) });
  };
  return { budget, backends, connect, warnings };
}

const cutAmong = (consumers) => consumers.flatMap(({ cut }, index) => (cut ? index : []));
const upTo = (count, from = 0) => times(count, (n) => from + n);

describe('the resource budget', () => {
  for (const stage of ['opening', 'idle', 'waiting']) {
    it(`cuts the oldest of a flood that is ${stage}, and nobody else`, () => {
      const { budget, connect } = budgetOf(100 * MB);
      const streams = times(20, () => connect('active', { service: 'chat' }));
      const flood = times(80, () => connect(stage, { service: stage === 'waiting' ? 'hung' : '' }));
      const newcomers = [connect('opening'), connect('waiting', { service: 'shop' })];
      budget.sweep(0);
      expect([cutAmong(streams), cutAmong(flood), cutAmong(newcomers)]).to.eql([[], upTo(7), []]);
      expect(budget.shortageFor('shop', 'nat')).to.equal(undefined);
    });
  }

  it('cuts requests to a hung Service before a burst of connections that have only just arrived', () => {
    const { budget, connect } = budgetOf(100 * MB);
    const hung = times(52, () => connect('waiting', { service: 'hung' }));
    const burst = times(50, () => connect('opening'));
    for (const { usage } of burst) usage.since = Date.now();
    budget.sweep(0);
    expect([cutAmong(hung), cutAmong(burst)]).to.eql([upTo(7), []]);
  });

  it('cuts the newest of streams in progress, and spares connections that are just opening', () => {
    const { budget, connect } = budgetOf(100 * MB);
    const streams = times(100, (n) => connect('active', { service: `service-${n}` }));
    const newcomer = connect('opening');
    budget.sweep(0);
    expect([cutAmong(streams), newcomer.cut]).to.eql([upTo(6, 94), false]);
  });

  it("cuts one client's crowd before the later streams of others to the same Service", () => {
    const { budget, connect } = budgetOf(100 * MB);
    const crowd = times(90, () => connect('active', { service: 'chat', client: 'greedy' }));
    const others = times(11, (n) => connect('active', { service: 'chat', client: `client-${n}` }));
    budget.sweep(0);
    expect([cutAmong(crowd), cutAmong(others)]).to.eql([upTo(6, 84), []]);
  });

  it('cuts Services that are equally large alike', () => {
    const { budget, connect } = budgetOf(100 * MB);
    const groups = times(3, (n) => times(35, (m) => connect('waiting', { service: `s${n}`, client: `${n} ${m}` })));
    budget.sweep(0);
    for (const group of groups) expect(cutAmong(group).length).to.be.within(3, 4);
  });

  it('cuts slow readers before quiet streams, the heaviest first, and no more than it must', () => {
    const { budget, connect } = budgetOf(10 * MB);
    const consumers = [0, 4, 8, 4, 4, 1].map((held) => connect('active', { heldBytes: held * MB, ownBytes: 1024 }));
    budget.sweep(0);
    expect(cutAmong(consumers)).to.eql([2, 4]);
    expect(consumers[2].why).to.equal('memory');
  });

  it('answers a waiting request instead of cutting its connection, if it can', () => {
    const { budget, connect } = budgetOf(MB);
    const refused = [];
    const consumer = Object.assign(connect('waiting', { heldBytes: MB }), {
      refuseWaiting: (short) => refused.push(short),
    });
    budget.sweep(0);
    expect([refused, consumer.cut]).to.eql([['memory'], false]);
  });

  it('refuses new streams to the Service that fills it, before it would cut any, until some have ended', () => {
    const { budget, connect } = budgetOf(100 * MB);
    const streams = times(91, (n) => connect('active', { service: n < 80 ? 'chat' : 'shop', client: `client-${n}` }));
    budget.sweep(0);
    const refusals = ['chat', 'shop'].map((service) => budget.shortageFor(service, 'new'));
    expect([refusals, cutAmong(streams)]).to.eql([['memory', undefined], []]);
    for (const stream of streams.slice(0, 2)) budget.delete(stream.account);
    budget.sweep(500);
    expect(budget.shortageFor('chat', 'new')).to.equal(undefined);
  });

  it('refuses only the client that fills it, if one does', () => {
    const { budget, connect } = budgetOf(100 * MB);
    times(91, () => connect('active', { service: 'chat', client: 'greedy' }));
    budget.sweep(0);
    expect(['greedy', 'other'].map((client) => budget.shortageFor('chat', client))).to.eql(['memory', undefined]);
  });

  it('refuses nobody while slow readers fill it', () => {
    const { budget, connect } = budgetOf(10 * MB);
    times(20, () => connect('active', { service: 'files', heldBytes: MB, ownBytes: 1024 }));
    budget.sweep(0);
    expect(budget.shortageFor('files', 'nat')).to.equal(undefined);
  });

  it('asks the oldest idle connections to go before it is full, and no more of them while they do', () => {
    const { budget, connect } = budgetOf(100 * MB);
    const asked = [];
    times(78, (n) => (connect(n === 1 ? 'opening' : 'idle').drain = () => asked.push(n)));
    budget.sweep(0);
    budget.sweep(500);
    expect(asked).to.eql([0, 2, 3]);
  });

  it('asks idle connections to go when downloads take the room, before it would cut one of those', () => {
    const { budget, connect } = budgetOf(100 * MB);
    const asked = [];
    times(70, (n) => (connect('idle').drain = () => asked.push(n)));
    times(8, () => connect('active', { heldBytes: MB, ownBytes: 0 }));
    budget.sweep(0);
    expect(asked).to.eql([0, 1, 2]);
  });

  it('asks no older connection to go in place of one that is going already', () => {
    const { budget, connect } = budgetOf(100 * MB);
    const asked = [];
    const consumers = times(76, (n) =>
      Object.assign(connect('idle', { heldBytes: n < 10 ? 1 : 0 }), { drain: () => asked.push(n) }),
    );
    budget.sweep(0);
    for (const consumer of consumers) consumer.heldBytes = 0;
    budget.sweep(500);
    expect(asked).to.eql([10, 11]);
  });

  it('holds idle connections to backends to a quarter, and to what clients leave free', () => {
    const { budget, backends, connect } = budgetOf(100 * MB);
    backends.idle.memory = 50 * MB;
    budget.sweep(0);
    expect(backends.closed).to.equal(0.5);
    const clients = times(95, () => connect('active'));
    budget.sweep(500);
    expect([backends.closed, cutAmong(clients)]).to.eql([0.9, []]);
  });

  it('frees descriptors from idle connections to backends first, and then from the flood', async () => {
    const { backends, connect, budget, warnings } = budgetOf(Infinity, 100);
    backends.openSockets = backends.idle.descriptors = 2;
    const flood = times(50, () => connect('waiting', { service: 'hung', backendSockets: 1 }));
    const newcomer = connect('opening');
    await nextTurn();
    expect([backends.closed, cutAmong(flood), newcomer.cut]).to.eql([1, upTo(3), false]);
    budget.sweep(0);
    expect(warnings[0]).to.match(/^short of descriptors: .* cut 3 /);
  });

  it('does not wait for a sweep in a flood, nor cut from inside the call', async () => {
    const { budget, connect } = budgetOf(10 * MB);
    const consumer = connect('active', { heldBytes: 11 * MB });
    budget.expect(11 * MB);
    expect(consumer.cut).to.equal(false);
    await nextTurn();
    expect(consumer.cut).to.equal(true);
  });

  it('says what it did, at most every ten seconds', () => {
    const { budget, connect, warnings } = budgetOf(MB);
    for (const now of [0, 5000, 10_000, 20_000]) {
      if (now < 20_000) connect('active', { heldBytes: 2 * MB });
      budget.sweep(now);
    }
    expect(warnings.map((text) => /cut (\d+)/.exec(text)[1])).to.eql(['1', '2']);
  });
});
