import { once } from 'node:events';
import { connect, createServer } from 'node:http2';
import { expect } from 'chai';
import { after, afterEach, before, describe, it } from 'mocha';
import { until } from '../../platform/testing/until.ts';
import { startPod, startPods } from '../testing/backends.ts';
import { startGateway } from '../testing/gateway.ts';
import { Jar } from '../testing/jar.ts';
import { cluster, hashBy, named, route, routeFilter, rule, sticky } from '../testing/snapshots.ts';
import { onTeardown, teardown } from '../testing/teardown.ts';
import { MAX_ATTEMPT_SPANS } from './limits.ts';
import { startCollector } from './testing/collector.ts';

const TRACE = '4bf92f3577b34da6a3ce929d0e0e4736';
const PARENT = '00f067aa0ba902b7';

describe('spans, as a real collector gets them', () => {
  let collector;
  before(async function () {
    this.timeout(600_000);
    collector = await startCollector();
  });
  after(() => collector.stop());
  afterEach(teardown);

  const start = (entries, { sampleRatio = 1, ...settings } = {}) =>
    startGateway(entries, { tracing: { endpoint: `${collector.endpoint}/`, sampleRatio }, ...settings });

  /** The requests' spans in the order of their ends, each with its `attempts`. There must be `count` spans in all. */
  async function requestsOf(gateway, count) {
    await gateway.drain();
    const spans = await collector.next(count);
    expect(spans).to.have.length(count);
    const childrenOf = ({ spanId }) => spans.filter(({ parentSpanId }) => parentSpanId === spanId);
    return spans.filter(({ kind }) => kind === 'server').map((span) => ({ ...span, attempts: childrenOf(span) }));
  }

  it('describe a request and its attempt, which the pod gets as its parent', async () => {
    const pod = await startPod('a');
    const entries = [route(rule({ a: 1 })), cluster('a', [pod])];
    const gateway = await start(entries, { requestId: true, requestMetrics: false });
    const begun = Date.now();
    const id = (await gateway.send('/orders', { headers: { host: 'shop.test' } })).headers['x-request-id'];
    const [request] = await requestsOf(gateway, 2);
    const [attempt] = request.attempts;
    const { address, port } = pod.endpoint;
    const both = {
      'http.request.method': 'GET',
      'http.response.status_code': 200,
      'plimsoll.request_id': id,
      'plimsoll.service': 'ns/a',
    };
    expect(request).to.include({ name: 'GET HTTPRoute/ns/route', isError: false });
    expect(request.parentSpanId ?? '').to.equal('');
    expect(request.resource).to.include({ 'service.name': 'plimsoll', 'telemetry.sdk.name': 'opentelemetry' });
    expect(request.attributes).to.eql({
      ...both,
      'url.scheme': 'http',
      'url.path': '/orders',
      'server.address': 'shop.test',
      'server.port': 80,
      'network.local.port': gateway.port,
      'client.address': '127.0.0.1',
      'plimsoll.route': 'HTTPRoute/ns/route',
      'plimsoll.rule': 0,
    });
    expect(attempt).to.include({ name: 'GET ns/a', kind: 'client', traceId: request.traceId, isError: false });
    const { 'plimsoll.connected_ms': connectedMs, ...attributes } = attempt.attributes;
    expect(attributes).to.eql({
      ...both,
      'url.full': `http://${address}:${port}/orders`,
      'server.address': address,
      'server.port': port,
      'plimsoll.endpoint': 'ns/a',
      'plimsoll.chosen_by': 'RoundRobin',
      'plimsoll.policy': 'ns/a',
      'plimsoll.queued_ms': 0,
      'plimsoll.outcome': 'success',
    });
    const times = [begun, request.start, attempt.start, attempt.end, request.end, Date.now() + 1];
    expect(times).to.eql(times.toSorted((a, b) => a - b));
    expect(connectedMs).to.be.within(0, attempt.end - attempt.start);
    expect(pod.seen[0].headers.traceparent).to.equal(`00-${request.traceId}-${attempt.spanId}-01`);
  });

  it("are made for a trusted proxy's sampled trace, under its span, and not for a client's", async () => {
    const gateway = await start([], { sampleRatio: 0, trustedProxies: ['127.0.0.2/32'], workers: 2 });
    const headers = (flags) => ({ traceparent: `00-${TRACE}-${PARENT}-${flags}`, 'x-forwarded-for': '192.0.2.1' });
    await gateway.send('/client', { headers: headers('01') });
    await gateway.send('/unsampled', { headers: headers('00'), localAddress: '127.0.0.2' });
    await gateway.send('/sampled', { headers: headers('01'), localAddress: '127.0.0.2', method: 'PURGE' });
    const [request] = await requestsOf(gateway, 1);
    expect(request).to.include({ name: 'HTTP', traceId: TRACE, parentSpanId: PARENT, isError: false });
    expect(request.attributes).to.include({
      'url.path': '/sampled',
      'client.address': '192.0.2.1',
      'http.request.method': '_OTHER',
      'http.request.method_original': 'PURGE',
      'http.response.status_code': 404,
      'plimsoll.cause': 'no_route',
    });
  });

  it('give the host and port that the client asked for', async () => {
    const gateway = await start([], { trustedProxies: ['127.0.0.2/32'] });
    const secure = { 'x-forwarded-proto': 'https' };
    for (const host of ['shop.test:8443', '[::1]:81', '[::1]']) await gateway.send('/', { headers: { host } });
    await gateway.send('/', { headers: { host: 'shop.test', ...secure }, localAddress: '127.0.0.2' });
    const asked = ({ attributes }) => [attributes['server.address'], attributes['server.port']];
    expect((await requestsOf(gateway, 4)).map(asked)).to.eql([
      ['shop.test', 8443],
      ['::1', 81],
      ['::1', 80],
      ['shop.test', 443],
    ]);
  });

  it('show each failover and retry', async () => {
    let calls = 0;
    const pods = await startPods('a', 2, (_request, response) => response.writeHead(calls++ ? 200 : 503).end());
    const down = await startPod('down');
    down.stop();
    const retry = { codes: [503], attempts: 2, backoffMs: 1 };
    const gateway = await start([route(rule({ a: 1 }, {}, { retry })), cluster('a', [down, ...pods])]);
    // Round robin may start anywhere.
    for (let n = 0; n < 3; n++) await gateway.send();
    const requests = await requestsOf(gateway, 8);
    const attempts = requests.flatMap((request) => request.attempts);
    expect(requests.filter(({ isError }) => isError)).to.eql([]);
    const failed = attempts.filter(({ isError }) => isError).map(({ attributes }) => attributes);
    expect(failed.map((one) => one['error.type'])).to.have.members(['connect', '503']);
    expect(failed.find((one) => one['error.type'] === 'connect')).to.include({
      'plimsoll.endpoint': 'ns/down',
      'plimsoll.outcome': 'failure',
    });
    for (const request of requests) {
      const counts = request.attempts.map(({ attributes }) => attributes['http.request.resend_count']);
      expect(counts).to.eql(counts.map((_, index) => index || undefined));
    }
    for (const { name, seen } of pods) {
      const own = attempts.filter(({ attributes }) => attributes['plimsoll.endpoint'] === `ns/${name}`);
      expect(seen.map(({ headers }) => headers.traceparent.split('-')[2])).to.eql(own.map(({ spanId }) => spanId));
    }
  });

  it('keep the first attempts and the last of very many', async () => {
    const pod = await startPod('a', (_request, response) => response.writeHead(503).end());
    const retry = { codes: [503], attempts: MAX_ATTEMPT_SPANS + 1, backoffMs: 0 };
    const gateway = await start([route(rule({ a: 1 }, {}, { retry })), cluster('a', [pod])]);
    await gateway.send();
    const [request] = await requestsOf(gateway, 1 + MAX_ATTEMPT_SPANS);
    expect(request.attributes['error.type']).to.equal('503');
    expect(request.attempts.at(-1).attributes['http.request.resend_count']).to.equal(MAX_ATTEMPT_SPANS + 1);
    expect(gateway.logLines.at(-1)).to.include({ msg: 'spans were dropped', spans: 2 });
  });

  it('give the time in the queue, a refusal, and a client that left', async () => {
    const pod = await startPod('a');
    const circuitBreaker = { maxInflightRequests: 1, queue: { maxWait: '1m' } };
    const rules = [rule({ a: 1 }), rule({ empty: 1 }, { prefix: '/empty' })];
    const gateway = await start([route(rules), cluster('a', [pod], { circuitBreaker }), cluster('empty', [])]);
    await gateway.send('/empty');
    const held = gateway.open('/hold').end();
    await until(() => pod.held.length === 1);
    const queued = gateway.send('/queued');
    await until(async () => (await gateway.gauge('queue_length', 'ns/a')) === 1);
    const joined = Date.now();
    await until(() => Date.now() > joined + 20);
    held.destroy();
    await queued;
    const [refused, left, served] = await requestsOf(gateway, 5);
    expect(refused.attributes).to.include({ 'error.type': '503', 'plimsoll.cause': 'no_endpoint' });
    expect(refused.status).to.eql({ code: 2, message: refused.attributes['plimsoll.details'] });
    expect(left.attributes)
      .to.include({ 'plimsoll.client_left': true })
      .and.not.have.any.keys('http.response.status_code');
    expect([left.isError, left.attempts[0].isError]).to.eql([false, false]);
    const [attempt] = served.attempts;
    expect(attempt.attributes['plimsoll.queued_ms']).to.be.within(19, attempt.start - served.start + 2);
    expect(served.attributes['plimsoll.queued_ms']).to.equal(attempt.attributes['plimsoll.queued_ms']);
  });

  it('mark a response that was cut as an error', async () => {
    const pod = await startPod('a', (_request, response) => response.write('part', () => response.destroy()));
    const gateway = await start([route(rule({ a: 1 })), cluster('a', [pod])]);
    await gateway.send().catch(() => {});
    const [request] = await requestsOf(gateway, 2);
    expect(request.attributes).to.include({ 'http.response.status_code': 200, 'error.type': 'cut' });
    expect(request.attempts[0].attributes).to.include({ 'http.response.status_code': 200, 'error.type': 'response' });
  });

  it('say why a pod was chosen, and hold no secret', async () => {
    const policy = { ...sticky(), ...hashBy('Header', 'x-tenant') };
    const rewrite = routeFilter('rewrite', { rewrite: { pattern: '^/moved;id=(.*)', replacement: '/$1' } });
    const rules = [rule({ a: 1 }), rule({ a: 1 }, { prefix: '/moved;id=SECRET' }, { filters: [named('rewrite')] })];
    const pod = await startPod('a');
    const gateway = await start([route(rules), rewrite, cluster('a', [pod], policy)]);
    const jar = new Jar();
    const headers = {
      'x-tenant': 'SECRET',
      authorization: 'SECRET',
      'user-agent': 'SECRET',
      traceparent: `00-${TRACE}-${PARENT}-01`,
      tracestate: 'a=SECRET',
    };
    const { cookies } = await gateway.send('/cart;jsessionid=SECRET?token=SECRET', { jar, headers });
    await gateway.send('/moved;id=SECRET', { jar, headers });
    expect(pod.seen[1].url).to.equal('/SECRET');
    const requests = await requestsOf(gateway, 4);
    expect(requests.map(({ attributes }) => attributes['plimsoll.session'])).to.eql(['new', 'kept']);
    const reasons = requests.map(({ attempts }) => attempts[0].attributes['plimsoll.chosen_by']);
    expect(reasons).to.eql(['ConsistentHash', 'Session']);
    expect(collector.written())
      .not.to.include('SECRET')
      .and.not.include(/=([^;]+)/.exec(cookies[0])[1]);
  });

  it('describe gRPC calls by their method and status', async () => {
    const server = createServer().on('stream', (stream, headers) => {
      stream.resume().respond({ 'content-type': 'application/grpc' }, { waitForTrailers: true });
      stream.on('wantTrailers', () => stream.sendTrailers({ 'grpc-status': headers['x-status'] })).end();
    });
    await once(server.listen(0, '127.0.0.1'), 'listening');
    onTeardown(() => server.close());
    const endpoint = { name: 'ns/a', address: '127.0.0.1', port: server.address().port };
    const rules = [
      rule({}, {}, { backends: [{ cluster: 'ns/a:80', weight: 1, http2: true }] }),
      rule({ empty: 1 }, { prefix: '/shop.Empty' }),
    ];
    const gateway = await start([route(rules), cluster('a', [endpoint]), cluster('empty', [])]);
    const session = connect(`http://127.0.0.1:${gateway.port}`).on('error', () => {});
    const calls = [0, 5, 14, 12].map((status) => ['/shop.Orders/Get', status]).concat([['/shop.Empty/Get', 0]]);
    for (const [path, status] of calls) {
      const head = { ':method': 'POST', ':path': path, 'content-type': 'application/grpc', te: 'trailers' };
      await once(
        session
          .request({ ...head, 'x-status': status })
          .end('\0\0\0\0\0')
          .resume(),
        'close',
      );
    }
    session.close();
    const requests = await requestsOf(gateway, 9);
    const row = ({ name, attributes, isError, attempts }) => [
      name,
      attributes['rpc.status_code'],
      isError,
      attempts[0]?.isError,
    ];
    expect(requests.map(row)).to.eql([
      ['shop.Orders/Get', 'OK', false, false],
      ['shop.Orders/Get', 'NOT_FOUND', false, true],
      ['shop.Orders/Get', 'UNAVAILABLE', true, true],
      ['grpc', 'UNIMPLEMENTED', true, true],
      ['grpc', 'UNAVAILABLE', true, undefined],
    ]);
    expect(requests[0].attempts[0].attributes).to.include({
      'rpc.system.name': 'grpc',
      'rpc.method': 'shop.Orders/Get',
    });
    expect(requests[4].attributes).to.include({ 'rpc.method': '_OTHER', 'rpc.method_original': 'shop.Empty/Get' });
  });
});
