import { networkInterfaces } from 'node:os';
import { expect } from 'chai';
import { afterEach, describe, it } from 'mocha';
import { freePort } from '../../platform/testing/free-port.ts';
import { until } from '../../platform/testing/until.ts';
import { Outcomes } from '../health/outcomes.ts';
import { Recorder } from '../telemetry/recorder.ts';
import { startGateway } from '../testing/gateway.ts';
import { times } from '../testing/jar.ts';
import { Replica } from '../testing/replica.ts';
import { cluster, draining } from '../testing/snapshots.ts';
import { dial, heard, startStreamPod, startUdpPod, streamRoute, udpClient } from '../testing/streams.ts';
import { onTeardown, teardown } from '../testing/teardown.ts';
import { UDP_DRAIN_IDLE_MS, UDP_IDLE_TIMEOUT_MS } from './limits.ts';
import { UdpPort } from './udp-port.ts';

const HAS_IPV6 = Object.values(networkInterfaces())
  .flat()
  .some(({ address }) => address === '::1');

/** A real socket whose clock is the test's. */
async function start(
  pods,
  { weights = { a: 1 }, maxUdpFlows = 100, maxTotalUdpFlows = 100, udpPorts = new Set(), host = '127.0.0.1' } = {},
) {
  const number = await freePort();
  const replica = new Replica([]);
  const [recorder, records, consumers] = [new Recorder(false), [], []];
  const port = new UdpPort(number, {
    snapshot: replica.live,
    recorder: { stream: (origin) => records[records.push(recorder.stream(origin)) - 1] },
    outcomes: new Outcomes(false),
    budget: { add: (consumer) => consumers.push(consumer), delete() {}, expect() {}, shortageFor() {} },
    maxUdpFlows,
    maxTotalUdpFlows,
    udpPorts,
    warn: (message) => expect.fail(message),
  });
  const load = (endpoints, shares = weights, ...more) => {
    replica.load([
      { name: 'udp', port: number, protocol: 'UDP' },
      streamRoute('udp', shares),
      cluster('a', endpoints),
      ...more,
    ]);
    port.update();
  };
  load(pods);
  await port.listen(host, false);
  onTeardown(() => {
    replica.load([]);
    return port.drain(0);
  });
  let now = performance.now();
  const wait = (ms) => times(2, (index) => port.sweep((now += index === 0 ? ms : 1)));
  const flows = () => replica.counters.inFlight(replica.slots.serviceSlot('ns/a'));
  const causes = () => records.map(({ cause }) => cause?.name);
  return { port, load, wait, flows, causes, consumers, client: () => udpClient(number, { to: host }) };
}

const twoPods = () => Promise.all([startUdpPod('a-0'), startUdpPod('a-1')]);

describe('a UDP port', () => {
  afterEach(teardown);

  it('keeps each client with its endpoint until it has been silent for long', async () => {
    const { client, wait, flows } = await start(await twoPods());
    const [first, second] = [await client(), await client()];
    expect([await first.ask(), await second.ask(''), await second.ask()]).to.eql(['a-0', 'a-1', 'a-1']);
    wait(UDP_IDLE_TIMEOUT_MS - 100);
    expect([flows(), await second.ask()]).to.eql([2, 'a-1']);
    wait(200);
    expect(flows()).to.equal(1);
    wait(UDP_IDLE_TIMEOUT_MS);
    expect(flows()).to.equal(0);
  });

  it('loses none of a burst that begins a flow', async () => {
    const pod = await startUdpPod('a');
    const burst = times(20, String);
    burst.forEach((await (await start([pod])).client()).tell);
    await until(() => pod.seen.length === burst.length);
    expect(pod.seen).to.eql(burst);
  });

  it('ends the longest silent flow to make room', async () => {
    const { client, wait, flows } = await start(await twoPods(), { maxUdpFlows: 2 });
    const [first, second, third] = [await client(), await client(), await client()];
    expect([await first.ask(), await second.ask()]).to.eql(['a-0', 'a-1']);
    wait(1);
    expect([await first.ask(), await third.ask(), await first.ask(), flows()]).to.eql(['a-0', 'a-0', 'a-0', 2]);
  });

  it('ends a flow of the most crowded port when all ports together are full', async () => {
    const limits = { maxTotalUdpFlows: 4, udpPorts: new Set() };
    const [crowded, quiet] = [await start(await twoPods(), limits), await start(await twoPods(), limits)];
    for (const port of [quiet, crowded, crowded, crowded, crowded, quiet]) await (await port.client()).ask();
    expect([crowded.flows(), quiet.flows()]).to.eql([2, 2]);
  });

  it('moves a refused flow with its datagram, and ends it when all refuse', async () => {
    const pods = await twoPods();
    const { client, flows } = await start(pods);
    const sender = await client();
    await sender.ask();
    await pods[0].stop();
    expect([await sender.ask('again'), pods[1].seen, flows()]).to.eql(['a-1', ['again'], 1]);
    await pods[1].stop();
    sender.tell('nobody');
    await until(() => flows() === 0);
  });

  it('keeps a flow on a draining endpoint, and moves it when that or its backendRef goes', async () => {
    const pods = await twoPods();
    const { client, load, flows } = await start(pods);
    const sender = await client();
    await sender.ask();
    load([draining(pods[0]), pods[1]], { a: 2 });
    expect(await sender.ask()).to.equal('a-0');
    load([pods[1]]);
    expect([await sender.ask(), flows()]).to.eql(['a-1', 1]);
    load([pods[1]], { b: 1 }, cluster('b', [await startUdpPod('b')]));
    expect([await sender.ask(), flows()]).to.eql(['b', 0]);
  });

  it("drops all datagrams of the flows in an invalid backend's share", async () => {
    const pod = await startUdpPod('a');
    const { client, load } = await start([pod], { weights: { invalid: 1, a: 1 } });
    const [unlucky, lucky] = [await client(), await client()];
    times(3, () => unlucky.tell('lost'));
    await lucky.ask('served');
    expect(pod.seen).to.eql(['served']);
    load([pod], { a: 1 });
    expect(await unlucky.ask()).to.equal('a');
  });

  it('serves its flows through a shutdown until they fall silent, and begins no more', async () => {
    const pod = await startUdpPod('a');
    const { port, client, wait, flows } = await start([pod]);
    const [old, late] = [await client(), await client()];
    await old.ask('before');
    const drained = port.drain(600_000);
    late.tell('late');
    await old.ask('during');
    wait(UDP_DRAIN_IDLE_MS + 1);
    await drained;
    expect([pod.seen, flows()]).to.eql([['before', 'during'], 0]);
  });

  it('gives a cause to the flows that a shortage or the end of a drain cuts, and to no others', async () => {
    const { port, client, wait, causes, consumers } = await start([await startUdpPod('a')]);
    await (await client()).ask('ends by itself');
    wait(UDP_IDLE_TIMEOUT_MS + 1);
    for (const text of ['memory', 'descriptors', 'drain']) await (await client()).ask(text);
    consumers[1].destroy('memory');
    consumers[2].destroy('descriptors');
    await port.drain(0);
    expect(causes()).to.eql([undefined, 'no_memory', 'no_socket', 'drain_timeout']);
  });

  it('carries IPv6 clients to IPv4 endpoints, and the reverse', async function () {
    if (!HAS_IPV6) this.skip();
    for (const [host, podAddress] of [
      ['::1', '127.0.0.1'],
      ['127.0.0.1', '::1'],
    ]) {
      const { client } = await start([await startUdpPod('a', podAddress)], { host });
      expect(await (await client()).ask()).to.equal('a');
    }
  });
});

describe('UDP on a proxy with several workers', () => {
  afterEach(teardown);

  it('shares its number with TCP, keeps flows apart, and marks no endpoint down', async () => {
    const [port, gateway, pods] = await Promise.all([freePort(), startGateway(undefined, { workers: 2 }), twoPods()]);
    const dead = await startUdpPod('dead');
    const failures = await gateway.tryLoad([
      { name: 'udp', port, protocol: 'UDP' },
      { name: 'tcp', port, protocol: 'TCP' },
      streamRoute('udp', { a: 1 }),
      streamRoute('tcp', { b: 1 }),
      cluster('a', [dead, ...pods]),
      cluster('b', [await startStreamPod('b')]),
    ]);
    const clients = await Promise.all(times(20, () => udpClient(port)));
    await dead.stop();
    const ask = () => Promise.all(clients.map((client) => client.ask()));
    expect(await ask()).to.eql(await ask());
    expect([failures, await heard(dial(port)), await gateway.inFlight('a')]).to.eql([[], 'b', 20]);
    expect(gateway.logged).not.to.include('endpoint does not accept connections');
  });

  it('gives a port up with its listener, and opens it again', async () => {
    const [port, gateway] = await Promise.all([freePort(), startGateway(undefined, { workers: 2, drainMs: 600_000 })]);
    const entries = [
      { name: 'udp', port, protocol: 'UDP' },
      streamRoute('udp', { a: 1 }),
      cluster('a', [await startUdpPod('a')]),
    ];
    const client = await udpClient(port);
    for (let round = 0; round < 2; round++) {
      expect([await gateway.tryLoad(entries), await client.ask()]).to.eql([[], 'a']);
      await gateway.load(entries.slice(1));
      expect(await gateway.inFlight('a')).to.equal(0);
    }
  });

  it('reports a port that another process has', async () => {
    const [{ endpoint }, gateway] = await Promise.all([startUdpPod('other'), startGateway(undefined, { workers: 2 })]);
    const [failure] = await gateway.tryLoad([{ name: 'udp', port: endpoint.port, protocol: 'UDP' }]);
    expect(failure.message).to.include('EADDRINUSE');
  });
});
