import { closeSync, mkdtempSync, openSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { expect } from 'chai';
import { afterEach, beforeEach, describe, it } from 'mocha';
import { freePort } from '../../platform/testing/free-port.ts';
import { until } from '../../platform/testing/until.ts';
import { startPod } from '../testing/backends.ts';
import { startGateway } from '../testing/gateway.ts';
import { Jar } from '../testing/jar.ts';
import { cluster, hashBy, route, rule, sticky } from '../testing/snapshots.ts';
import { dial, startStreamPod, startUdpPod, streamRoute, udpClient } from '../testing/streams.ts';
import { teardown } from '../testing/teardown.ts';
import { counted } from './testing/scrape.ts';

describe('the access log', () => {
  let folder, accessLogFd;
  beforeEach(() => {
    folder = mkdtempSync(join(tmpdir(), 'plimsoll-log-'));
    accessLogFd = openSync(join(folder, 'log'), 'w');
  });
  afterEach(async () => {
    await teardown();
    closeSync(accessLogFd);
    rmSync(folder, { recursive: true });
  });

  const start = (entries, settings) => startGateway(entries, { accessLog: true, accessLogFd, ...settings });
  const written = () => readFileSync(join(folder, 'log'), 'utf8');
  async function linesOf(gateway) {
    await gateway.drain();
    return written()
      .split('\n')
      .slice(0, -1)
      .map((line) => JSON.parse(line));
  }

  it('is off by default', async () => {
    const gateway = await startGateway([], { accessLogFd });
    await gateway.send();
    expect(await linesOf(gateway)).to.eql([]);
  });

  it('gives the time that a request queued, also if its client left meanwhile', async () => {
    const pod = await startPod('a');
    const circuitBreaker = { maxInflightRequests: 1, queue: { maxWait: '1m' } };
    const gateway = await start([route(rule({ a: 1 })), cluster('a', [pod], { circuitBreaker })]);
    const queueHas = (length) => until(async () => (await gateway.gauge('queue_length', 'ns/a')) === length);
    const held = gateway.send('/hold');
    await until(() => pod.held.length === 1);
    const [served, leaving] = [gateway.send('/served'), gateway.open('/left').end()];
    await queueHas(2);
    leaving.destroy();
    await queueHas(1);
    pod.release();
    await Promise.all([held, served]);
    const lines = Object.fromEntries((await linesOf(gateway)).map((line) => [line.path, line]));
    expect(lines['/hold']).not.to.have.property('queuedMs');
    expect(lines['/served'].queuedMs).to.be.above(0).and.at.most(lines['/served'].connectedMs);
    expect(lines['/left'].queuedMs).to.be.above(0).and.at.most(lines['/left'].durationMs);
  });

  it('says where a request went and why, or why it went nowhere', async () => {
    const pod = await startPod('a');
    const filters = [{ type: 'RequestMirror', cluster: 'ns/a:80', fraction: 1 }];
    const gateway = await start([
      route([rule({ empty: 1 }, { prefix: '/empty' }), rule({ a: 1 }, { prefix: '/a' }, { filters })]),
      cluster('a', [pod], { ...sticky(), ...hashBy('Header', 'x-key', { onMissingKey: 'RoundRobin' }) }),
      cluster('empty', []),
    ]);
    const jar = new Jar();
    await gateway.send('/a/"1', { jar, method: 'POST', body: 'order', headers: { 'x-key': 'k' } });
    await gateway.send('/a', { jar });
    for (const path of ['/a', '/empty', '/nowhere']) await gateway.send(path);
    await until(() => written().includes('nowhere'));
    const [first, kept, keyless, empty, nowhere, ...rest] = await linesOf(gateway);

    const { time, connectedMs, respondedMs, durationMs, ...facts } = first;
    expect(facts).to.eql({
      protocol: 'http',
      client: '127.0.0.1',
      listenerPort: gateway.port,
      method: 'POST',
      host: '127.0.0.1',
      path: '/a/"1',
      status: 200,
      route: 'HTTPRoute/ns/route',
      rule: 1,
      service: 'ns/a',
      policy: 'ns/a',
      endpoint: 'ns/a',
      address: pod.endpoint.address,
      port: pod.endpoint.port,
      chosenBy: 'ConsistentHash',
      outcome: 'success',
      session: 'new',
      bytesSent: 5,
    });
    expect(new Date(time).toISOString()).to.equal(time);
    expect(respondedMs).to.be.within(connectedMs, durationMs);
    expect(kept).to.include({ chosenBy: 'Session', session: 'kept' }).and.not.have.property('hashKeyMissing');
    expect(keyless).to.include({ chosenBy: 'RoundRobin', hashKeyMissing: true });
    expect(empty).to.include({ status: 503, service: 'ns/empty', cause: 'no_endpoint' });
    expect(nowhere).to.include({ status: 404, cause: 'no_route', details: 'no route matches' });
    expect(nowhere).to.not.have.any.keys('route', 'service', 'endpoint', 'chosenBy');
    expect(rest).to.eql([]);
  });

  it('holds no cookie, credential, query or hash key, even of a request that it refuses', async () => {
    const gateway = await start([
      route(rule({ a: 1 })),
      cluster('a', [await startPod('a')], { ...sticky(), ...hashBy('Header', 'x-key') }),
    ]);
    const jar = new Jar();
    const headers = { authorization: 'Bearer SECRET', 'x-key': 'SECRET', referer: '/?SECRET' };
    const paths = ['/?token=SECRET', '/a;jsessionid=SECRET/b', '/a%3bid=SECRET', '/a%3Fid=SECRET', '/%2F..%2F?SECRET'];
    paths.push('/a;b%3Fnext=/SECRET');
    for (const path of paths) await gateway.send(path, { jar, headers });
    const heads = [
      'GET http://user:SECRET@a/ HTTP/1.1\r\nhost: a',
      'GET / HTTP/1.1\r\nhost: user:SECRET@a',
      'GET /#SECRET HTTP/1.1\r\nhost: a',
      'GET / HTTP/1.1\r\nhost: a\r\ncookie SECRET',
      'GET / HTTP/1.1\r\nhost: a\r\ncookie: own=SECRET',
    ];
    for (const head of heads) {
      const socket = dial(gateway.port);
      socket.write(`${head}\r\nconnection: close\r\n\r\n`);
      await text(socket);
    }
    const lines = await linesOf(gateway);
    expect(lines).to.have.length(paths.length + heads.length);
    expect(lines[1].path).to.equal('/a/b');
    expect(lines[paths.length + 1]).to.include({ status: 400, cause: 'bad_request', details: 'malformed Host' });
    expect(written())
      .to.not.match(/secret/i)
      .and.not.include([...jar.cookies.values()][0]);
  });

  it('has a line for each stream, also for one that is open at shutdown', async () => {
    const [tcp, udp] = [await freePort(), await freePort()];
    const gateway = await start([
      { name: 'tcp', port: tcp, protocol: 'TCP' },
      { name: 'udp', port: udp, protocol: 'UDP' },
      streamRoute('tcp', { a: 1 }),
      streamRoute('udp', { b: 1 }),
      cluster('a', [await startStreamPod('a')]),
      cluster('b', [await startUdpPod('b')]),
    ]);
    expect(await text(dial(tcp).end('hello'))).to.equal('ahello');
    await until(written);
    await (await udpClient(udp)).ask();
    const lines = await linesOf(gateway);
    expect(lines).to.have.length(2);
    expect(lines[0]).to.include({ protocol: 'tcp', endpoint: 'ns/a', bytesReceived: 5, bytesSent: 6 });
    expect(lines[1]).to.include({ protocol: 'udp', route: 'HTTPRoute/ns/udp', endpoint: 'ns/b', listenerPort: udp });
  });

  it('gives the cause of a connection that the proxy cuts at the end of a drain', async () => {
    const port = await freePort();
    const listener = { name: 'tcp', port, protocol: 'TCP' };
    const gateway = await start([listener, streamRoute('tcp', { a: 1 }), cluster('a', [await startStreamPod('a')])]);
    await new Promise((resolve) => dial(port).once('data', resolve));
    expect((await linesOf(gateway)).map(({ cause }) => cause)).to.eql(['drain_timeout']);
  });

  it('has every line whole and in order after many batches, from each worker', async () => {
    const gateway = await start([], { workers: 2 });
    const pathsOf = (client) => Array.from({ length: 600 }, (_, index) => `/${client}/${index}/${'a'.repeat(900)}`);
    const clients = ['a', 'b', 'c', 'd'];
    await Promise.all(
      clients.map((client) => {
        const socket = dial(gateway.port);
        const heads = pathsOf(client).map((path) => `GET ${path} HTTP/1.1\r\nhost: a\r\n`);
        socket.write(`${heads.join('\r\n')}connection: close\r\n\r\n`);
        return text(socket);
      }),
    );
    const paths = (await linesOf(gateway)).map(({ path }) => path);
    for (const client of clients) expect(paths.filter((path) => path[1] === client)).to.eql(pathsOf(client));
  });

  it('counts the lines that it cannot write, and warns once', async () => {
    closeSync(accessLogFd);
    accessLogFd = openSync(join(folder, 'log'), 'r');
    const gateway = await start([]);
    for (const count of [1, 2]) {
      expect((await gateway.send()).status).to.equal(404);
      await until(async () => (await counted(gateway, 'access_log_dropped_lines_total'))[''] === count);
    }
    expect(gateway.logged.filter((message) => message.includes('access log'))).to.eql(['cannot write the access log']);
  });
});
