import { once } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import { expect } from 'chai';
import { afterEach, describe, it } from 'mocha';
import { freePort } from '../../platform/testing/free-port.ts';
import { until } from '../../platform/testing/until.ts';
import { callHttp2, complete, connectHttp2, inHttp2, startStreamPod as startHttp2Pod } from '../http2/testing/peers.ts';
import { SLOW_CLIENT_MS } from '../requests/attempts.ts';
import { counted } from '../telemetry/testing/scrape.ts';
import { startPod, startRawPod } from '../testing/backends.ts';
import { startGateway } from '../testing/gateway.ts';
import { cluster, route, rule, strategy } from '../testing/snapshots.ts';
import { closed, dial, heard, startStreamPod, streamRoute } from '../testing/streams.ts';
import { teardown } from '../testing/teardown.ts';

const EJECTED = 'endpoint ejected after failures in a row';
const POLICY = { outlierDetection: { consecutive5xx: 1, maxEjectionPercent: 100 } };
const GRPC = { 'content-type': 'application/grpc' };

const raw = (onRequest) => () => startRawPod('a', (socket) => socket.once('data', () => onRequest(socket)));
const http1 = (handler) => () => startPod('a', handler);
const http2 = (onStream) => async () => ({ ...(await startHttp2Pod(onStream)), http2: true });
const inHead = (status) => http2((stream) => stream.respond({ ...GRPC, 'grpc-status': status }, { endStream: true }));
const inTrailers = (status) =>
  http2((stream) => {
    stream.respond(GRPC, { waitForTrailers: true });
    stream.on('wantTrailers', () => stream.sendTrailers({ 'grpc-status': status })).end('message');
  });

async function gatewayTo(pod, timeouts) {
  const spec = rule({ a: 1 }, {}, { timeouts });
  return startGateway([route(pod.http2 ? inHttp2(spec) : spec), cluster('a', [pod], POLICY)]);
}

function post(gateway) {
  return callHttp2(connectHttp2(gateway.port), '/', { method: 'POST', headers: { te: 'trailers' } });
}

async function attemptsOf(gateway) {
  await until(async () => (await gateway.inFlight('a')) === 0);
  return until(
    async () => Object.keys(await counted(gateway, 'attempts_total')).length && counted(gateway, 'attempts_total'),
  );
}

describe("an attempt's outcome", () => {
  afterEach(teardown);

  const LATE = 'the backend did not respond in time';
  const DROPPED = 'the backend closed the connection without a response';
  const CUT = 'the backend closed the connection during its response';
  for (const [name, start, reason, timeouts] of [
    ['resets', raw((socket) => socket.resetAndDestroy()), DROPPED],
    ['closes', raw((socket) => socket.end()), DROPPED],
    ['cuts its body', raw((socket) => socket.end('HTTP/1.1 200 OK\r\ncontent-length: 9\r\n\r\nabc')), CUT],
    ['sends a bad head', raw((socket) => socket.end('HTTP/1.1 200 OK\r\na b: c\r\n\r\n')), 'malformed header line'],
    ['hangs past the request timeout', raw(() => {}), LATE, { requestMs: 1000 }],
    ['hangs past the backendRequest timeout', raw(() => {}), LATE, { backendRequestMs: 1000 }],
    ['answers 500', http1((_request, response) => response.writeHead(500).end()), 'status 500'],
    [
      'resets an HTTP/2 stream',
      http2((stream) => stream.destroy(new Error('reset'))),
      'the backend reset the stream with HTTP/2 error 2',
    ],
    ...[2, 4, 13, 14, 15].map((status) => [`answers grpc-status ${status}`, inHead(status), `grpc-status ${status}`]),
    ['ends with grpc-status 14', inTrailers(14), 'grpc-status 14'],
  ]) {
    it(`is a failure, and ejects, when the pod ${name}`, async () => {
      const gateway = await gatewayTo(await start(), timeouts);
      await complete(post(gateway), 'order');
      expect(await attemptsOf(gateway)).to.eql({ 'ns/a failure': 1 });
      const line = await until(() => gateway.logLines.find(({ msg }) => msg === EJECTED));
      expect(line).to.include({ service: 'ns/a', endpoint: 'ns/a', reason });
    });
  }

  for (const [name, start] of [
    ['answers 429', http1((_request, response) => response.writeHead(429).end())],
    ['answers grpc-status 5', inHead(5)],
    ['ends with grpc-status 0', inTrailers(0)],
  ]) {
    it(`is a success when the pod ${name}`, async () => {
      const gateway = await gatewayTo(await start());
      await complete(post(gateway), 'order');
      expect(await attemptsOf(gateway)).to.eql({ 'ns/a success': 1 });
    });
  }

  it('is neither when the client leaves', async () => {
    const pod = await startPod('a', () => {});
    const gateway = await gatewayTo(pod);
    const request = gateway.open().end();
    await until(() => pod.seen[0]);
    request.destroy();
    expect(await attemptsOf(gateway)).to.eql({ 'ns/a neither': 1 });
  });

  for (const timeouts of [{ requestMs: 1000 }, { backendRequestMs: 1000 }]) {
    it(`is neither when ${Object.keys(timeouts)[0]} ends a response that had begun`, async () => {
      const gateway = await gatewayTo(await startPod('a', (_request, response) => response.write('a')), timeouts);
      await complete(post(gateway), 'order');
      expect(await attemptsOf(gateway)).to.eql({ 'ns/a neither': 1 });
    });

    it(`is neither when ${Object.keys(timeouts)[0]} passes while the client holds its body back`, async () => {
      const gateway = await gatewayTo(await startPod('a', (request) => request.resume()), timeouts);
      expect((await post(gateway).answered).status).to.equal(504);
      expect(await attemptsOf(gateway)).to.eql({ 'ns/a neither': 1 });
    });
  }

  it('is neither when the client ends its body just before the timeout', async () => {
    const pod = await startPod('a', (request) => request.resume());
    const gateway = await gatewayTo(pod, { requestMs: 2000 });
    const request = gateway.open('/', { method: 'POST' });
    request.write('a');
    await until(() => pod.seen[0]);
    await sleep(1500);
    request.end('b');
    expect(await attemptsOf(gateway)).to.eql({ 'ns/a neither': 1 });
  });

  it('is neither when the pod gives up on a client that holds its body back', async () => {
    const pod = await startPod('a', (request) => request.resume());
    const gateway = await gatewayTo(pod);
    gateway.open('/', { method: 'POST' }).write('a');
    await until(() => pod.seen[0]);
    await sleep(SLOW_CLIENT_MS + 100);
    pod.seen[0].socket.destroy();
    expect(await attemptsOf(gateway)).to.eql({ 'ns/a neither': 1 });
  });

  it('is neither when the pod gives up on a client that does not read', async () => {
    const pod = await startPod('a', (_request, response) => response.end(Buffer.alloc(64 << 20)));
    const gateway = await gatewayTo(pod);
    const [response] = await once(gateway.open().end(), 'response');
    await sleep(3 * SLOW_CLIENT_MS);
    pod.seen[0].socket.destroy();
    response.on('error', () => {}).resume();
    expect(await attemptsOf(gateway)).to.eql({ 'ns/a neither': 1 });
  });

  it('is neither when a reused connection had just been closed', async () => {
    const pod = await startPod('a', (request, response) =>
      pod.seen.length === 2 ? request.socket.destroy() : response.end(),
    );
    const gateway = await gatewayTo(pod);
    await gateway.send();
    await gateway.send();
    expect(await attemptsOf(gateway)).to.eql({ 'ns/a success': 2, 'ns/a neither': 1 });
  });

  it('is neither when a client asks an HTTP/2 pod for an upgrade', async () => {
    const gateway = await gatewayTo(await inHead(0)());
    const headers = { connection: 'upgrade', upgrade: 'websocket' };
    expect((await gateway.send('/', { headers })).status).to.equal(502);
    expect(await attemptsOf(gateway)).to.have.all.keys('ns/a neither');
  });

  it('is a failure when a pod resets a stream on a connection that was in use', async () => {
    const start = http2((stream) => (stream.id > 1 ? stream.destroy(new Error('reset')) : stream.respond()));
    const gateway = await gatewayTo(await start());
    const open = post(gateway);
    await open.answered;
    await complete(post(gateway), 'order');
    expect(await counted(gateway, 'attempts_total')).to.eql({ 'ns/a failure': 1 });
  });

  it('keeps a TCP pod that drops every connection below an even share of LeastRequest', async () => {
    const sick = await startStreamPod('sick', { serve: (socket) => socket.end() });
    const listener = { name: 'tcp', port: await freePort(), protocol: 'TCP' };
    const pods = [sick, await startStreamPod('a-0'), await startStreamPod('a-1')];
    const gateway = await startGateway([
      listener,
      streamRoute('tcp', { a: 1 }),
      cluster('a', pods, strategy('LeastRequest')),
    ]);
    for (let n = 0; n < 30; n++) await heard(dial(listener.port));
    expect(sick.sockets.length).to.be.within(3, 10);
    expect((await counted(gateway, 'attempts_total'))['ns/a success']).to.equal(30 - sick.sockets.length);
  });

  it('is a success when a TCP pod reads to the end and has nothing to say', async () => {
    const sink = await startStreamPod('a', { serve: (socket) => socket.resume().on('end', () => socket.end()) });
    const listener = { name: 'tcp', port: await freePort(), protocol: 'TCP' };
    const gateway = await startGateway([listener, streamRoute('tcp', { a: 1 }), cluster('a', [sink], POLICY)]);
    await closed(dial(listener.port).end('a line of log').resume());
    expect(await attemptsOf(gateway)).to.eql({ 'ns/a success': 1 });
  });
});

describe('a failed gRPC call', () => {
  afterEach(teardown);

  for (const [name, start, code] of [
    ['UNAVAILABLE in the head', inHead(14), 503],
    ['INTERNAL in the trailers', inTrailers(13), 500],
    ['DEADLINE_EXCEEDED in the trailers', inTrailers(4), 504],
    [
      'a reset after the head',
      http2((stream) => (stream.respond(GRPC), stream.write('a', () => stream.destroy(new Error('reset'))))),
      502,
    ],
    ['NOT_FOUND, which is no failure,', inHead(5), 200],
  ]) {
    it(`with ${name} counts as ${code}`, async () => {
      const gateway = await gatewayTo(await start());
      expect((await complete(post(gateway), 'order')).status).to.equal(200);
      expect(await counted(gateway, 'requests_total')).to.eql({ [`ns/a ${code}`]: 1 });
    });
  }
});

describe('a malformed response', () => {
  afterEach(teardown);

  it('is logged with its cause, once for many', async () => {
    const pod = await raw((socket) =>
      socket.end('HTTP/1.1 200 OK\r\ncontent-length: 1\r\ncontent-length: 2\r\n\r\n'),
    )();
    const gateway = await startGateway([route(rule({ a: 1 })), cluster('a', [pod])]);
    for (let n = 0; n < 3; n++) await once(gateway.open().end(), 'response');
    await gateway.drain();
    expect(gateway.logLines).to.have.length(1);
    expect(gateway.logLines[0]).to.include({
      service: 'ns/a',
      endpoint: 'ns/a',
      reason: 'differing Content-Length headers',
    });
  });
});
