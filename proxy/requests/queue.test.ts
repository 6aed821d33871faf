import { randomBytes } from 'node:crypto';
import { expect } from 'chai';
import { after, afterEach, before, beforeEach, describe, it } from 'mocha';
import { freePort } from '../../platform/testing/free-port.ts';
import { until } from '../../platform/testing/until.ts';
import { inHttp2 } from '../http2/testing/peers.ts';
import { startPod } from '../testing/backends.ts';
import { countEach, times } from '../testing/jar.ts';
import { PROTOCOLS } from '../testing/protocols.ts';
import { cluster, route, rule } from '../testing/snapshots.ts';
import { dial, heard, startStreamPod, streamRoute } from '../testing/streams.ts';
import { teardown } from '../testing/teardown.ts';
import { hold, queueing, startThreeWorkers } from '../testing/three-workers.ts';

const fairBy = { keyType: 'Header', headerName: 'X-Tenant' };
const as = (tenant) => ({ headers: { 'x-tenant': tenant } });

describe('the queue', () => {
  let gateway, workers, pod, tcpPort;
  before(async () => {
    ({ workers } = gateway = await startThreeWorkers());
    tcpPort = await freePort();
  });
  beforeEach(async () => (pod = await startPod('a')));
  afterEach(() => (pod.release(), gateway.reset()));
  after(teardown);

  const overTcp = () => [{ name: 'tcp', port: tcpPort, protocol: 'TCP' }, streamRoute('tcp', { a: 1 })];
  const seen = () => pod.seen.slice(1).map(({ url }) => url.slice(1));

  /** A Service with one permit, which is taken until `pod.release`. */
  async function fill(queue) {
    await gateway.load([route(rule({ a: 1 })), cluster('a', [pod], queueing(1, queue))]);
    await hold(workers[0], [pod]);
  }

  /** Each is a worker, a name and a tenant. One has joined before the next is sent. */
  async function lineUp(requests) {
    const responses = [];
    for (const [worker, name, tenant = ''] of requests) {
      await gateway.untilQueued(responses.push(workers[worker](`/${name}`, as(tenant))));
    }
    return responses;
  }

  for (const name of ['HTTP/1.1', 'HTTP/2', 'gRPC', 'TCP']) {
    it(`holds ${name} until a permit is free, and refuses it at maxWait`, async () => {
      const protocol = PROTOCOLS[name];
      const backend = await protocol.startPod('a');
      const routes = name === 'TCP' ? overTcp() : [route(protocol.http2 ? inHttp2(rule({ a: 1 })) : rule({ a: 1 }))];
      const call = () => protocol.call(name === 'TCP' ? tcpPort : gateway.port, { key: '127.0.0.1' });
      await gateway.load([...routes, cluster('a', [backend], queueing(1))]);
      const first = await call();
      const waiting = call();
      await gateway.untilQueued(1);
      first.close();
      const second = await waiting;
      expect(second.pod).to.equal('a');

      await gateway.load([...routes, cluster('a', [backend], queueing(1, { maxWait: '100ms' }))]);
      const began = performance.now();
      expect(await call()).to.include({ pod: undefined, refusal: protocol.refusal });
      expect(performance.now() - began).to.be.at.least(100);
      second.close();
    });
  }

  it('passes on whole the bodies that were sent meanwhile', async () => {
    await fill();
    const bodies = [1, 60_000, 70_000, 1_500_000, 1_500_000].map((size) => randomBytes(size));
    const responses = bodies.flatMap((body) => [
      gateway.send('/', { method: 'POST', body }),
      workers[1]('/', { body }),
    ]);
    await gateway.untilQueued(responses.length);
    pod.release();
    const areWhole = (await Promise.all(responses)).map(({ bytes }, index) => bytes.equals(bodies[index >> 1]));
    expect(areWhole).to.eql(responses.map(() => true));
  });

  it('drops an HTTP client that leaves, also in mid-body', async () => {
    await fill();
    const [get, post] = [gateway.open('/left').end(), gateway.open('/left', { method: 'POST' })];
    post.write(Buffer.alloc(100_000));
    const streams = [workers[1]('/left'), workers[2]('/left', { body: Buffer.alloc(1_000_000) })];
    await gateway.untilQueued(4);
    const stayed = workers[1]('/stayed');
    await gateway.untilQueued(5);
    for (const request of [get, post]) request.destroy();
    for (const stream of streams) stream.cancel();
    await gateway.untilQueued(1);
    pod.release();
    expect((await stayed).status).to.equal(200);
    expect(seen()).to.eql(['stayed']);
  });

  it('drops a TCP client that resets, and serves one that has only finished sending', async () => {
    const backend = await startStreamPod('a', { serve: (socket) => socket.pipe(socket) });
    await gateway.load([...overTcp(), cluster('a', [backend], queueing(1))]);
    const first = dial(tcpPort);
    await until(() => backend.sockets.length === 1);
    const [reset, ended] = [dial(tcpPort), dial(tcpPort, { allowHalfOpen: true }).end('early')];
    await gateway.untilQueued(2);
    reset.resetAndDestroy();
    await gateway.untilQueued(1);
    first.destroy();
    expect(await heard(ended)).to.equal('early');
    expect(backend.sockets).to.have.length(2);
  });

  it('serves in order of arrival over all workers, and lets no new request pass', async () => {
    await fill();
    const early = [0, 0, 0, 1, 2, 2, 0, 1].map((worker, index) => [worker, `early-${index}`]);
    const responses = await lineUp(early);
    pod.release();
    await Promise.all([...responses, ...times(12, (index) => workers[index % 3]('/late'))]);
    expect(seen()).to.eql([...early.map(([, name]) => name), ...times(12, () => 'late')]);
  });

  for (const [where, [x, y, z]] of Object.entries({ 'on one worker': [1, 1, 1], 'across workers': [0, 1, 2] })) {
    it(`lets keys take turns ${where}`, async () => {
      await fill({ fairBy });
      const workerOf = { x, y, z };
      const names = ['x1', 'x2', 'x3', 'x4', 'y1', 'y2', 'z1'];
      const responses = await lineUp(names.map((name) => [workerOf[name[0]], name, name[0]]));
      pod.release();
      await Promise.all(responses);
      expect(seen()).to.eql(['x1', 'y1', 'z1', 'x2', 'y2', 'x3', 'x4']);
    });
  }

  it('holds maxLength for the whole replica, and refuses no more than that takes', async () => {
    await fill({ maxLength: 10 });
    const answered = [];
    const responses = times(90, (index) => workers[index % 3]('/').then((response) => answered.push(response)));
    await until(() => answered.length >= 80);
    expect(await gateway.queued()).to.equal(10);
    expect(answered[0].headers['proxy-status']).to.contain('its queue is full');
    pod.release();
    await Promise.all(responses);
    expect(countEach(answered.map(({ status }) => status))).to.eql({ 200: 10, 503: 80 });
  });

  it('takes the newest request from the longest key, even if another worker has more waiting', async () => {
    await fill({ fairBy, maxLength: 7 });
    const flood = times(3, (index) => [0, `flood-${index}`, 'flood']);
    const responses = await lineUp([...flood, ...times(4, (index) => [1, 'calm', `calm-${index}`])]);
    responses.push(workers[1]('/calm', as('last')));
    expect((await Promise.race(responses)).status).to.equal(503);
    pod.release();
    await Promise.all(responses);
    expect(countEach(seen())).to.eql({ 'flood-0': 1, 'flood-1': 1, calm: 5 });
  });

  it('shortens the wait under lasting overload, for the key that floods only', async () => {
    await fill({ fairBy, maxWait: '1s' });
    let shortestMs = Infinity;
    const flood = setInterval(() => {
      const began = performance.now();
      void workers[1]('/', as('flood')).then(() => (shortestMs = Math.min(shortestMs, performance.now() - began)));
    }, 25);
    try {
      await until(() => shortestMs < 700);
      const calm = workers[1]('/', as('calm'));
      expect((await workers[1]('/', as('flood'))).headers['proxy-status']).to.contain('while the request waited');
      pod.release();
      expect((await calm).status).to.equal(200);
    } finally {
      clearInterval(flood);
    }
  });
});
