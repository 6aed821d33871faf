import { once } from 'node:events';
import { mkdtemp, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { createServer } from 'node:tls';
import { expect } from 'chai';
import { afterEach, describe, it } from 'mocha';
import { freePort } from '../../platform/testing/free-port.ts';
import { selfSigned } from '../../platform/testing/key-pair.ts';
import { until } from '../../platform/testing/until.ts';
import { encode } from '../../snapshot/wire.ts';
import { startPod } from '../testing/backends.ts';
import { startGateway } from '../testing/gateway.ts';
import { cluster, route, rule } from '../testing/snapshots.ts';
import { dial, heard, startStreamPod, streamRoute } from '../testing/streams.ts';
import { onTeardown, teardown } from '../testing/teardown.ts';
import { ReplicaShares } from './replica-shares.ts';
import { MAX_SHARE_WAITERS, ShareQueue } from './share-queue.ts';
import { SharedCounters } from './shared-counters.ts';
import { SlotRegistry } from './slots.ts';

const shared = (maxInflightRequests) => ({ circuitBreaker: { scope: 'Gateway', maxInflightRequests } });

/** A leader that grants only when told to. `onReport` hears each report. */
async function startLeader() {
  const folder = await mkdtemp(join(tmpdir(), 'plimsoll-shares-'));
  const keyPair = await selfSigned('operator');
  const [caFile, tokenFile] = [join(folder, 'ca'), join(folder, 'token')];
  await Promise.all([writeFile(caFile, keyPair.cert), writeFile(tokenFile, 'token')]);
  const leader = { onReport() {} };
  const server = createServer(keyPair, (socket) => {
    leader.grant = (shares, serial) => socket.write(encode({ ...leader.report, type: 'grant', serial, shares }));
    const lines = createInterface({ input: socket }).on('error', () => {});
    lines.on('line', (line) => line.includes('"report"') && leader.onReport((leader.report = JSON.parse(line))));
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTeardown(() => rm(folder, { recursive: true }).then(() => server.close()));
  leader.operator = { host: '127.0.0.1', port: server.address().port, servername: 'operator', caFile, tokenFile };
  return leader;
}

describe("a replica's share", () => {
  afterEach(teardown);

  it('is the whole limit without an operator, exact over workers', async () => {
    const pod = await startPod('a');
    const gateway = await startGateway([cluster('a', [pod], shared(5)), route(rule({ a: 1 }))], { workers: 2 });
    let refused = 0;
    for (let count = 0; count < 20; count++)
      gateway
        .open('/hold')
        .on('response', () => refused++)
        .end();
    await until(() => refused + pod.held.length === 20);
    expect(pod.peak).to.equal(5);
    expect((await gateway.send('/')).headers['proxy-status']).to.contain('at its limit');
    expect(await gateway.gauge('requests_in_flight_limit', 'ns/a')).to.equal(5);
  });

  it('is waited for by a request and a connection, which are refused if none comes', async () => {
    const [leader, pod, streamPod, port] = await Promise.all([
      startLeader(),
      startPod('a'),
      startStreamPod('b'),
      freePort(),
    ]);
    const entries = [cluster('a', [pod], shared(5)), route(rule({ a: 1 })), cluster('b', [streamPod], shared(5))];
    const tcp = [{ name: 'tcp', port, protocol: 'TCP' }, streamRoute('tcp', { b: 1 })];
    const gateway = await startGateway([...entries, ...tcp], { operator: leader.operator });
    const tryBoth = () => Promise.all([gateway.send('/', { method: 'POST', body: 'whole' }), heard(dial(port))]);

    const began = performance.now();
    const [refusal, silence] = await tryBoth();
    expect(performance.now() - began).to.be.above(240);
    expect([refusal.status, silence]).to.deep.equal([503, undefined]);
    expect(refusal.headers['proxy-status']).to.contain('no share');
    expect(await gateway.gauge('requests_in_flight_limit', 'ns/a')).to.equal(0);

    // The grant answers their demand, so both were already waiting. On a slow machine, it may come too late.
    let serial = 0;
    await until(async () => {
      leader.onReport = () => {};
      await until(() => leader.report);
      leader.grant({}, ++serial);
      await until(
        () => leader.report.serial === serial && Object.values(leader.report.services).every((s) => !s.starved),
      );
      leader.onReport = ({ services }) => {
        if (!services['ns/a'].starved || !services['ns/b'].starved) return;
        leader.onReport = () => {};
        leader.grant({ 'ns/a': 1, 'ns/b': 1 }, ++serial);
      };
      const [reply, greeting] = await tryBoth();
      return String(reply.bytes) === 'whole' && greeting === 'b';
    });
  });

  it('is waited for by a bounded number, in their order', async () => {
    const woken = [];
    const queue = new ShareQueue(() => true);
    const joined = Array.from({ length: MAX_SHARE_WAITERS + 1 }, (_, index) => queue.join(() => woken.push(index)));
    expect(joined.indexOf(false)).to.equal(MAX_SHARE_WAITERS);
    await until(() => woken.length > 0);
    expect(woken).to.deep.equal([...Array(MAX_SHARE_WAITERS).keys()]);
  });

  it('is not passed by a worker that read it just before it was lowered', () => {
    const counters = new SharedCounters(new SharedArrayBuffer(16));
    const enterAt = counters.enterAt.bind(counters);
    counters.setShare(0, 1);
    counters.enterAt = (slot, inFlight) => {
      counters.setShare(0, 0);
      return enterAt(slot, inFlight);
    };
    expect([counters.enterWithinShare(0), counters.inFlight(0)]).to.deep.equal([false, 0]);
  });

  it('is reported until the last request ends, when its Service leaves the snapshot', () => {
    const counters = new SharedCounters(new SharedArrayBuffer(64));
    const slots = new SlotRegistry(counters);
    const shares = new ReplicaShares(counters, slots, 'me');
    for (const spec of [cluster('a', [], shared(5)), null]) {
      slots.assign({ 'ns/a:80': spec });
      shares.follow({ 'ns/a:80': spec });
      if (spec) counters.enter(0);
      slots.collect();
    }
    expect(shares.poll(0).services['ns/a'].held).to.equal(1);
    counters.leave(0);
    expect(shares.poll(1).services).to.deep.equal({});
    expect(shares.isIdle).to.equal(true);
  });
});
