import { randomBytes } from 'node:crypto';
import { expect } from 'chai';
import { after, before, describe, it } from 'mocha';
import { operatorWritesSince } from './support/audit-log.ts';
import { installGatewayApi, removeGatewayApi } from './support/cluster.ts';
import { eventually } from './support/eventually.ts';
import { apply, containersIn, deleteNamespace, get, kubectl, patch, type Pod } from './support/kubectl.ts';
import { underLoad } from './support/load.ts';
import { operatorMetric, operatorPods, operatorRoles } from './support/operator.ts';
import { ensureRelease, RELEASE_NAMESPACE } from './support/release.ts';
import { Shop } from './support/shop.ts';

const OURS = 'plimsoll.dev/gateway-controller';

/** Another controller's entry in a route's `status.parents`. */
function theirEntry(parent: string, message = '') {
  const lastTransitionTime = '2020-01-01T00:00:00Z';
  return {
    parentRef: { group: 'gateway.networking.k8s.io', kind: 'Gateway', name: parent },
    controllerName: 'example.com/other',
    conditions: [{ type: 'Accepted', status: 'True', reason: 'Accepted', message, lastTransitionTime }],
  };
}

describe('the operator', () => {
  const shop = new Shop('operator');
  const setParents = (route: string, parents: object[]) =>
    patch('merge', { status: { parents } }, '-n', shop.namespace, `httproute/${route}`, '--subresource=status');
  const conditionOf = ({ conditions }: any, type: string) => conditions.find((each: any) => each.type === type);
  const isAccepted = (policy: string, status: string) =>
    eventually(async () => {
      expect(conditionOf(await shop.statusOf(`backendlbpolicy/${policy}`), 'Accepted').status).to.equal(status);
    });

  before(async () => {
    await ensureRelease();
    await shop.open();
  });
  after(() => deleteNamespace(shop.namespace));

  it("keeps another controller's entry, restores its own, and removes that when the route leaves", async () => {
    await apply(shop.route('shared'));
    await shop.hasStatus('shared');
    const theirs = theirEntry('other');
    await setParents('shared', [theirs]);
    await eventually(async () => {
      const { parents } = await shop.statusOf('httproute/shared');
      expect(parents[0]).to.deep.equal(theirs);
      expect(parents[1].controllerName).to.equal(OURS);
    });
    await apply(shop.route('shared', { parents: ['other'] }));
    await eventually(async () => expect((await shop.statusOf('httproute/shared')).parents).to.deep.equal([theirs]));
  });

  it('writes again after losing a race to another controller, and keeps what that one wrote last', async () => {
    const { spec: _, ...route } = shop.route('raced');
    await apply(shop.route('raced'));
    await shop.hasStatus('raced');
    const since = new Date();
    // Each drops our entry, so the operator's answer to one races with the next.
    const entries = Array.from({ length: 30 }, (_, turn) => theirEntry('other', `turn ${turn}`));
    const turns = entries.map((entry) => ({ ...route, status: { parents: [entry] } }));
    await eventually(async () => {
      await apply(
        turns,
        '--server-side',
        '--force-conflicts',
        '--subresource=status',
        '--field-manager=other',
        '--validate=false',
      );
      expect((await operatorWritesSince(since)).map(({ name, code }) => `${name} ${code}`)).to.include('raced 409');
    });
    await eventually(async () => {
      const { parents } = await shop.statusOf('httproute/raced');
      expect(parents.map(({ controllerName }: any) => controllerName)).to.deep.equal(['example.com/other', OURS]);
      expect(parents[0]).to.deep.equal(entries.at(-1));
    });
  });

  it('loses no request over 100 route edits, and writes at most one status for each, from the leader', async () => {
    const { leader } = await operatorRoles();
    const { lastTransitionTime } = conditionOf((await shop.statusOf('httproute/orders')).parents[0], 'Accepted');
    const since = new Date();
    const edits = Array.from({ length: 100 }, (_, edit) => {
      const route: any = shop.route('orders');
      route.spec.rules[0].matches.push({ path: { value: `/edit-${edit}` } });
      return route;
    });
    const { failures } = await underLoad({ url: await shop.url() }, async () => {
      await apply(edits, '--server-side', '--force-conflicts');
      await shop.serves('edit-99');
    });
    expect(failures).to.deep.equal([]);
    await eventually(async () => {
      const { metadata, status } = await get('-n', shop.namespace, 'httproute/orders');
      const accepted = conditionOf(status.parents[0], 'Accepted');
      expect(accepted).to.include({ observedGeneration: metadata.generation, lastTransitionTime });
    });
    const writes = (await operatorWritesSince(since)).filter(({ name }) => name === 'orders');
    expect(writes.filter(({ code }) => code === 200).length).to.be.within(1, 100);
    expect([...new Set(writes.map(({ pod }) => pod))]).to.deep.equal([leader.name]);
  });

  it('goes on beside a route that it cannot use, and one whose status the API server refuses', async () => {
    // With a full list of parents, there is no room for ours.
    const parents = Array.from({ length: 32 }, (_, index) => theirEntry(`other-${index}`));
    const since = new Date();
    await apply([shop.route('crowded'), shop.route('broken', { path: { type: 'RegularExpression', value: '(' } })]);
    await setParents('crowded', parents);
    await eventually(async () => {
      expect((await operatorWritesSince(since)).map(({ name, code }) => `${name} ${code}`)).to.include('crowded 422');
    });

    await apply(shop.route('fine'));
    await Promise.all([shop.hasStatus('fine'), shop.hasStatus('broken'), shop.serves('fine'), shop.serves('crowded')]);
    expect(conditionOf((await shop.statusOf('httproute/broken')).parents[0], 'Accepted').status).to.equal('False');
    await setParents('crowded', []);
    await shop.hasStatus('crowded');
  });

  it("records an Event each time a policy's outcome changes", async () => {
    const metadata = { namespace: shop.namespace, name: 'late' };
    await apply(shop.policy('late', 'late'));
    await isAccepted('late', 'False');
    await apply({ apiVersion: 'v1', kind: 'Service', metadata, spec: { ports: [{ port: 80 }] } });
    await isAccepted('late', 'True');
    await eventually(async () => {
      const described = await kubectl('describe', '-n', shop.namespace, 'backendlbpolicy/late');
      const events = [...described.matchAll(/^ +(Normal|Warning) +(\w+) /gm)].map(([, type, why]) => `${type} ${why}`);
      expect(events).to.have.members(['Warning TargetNotFound', 'Normal Accepted']);
    });
  });

  it('never even receives a Secret that nothing references', async () => {
    const SIZE = 900_000;
    const { leader } = await operatorRoles();
    const received = async ({ name }: Pod) => {
      const script = "process.stdout.write(fs.readFileSync('/proc/net/dev'))";
      const table = await kubectl('exec', '-n', RELEASE_NAMESPACE, name, '--', 'node', '--eval', script);
      return Number(/eth0: *(\d+)/.exec(table)![1]);
    };
    const secrets = await Promise.all(
      ['one', 'two', 'three'].map((name) => shop.tlsSecret(name, { padding: randomBytes(SIZE / 2).toString('hex') })),
    );
    const atStart = await received(leader);
    await apply([...secrets, shop.route('after-secrets')], '--server-side');
    await shop.hasStatus('after-secrets');
    const unreferenced = await received(leader);
    expect(unreferenced - atStart).to.be.below(SIZE);

    await apply(shop.secureGateway('two'));
    await eventually(async () => {
      const { listeners } = await shop.statusOf('gateway/edge');
      expect(conditionOf(listeners[1], 'ResolvedRefs').status).to.equal('True');
    });
    expect((await received(leader)) - unreferenced).to.be.within(SIZE, 2 * SIZE);
  });

  it('notices when the Gateway API goes and when it comes back, with no restart', async () => {
    const running = await containersIn(RELEASE_NAMESPACE);
    try {
      await removeGatewayApi();
      await eventually(async () => {
        for (const pod of await operatorPods()) {
          expect(await operatorMetric(pod, 'connected_proxies')).to.equal(0);
          expect(await kubectl('logs', '-n', RELEASE_NAMESPACE, pod.name)).to.match(/"Gateway".*not installed/);
        }
      });
      await apply(shop.policy('meanwhile', 'orders'));
      await isAccepted('meanwhile', 'True');
    } finally {
      await installGatewayApi();
    }
    await apply([shop.gateway(), shop.route('again')]);
    await shop.hasStatus('again');
    await shop.serves('again');
    expect(await containersIn(RELEASE_NAMESPACE)).to.deep.equal(running);
  });
});
