import { expect } from 'chai';
import { after, afterEach, before, describe, it } from 'mocha';
import { freePort } from '../../../platform/testing/free-port.ts';
import { until } from '../../../platform/testing/until.ts';
import { startPod, startPods } from '../../testing/backends.ts';
import { Jar, times } from '../../testing/jar.ts';
import { PROTOCOLS } from '../../testing/protocols.ts';
import { cluster, route, rule, sticky, strategy } from '../../testing/snapshots.ts';
import { streamRoute } from '../../testing/streams.ts';
import { teardown } from '../../testing/teardown.ts';
import { startThreeWorkers } from '../../testing/three-workers.ts';

const ADAPTIVE = strategy('Adaptive');
const FAULTS = {
  slow: (response) => setTimeout(() => response.end(), 300),
  failing: (response) => response.writeHead(500).end(),
};

describe('Adaptive in a proxy', () => {
  let gateway, workers;
  before(async () => ({ workers } = gateway = await startThreeWorkers()));
  afterEach(() => gateway.reset());
  after(teardown);

  const load = (pods, policy = ADAPTIVE) => gateway.load([route(rule({ a: 1 })), cluster('a', pods, policy)]);

  /** How many of these requests, sent one after another, the pod answers. */
  async function answeredBy(name, count, send) {
    let answered = 0;
    for (let sent = 0; sent < count; sent++) answered += Number((await send(sent)).pod === name);
    return answered;
  }

  for (const [kind, fault] of Object.entries(FAULTS)) {
    it(`leaves a ${kind} pod on all workers once one has seen it, and returns to it`, async () => {
      let isFaulty = false;
      const odd = await startPod('odd', (_request, response) => (isFaulty ? fault(response) : response.end()));
      await load([odd, ...(await startPods('a', 3))]);
      await answeredBy('odd', 40, () => workers[0]());
      isFaulty = true;
      for (let met = 0; met < (kind === 'slow' ? 2 : 6);) met += await answeredBy('odd', 1, () => workers[0]());
      // Either worker alone would need two requests to find out. One may be due as a sample.
      expect(await answeredBy('odd', 24, (sent) => workers[1 + (sent % 2)]())).to.be.at.most(1);
      isFaulty = false;
      await until(async () => (await answeredBy('odd', 24, (sent) => workers[sent % 3]())) >= 5);
    });
  }

  it('lets a session stay on a pod that others avoid', async () => {
    const broken = new Set();
    const pods = await startPods('a', 3, (_request, response) =>
      response.writeHead(broken.has(response.getHeader('x-pod')) ? 500 : 200).end(),
    );
    await load(pods, { ...ADAPTIVE, ...sticky() });
    const jar = new Jar();
    const failing = (await workers[0]('/', { jar })).pod;
    broken.add(failing);
    expect(await answeredBy(failing, 12, (sent) => workers[sent % 3]('/', { jar }))).to.equal(12);
    expect(await answeredBy(failing, 12, (sent) => workers[sent % 3]())).to.be.at.most(1);
  });

  it('gives a pod in its slow start a small part of the load, although it is the least busy', async () => {
    const pods = await startPods('a', 5);
    const policy = { loadBalancing: { type: 'Adaptive', slowStart: { window: '1h' } } };
    await load(pods.slice(1), policy);
    await load(pods, policy);
    const responses = times(200, (index) => workers[index % 3]('/hold'));
    await until(() => pods.reduce((sum, pod) => sum + pod.held.length, 0) === 200);
    const { length } = pods[0].held;
    for (const pod of pods) pod.release();
    await Promise.all(responses);
    // A tenth of the 49 that each of the others has. Workers that pick at the same moment may add one each.
    expect(length).to.be.within(1, 8);
  });

  for (const name of ['TCP', 'UDP']) {
    it(`sends a ${name} flow to the pod with the fewest open`, async () => {
      const protocol = PROTOCOLS[name];
      const [old, young, port] = await Promise.all([protocol.startPod('old'), protocol.startPod('young'), freePort()]);
      const listener = [{ name: 'stream', port, ...protocol.listener }, streamRoute('stream', { a: 1 })];
      const flows = [];
      for (const [pods, count] of [
        [[old], 12],
        [[old, young], 2],
      ]) {
        await gateway.load([...listener, cluster('a', pods, ADAPTIVE)]);
        for (let sent = 0; sent < count; sent++) flows.push(await protocol.call(port, { key: '127.0.0.1' }));
      }
      for (const flow of flows) flow.close();
      // That ends the UDP flows.
      await gateway.load([cluster('a', [], ADAPTIVE)]);
      expect(flows.slice(12).map(({ pod }) => pod)).to.eql(['young', 'young']);
    });
  }
});
