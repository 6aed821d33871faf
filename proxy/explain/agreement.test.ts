import { Agent } from 'node:http';
import { expect } from 'chai';
import * as fc from 'fast-check';
import { afterEach, describe, it } from 'mocha';
import { until } from '../../platform/testing/until.ts';
import { DOWN, EJECTED, HEALTHY, SUSPECT } from '../balancing/shared-counters.ts';
import { startPods } from '../testing/backends.ts';
import { explainAt, explainIn } from '../testing/explain.ts';
import { startGateway } from '../testing/gateway.ts';
import { Jar, countEach, times } from '../testing/jar.ts';
import { Replica } from '../testing/replica.ts';
import { cluster, draining, hashBy, limit, pods, route, rule, sticky, strategy } from '../testing/snapshots.ts';
import { onTeardown, teardown } from '../testing/teardown.ts';

const SERVICES = ['a', 'b', 'c'];
const IN_TURN = [
  strategy('RoundRobin'),
  strategy('LeastRequest'),
  hashBy('Header', 'x-tenant'),
  hashBy('Header', 'X-Tenant', { weighted: true }),
  hashBy('Header', 'x-tenant', { onMissingKey: 'RoundRobin' }),
  hashBy('Header', 'x-tenant', { maxLoadPercent: 110 }),
  hashBy('QueryParameter', undefined, { queryParameterName: 'user' }),
  hashBy('Hostname'),
  hashBy('SourceIP'),
];
/** What they do depends on the clock, so they are held against a replica that has its own. */
const BY_LOAD = [
  strategy('Adaptive'),
  ...['RoundRobin', 'LeastRequest', 'Adaptive'].map((type) => ({ loadBalancing: { type, preferSameZone: true } })),
];
const REDIRECT = { filters: [{ type: 'RequestRedirect', statusCode: 302, hostname: 'elsewhere.example' }] };

const weights = fc.dictionary(fc.constantFrom(...SERVICES, 'invalid'), fc.nat(3), {
  minKeys: 1,
  size: 'max',
  maxKeys: 4,
});

const sites = (balancings) =>
  fc.record({
    services: fc.tuple(
      ...SERVICES.map(() =>
        fc.record({
          states: fc.tuple(...times(3, () => fc.constantFrom('ready', 'ready', 'ready', 'draining', 'absent'))),
          balancing: fc.constantFrom(...balancings),
          session: fc.constantFrom({}, sticky(), sticky({ sessionName: 's' })),
          breaker: fc.constantFrom({}, {}, limit(1), limit(2)),
        }),
      ),
    ),
    weights: fc.tuple(weights, weights),
  });

function entriesOf({ services, weights: [first, second] }, podsOf) {
  const clusters = services.map(({ states, balancing, session, breaker }, index) => {
    const endpoints = podsOf[index].flatMap((pod, at) =>
      states[at] === 'absent' ? [] : [states[at] === 'draining' ? draining(pod) : pod],
    );
    const built = cluster(SERVICES[index], endpoints, { ...balancing, ...session, ...breaker });
    return balancing.loadBalancing.preferSameZone ? { ...built, prefersSameZone: true } : built;
  });
  const moved = rule({ a: 1, b: 1 }, { prefix: '/moved' });
  Object.assign(moved.backends[1], REDIRECT);
  const rules = [rule(first, { prefix: '/one' }), rule(second, { prefix: '/one', method: 'POST' }), moved];
  return [...clusters, route(rules, { hostnames: ['*.example'] })];
}

const requests = fc.record({
  method: fc.constantFrom('GET', 'POST'),
  host: fc.constantFrom('shop.example', 'SHOP.example:80', 'api.example', 'b.example', 'other.test'),
  path: fc.constantFrom('/one', '/one/x', '/x/../one', '//one', '/%6fne', '/moved', '/none', '/one/..%2f'),
  user: fc.nat(5),
  tenant: fc.option(fc.constantFrom('t1', 't2', 't3', 't4')),
  client: fc.nat(2),
  holds: fc.constantFrom(false, false, false, true),
});

const headersOf = ({ tenant, client }, jars) => ({
  ...(tenant && { 'x-tenant': tenant }),
  'x-forwarded-for': `198.51.100.${client}`,
  ...jars[client].headers,
});

const endOf = ({ endpoint, reply }) => endpoint?.name ?? reply.location ?? `${reply.status} ${reply.cause}`;

describe('explain and real traffic', () => {
  afterEach(teardown);

  it('agree on a real proxy, through changes of config, sessions and requests in flight', async () => {
    const podsOf = await Promise.all(SERVICES.map((service) => startPods(service, 3)));
    // With one worker, a request has left the counts before the next is explained.
    const gateway = await startGateway(undefined, { trustedProxies: ['127.0.0.1'] });
    const agent = new Agent({ keepAlive: true });
    onTeardown(() => agent.destroy());
    const seen = new Set();

    /** A held request is known by the pod that it reaches. */
    async function send(target, options, pending) {
      const before = podsOf.flat().map(({ held }) => held.length);
      const sent = gateway.send(target, { ...options, agent });
      let response;
      pending.push(sent.then((value) => (response = value)));
      const holder = () => podsOf.flat().find(({ held }, index) => held.length > before[index]);
      if (target.includes('/hold')) await until(() => response ?? holder());
      else await sent;
      const pod = response ? response.pod : holder().name;
      return pod ? `ns/${pod}` : (response.headers.location ?? `${response.status} ${String(response.bytes).trim()}`);
    }

    const site = sites([...IN_TURN, strategy('Random')]);
    const phase = fc.tuple(site, fc.array(requests, { minLength: 8, maxLength: 8 }));
    const property = fc.property(fc.tuple(phase, phase), async (phases) => {
      const jars = times(3, () => new Jar());
      const pending = [];
      try {
        for (const [config, asked] of phases) {
          await gateway.load(entriesOf(config, podsOf));
          for (const request of asked) {
            const { method, host, path, user, client, holds } = request;
            const target = `${path}?user=${user}${holds ? '&/hold' : ''}`;
            const headers = { host, ...headersOf(request, jars) };
            const url = `http://gateway.test:${gateway.port}${target}`;
            const explanation = await (
              await explainAt(gateway, { url, method, headers: Object.entries(headers) })
            ).json();
            const end = await send(target, { method, headers, jar: jars[client] }, pending);
            expect(explanation.outcomes.map(endOf)).to.include(end);
            if (explanation.endpoint) expect(explanation.endpoint.name).to.equal(end);
            seen.add(explanation.reply?.cause ?? (explanation.endpoint ? 'certain' : 'odds'));
            for (const { verdict } of explanation.backends.flatMap(({ sessions }) => sessions)) seen.add(verdict);
          }
        }
      } finally {
        for (const pod of podsOf.flat()) pod.release();
        await Promise.all(pending);
      }
    });
    await fc.assert(property, { seed: 6, numRuns: 25, endOnFailure: true });
    expect([...seen]).to.include.members(['certain', 'odds', 'valid', 'none', 'no route matches']);
    expect([...seen]).to.include('the circuit breaker is at its limit');
  });

  const podsOf = SERVICES.map((service) =>
    pods(service, 3).map((pod, at) => ({ ...pod, zone: at < 2 ? 'west' : 'east' })),
  );
  const healths = fc.tuple(...times(9, () => fc.constantFrom(HEALTHY, HEALTHY, HEALTHY, DOWN, SUSPECT, EJECTED)));
  const optionsOf = (request, jars) => ({
    method: request.method,
    host: 'shop.example',
    target: `/one?user=${request.user}`,
    headers: headersOf(request, jars),
  });

  /** A replica with sessions from an earlier config, requests in flight and sick pods. */
  function replicaAfter([earlier, later, history, health], beforeEach = () => {}) {
    const replica = new Replica(entriesOf(earlier, podsOf));
    replica.live.setZone('west');
    const jars = times(3, () => new Jar());
    const ends = history.map((request, index) => {
      if (index === history.length / 2) {
        replica.load(entriesOf(later, podsOf));
        podsOf.flat().forEach(({ name }, at) => replica.setHealth(name.slice('ns/'.length), health[at]));
      }
      beforeEach(replica, optionsOf(request, jars));
      const placed = replica.begin({ ...optionsOf(request, jars), jar: jars[request.client] });
      if (!request.holds) placed.end();
      return [placed.status, placed.pod, placed.cookies];
    });
    return { replica, jars, ends };
  }
  const histories = fc.tuple(
    sites([...IN_TURN, ...BY_LOAD]),
    sites([...IN_TURN, ...BY_LOAD]),
    fc.array(requests, { minLength: 16, maxLength: 16 }),
    healths,
  );

  it('agree on the odds, over many turns', async () => {
    const TURNS = 600;
    const property = fc.property(histories, requests, (history, request) => {
      const { replica, jars } = replicaAfter(history);
      const options = optionsOf(request, jars);
      const expected = {};
      for (const { endpoint, reply, probability } of explainIn(replica, options).outcomes) {
        const end = endpoint?.name.slice('ns/'.length) ?? reply.status;
        expected[end] = (expected[end] ?? 0) + probability * TURNS;
      }
      const counts = countEach(times(TURNS, () => replica.send(options)).map(({ pod, status }) => pod ?? status));
      expect(counts).to.have.all.keys(expected);
      for (const [end, count] of Object.entries(counts)) expect(count).to.be.closeTo(expected[end], 3);
    });
    for (const seed of [1, 2, 6]) await fc.assert(property, { seed, numRuns: 100 });
  });

  for (const balancing of BY_LOAD) {
    it(`agree at each pick, with slow, failing and busy pods, under ${JSON.stringify(balancing.loadBalancing)}`, async () => {
      const PICKS = 200;
      const seen = new Set();
      const kinds = fc.record({
        ms: fc.constantFrom(10, 10, 45, 300),
        fails: fc.constantFrom(false, false, true),
        pending: fc.nat(5),
      });
      const property = fc.property(fc.tuple(kinds, kinds, kinds), (behaviours) => {
        const services = [{ states: times(3, () => 'ready'), balancing }];
        const replica = new Replica(entriesOf({ services, weights: [{ a: 1 }, { a: 1 }] }, podsOf));
        replica.live.setZone('west');
        const options = { target: '/one' };
        const { ready, estimates, zones } = replica.send(options).endpoint.cluster;
        for (let round = 0; round < 12; round++) {
          ready.forEach((endpoint, at) => {
            const { ms, fails } = behaviours[at];
            const begunAt = replica.now;
            estimates.onAttempt(endpoint, begunAt);
            replica.now += ms;
            estimates.onWaitOver(endpoint, true);
            for (const learner of [estimates, zones]) learner?.onSample(endpoint, ms, replica.now);
            estimates.onOutcome(endpoint, fails ? 'failure' : 'success', begunAt, replica.now);
          });
        }
        ready.forEach((endpoint, at) =>
          times(behaviours[at].pending, () => estimates.onAttempt(endpoint.enter(), replica.now)),
        );

        let [expectedLocal, variance, local] = [0, 0, 0];
        for (let pick = 0; pick < PICKS; pick++) {
          const {
            outcomes,
            backends: [{ zone, estimates: reports = [] }],
          } = explainIn(replica, options);
          const { endpoint } = replica.send(options);
          expect(outcomes.map(endOf)).to.include(endpoint.name);
          for (const { slowness, failureRate, sampleDue } of reports) {
            seen
              .add(slowness > 1 && 'slow')
              .add(failureRate > 0 && 'failing')
              .add(sampleDue && 'sampled');
          }
          if (!zone) continue;
          seen.add({ 0: 'leaves', 1: 'stays' }[zone.probability] ?? 'may stay');
          expectedLocal += zone.probability;
          variance += zone.probability * (1 - zone.probability);
          local += Number(endpoint.zone === 'west');
        }
        // Whether an endpoint has room can be a matter of chance, which has no seed.
        expect(local).to.be.closeTo(expectedLocal, variance > 0 ? 6 * Math.sqrt(variance) + 6 : 0);
      });
      await fc.assert(property, { seed: 6, numRuns: 30 });
      const { type, preferSameZone } = balancing.loadBalancing;
      if (type === 'Adaptive') expect([...seen]).to.include.members(['slow', 'failing', 'sampled']);
      if (preferSameZone) expect([...seen]).to.include.members(['stays', 'may stay', 'leaves']);
    });
  }

  it('are independent: explaining changes no count, and nothing that follows', async () => {
    const property = fc.property(histories, (history) => {
      const asked = replicaAfter(history, (replica, options) => {
        const { memory, wideMemory } = replica.counters;
        const counts = () => [memory, wideMemory].map((cells) => Buffer.from(cells, 0, 4096).toString('hex')).join();
        const before = counts();
        void explainIn(replica, options);
        expect(counts()).to.equal(before);
      });
      expect(asked.ends).to.eql(replicaAfter(history).ends);
    });
    await fc.assert(property, { seed: 6, numRuns: 60 });
  });
});
