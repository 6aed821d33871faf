import { setTimeout as sleep } from 'node:timers/promises';
import { expect } from 'chai';
import { after, before, describe, it } from 'mocha';
import { withoutApiServer } from './support/cluster.ts';
import { eventually } from './support/eventually.ts';
import { send } from './support/http.ts';
import { apply, deleteNamespace, get, kubectl, rolledOut, tryApply } from './support/kubectl.ts';
import { underLoad } from './support/load.ts';
import {
  allowSignals,
  operatorCa,
  operatorMetric,
  operatorPods,
  operatorRoles,
  operatorWritesSince,
  signalOperator,
  SnapshotStream,
  tokenOf,
} from './support/operator.ts';
import { ensureRelease, oldOperatorsGone, RELEASE, RELEASE_NAMESPACE } from './support/release.ts';
import { Shop } from './support/shop.ts';

const inRelease = (...args: string[]) => kubectl('-n', RELEASE_NAMESPACE, ...args);

describe('when the operator fails', () => {
  const shop = new Shop('failover');
  const writesSince = async (since: Date) =>
    (await operatorWritesSince(since)).filter(({ namespace }) => !namespace || namespace === shop.namespace);
  let url: string;
  let ca: string;
  let token: string;

  async function losesNoRequest(during: () => Promise<unknown>) {
    const { failures } = await underLoad({ url, perSecond: 50 }, during);
    expect(failures).to.deep.equal([]);
  }

  before(async () => {
    await ensureRelease();
    await shop.open();
    await apply([await shop.tlsSecret('tls'), shop.gateway('tls')]);
    await apply(shop.policy('sticky', 'orders', { session_persistence: { sessionName: 'visit' } }));
    [url, ca, token] = await Promise.all([shop.url(), operatorCa(), tokenOf(shop.namespace, 'edge-plimsoll')]);
    await rolledOut(shop.namespace, 'edge-plimsoll');
    await eventually(async () => {
      const { status, metadata } = await get('-n', shop.namespace, 'gateway/edge');
      const programmed = status.conditions.find(({ type }: any) => type === 'Programmed');
      expect(programmed).to.include({ status: 'True', observedGeneration: metadata.generation });
      expect(await shop.statusOf('backendlbpolicy/sticky')).to.have.property('conditions');
    });
  });
  after(async () => {
    await allowSignals(false);
    await deleteNamespace(shop.namespace);
    await rolledOut(RELEASE_NAMESPACE, RELEASE);
  });

  it('a rollout fails no request and no admission, and writes nothing', async () => {
    let since: Date;
    const refusals: string[] = [];
    await losesNoRequest(async () => {
      since = new Date();
      let rolling = true;
      const admissions = (async () => {
        while (rolling) {
          const { ok, stderr } = await tryApply(Array(10).fill(shop.policy('trial', 'orders')), '--dry-run=server');
          if (!ok) refusals.push(stderr);
          await sleep(200);
        }
      })();
      try {
        await allowSignals(true);
        await rolledOut(RELEASE_NAMESPACE, RELEASE);
        await oldOperatorsGone();
      } finally {
        rolling = false;
        await admissions;
      }
    });
    expect(refusals).to.deep.equal([]);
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
    await signalOperator(leader, 'SIGSTOP');
    const since = new Date();
    try {
      try {
        await apply(shop.route('while-frozen'));
        // Proxies that followed the frozen replica must notice its silence, and move.
        await Promise.all([shop.serves('while-frozen'), shop.hasStatus('while-frozen')]);
        woken = new SnapshotStream(leader, ca, { token, positions: current.updates.at(-1).positions });
      } finally {
        await signalOperator(leader, 'SIGCONT');
      }
      expect((await woken.fullState()).routes).to.have.property(`HTTPRoute/${shop.namespace}/while-frozen`);
    } finally {
      current.close();
      woken?.close();
    }
    expect((await operatorRoles()).leader).to.deep.equal(follower);
    expect([...new Set((await writesSince(since)).map(({ pod }) => pod))]).to.deep.equal([follower.name]);
  });

  it('an outage of the API server fails no request, and takes nothing from a snapshot', async () => {
    const { follower } = await operatorRoles();
    const stream = new SnapshotStream(follower, ca, { token });
    const watchErrors = async () =>
      (await send(`http://${follower.ip}:19090/metrics`)).body
        .match(/^plimsoll_operator_watch_errors_total.*/gm)
        ?.join();
    try {
      await stream.fullState();
      await losesNoRequest(async () => {
        const errors = await watchErrors();
        await withoutApiServer(() => eventually(async () => expect(await watchErrors()).not.to.equal(errors)));
        await eventually(() => apply(shop.route('after-outage')));
        await Promise.all([shop.serves('after-outage'), shop.hasStatus('after-outage')]);
      });
    } finally {
      stream.close();
    }
    const entries = stream.messages.filter(({ type }) => type === 'entries');
    expect(entries.flatMap((message) => Object.values(message.entries))).not.to.include(null);
  });

  it('with no operator, then one that cannot list endpoints, proxies keep serving, and retry with jitter', async () => {
    const role = await get(`clusterrole/${RELEASE}`);
    const setRules = (rules: object[]) =>
      kubectl('patch', `clusterrole/${RELEASE}`, '--patch', JSON.stringify({ rules }));
    const scale = (replicas: number) => inRelease('scale', `deployment/${RELEASE}`, `--replicas=${replicas}`);
    const [proxy] = await shop.proxies();
    await losesNoRequest(async () => {
      try {
        await scale(0);
        await eventually(async () => expect(await operatorPods()).to.deep.equal([]));
        await oldOperatorsGone();
        const snapshot = await shop.snapshotOf(proxy!);
        const since = new Date();
        await allowSignals(false);
        await apply(shop.route('while-away'));
        await setRules(role.rules.filter(({ resources }: any) => !resources.includes('endpointslices')));
        await scale(2);
        await eventually(async () => {
          const replies = await Promise.all((await operatorPods()).map(({ ip }) => send(`http://${ip}:19090/readyz`)));
          expect(replies.map(({ status, body }) => `${status} ${body.trim()}`)).to.deep.equal(
            Array(2).fill('503 still listing EndpointSlice'),
          );
        });
        expect(await shop.snapshotOf(proxy!)).to.deep.equal(snapshot);
        expect(await writesSince(since)).to.deep.equal([]);
      } finally {
        await setRules(role.rules);
        await scale(2);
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
