import { mock } from 'node:test';
import { expect } from 'chai';
import { afterEach, describe, it } from 'mocha';
import { until } from '../../platform/testing/until.ts';
import { leastRequest } from '../balancing/strategies/least-request.ts';
import { startPod, startPods } from '../testing/backends.ts';
import { limit, rule, sticky, strategy } from '../testing/snapshots.ts';
import { teardown } from '../testing/teardown.ts';
import { chainOf, startWorker } from '../testing/worker.ts';

const send = ({ number }, options) => fetch(`http://127.0.0.1:${number}/`, options);

/** Gives the rule these filters, after one that pauses every request and keeps its `resume`. */
function pauseIn(worker, ...later) {
  const paused = [];
  const pausing = { onRequest: (head, _request, resume) => (paused.push({ head, resume }), 'pause') };
  worker.rule().filters = chainOf([pausing, ...later]);
  return paused;
}

describe('a filter that pauses a request', () => {
  afterEach(teardown);

  it('holds it without a permit, and then lets it go on with its edits and its whole body', async () => {
    const pod = await startPod('a');
    const worker = await startWorker(rule({ a: 1 }), [pod], limit(1));
    const later = { onRequest: (head) => void (head.headers = [...head.headers, 'x-later', 'ran']) };
    const paused = pauseIn(worker, later);
    const body = 'x'.repeat(500_000);
    const response = send(worker, { method: 'POST', body });
    const { head, resume } = await until(() => paused[0]);
    expect([worker.permits(), pod.seen.length]).to.eql([0, 0]);
    head.headers = [...head.headers, 'x-user', 'alice'];
    resume();
    resume();
    expect((await (await response).text()).length).to.equal(body.length);
    expect(pod.seen.map(({ headers }) => [headers['x-user'], headers['x-later']])).to.eql([['alice', 'ran']]);
  });

  it('is sent once if the filter resumes it at once, and then continues it too', async () => {
    const pod = await startPod('a');
    const worker = await startWorker(rule({ a: 1 }), [pod]);
    worker.rule().filters = chainOf([{ onRequest: (_head, _request, resume) => resume() }]);
    await send(worker, { method: 'POST' });
    await send(worker);
    expect(pod.seen.map(({ method }) => method)).to.eql(['POST', 'GET']);
  });

  it('can answer it later', async () => {
    const pod = await startPod('a');
    const worker = await startWorker(rule({ a: 1 }), [pod]);
    const paused = pauseIn(worker);
    const response = send(worker);
    (await until(() => paused[0])).resume({ status: 401, headers: [], body: Buffer.from('log in') });
    expect([(await response).status, await (await response).text(), pod.seen.length]).to.eql([401, 'log in', 0]);
  });

  it("cannot outlast the rule's timeout, and resumes nothing afterwards", async () => {
    const worker = await startWorker(rule({ a: 1 }, {}, { timeouts: { requestMs: 50 } }), [await startPod('a')]);
    const later = { onRequest: mock.fn() };
    const paused = pauseIn(worker, later);
    expect((await send(worker)).status).to.equal(504);
    paused[0].resume();
    expect([later.onRequest.mock.callCount(), worker.permits()]).to.eql([0, 0]);
  });
});

describe('a request with several attempts', () => {
  afterEach(teardown);
  const retry = { attempts: 2, codes: [503], backoffMs: 1 };

  it("passes its rule's and its backendRef's filters once", async () => {
    const pod = await startPod('a', (_request, response) => response.writeHead(503).end());
    const worker = await startWorker(rule({ a: 1 }, {}, { retry }), [pod]);
    const filter = { onRequest: mock.fn() };
    const live = worker.rule();
    live.filters = chainOf([filter]);
    live.backends = [{ ...live.backends[0], filters: chainOf([filter]) }];
    await send(worker);
    expect([pod.seen.length, filter.onRequest.mock.callCount()]).to.eql([3, 2]);
  });

  it('passes a filter that its rule gained between two of them', async () => {
    const filters = [{ type: 'RequestRedirect', statusCode: 302 }];
    const pod = await startPod('a', (_request, response) => {
      worker.load(rule({ a: 1 }, {}, { retry, filters }));
      response.writeHead(503).end();
    });
    const worker = await startWorker(rule({ a: 1 }, {}, { retry }), [pod]);
    expect([(await send(worker, { redirect: 'manual' })).status, pod.seen.length, worker.permits()]).to.eql([
      302, 1, 0,
    ]);
  });
});

describe('a strategy', () => {
  afterEach(() => (mock.restoreAll(), teardown()));

  it('hears the outcome and the time of every attempt, also where a session chose the endpoint', async () => {
    const { mock: heard } = mock.method(leastRequest, 'onOutcome');
    const statuses = [200, 500];
    const pods = await startPods('a', 2, (_request, response) =>
      setTimeout(() => response.writeHead(statuses.shift()).end(), 30),
    );
    const worker = await startWorker(rule({ a: 1 }), pods, { ...strategy('LeastRequest'), ...sticky() });
    const cookie = (await send(worker)).headers.get('set-cookie').split(';')[0];
    await send(worker, { headers: { cookie } });
    expect(heard.calls.map(({ arguments: [{ name }, outcome, elapsedMs] }) => [name, outcome, elapsedMs >= 25])).to.eql(
      [
        ['ns/a-0', 'success', true],
        ['ns/a-0', 'failure', true],
      ],
    );
  });
});
