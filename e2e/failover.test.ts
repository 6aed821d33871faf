import { expect } from 'chai';
import { after, before, describe, it } from 'mocha';
import { admissionFailuresDuring, admitting } from './support/admissions.ts';
import { operatorWritesSince } from './support/audit-log.ts';
import { withoutApiServer, withPartition } from './support/cluster.ts';
import { eventually } from './support/eventually.ts';
import { send } from './support/http.ts';
import { apply, containersIn, deleteNamespace, get, kubectl, patch, rolledOut, type Pod } from './support/kubectl.ts';
import { underLoad } from './support/load.ts';
import {
  operatorCa,
  operatorMetric,
  operatorPods,
  operatorRoles,
  signalOperator,
  stopOperators,
} from './support/operator.ts';
import { ensureRelease, RELEASE, RELEASE_NAMESPACE, restartOperators } from './support/release.ts';
import { Shop, snapshotOf } from './support/shop.ts';
import { SnapshotStream, tokenOf } from './support/snapshot-stream.ts';

const inRelease = (...args: string[]) => kubectl('-n', RELEASE_NAMESPACE, ...args);

describe('when the operator fails', () => {
  const shop = new Shop('failover');
  const writesSince = async (since: Date) =>
    (await operatorWritesSince(since)).filter(({ namespace }) => !namespace || namespace === shop.namespace);
  const containers = () => containersIn(RELEASE_NAMESPACE, shop.namespace);
  let url: string;
  let ca: string;
  let token: string;

  async function losesNoRequest(during: () => Promise<unknown>) {
    const { failures } = await underLoad({ url, perSecond: 50 }, during);
    expect(failures).to.deep.equal([]);
  }

  async function whileFrozen<T>(operator: Pod, during: () => Promise<T>) {
    await signalOperator(operator, 'SIGSTOP');
    try {
      return await during();
    } finally {
      await signalOperator(operator, 'SIGCONT');
    }
  }

  before(async () => {
    await ensureRelease();
    await shop.open();
    await apply([await shop.tlsSecret('tls'), shop.secureGateway('tls')]);
    await apply(shop.policy('sticky', 'orders', { session_persistence: { sessionName: 'visit' } }));
    [url, ca, token] = await Promise.all([shop.url(), operatorCa(), tokenOf(shop.namespace, 'edge-plimsoll')]);
    await rolledOut(shop.namespace, 'edge-plimsoll');
    await shop.programmed();
    await eventually(async () => expect(await shop.statusOf('backendlbpolicy/sticky')).to.have.property('conditions'));
  });
  after(async () => {
    await deleteNamespace(shop.namespace);
    await rolledOut(RELEASE_NAMESPACE, RELEASE);
  });

  it('a rollout fails no request and no admission, and writes nothing', async () => {
    let since: Date;
    await losesNoRequest(async () => {
      since = new Date();
      expect(await admissionFailuresDuring(restartOperators)).to.deep.equal([]);
    });
    const { leader } = await operatorRoles();
    await eventually(async () => expect(await operatorMetric(leader, 'status_backlog')).to.equal(0));
    expect(await writesSince(since!)).to.deep.equal([]);
  });

  it('leader and follower serve the same snapshot', async () => {
    const streams = Object.values(await operatorRoles()).map((pod) => new SnapshotStream(pod, ca, { token }));
    const [first, second] = await Promise.all(streams.map((stream) => stream.fullState())).finally(() => {
      for (const stream of streams) stream.close();
    });
    expect(first.routes).to.have.keys(`HTTPRoute/${shop.namespace}/orders`);
    for (const part of ['listeners', 'routes', 'backendClusters', 'secrets'])
      expect(second[part]).to.deep.equal(first[part]);
  });

  it('a stalled leader writes one status for all the edits that it missed', async () => {
    const EDITS = 30;
    const { leader } = await operatorRoles();
    const since = new Date();
    const edits = Array.from({ length: EDITS }, (_, edit) => shop.route('edited', { path: { value: `/v${edit}` } }));
    await whileFrozen(leader, () => apply(edits, '--server-side'));
    await eventually(async () => {
      const { parents } = await shop.statusOf('httproute/edited');
      expect(parents[0].conditions[0].observedGeneration).to.equal(EDITS);
      const writes = (await writesSince(since)).filter(({ name }) => name === 'edited');
      expect(writes.filter(({ code }) => code === 200)).to.have.length(1);
      // It may try an early edit before it has read the last.
      expect(writes.length).to.be.below(EDITS / 2);
    });
  });

  it('a killed leader fails no request, and status resumes within 20 s', async () => {
    const { leader } = await operatorRoles();
    await losesNoRequest(async () => {
      await signalOperator(leader, 'SIGKILL');
      const killedAt = new Date();
      await apply(shop.route('after-kill'));
      await Promise.all([shop.serves('after-kill'), shop.hasStatus('after-kill')]);
      const write = await eventually(async () => {
        const writes = (await writesSince(killedAt)).filter(({ name }) => name === 'after-kill');
        expect(writes).to.have.length(1);
        return writes[0]!;
      });
      expect(write.at.getTime() - killedAt.getTime()).to.be.below(20_000);
    });
    expect(
      (await get('-n', RELEASE_NAMESPACE, `pod/${leader.name}`)).status.containerStatuses[0].restartCount,
    ).to.equal(1);
  });

  it('a frozen leader is replaced, and on waking neither writes nor sends its old snapshot', async () => {
    const { leader, follower } = await operatorRoles();
    const current = new SnapshotStream(follower, ca, { token });
    let woken: SnapshotStream | undefined;
    await current.fullState();
    let since: Date;
    try {
      woken = await whileFrozen(leader, async () => {
        since = new Date();
        await apply(shop.route('while-frozen'));
        // Proxies that followed the frozen replica must notice its silence, and move.
        await Promise.all([shop.serves('while-frozen'), shop.hasStatus('while-frozen')]);
        return new SnapshotStream(leader, ca, { token, positions: current.updates.at(-1).positions });
      });
      expect((await woken.fullState()).routes).to.have.property(`HTTPRoute/${shop.namespace}/while-frozen`);
    } finally {
      current.close();
      woken?.close();
    }
    expect((await operatorRoles()).leader).to.deep.equal(follower);
    expect([...new Set((await writesSince(since!)).map(({ pod }) => pod))]).to.deep.equal([follower.name]);
  });

  it('a restart of the API server is noticed, fails no request, restarts no pod and takes nothing from a snapshot', async () => {
    const { follower } = await operatorRoles();
    const stream = new SnapshotStream(follower, ca, { token });
    const watchErrors = async () =>
      (await send(`http://${follower.ip}:19090/metrics`)).body
        .match(/^plimsoll_operator_watch_errors_total.*/gm)
        ?.join();
    const running = await containers();
    try {
      await stream.fullState();
      await losesNoRequest(async () => {
        const errors = await watchErrors();
        await withoutApiServer(() => eventually(async () => expect(await watchErrors()).not.to.equal(errors)));
        await eventually(() => apply(shop.route('after-outage')));
        await Promise.all([shop.serves('after-outage'), shop.hasStatus('after-outage'), admitting()]);
      });
    } finally {
      stream.close();
    }
    expect(stream.removals).to.deep.equal([]);
    expect(await containers()).to.deep.equal(running);
  });

  it('a silent partition from a proxy is noticed at both ends, fails no request, and is mended', async () => {
    const [[cut, other], operators, running] = await Promise.all([shop.proxies(), operatorPods(), containers()]);
    const since = `--since-time=${new Date().toISOString()}`;
    const statusAt = async ({ ip }: Pod) => (await send(`http://${ip}/while-cut`)).status;
    const bothEndsNotice = async () => {
      expect(await kubectl('logs', '-n', shop.namespace, cut!.name, since)).to.include('the operator has gone silent');
      const logs = await Promise.all(operators.map(({ name }) => inRelease('logs', name, since)));
      expect(logs.join('\n')).to.match(new RegExp(`${cut!.ip}".*a proxy that has gone silent`));
    };
    await losesNoRequest(async () => {
      await withPartition(cut!, operators, async () => {
        await apply(shop.route('while-cut'));
        await eventually(bothEndsNotice, { intervalMs: 1000 });
        expect([await statusAt(cut!), await statusAt(other!)]).to.deep.equal([404, 200]);
      });
      await shop.serves('while-cut');
    });
    expect(await containers()).to.deep.equal(running);
  });

  it('a 410 takes nothing from a snapshot, and later changes arrive', async () => {
    const { follower } = await operatorRoles();
    const stream = new SnapshotStream(follower, ca, { token });
    const since = `--since-time=${new Date().toISOString()}`;
    const setShortNames = (shortNames: string[] | null) =>
      patch('merge', { spec: { names: { shortNames } } }, 'crd/httproutes.gateway.networking.k8s.io');
    const wasRefused = async () =>
      expect(await inRelease('logs', follower.name, since)).to.match(/"HTTPRoute".*too old resource version/);
    let attempts = 0;
    try {
      await stream.fullState();
      // An edit of a CRD gives its kind a new cache with no history, and ends the old one's watches 5 s later.
      await eventually(async () => {
        await setShortNames([`attempt${++attempts}`]);
        // The first read fills the new cache.
        await get('-n', shop.namespace, 'httproutes');
        await eventually(wasRefused, { timeoutMs: 12_000, intervalMs: 500 });
      });
      await apply(shop.route('after-410'));
      await eventually(() =>
        expect(JSON.stringify(stream.updates)).to.include(`HTTPRoute/${shop.namespace}/after-410`),
      );
    } finally {
      stream.close();
      await setShortNames(null);
    }
    expect(stream.removals).to.deep.equal([]);
    expect(stream.updates.filter(({ full }) => full)).to.have.length(1);
  });

  it('with no operator, then one that cannot list endpoints, proxies keep serving, and retry with jitter', async () => {
    const role = await get(`clusterrole/${RELEASE}`);
    const setRules = (rules: object[]) => patch('strategic', { rules }, `clusterrole/${RELEASE}`);
    const startOperators = () => inRelease('scale', `deployment/${RELEASE}`, '--replicas=2');
    const [proxy] = await shop.proxies();
    await losesNoRequest(async () => {
      try {
        await stopOperators();
        const snapshot = await snapshotOf(shop.namespace, proxy!);
        const since = new Date();
        await apply(shop.route('while-away'));
        await setRules(role.rules.filter(({ resources }: any) => !resources.includes('endpointslices')));
        await startOperators();
        await eventually(async () => {
          const replies = await Promise.all((await operatorPods()).map(({ ip }) => send(`http://${ip}:19090/readyz`)));
          expect(replies.map(({ status, body }) => `${status} ${body.trim()}`)).to.deep.equal(
            Array(2).fill('503 still listing EndpointSlice'),
          );
        });
        expect(await snapshotOf(shop.namespace, proxy!)).to.deep.equal(snapshot);
        expect(await writesSince(since)).to.deep.equal([]);
      } finally {
        await setRules(role.rules);
        await startOperators();
      }
      await Promise.all([shop.serves('while-away'), shop.hasStatus('while-away')]);
    });
    const delays = await Promise.all(
      (await shop.proxies()).map(async ({ name }) =>
        (await kubectl('logs', '-n', shop.namespace, name)).match(/"retryMs":\d+/g)!.slice(-3),
      ),
    );
    expect(new Set(delays.flat()).size, 'distinct delays before reconnecting').to.be.above(3);
  });
});
