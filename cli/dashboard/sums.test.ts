import { setTimeout as sleep } from 'node:timers/promises';
import { expect } from 'chai';
import * as fc from 'fast-check';
import { afterEach, describe, it } from 'mocha';
import { DeltaWriter } from '../../proxy/admin/page/delta-writer.ts';
import { overviewOf } from '../../proxy/admin/page/overview.ts';
import { reportOf } from '../../proxy/admin/page/report.ts';
import { QUERY, watch } from '../../proxy/admin/page/testing/watch.ts';
import { EJECTED } from '../../proxy/balancing/shared-counters.ts';
import { windowStart } from '../../proxy/telemetry/recent/history.ts';
import { cluster, limit, pods, route, rule } from '../../proxy/testing/snapshots.ts';
import { teardown } from '../../proxy/testing/teardown.ts';
import { DeltaReader } from './delta-reader.ts';
import { Sums } from './sums.ts';

const SITE = [
  route([rule({ a: 1, b: 1 }), rule({ c: 1 }, { prefix: '/c' })]),
  cluster('a', pods('a', 2), limit(5)),
  cluster('b', pods('b', 1)),
  cluster('c', pods('c', 1)),
];

/** A dashboard without sockets. `replicas` are by `watch`, and its clock is that of `clock`. */
function dashboardOf(replicas, clock = replicas[0]) {
  const sums = new Sums();
  const readers = replicas.map((_, n) => new DeltaReader(`edge-${n}`, sums));
  const poll = (n, maxBytes = 1e9) => {
    const one = replicas[n];
    const sent = JSON.stringify(
      (one.writer ??= new DeltaWriter()).write(one.reading(one.more), { ...readers[n].query, maxBytes }),
    );
    readers[n].apply(JSON.parse(sent), clock.replica.now, clock.replica.now);
    return JSON.parse(sent);
  };
  /** Those in `gone` are not asked. */
  const read = (query = {}, gone = []) => {
    for (const n of replicas.keys()) if (!gone.includes(n)) poll(n);
    const all = readers.map(({ reading }) => reading);
    const current = all.filter((_, n) => !gone.includes(n));
    const asked = { ...QUERY, ...query };
    return overviewOf(reportOf(sums.read(current, all, clock.replica.now), asked.windowMs), asked);
  };
  return { poll, read, readers };
}

describe('the sums of replicas', () => {
  afterEach(teardown);

  it('are the figures of one replica that served it all, whenever each was asked and whichever has gone', () => {
    const event = fc.record({
      laterMs: fc.oneof(fc.nat(3000), fc.nat(40_000)),
      replica: fc.nat(2),
      outcome: fc.record({ status: fc.constantFrom(200, 200, 502, 503), ms: fc.nat(3000) }),
      target: fc.constantFrom('/', '/c'),
      asked: fc.subarray([0, 1, 2]),
      askedByAnother: fc.subarray([0, 1, 2]),
      maxBytes: fc.constantFrom(0, 100, 1e9),
    });
    const query = fc.record({
      windowMs: fc.constantFrom(15_000, 60_000, 300_000),
      filter: fc.constantFrom('', '503', 'healthy', 'unhealthy', 'idle', 'a-1'),
    });
    const figures = ({ verdict, traffic, errors, totals, services }) => [
      [verdict, traffic, errors, totals],
      services.map((one) => [one.name, one.traffic, one.splits, one.ports[0].endpoints]),
    ];
    const inOneOrder = (value) =>
      JSON.stringify(value, (key, part) => (key === 'errors' ? part.map((one) => JSON.stringify(one)).sort() : part));
    const property = fc.property(fc.array(event, { size: 'medium' }), query, fc.nat(60_000), (events, asked, ageMs) => {
      const [whole, ...parts] = [SITE, SITE, SITE, SITE].map((entries) => watch(entries));
      const [dashboard, another] = [dashboardOf(parts), dashboardOf(parts)];
      const wait = (ms) => [whole, ...parts].forEach(({ replica }) => (replica.now += ms));
      for (const { laterMs, replica, outcome, target, asked, askedByAnother, maxBytes } of events) {
        wait(laterMs);
        // After four requests, each Service and pod has had its turn.
        for (let sent = 0; sent < 4; sent++)
          for (const one of [whole, parts[replica]]) one.serve({ ...outcome, target });
        for (const n of askedByAnother) another.poll(n, maxBytes);
        for (const n of asked) dashboard.poll(n, maxBytes);
      }
      dashboard.poll(2);
      wait(ageMs);
      const [sum, expected] = [dashboard.read(asked, [2]), whole.read(asked)];
      const withErrors = (overview) => figures({ ...overview, errors: { errors: overview.errors } });
      expect(inOneOrder(withErrors(sum))).to.equal(inOneOrder(withErrors(expected)));
      const from = windowStart(sum.at, asked.windowMs);
      const requests = dashboard.readers.map((reader) => reader.trafficSince(from).requests);
      expect(requests).to.eql(parts.map((part) => part.read(asked).traffic.requests));
    });
    return fc.assert(property, { seed: 1, numRuns: 40 });
  });

  it('get from a replica only what is new, and its newest steps first', () => {
    const one = watch(SITE);
    const { poll } = dashboardOf([one]);
    const start = one.replica.now;
    for (let step = 0; step < 3; step++, one.replica.now += 5000) one.serve({ target: '/c' });
    const summary = ({ closed, unsentAt }) => [closed.map(({ at }) => at - start), unsentAt && unsentAt - start];
    expect([poll(0, 0), poll(0, 0), poll(0), poll(0)].map(summary)).to.eql([
      [[10_000], 5000],
      [[5000], 0],
      [[0], undefined],
      [[], undefined],
    ]);
    expect(poll(0).texts).to.eql([]);
    one.replica.setHealth('b-0', EJECTED);
    expect(poll(0).texts.map(([, text]) => JSON.parse(text).name)).to.eql(['ns/b']);
  });

  it('keep few of the large texts of a Service that changes all the time', () => {
    const sums = new Sums();
    const textOf = (n) => `${n}`.padEnd(100_000);
    const first = sums.share(textOf(0));
    sums.compact(0);
    expect(sums.share(textOf(0))).to.equal(first);
    for (let n = 1; n < 100; n++) sums.share(textOf(n));
    sums.compact(0);
    expect(sums.share(textOf(0)) === first).to.equal(false);
  });

  it('get all texts again from a replica that was not asked for a while, which has freed them', async () => {
    const one = Object.assign(watch(SITE), { writer: new DeltaWriter(10) });
    const { poll, read } = dashboardOf([one]);
    one.serve();
    const { length } = poll(0).texts;
    await sleep(20);
    expect(poll(0).texts.length).to.equal(length);
    expect(read().traffic.requests).to.equal(1);
  });

  it('name the replicas that differ, and take only the traffic of one that has gone', () => {
    const replicas = [watch(SITE), watch(SITE), watch([route(rule({ d: 1 })), SITE[1], cluster('d', pods('d', 1))])];
    const { poll, read } = dashboardOf(replicas);
    for (const one of replicas) one.begin();
    replicas[2].serve({ status: 500 });
    poll(2);
    expect(read({}, [2]).services[0].ports[0].endpoints[1].health.text).to.equal('Idle');
    replicas[0].replica.setHealth('a-1', EJECTED);
    const { services, errors, failures, totals } = read({}, [2]);
    expect(services.map(({ name }) => name)).to.eql(['ns/a', 'ns/b', 'ns/c']);
    expect([services[0].breaker.limit, totals.inFlight]).to.eql([10, 2]);
    expect(services[0].ports[0].endpoints[1].health.text).to.equal('Ejected for failures on 1 of 2: edge-0');
    expect([errors[0].place, errors[0].count, failures[0].replica]).to.eql(['ns/d', 1, 'edge-2']);
  });

  it("count the attempts that stayed in their own replica's zone", () => {
    const endpoints = pods('a', 4).map((pod, n) => ({ ...pod, zone: n === 0 ? 'west' : 'east' }));
    const site = [route(rule({ a: 1 })), { ...cluster('a', endpoints), prefersSameZone: true }];
    // Their workers know no zone, so each pod gets a turn.
    const replicas = ['west', 'west', 'east'].map((zone) => Object.assign(watch(site), { more: { zone } }));
    for (const one of replicas) for (let sent = 0; sent < 4; sent++, one.replica.now += 2000) one.serve();
    expect(dashboardOf(replicas).read().services[0].ports[0].zone).to.eql({ share: 5 / 12 });
  });

  for (const skewMs of [600_000, -600_000]) {
    it(`keep all errors current if a replica's clock is off by ${skewMs} ms`, () => {
      const replicas = [watch(SITE), watch(SITE)];
      replicas[1].replica.now += skewMs;
      for (const one of replicas) one.serve({ status: 503 });
      const { verdict, failures, errors } = dashboardOf(replicas).read({ windowMs: 15_000 });
      expect([verdict, failures.length]).to.eql([{ text: '2 of 2 requests failed', tone: 'bad' }, 2]);
      expect(errors[0].agoMs).to.equal(0);
    });
  }

  it('lose nothing when a clock is set back, and times repeat', () => {
    const [one, clock] = [watch(SITE), watch(SITE)];
    const { poll, read } = dashboardOf([one], clock);
    for (let step = 0; step < 8; step++) {
      if (step === 4) one.replica.now -= 20_000;
      one.serve();
      poll(0);
      for (const { replica } of [one, clock]) replica.now += 5000;
    }
    expect(read().traffic.requests).to.equal(8);
  });
});
