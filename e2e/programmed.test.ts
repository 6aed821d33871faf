import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import { expect } from 'chai';
import { after, before, describe, it } from 'mocha';
import { operatorWritesSince } from './support/audit-log.ts';
import { eventually } from './support/eventually.ts';
import { send } from './support/http.ts';
import { apply, deleteNamespace, get, kubectl, patch, podsOf, replacePods, rolledOut } from './support/kubectl.ts';
import { underLoad } from './support/load.ts';
import { operatorRoles } from './support/operator.ts';
import { ensureRelease, restartOperators } from './support/release.ts';
import { httpListener, serving, Shop, withParameters } from './support/shop.ts';

const NAMESPACE = 'programmed';
const NAME = 'edge-plimsoll';
const shop = new Shop(NAMESPACE);

const inNamespace = (...args: string[]) => kubectl('-n', NAMESPACE, ...args);
const conditionOf = async (type: string) =>
  (await shop.statusOf('gateway/edge')).conditions.find((condition: any) => condition.type === type);
const writesSince = async (since: Date) =>
  (await operatorWritesSince(since)).filter(({ namespace }) => namespace === NAMESPACE);

describe('a Gateway that serves', () => {
  let url: string;

  before(async () => {
    await ensureRelease();
    await shop.open();
    url = await shop.url();
    await shop.programmed();
  });

  after(() => deleteNamespace(NAMESPACE));

  it('goes on through a refused edit, new operators, new proxies and new backends', async () => {
    const labels = { tier: 'internal' };
    await apply([shop.parameters('edge', { service: { labels } }), shop.gateway(withParameters('edge'))]);
    const { addresses } = await shop.programmed();
    const report = await underLoad({ url, keepAlive: false, perSecond: 20 }, async () => {
      await apply(shop.gateway({ ...withParameters('missing'), listeners: [httpListener(8081)] }));
      expect(await shop.programmed('Invalid')).to.deep.include({ addresses });
      expect(await conditionOf('Accepted')).to.include({ status: 'False', reason: 'InvalidParameters' });

      // The operators that saw the edit restore what is stored, and the next ones start from that.
      await inNamespace('delete', `configmap/${NAME}`);
      await inNamespace('wait', `configmap/${NAME}`, '--for=create');
      const since = new Date();
      await restartOperators();
      await operatorRoles();
      await replacePods(NAMESPACE, NAME);
      await inNamespace('scale', 'deployment/orders', '--replicas=2');
      await rolledOut(NAMESPACE, 'orders');
      const seen = new Set<string>();
      await eventually(async () => expect(seen.add((await send(url)).echo.pod).size).to.equal(2));
      expect(await writesSince(since)).to.deep.equal([]);
    });
    expect(report.failures).to.deep.equal([]);
    const { metadata, spec } = await get('-n', NAMESPACE, `service/${NAME}`);
    expect(spec.ports.map(({ port }: any) => port)).to.deep.equal([80]);
    expect(metadata.labels).to.include(labels);

    await apply(shop.gateway({ listeners: [httpListener(80), httpListener(8081)] }));
    await serving(url.replace('/orders', ':8081/orders'));
    await shop.programmed();
  });

  it('says which port a proxy cannot open, in one write, until it can', async () => {
    const [proxy] = await podsOf(NAMESPACE, NAME);
    const script =
      "net.createServer().listen(8082, () => console.log()); process.stdin.resume().on('end', process.exit)";
    const rival = spawn('kubectl', ['exec', '-i', '-n', NAMESPACE, proxy!.name, '--', 'node', '-e', script]);
    try {
      await once(rival.stdout, 'data');
      const since = new Date();
      await apply(shop.gateway({ listeners: [httpListener(80), httpListener(8082)] }));
      expect((await shop.programmed('NotApplied')).message).to.match(/Port 8082 cannot be opened: .*EADDRINUSE/);
      const settled = new Date();
      // Two heartbeats: an absence can only be watched for.
      await sleep(6500);
      expect(await writesSince(settled)).to.deep.equal([]);
      const recorded = (await writesSince(since)).filter(
        ({ resource, code }) => resource === 'pods/status' && code === 200,
      );
      expect(recorded.map(({ name }) => name)).to.deep.equal([proxy!.name]);
    } finally {
      rival.stdin.end();
    }
    await shop.programmed();
  });

  it('stays programmed through a rollout', async () => {
    const since = new Date();
    await replacePods(NAMESPACE, NAME);
    expect(await writesSince(since)).to.deep.equal([]);
    await shop.programmed();
  });

  it('says that a rollout is stuck on an image, a quota or its deadline, while the old pods serve', async () => {
    const editDeployment = (spec: object) => patch('strategic', { spec }, '-n', NAMESPACE, `deployment/${NAME}`);
    const says = (text: RegExp) =>
      eventually(async () => expect((await conditionOf('Programmed')).message).to.match(text));
    const report = await underLoad({ url, keepAlive: false, perSecond: 20 }, async () => {
      const initContainers = [
        {
          name: 'injected',
          image: 'localhost/absent:1',
          imagePullPolicy: 'Never',
          securityContext: { allowPrivilegeEscalation: false, capabilities: { drop: ['ALL'] } },
        },
      ];
      await editDeployment({ template: { spec: { initContainers } } });
      expect((await shop.programmed('RolloutStuck')).message).to.include('localhost/absent:1 cannot be pulled');
      const [listener] = (await shop.statusOf('gateway/edge')).listeners;
      expect(listener.conditions.find(({ type }: any) => type === 'Programmed').status).to.equal('True');

      await inNamespace('create', 'quota', 'full', '--hard=pods=1');
      await eventually(async () => expect((await shop.statusOf('quota/full')).used).to.have.property('pods'));
      await editDeployment({ progressDeadlineSeconds: 5, template: { spec: { initContainers: null } } });
      await inNamespace('rollout', 'restart', `deployment/${NAME}`);
      await says(/ProgressDeadlineExceeded/);
      await says(/exceeded quota: full/);

      await inNamespace('delete', 'quota/full');
      await editDeployment({ progressDeadlineSeconds: 600 });
      // A new ReplicaSet does not wait for the back-off of the last.
      await inNamespace('rollout', 'restart', `deployment/${NAME}`);
      await shop.programmed();
    });
    expect(report.failures).to.deep.equal([]);
  });
});
