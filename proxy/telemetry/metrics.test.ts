import { once } from 'node:events';
import { connect as connectHttp2 } from 'node:http2';
import { text } from 'node:stream/consumers';
import { expect } from 'chai';
import { afterEach, describe, it } from 'mocha';
import { freePort } from '../../platform/testing/free-port.ts';
import { until } from '../../platform/testing/until.ts';
import { DURATION_SUM_MS, DURATIONS, ServiceStats } from '../stats/service-stats.ts';
import { startPod, startPods, startRawPod } from '../testing/backends.ts';
import { startGateway } from '../testing/gateway.ts';
import { Jar, times } from '../testing/jar.ts';
import { cluster, hashBy, limit, pods, route, rule, sticky } from '../testing/snapshots.ts';
import {
  closed,
  dial,
  dialTls,
  heard,
  startStreamPod,
  startUdpPod,
  streamRoute,
  udpClient,
} from '../testing/streams.ts';
import { onTeardown, teardown } from '../testing/teardown.ts';
import { StatsStore } from './stats-store.ts';
import { counted, scrape } from './testing/scrape.ts';

const site = (endpoints, policy, more) => [route(rule({ a: 1 }, {}, more)), cluster('a', endpoints, policy)];
const withStatus = (request, response) => response.writeHead(Number(request.url.slice(1))).end();

describe("a proxy's metrics", () => {
  afterEach(teardown);

  it('sum requests over workers by code, leave mirrors out, and last as long as their Service', async () => {
    const [pod, shadow] = [await startPod('a', withStatus), await startPod('shadow')];
    const filters = [{ type: 'RequestMirror', cluster: 'ns/shadow:80', fraction: 1 }];
    const entries = [...site([pod], {}, { filters }), cluster('shadow', [shadow], hashBy('Header', 'x-key'))];
    const gateway = await startGateway(entries, { workers: 2 });
    await Promise.all([...times(30, () => 200), 503, 418, 599].map((status) => gateway.send(`/${status}`)));
    await until(async () => shadow.seen.length === 33 && (await gateway.inFlight('shadow')) === 0);
    const requests = { 'ns/a 200': 30, 'ns/a 503': 1, 'ns/a 4xx': 1, 'ns/a 5xx': 1 };
    expect(await counted(gateway, 'requests_total')).to.eql(requests);
    expect(await counted(gateway, 'request_duration_seconds_count')).to.eql({ 'ns/a': 33 });
    expect(await counted(gateway, 'missing_hash_keys_total')).to.eql({});

    await gateway.load([route(rule({ 'a:81': 1 })), cluster('a', [pod], {}, { port: 81 })]);
    await gateway.send('/200');
    expect(await counted(gateway, 'requests_total')).to.eql({ ...requests, 'ns/a 200': 31 });
    await gateway.load([]);
    expect((await scrape(gateway)).filter(({ labels }) => labels.service)).to.eql([]);
  });

  it('do not give a new Service the count of a request that outlived its own', async () => {
    const pod = await startPod('a');
    const gateway = await startGateway(site([pod]));
    const held = gateway.send('/hold');
    await until(() => pod.held.length === 1);
    await gateway.load([]);
    await gateway.load([route(rule({ b: 1 })), cluster('b', [pod])]);
    pod.release();
    await held;
    expect(await counted(gateway, 'requests_total')).to.eql({});
  });

  it("count the proxy's own replies by cause, and a client that left", async () => {
    const pod = await startPod('a');
    const cutting = await startRawPod('cut', (socket) =>
      socket.once('data', () => socket.end('HTTP/1.1 200 OK\r\ncontent-length: 9\r\n\r\nhalf')),
    );
    const gateway = await startGateway([
      route(['a', 'empty', 'cut', 'invalid'].map((name) => rule({ [name]: 1 }, { prefix: `/${name}` }))),
      cluster('a', [pod], limit(1)),
      cluster('empty', []),
      cluster('cut', [cutting]),
    ]);
    const leaving = gateway.open('/a/hold').end();
    await until(() => pod.held.length === 1);
    for (const path of ['/a', '/empty', '/invalid', '/nowhere', '/%2F..%2F']) await gateway.send(path);
    await gateway.send('/a', { headers: { 'content-type': 'application/grpc' } });
    await gateway.send('/cut').catch(() => {});
    leaving.destroy();
    await until(async () => (await gateway.inFlight('a')) === 0);

    expect(await counted(gateway, 'requests_total')).to.eql({
      ' 400': 1,
      ' 404': 1,
      ' 500': 1,
      'ns/a 499': 1,
      'ns/a 503': 2,
      'ns/cut 200': 1,
      'ns/empty 503': 1,
    });
    expect(await counted(gateway, 'rejections_total')).to.eql({
      ' bad_request': 1,
      ' no_route': 1,
      ' invalid_backend': 1,
      'ns/a breaker_open': 2,
      'ns/empty no_endpoint': 1,
    });
    expect(await counted(gateway, 'backend_failures_total')).to.eql({ 'ns/cut cut': 1 });
  });

  it('count once what either codec refuses', async () => {
    const gateway = await startGateway(site([await startPod('a', () => {})]));
    for (const request of [
      'GET / HTTP/1.1\r\nhost: a b\r\n\r\n',
      'POST / HTTP/1.1\r\nhost: a\r\ntransfer-encoding: chunked\r\n\r\nnonsense\r\n',
    ]) {
      const socket = dial(gateway.port);
      socket.write(request);
      expect(await text(socket)).to.include(' 400 ');
    }
    const session = connectHttp2(`http://127.0.0.1:${gateway.port}`);
    onTeardown(() => session.destroy());
    await once(session.request({ ':authority': 'a:b:c' }), 'response');
    expect(await counted(gateway, 'requests_total')).to.eql({ ' 400': 2, 'ns/a 400': 1 });
    expect(await counted(gateway, 'rejections_total')).to.eql({ ' bad_request': 2, 'ns/a bad_request': 1 });
  });

  it('tell what became of sessions, and count missing hash keys', async () => {
    const both = await startPods('a', 2);
    const hashed = hashBy('Header', 'x-key');
    const gateway = await startGateway(site(both, { ...sticky(), ...hashed }));
    const jar = new Jar();
    const { pod } = await gateway.send('/', { jar });
    await gateway.send('/', { jar });
    const headers = { 'x-key': 'k' };
    await gateway.send('/', { headers: { ...headers, cookie: `${[...jar.cookies.keys()][0]}=forged` } });
    const other = both.filter(({ name }) => name !== pod);
    await gateway.load(site(other, { ...sticky(), ...hashed }));
    await gateway.send('/', { jar, headers });
    const movedAt = Date.now();
    await gateway.load(site(other, { ...sticky({ absoluteTimeout: '1ms' }), ...hashed }));
    await until(() => Date.now() > movedAt + 1);
    await gateway.send('/', { jar, headers });
    expect(await counted(gateway, 'session_requests_total')).to.eql({
      'ns/a new': 1,
      'ns/a kept': 1,
      'ns/a invalid': 1,
      'ns/a moved': 1,
      'ns/a expired': 1,
    });
    expect(await counted(gateway, 'missing_hash_keys_total')).to.eql({ 'ns/a': 1 });
  });

  it('count retries by kind and ejections, and the request once', async () => {
    const script = ['reset', 200, 503, 200];
    const act = (request, response) => {
      const step = script.shift();
      if (step === 'reset') request.socket.resetAndDestroy();
      else response.writeHead(step).end();
    };
    const all = await startPods('a', 3, act);
    all[0].stop();
    const retry = { attempts: 1, codes: [503], backoffMs: 1 };
    const gateway = await startGateway(site(all));
    await gateway.send();
    await gateway.load(site(all, { outlierDetection: { consecutive5xx: 1, maxEjectionPercent: 50 } }, { retry }));
    await gateway.send();
    expect(await counted(gateway, 'requests_total')).to.eql({ 'ns/a 200': 2 });
    expect(await counted(gateway, 'attempts_total')).to.eql({ 'ns/a success': 2, 'ns/a failure': 3 });
    expect(await counted(gateway, 'retries_total')).to.eql({ 'ns/a failover': 1, 'ns/a resend': 1, 'ns/a rule': 1 });
    expect(await counted(gateway, 'ejections_total')).to.eql({ 'ns/a': 1 });
    expect(await counted(gateway, 'endpoints')).to.eql({ 'ns/a healthy': 1, 'ns/a unhealthy': 2 });
  });

  it('tell a Service whose pods are all unready from one that has none', async () => {
    const gateway = await startGateway([{ ...cluster('a', []), unreadyEndpoints: 3 }, cluster('b', [])]);
    expect(await counted(gateway, 'endpoints')).to.eql({ 'ns/a unready': 3 });
  });

  it('count streams while they are open, and those that are refused', async () => {
    const [tcp, tls, udp] = [await freePort(), await freePort(), await freePort()];
    const gateway = await startGateway([
      { name: 'tcp', port: tcp, protocol: 'TCP' },
      { name: 'tls', port: tls, protocol: 'TLS' },
      { name: 'udp', port: udp, protocol: 'UDP' },
      streamRoute('tcp', { a: 1 }),
      streamRoute('udp', { b: 1 }),
      cluster('a', [await startStreamPod('a')], limit(1)),
      cluster('b', [await startUdpPod('b')]),
    ]);
    await heard(dial(tcp));
    await closed(dial(tcp));
    await closed(dialTls(tls, 'unknown.example'));
    const client = await udpClient(udp);
    await client.ask();
    await client.ask();
    await until(async () => (await counted(gateway, 'rejections_total'))['ns/a breaker_open']);
    expect(await counted(gateway, 'streams_total')).to.eql({ ' tls': 1, 'ns/a tcp': 2, 'ns/b udp': 1 });
    expect(await counted(gateway, 'rejections_total')).to.eql({ ' no_route': 1, 'ns/a breaker_open': 1 });
    expect(await counted(gateway, 'requests_total')).to.eql({});
  });

  it('keep the gauges alone when request metrics are off', async () => {
    const gateway = await startGateway(site([await startPod('a')]), { requestMetrics: false });
    expect((await gateway.send()).status).to.equal(200);
    expect([...new Set((await scrape(gateway)).map(({ name }) => name))]).to.have.members([
      'plimsoll_requests_in_flight',
      'plimsoll_endpoints',
      'plimsoll_snapshot_age_seconds',
    ]);
  });

  it('list 1,000 Services over several turns, with their names as text', async () => {
    const names = [...times(999, (index) => `s${index}`), 'a"\\\n'];
    const gateway = await startGateway(names.map((name) => cluster(name, pods(name, 1))));
    let isDone = false;
    const rendering = gateway.proxy.metrics.render().then(() => (isDone = true));
    for (let turn = 0; turn < 5; turn++) await new Promise(setImmediate);
    expect(isDone).to.equal(false);
    await rendering;
    const listed = Object.keys(await counted(gateway, 'endpoints'));
    expect(listed)
      .to.have.length(1000)
      .and.include(String.raw`ns/a\"\\\n healthy`);
  });

  it('put a duration in the first bucket that holds it, and never lower the sum', () => {
    const rows = new StatsStore(1).unrouted;
    const countEach = new ServiceStats(rows, 0);
    for (const ms of [-50, 0, 5, 6, 30_001, 3_600_000, 3_600_001]) countEach.countDuration(ms);
    const bounds = ['0.005', '0.01', '30', '60', '3600', '+Inf'];
    expect(bounds.map((bound) => rows[DURATIONS.at[bound]])).to.eql([3, 1, 0, 1, 1, 1]);
    expect(rows[DURATION_SUM_MS]).to.equal(7_230_013);
  });
});
