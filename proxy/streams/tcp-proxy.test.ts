import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { buffer, text } from 'node:stream/consumers';
import { expect } from 'chai';
import { afterEach, describe, it } from 'mocha';
import { freePort } from '../../platform/testing/free-port.ts';
import { until } from '../../platform/testing/until.ts';
import { startPod } from '../testing/backends.ts';
import { startGateway } from '../testing/gateway.ts';
import { countEach, times } from '../testing/jar.ts';
import { cluster, route, rule } from '../testing/snapshots.ts';
import {
  certificateFor,
  clientHello,
  closed,
  dial,
  dialTls,
  fragment,
  heard,
  startStreamPod,
  streamRoute,
} from '../testing/streams.ts';
import { teardown } from '../testing/teardown.ts';

async function start(pods, settings) {
  const [port, gateway] = await Promise.all([freePort(), startGateway(undefined, settings)]);
  const load = (...entries) => gateway.load([{ name: 'tcp', port, protocol: 'TCP' }, cluster('a', pods), ...entries]);
  await load(streamRoute('tcp', { a: 1 }));
  return { port, gateway, load, released: () => until(async () => (await gateway.inFlight('a')) === 0) };
}

/** Reads to the end, and leaves the other direction open. */
async function readHalf(socket) {
  const chunks = [];
  await once(
    socket.on('data', (chunk) => chunks.push(chunk)),
    'end',
  );
  return Buffer.concat(chunks);
}

describe('a TCP route', () => {
  afterEach(teardown);

  it("carries an answer that follows the client's half-close", async () => {
    const pod = await startStreamPod('a', { serve: async (socket) => socket.end(await readHalf(socket)) });
    const { port, released } = await start([pod]);
    for (const sent of [randomBytes(4 << 20), Buffer.alloc(0)]) {
      expect((await buffer(dial(port).end(sent))).equals(sent)).to.equal(true);
    }
    await released();
  });

  it("carries data that follows the backend's half-close, and holds the permit until then", async () => {
    const pod = await startStreamPod('a', { serve: (socket) => socket.end('bye') });
    const { port, gateway, released } = await start([pod]);
    const client = dial(port, { allowHalfOpen: true });
    expect(String(await readHalf(client))).to.equal('bye');
    expect(await gateway.inFlight('a')).to.equal(1);
    client.end('late');
    expect(await text(pod.sockets[0])).to.equal('late');
    await released();
  });

  it('passes a reset on, either way', async () => {
    const pod = await startStreamPod('a');
    const { port, released } = await start([pod]);
    for (const order of [(pair) => pair, (pair) => pair.toReversed()]) {
      const client = dial(port);
      await heard(client);
      const [breaking, other] = order([client, pod.sockets.at(-1)]);
      breaking.resetAndDestroy();
      expect(await closed(other)).to.equal('ECONNRESET');
      await released();
    }
  });

  it('releases the permits of clients that leave at once', async () => {
    const { port, released } = await start([await startStreamPod('a')]);
    const leave = async (index) => {
      const client = dial(port);
      await once(client, 'connect');
      return index % 2 ? client.destroy() : client.resetAndDestroy();
    };
    await Promise.all(times(40, leave));
    expect(await heard(dial(port).end())).to.equal('a');
    await released();
  });

  it('sends a refused connection to another endpoint, with its first bytes', async () => {
    const dead = { name: 'ns/dead', address: '127.0.0.1', port: await freePort() };
    const { port, gateway, released } = await start([dead, await startStreamPod('a')]);
    expect(await Promise.all(times(4, () => text(dial(port).end('!'))))).to.eql(times(4, () => 'a!'));
    await until(() => gateway.logged.includes('endpoint does not accept connections'));
    await released();
  });

  it("closes an invalid backend's share, and all when there is no route", async () => {
    const { port, load } = await start([await startStreamPod('a')]);
    await load(streamRoute('tcp', { a: 1, invalid: 3 }));
    expect(countEach(await Promise.all(times(8, () => heard(dial(port)))))).to.eql({ a: 2, undefined: 6 });
    await load();
    expect(await heard(dial(port))).to.equal(undefined);
  });

  it('follows the oldest route, and keeps a connection whose route goes', async () => {
    const { port, load } = await start([await startStreamPod('a')]);
    const newer = [
      streamRoute('tcp', { b: 1 }, { name: 'b', createdAt: '2030' }),
      cluster('b', [await startStreamPod('b')]),
    ];
    await load(...newer, streamRoute('tcp', { a: 1 }, { name: 'z', createdAt: '2029' }));
    const client = dial(port);
    expect(await heard(client)).to.equal('a');
    await load(...newer);
    expect([await heard(dial(port)), await text(client.end('still'))]).to.eql(['b', 'still']);
  });

  it('serves a connection through a shutdown, until it closes', async () => {
    const { port, gateway } = await start([await startStreamPod('a')], { drainMs: 600_000 });
    const client = dial(port);
    await heard(client);
    const drained = gateway.drain();
    await until(async () => (await closed(dial(port).end().resume())) === 'ECONNREFUSED');
    expect(await text(client.end('still'))).to.equal('still');
    await drained;
  });

  it('resets what is open at the deadline', async () => {
    const { port, gateway } = await start([await startStreamPod('a')]);
    const client = dial(port);
    await heard(client);
    expect((await Promise.all([closed(client), gateway.drain()]))[0]).to.equal('ECONNRESET');
  });
});

describe('a port with TLS listeners', () => {
  afterEach(teardown);

  async function startMixed({ serve, terminated = {} } = {}) {
    const [own, ours] = await Promise.all([certificateFor('pod.example'), certificateFor('gateway.example')]);
    const [port, gateway] = await Promise.all([freePort(), startGateway()]);
    const pods = {
      passed: await startStreamPod('passed', { tls: own }),
      plain: await startStreamPod('plain', { serve }),
    };
    const entries = [
      { name: 'pass', port, protocol: 'TLS', hostname: '*.pass.example' },
      { name: 'end', port, protocol: 'TLS', hostname: 'end.example', certificates: ['ours'] },
      { name: 'web', port, protocol: 'HTTPS', hostname: 'web.example', certificates: ['ours'] },
      streamRoute('pass', { passed: 1 }, { hostnames: ['db.pass.example'] }),
      streamRoute('pass', { plain: 1 }, { name: 'raw', hostnames: ['*.raw.pass.example'] }),
      streamRoute('end', { plain: 1, passed: 0, ...terminated }, { hostnames: ['end.example'] }),
      route(rule({ web: 1 }), { listener: 'web' }),
      { ...cluster('passed', [pods.passed]), tls: { hostname: 'pod.example', caCertificates: own.cert } },
      cluster('plain', [pods.plain]),
      cluster('web', [await startPod('web')]),
    ];
    await gateway.load(entries, { ours: ours.secret });
    const visit = async (name) => {
      const client = dialTls(port, name);
      const pod = await heard(client);
      return pod && [pod, client.getPeerCertificate().subject.CN, await text(client.end('echo'))];
    };
    return { port, gateway, pods, visit };
  }

  it('passes through, terminates or serves HTTPS, by the server name', async () => {
    const { port, gateway, visit } = await startMixed();
    expect(await visit('DB.pass.example')).to.eql(['passed', 'pod.example', 'echo']);
    expect(await visit('end.example')).to.eql(['plain', 'gateway.example', 'echo']);
    const get = (host) =>
      gateway.send('/', { port, headers: { host }, tls: { servername: 'web.example', rejectUnauthorized: false } });
    expect([(await get('web.example')).pod, (await get('db.pass.example')).status]).to.eql(['web', 421]);
    await until(async () => (await gateway.inFlight('plain')) === 0 && (await gateway.inFlight('passed')) === 0);
  });

  it('uses TLS towards a backend that asks for it, after terminating', async () => {
    const { visit } = await startMixed({ terminated: { plain: 0, passed: 1 } });
    expect(await visit('end.example')).to.eql(['passed', 'gateway.example', 'echo']);
  });

  it('passes a reset on through terminated TLS', async () => {
    const { port, pods, gateway } = await startMixed();
    const client = dialTls(port, 'end.example');
    await heard(client);
    pods.plain.sockets[0].resetAndDestroy();
    expect(await closed(client)).to.equal('ECONNRESET');
    await until(async () => (await gateway.inFlight('plain')) === 0);
  });

  it('closes a connection for a name without a listener or a route, and one that is not TLS', async () => {
    const { port, visit } = await startMixed();
    for (const name of ['other.example', 'other.pass.example', '']) expect(await visit(name)).to.equal(undefined);
    expect(await heard(dial(port).end('GET / HTTP/1.1\r\n\r\n'))).to.equal(undefined);
  });

  it('forwards a fragmented ClientHello as it came', async () => {
    const { port } = await startMixed({ serve: (socket) => socket.pipe(socket) });
    const hello = fragment(await clientHello('a.raw.pass.example'), [1, 3, 100]);
    expect((await buffer(dial(port).end(hello))).equals(hello)).to.equal(true);
  });
});
