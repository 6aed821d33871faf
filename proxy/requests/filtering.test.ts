import { once } from 'node:events';
import http from 'node:http';
import { connect } from 'node:net';
import { text } from 'node:stream/consumers';
import { mock } from 'node:test';
import { expect } from 'chai';
import { afterEach, describe, it } from 'mocha';
import { until } from '../../platform/testing/until.ts';
import { leastRequest } from '../balancing/strategies/least-request.ts';
import { maxRequestBodySize } from '../filters/body-size.ts';
import { ProtectedHeaders } from '../filters/protected-headers.ts';
import { startPod } from '../testing/backends.ts';
import { named, rule, strategy } from '../testing/snapshots.ts';
import { onTeardown, teardown } from '../testing/teardown.ts';
import { chainOf, startWorker } from '../testing/worker.ts';

const whenRead = (request, response) => request.resume().on('end', () => response.end());

/** The rule's first filter pauses each request, and leaves the rest to the test. */
async function start({ later = [], more, handler = whenRead } = {}) {
  const pod = await startPod('a', handler);
  const worker = await startWorker(rule({ a: 1 }, {}, more), [pod]);
  const paused = [];
  const pausing = { onRequest: (_head, _request, resume, callbacks) => (paused.push({ resume, callbacks }), 'pause') };
  worker.rule().filters = chainOf([pausing, ...later]);
  const post = (headers) =>
    http
      .request({ host: '127.0.0.1', port: worker.number, method: 'POST', agent: false, headers })
      .on('error', () => {});
  return { pod, worker, post, next: () => until(() => paused.shift()) };
}

const statusOf = async (request) => (await once(request, 'response'))[0].statusCode;

describe('a guard', () => {
  afterEach(teardown);

  for (const when of ['before', 'after']) {
    it(`keeps a client's spellings of its header from backend and mirror, with trailers ${when} it resumes`, async () => {
      const more = { filters: [{ type: 'RequestMirror', cluster: 'ns/a:80', fraction: 1 }] };
      const { pod, worker, next } = await start({ more });
      const client = connect(worker.number, '127.0.0.1');
      onTeardown(() => client.destroy());
      const forged = 'X-User: a\r\nx_user: b\r\nx.role: c\r\nx-other: kept\r\n';
      const head = `POST / HTTP/1.1\r\nhost: a\r\nconnection: x-user\r\ntransfer-encoding: chunked\r\n${forged}\r\n`;
      const body = `1\r\nx\r\n0\r\n${forged}\r\n`;
      client.write(when === 'before' ? head + body : head);
      const { resume, callbacks } = await next();
      callbacks.setHeaders(new ProtectedHeaders(['x-user', 'x-role']), ['x-user', 'alice']);
      resume();
      if (when === 'after') client.write(body);
      await until(() => pod.seen.length === 2 && pod.seen.every(({ complete }) => complete));
      for (const { headers, trailers } of pod.seen) {
        expect(Object.entries(headers).filter(([name]) => /user|role/.test(name))).to.eql([['x-user', 'alice']]);
        expect({ ...trailers }).to.eql({ 'x-other': 'kept' });
      }
    });
  }

  it("shows a backendRef's filters the header that it set, and not the client's", async () => {
    const { worker, post, next } = await start();
    const seen = [];
    const reading = {
      onRequest: (_head, _request, _resume, { keys }) => void seen.push(keys.header('x-user'), keys.header('x-role')),
    };
    worker.rule().backends = [{ ...worker.rule().backends[0], filters: chainOf([reading]) }];
    const status = statusOf(post({ 'x-user': 'forged', 'x-role': 'forged' }).end());
    const { resume, callbacks } = await next();
    callbacks.setHeaders(new ProtectedHeaders(['x-user', 'x-role']), ['x-user', 'alice']);
    resume();
    expect([await status, ...seen]).to.eql([200, 'alice', undefined]);
  });

  it('limits a body that arrived while an earlier filter had paused', async () => {
    const { pod, post, next } = await start({ later: [maxRequestBodySize(5)] });
    const status = statusOf(post({ 'transfer-encoding': 'chunked' }).end('123456'));
    const { resume, callbacks } = await next();
    callbacks.readBody(100, () => resume());
    expect([await status, pod.seen.length]).to.eql([413, 0]);
  });

  it('reads a body larger than a retry keeps, which the backend then gets too', async () => {
    const { post, next } = await start({ handler: (request, response) => request.pipe(response) });
    const body = '0123456789'.repeat(50_000);
    const answered = once(post({ 'transfer-encoding': 'chunked' }).end(body), 'response');
    const { resume, callbacks } = await next();
    expect(String(await new Promise((resolve) => callbacks.readBody(body.length, resolve)))).to.equal(body);
    resume();
    expect(await text((await answered)[0])).to.equal(body);
  });

  it('asks for a body that waits for a 100, and refuses one that is too long to read', async () => {
    const { pod, post, next } = await start();
    const request = post({ expect: '100-continue', 'transfer-encoding': 'chunked' });
    request.on('continue', () => request.end('123456'));
    const [onBody, cancel] = [mock.fn(), mock.fn()];
    const { callbacks } = await next();
    callbacks.onCancel(cancel);
    callbacks.readBody(5, onBody);
    expect([await statusOf(request), pod.seen.length]).to.eql([413, 0]);
    expect([onBody.mock.callCount(), cancel.mock.callCount()]).to.eql([0, 1]);
  });

  it('that takes most of the timeout does not make the pod a failure', async () => {
    const { mock: heard } = mock.method(leastRequest, 'onOutcome');
    onTeardown(() => mock.restoreAll());
    const worker = await startWorker(
      rule({ a: 1 }, {}, { timeouts: { requestMs: 1000 } }),
      [await startPod('a')],
      strategy('LeastRequest'),
    );
    const slow = { onRequest: (_head, _request, resume) => (setTimeout(() => resume(), 800), 'pause') };
    worker.rule().filters = chainOf([slow]);
    expect((await fetch(`http://127.0.0.1:${worker.number}/hold`)).status).to.equal(504);
    expect(heard.calls.map((call) => call.arguments[1])).to.eql(['neither']);
  });

  it('that was added while another had paused applies too', async () => {
    const { pod, worker, post, next } = await start();
    const status = statusOf(post().end());
    const { resume } = await next();
    worker.load(rule({ a: 1 }, {}, { filters: [named('missing')] }));
    resume();
    expect([await status, pod.seen.length]).to.eql([500, 0]);
  });

  it('of a backendRef does not send the request to a pod that went while it had paused', async () => {
    const [old, fresh] = await Promise.all([startPod('old'), startPod('fresh')]);
    const worker = await startWorker(rule({ a: 1 }), [old]);
    const replace = (resume) => (worker.load(rule({ a: 1 }), [fresh]), resume());
    const pausing = { onRequest: (_head, _request, resume) => (setImmediate(replace, resume), 'pause') };
    worker.rule().backends = [{ ...worker.rule().backends[0], filters: chainOf([pausing]) }];
    const { status } = await fetch(`http://127.0.0.1:${worker.number}/`);
    expect([status, old.seen.length, fresh.seen.length]).to.eql([200, 0, 1]);
    await until(() => worker.permits() === 0);
  });

  it('hears that the client has left', async () => {
    const { post, next } = await start();
    const request = post().end();
    const { callbacks } = await next();
    await new Promise((resolve) => (callbacks.onCancel(resolve), request.destroy()));
  });

  it('that counts is passed once, although changed filters run again for a retry', async () => {
    const [counting, other] = [{ onceKey: 'a', onRequest: mock.fn() }, { onRequest: mock.fn() }];
    const pod = await startPod('a', (_request, response) => {
      worker.rule().filters = chainOf([counting, other]);
      response.writeHead(503).end();
    });
    const worker = await startWorker(rule({ a: 1 }, {}, { retry: { attempts: 1, codes: [503], backoffMs: 1 } }), [pod]);
    worker.rule().filters = chainOf([counting]);
    await fetch(`http://127.0.0.1:${worker.number}/`);
    expect([pod.seen.length, counting.onRequest.mock.callCount(), other.onRequest.mock.callCount()]).to.eql([2, 1, 1]);
  });
});
