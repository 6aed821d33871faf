import { once } from 'node:events';
import { Agent } from 'node:http';
import { createServer } from 'node:net';
import { setTimeout as sleep } from 'node:timers/promises';
import { expect } from 'chai';
import { afterEach, describe, it } from 'mocha';
import { freePort } from '../../platform/testing/free-port.ts';
import { until } from '../../platform/testing/until.ts';
import { startPod } from '../testing/backends.ts';
import { startGateway } from '../testing/gateway.ts';
import { KEY } from '../testing/replica.ts';
import { cluster, limit, route, rule, sticky } from '../testing/snapshots.ts';
import { teardown } from '../testing/teardown.ts';
import { DRAIN_GRACE_MS } from '../transport/limits.ts';

const service = (pod, policy) => [route(rule({ a: 1 })), cluster('a', [pod], policy)];
const failure = (response) =>
  response.then(
    () => undefined,
    (error) => error.code,
  );

describe('a proxy', () => {
  afterEach(teardown);

  it('is healthy from the start, and ready only once its routes work', async () => {
    const gateway = await startGateway(undefined, { workers: 2 });
    expect([(await gateway.probe('/healthz')).status, (await gateway.probe('/readyz')).status]).to.eql([200, 503]);
    const loading = gateway.tryLoad(service(await startPod('a')));
    await until(async () => (await gateway.probe('/readyz')).ok);
    expect((await gateway.send()).status).to.equal(200);
    expect(await loading).to.eql([]);
  });

  it('shows the snapshot in force, without its key, on the admin port alone', async () => {
    const entries = service(await startPod('a'), { ...sticky(), ...limit(3) });
    const gateway = await startGateway(entries);
    const body = await (await fetch(`http://127.0.0.1:${gateway.proxy.adminPort}/snapshots`)).text();
    expect(JSON.parse(body)).to.have.keys('version', 'listeners', 'routes', 'backendClusters');
    expect(JSON.parse(body).backendClusters).to.eql(JSON.parse(JSON.stringify([entries[1]])));
    expect(body).not.to.include(KEY);
    expect((await gateway.probe('/snapshots')).status).to.equal(404);
    expect(await (await gateway.probe('/metrics')).text()).to.include(
      'plimsoll_requests_in_flight_limit{service="ns/a"} 3',
    );
  });

  it("takes its node's zone, even before its first snapshot, unless its config has one", async () => {
    const zoneOf = async ({ proxy }) =>
      (await (await fetch(`http://127.0.0.1:${proxy.adminPort}/snapshots`)).json()).zone;
    const [learning, configured] = [await startGateway(), await startGateway([], { zone: 'east' })];
    for (const { proxy } of [learning, configured]) await proxy.setNodeZone('west');
    expect([await zoneOf(learning), await zoneOf(configured)]).to.eql(['west', 'east']);
    expect((await learning.probe('/readyz')).status).to.equal(503);
    await learning.load(service(await startPod('a')));
    await learning.proxy.setNodeZone(undefined);
    expect([await zoneOf(learning), (await learning.send()).status]).to.eql([undefined, 200]);
  });

  it('opens and closes ports as listeners come and go, and gives a host to its most specific listener alone', async () => {
    const [port, entries] = [await freePort(), service(await startPod('a'))];
    const listeners = [
      { name: 'any', port, protocol: 'HTTP' },
      { name: 'shop', port, protocol: 'HTTP', hostname: '*.shop.example' },
    ];
    const gateway = await startGateway([
      ...entries,
      ...listeners,
      route(rule({ a: 1 }), { name: 'b', listener: 'any' }),
    ]);
    expect((await gateway.send('/', { port })).status).to.equal(200);
    expect((await gateway.send('/', { port, headers: { host: 'www.shop.example' } })).status).to.equal(404);
    await gateway.load(entries);
    expect(await failure(gateway.send('/', { port }))).to.equal('ECONNREFUSED');
  });

  for (const workers of [1, 2]) {
    it(`reports a port that another process could share, and takes it once it is free, with ${workers} workers`, async () => {
      const gateway = await startGateway(undefined, { workers });
      const rival = createServer().listen({
        port: gateway.port,
        host: '127.0.0.1',
        reusePort: process.platform === 'linux',
      });
      await once(rival, 'listening');
      const failures = await gateway.tryLoad([]);
      await once(rival.close(), 'close');
      expect(failures.map(({ port, message }) => [port, message.includes('EADDRINUSE')])).to.eql([
        [gateway.port, true],
      ]);
      expect((await gateway.probe('/readyz')).status).to.equal(503);
      expect(await gateway.tryLoad([])).to.eql([]);
      expect((await gateway.send()).status).to.equal(404);
    });

    it(`takes a port that it could not open without waiting for an update, with ${workers} workers`, async () => {
      const gateway = await startGateway(undefined, { workers });
      const rival = createServer().listen(gateway.port, '127.0.0.1');
      await once(rival, 'listening');
      expect(await gateway.tryLoad([])).to.have.length(1);
      await once(rival.close(), 'close');
      await until(async () => (await gateway.probe('/readyz')).ok);
      expect((await gateway.send()).status).to.equal(404);
    });
  }

  it('drains: turns unready, serves through the delay, then finishes what is in flight', async () => {
    const pod = await startPod('a');
    const gateway = await startGateway(service(pod), { workers: 2, shutdownDelayMs: 1500, drainMs: 20_000 });
    const held = gateway.send('/hold', { headers: { connection: 'keep-alive' } });
    await until(() => pod.held.length === 1);
    const drained = gateway.drain();
    const [ready, served] = await Promise.all([gateway.probe('/readyz'), gateway.send()]);
    expect([ready.status, served.status]).to.eql([503, 200]);
    await until(async () => (await failure(gateway.send())) === 'ECONNREFUSED');
    pod.release();
    const { status, headers } = await held;
    expect([status, headers.connection]).to.eql([200, 'close']);
    await drained;
  });

  it('stays ready through the delay in a cluster, and turns unready once it takes no connections', async () => {
    const pod = await startPod('a');
    const operator = { host: '127.0.0.1', port: await freePort() };
    const gateway = await startGateway(service(pod), { operator, shutdownDelayMs: 4000, drainMs: 20_000 });
    const held = gateway.send('/hold');
    await until(() => pod.held.length === 1);
    const drained = gateway.drain();
    const [ready, served] = await Promise.all([gateway.probe('/readyz'), gateway.send()]);
    expect([ready.status, served.status]).to.eql([200, 200]);
    await until(async () => (await failure(gateway.send())) === 'ECONNREFUSED');
    expect((await gateway.probe('/readyz')).status).to.equal(503);
    pod.release();
    await Promise.all([held, drained]);
  });

  it('ends keep-alive during the delay by a response, never by closing an idle connection', async () => {
    const gateway = await startGateway(service(await startPod('a')), { shutdownDelayMs: 4000 });
    const agent = new Agent({ keepAlive: true });
    const [before] = await once(gateway.open('/', { agent }).end(), 'response');
    const { socket } = before.resume();
    void gateway.drain();
    await sleep(DRAIN_GRACE_MS + 1100);
    const [during] = await once(gateway.open('/', { agent }).end(), 'response');
    expect([during.socket === socket, during.headers.connection]).to.eql([true, 'close']);
    agent.destroy();
  });

  it('cuts what is still in flight at the drain deadline', async () => {
    const pod = await startPod('a');
    const gateway = await startGateway(service(pod), { drainMs: 50 });
    const held = failure(gateway.send('/hold'));
    await until(() => pod.held.length === 1);
    await gateway.drain();
    expect(await held).to.equal('ECONNRESET');
  });
});
