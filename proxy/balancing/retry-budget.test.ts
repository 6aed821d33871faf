import { once } from 'node:events';
import { constants, createServer } from 'node:http2';
import { Worker } from 'node:worker_threads';
import { expect } from 'chai';
import * as fc from 'fast-check';
import { afterEach, describe, it } from 'mocha';
import { startPod, startPods } from '../testing/backends.ts';
import { explainAt } from '../testing/explain.ts';
import { startGateway } from '../testing/gateway.ts';
import { cluster, route, rule } from '../testing/snapshots.ts';
import { onTeardown, teardown } from '../testing/teardown.ts';
import { RetryBudget, retryMemory } from './retry-budget.ts';

const START = Date.UTC(2030, 0);
const budgetOf = (retryConstraint) => RetryBudget.of(cluster('a', [], { retryConstraint }), retryMemory().next().value);
const allowed = (budget, count, now) => Array.from({ length: count }).filter(() => budget.takeRetry(now)).length;

describe('a retry budget', () => {
  it('by default allows 10 retries a second without requests', () => {
    const budget = budgetOf({});
    expect([0, 500, 1000, 2000].map((ms) => allowed(budget, 50, START + ms))).to.eql([10, 0, 10, 10]);
  });

  it('by default allows 20% of the requests of 10 s', () => {
    const budget = budgetOf({});
    for (let count = 0; count < 1000; count++) budget.countRequest(START);
    expect(allowed(budget, 150, START)).to.equal(150);
    expect(allowed(budget, 150, START + 9000)).to.equal(50);
    expect(allowed(budget, 150, START + 10_000)).to.equal(10);
  });

  it('decides as a list of all requests and retries would', () => {
    const steps = fc.array(fc.tuple(fc.constantFrom(0, 0, 0, 30, 400, 2500), fc.boolean()), { size: 'large' });
    const property = fc.property(fc.nat(100), fc.integer({ min: 1, max: 4 }), steps, (percent, count, events) => {
      const budget = budgetOf({ budget: { percent, interval: '2s' }, minRetryRate: { count, interval: '500ms' } });
      const [requests, retries] = [[], []];
      let now = START;
      const within = (times, tenth) =>
        times.filter((at) => Math.floor(now / tenth) - Math.floor(at / tenth) < 10).length;
      for (const [wait, isRetry] of events) {
        now += wait;
        if (isRetry) {
          const expected =
            within(retries, 50) < count || 100 * (within(retries, 200) + 1) <= percent * within(requests, 200);
          expect([budget.usage(now).spent, budget.takeRetry(now)]).to.eql([!expected, expected]);
          if (expected) retries.push(now);
        } else {
          budget.countRequest(now);
          requests.push(now);
        }
      }
    });
    return fc.assert(property, { seed: 1, numRuns: 100 });
  });

  it('is never overdrawn by threads that race for it', async () => {
    const spec = cluster('a', [], { retryConstraint: { minRetryRate: { count: 20_000 } } });
    const memory = retryMemory().next().value;
    const gate = new Int32Array(new SharedArrayBuffer(4));
    const source = `
      const { parentPort, workerData: { url, spec, memory, gate, now } } = require('node:worker_threads');
      import(url).then(({ RetryBudget }) => {
        const budget = RetryBudget.of(spec, memory);
        Atomics.add(gate, 0, 1);
        while (Atomics.load(gate, 0) < 2);
        let taken = 0;
        for (let count = 0; count < 30000; count++) taken += Number(budget.takeRetry(now));
        parentPort.postMessage(taken);
      });`;
    const workerData = { url: import.meta.resolve('./retry-budget.ts'), spec, memory, gate, now: START };
    const taken = await Promise.all([0, 1].map(() => once(new Worker(source, { eval: true, workerData }), 'message')));
    const rest = allowed(RetryBudget.of(spec, memory), 10, START);
    expect(taken[0][0] + taken[1][0] + rest).to.equal(20_000);
  });
});

describe('retryConstraint', () => {
  afterEach(teardown);

  const retry = { attempts: 3, codes: [503], backoffMs: 1 };
  /** Nothing expires during a test. */
  const constraint = (percent) => ({
    retryConstraint: { budget: { percent, interval: '1h' }, minRetryRate: { count: 1, interval: '1h' } },
  });
  const fail = (_request, response) => response.writeHead(503).end('from the pod');
  const visits = (pods) => pods.reduce((sum, { seen }) => sum + seen.length, 0);
  const overflows = (gateway) => gateway.gauge('retry_overflows_total', 'ns/a');

  it("caps a rule's retries over all workers and through a change of endpoints, and passes on the last response", async () => {
    const pods = await startPods('a', 2, fail);
    const entries = (some) => [route(rule({ a: 1 }, {}, { retry })), cluster('a', some, constraint(20))];
    const gateway = await startGateway(entries(pods), { workers: 2 });
    expect(await overflows(gateway)).to.equal(0);
    for (let sent = 0; sent < 30; sent++) {
      if (sent === 12) await gateway.load(entries(pods.slice(1)));
      const { status, bytes } = await gateway.send();
      expect([status, bytes.toString()]).to.eql([503, 'from the pod']);
    }
    expect([visits(pods), await overflows(gateway), await gateway.inFlight('a')]).to.eql([36, 30, 0]);

    const question = { url: `http://localhost:${gateway.port}/` };
    const text = await (await explainAt(gateway, question, { accept: 'text/plain' })).text();
    expect(text).to.include('Retries   budget of 20% is spent, 6 for 30 requests in 1h\n');
    const { services } = await (await fetch(`http://127.0.0.1:${gateway.proxy.adminPort}/overview`)).json();
    expect(services[0]).to.deep.include({
      features: ['RoundRobin', 'Retry budget 20%'],
      warnings: ['Retry budget spent'],
    });
  });

  it('applies only while the policy has it', async () => {
    const pods = await startPods('a', 1, fail);
    const entries = (policy) => [route(rule({ a: 1 }, {}, { retry })), cluster('a', pods, policy)];
    const gateway = await startGateway(entries({}));
    const totals = [];
    for (const policy of [{}, constraint(0), {}]) {
      await gateway.load(entries(policy));
      await gateway.send();
      totals.push(visits(pods));
    }
    expect(totals).to.eql([4, 6, 10]);
  });

  it('caps resends, and the request gets the error that it had', async () => {
    const pods = await startPods('a', 2, (request) => request.socket.resetAndDestroy());
    const gateway = await startGateway([route(rule({ a: 1 })), cluster('a', pods, constraint(0))]);
    const [resent, stopped] = [await gateway.send(), await gateway.send()];
    expect([stopped.status, visits(pods), await overflows(gateway)]).to.eql([502, 3, 1]);
    expect(stopped.headers['proxy-status']).to.equal(resent.headers['proxy-status']);
  });

  it('lets requests leave endpoints that take no connection for free', async () => {
    const [live, dead] = [await startPod('live'), await startPods('dead', 3)];
    for (const pod of dead) pod.stop();
    const gateway = await startGateway([route(rule({ a: 1 })), cluster('a', [live, ...dead], constraint(0))]);
    for (let sent = 0; sent < 4; sent++) expect((await gateway.send()).pod).to.equal('live');
    expect(await overflows(gateway)).to.equal(0);
  });

  it('sends a request that no backend read again for free', async () => {
    let refusals = 3;
    const server = createServer().on('stream', (stream) => {
      stream.on('error', () => {});
      if (refusals-- > 0) stream.close(constants.NGHTTP2_REFUSED_STREAM);
      else stream.respond({ ':status': 200 }, { endStream: true });
    });
    await once(server.listen(0, '127.0.0.1'), 'listening');
    onTeardown(() => server.close());
    const endpoint = { name: 'ns/a-0', address: '127.0.0.1', port: server.address().port };
    const backends = [{ cluster: 'ns/a:80', weight: 1, http2: true }];
    const gateway = await startGateway([route(rule({}, {}, { backends })), cluster('a', [endpoint], constraint(0))]);
    expect([(await gateway.send()).status, refusals, await overflows(gateway)]).to.eql([200, -1, 0]);
  });
});
