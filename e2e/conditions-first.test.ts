import { expect } from 'chai';
import { after, before, describe, it } from 'mocha';
import { operatorWritesSince, writesSince } from './support/audit-log.ts';
import { eventually } from './support/eventually.ts';
import { apply, deleteNamespace } from './support/kubectl.ts';
import { operatorCa, operatorPods, withoutLeader } from './support/operator.ts';
import { ensureRelease } from './support/release.ts';
import { Shop } from './support/shop.ts';
import { SnapshotStream, tokenOf } from './support/snapshot-stream.ts';

describe('conditions come first:', () => {
  const shop = new Shop('conditions-first');
  let streams: SnapshotStream[] = [];
  let limit = 1000;

  const limited = () => shop.policy('limit', 'orders', { circuitBreaker: { maxInflightRequests: ++limit } });
  const arrivalsOf = (isIt: (update: any) => unknown) =>
    eventually(() => streams.map(({ updates }) => updates.find(isIt).receivedAt as number), { intervalMs: 20 });
  const limitArrivals = () =>
    arrivalsOf(
      ({ backendClusters }) =>
        backendClusters?.[`${shop.namespace}/orders:8080`]?.circuitBreaker?.maxInflightRequests === limit,
    );
  const sentAt = (since: Date, wanted: string) =>
    eventually(async () => (await writesSince(since)).find(({ resource }) => resource === wanted)!.at.getTime());
  // A busy machine may take a second over anything, so what must be quicker than that gets a few tries.
  const inAFewTries = (check: () => Promise<void>) => eventually(check, { timeoutMs: 10_000 });

  before(async () => {
    await ensureRelease();
    await shop.open();
    await shop.programmed();
    const [ca, token] = await Promise.all([operatorCa(), tokenOf(shop.namespace, 'edge-plimsoll')]);
    streams = (await operatorPods()).map((pod) => new SnapshotStream(pod, ca, { token }));
    await Promise.all(streams.map((stream) => stream.fullState()));
  });
  after(async () => {
    for (const stream of streams) stream.close();
    await deleteNamespace(shop.namespace);
  });

  it('both replicas send a policy once its status is written, and do not wait out the second', async () => {
    const leads: number[] = [];
    await inAFewTries(async () => {
      const since = new Date();
      await apply(limited());
      const arrivals = await limitArrivals();
      const [edit, status] = [
        await sentAt(since, 'backendlbpolicies'),
        await sentAt(since, 'backendlbpolicies/status'),
      ];
      if (Math.min(...arrivals) - edit < 990) leads.push(status - Math.min(...arrivals));
      expect(Math.max(...arrivals) - edit).to.be.below(990);
    });
    expect(Math.max(...leads), 'ms by which the policy led its status').to.be.at.most(0);
  });

  it('with the Lease lost nothing is written: a policy goes out after a second, and a later route before it', async () => {
    const delays: number[] = [];
    await withoutLeader(async () => {
      const leaderless = new Date();
      await inAFewTries(async () => {
        const since = new Date();
        await apply([limited(), shop.route(`after-${limit}`)], '--server-side', '--force-conflicts');
        const route = await arrivalsOf(({ routes }) => routes?.[`HTTPRoute/${shop.namespace}/after-${limit}`]);
        const [policy, edit] = [await limitArrivals(), await sentAt(since, 'backendlbpolicies')];
        delays.push(Math.min(...policy) - edit);
        expect(Math.max(...route) - edit).to.be.below(990);
      });
      expect(await operatorWritesSince(leaderless)).to.deep.equal([]);
    });
    expect(Math.min(...delays)).to.be.at.least(990);
    await shop.hasStatus(`after-${limit}`);
  });
});
