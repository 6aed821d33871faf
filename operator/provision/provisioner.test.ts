import { expect } from 'chai';
import { afterEach, beforeEach, describe, it } from 'mocha';
import { createLogger } from '../../platform/log.ts';
import { until } from '../../platform/testing/until.ts';
import { KubeClient } from '../kube/client.ts';
import { FakeApiServer } from '../testing/api-server.ts';
import { RESOURCES } from '../kube/resources.ts';
import { Provisioner } from './provisioner.ts';
import { contextWith, PLAN, render } from './testing/fixtures.ts';

/** Server-side apply needs a real API server, so what the leader's writes do is in e2e/provisioning.test.ts. */
describe('the provisioner', () => {
  let api: FakeApiServer;
  let provisioner: Provisioner;
  let hasDelivered;
  let values;
  const states = new Map();

  beforeEach(async () => {
    api = await FakeApiServer.start();
    api.put('services', { metadata: { namespace: 'system', name: 'plimsoll' }, spec: { clusterIP: 'fd00::1' } });
    states.clear();
    values = {};
  });

  afterEach(async () => {
    provisioner.stop();
    await api.stop();
  });

  async function start(isLeader: boolean, ...plans) {
    provisioner = new Provisioner({
      leadership: { isLeader, client: new KubeClient(api.connect()), onChange() {} },
      settings: { namespace: 'system', serviceName: 'plimsoll', dataplane: contextWith(values).dataplane },
      log: createLogger('silent'),
      services: () => api.all('services'),
      certificate: { caBundle: 'CA', onChange() {}, requireDelivery: (check) => (hasDelivered = check) },
      onState: (gateway, state) => states.set(gateway, state),
      onStored() {},
    });
    await provisioner.start();
    provisioner.update(new Map(plans.map((plan) => [`shop/${plan.name}`, plan])));
    await provisioner.idle();
  }

  const put = (kind, object = render()[kind]) => api.put(RESOURCES[kind].plural, object);
  const written = () => api.writes.map(({ plural }) => plural).filter((plural) => plural !== 'gatewayclasses');

  it('off the leader, knows each state by the time it is idle, and writes nothing', async () => {
    put('ConfigMap', { metadata: { namespace: 'shop', name: 'held-plimsoll' } });
    await start(false, PLAN, { ...PLAN, name: 'held', uid: 'held' });
    expect(states.get('shop/web').pending.reason).to.equal('Pending');
    expect(states.get('shop/held').pending.message).to.include('ConfigMap held-plimsoll already exists');
    expect(api.writes).to.deep.equal([]);

    provisioner.update(new Map([['shop/web', undefined]]));
    await provisioner.idle();
    expect(states.get('shop/web')).to.equal(undefined);
  });

  it('writes nothing for a Gateway whose parameters are unknown, and delays no new CA for it', async () => {
    put('Service');
    put('ConfigMap');
    await start(true, { ...PLAN, ports: [], lacksParameters: true });
    expect(written()).to.deep.equal([]);
    expect(hasDelivered('new CA')).to.equal(true);
  });

  it("reports the API server's refusal, but not its outage", async () => {
    api.intercept = ({ verb, name }) =>
      verb === 'patch' ? { 'web-plimsoll': 403, 'other-plimsoll': 503 }[name] : undefined;
    await start(true, PLAN, { ...PLAN, name: 'other' });
    const denial = (kind) => `The API server refused ${kind} web-plimsoll: refused with 403`;
    expect(states.get('shop/web').pending.message).to.equal(
      ['ServiceAccount', 'ConfigMap', 'Service', 'PodDisruptionBudget'].map(denial).join('\n'),
    );
    expect(states.get('shop/other').pending.reason).to.equal('Pending');
  });

  for (const [refused, others] of Object.entries({
    serviceaccounts: ['configmaps', 'deployments', 'services'],
    configmaps: ['serviceaccounts', 'deployments', 'services'],
    deployments: ['serviceaccounts', 'configmaps', 'services'],
  })) {
    it(`edits the other objects while edits of ${refused} are refused`, async () => {
      for (const kind of ['ServiceAccount', 'ConfigMap', 'Deployment', 'Service']) put(kind);
      api.intercept = ({ verb, plural }) => verb === 'patch' && plural === refused && 403;
      await start(true, PLAN);
      expect(written()).to.include.members(others);
    });
  }

  for (const [flaw, stage] of Object.entries({
    "another's ServiceAccount": () => put('ServiceAccount', { metadata: { namespace: 'shop', name: 'web-plimsoll' } }),
    "another's ConfigMap": () =>
      put('ConfigMap', { ...render().ConfigMap, metadata: { namespace: 'shop', name: 'web-plimsoll' } }),
    'an outdated config': () => put('ConfigMap', { ...render().ConfigMap, data: {} }),
  })) {
    it(`starts no pod with ${flaw}, and no autoscaler without a Deployment`, async () => {
      values = { autoscaling: { enabled: true, minReplicas: 1, maxReplicas: 2 } };
      for (const kind of ['ServiceAccount', 'ConfigMap']) put(kind);
      stage();
      api.intercept = ({ verb, plural }) => verb === 'patch' && plural === 'configmaps' && 403;
      await start(true, PLAN);
      expect(written())
        .to.include('services')
        .and.not.include('deployments')
        .and.not.include('horizontalpodautoscalers');
    });
  }

  it("points proxies at the operator's IPv6 address", async () => {
    // The fake can patch an object, but not create one by a patch.
    put('ServiceAccount');
    put('ConfigMap');
    await start(true, PLAN);
    await until(() => api.seen('patch', 'deployments').length > 0);
    const { args } = api.seen('patch', 'deployments')[0].body.spec.template.spec.containers[0];
    expect(args).to.include('--operator=[fd00::1]:9444');
  });

  it('creates nothing for a Gateway without a port, and the GatewayClass once its kind is installed', async () => {
    api.absent.add('gatewayclasses');
    await start(true, { ...PLAN, ports: [] });
    expect(api.writes).to.deep.equal([]);
    api.absent.clear();
    await until(() => api.get('gatewayclasses', 'plimsoll'));
    expect(api.get('gatewayclasses', 'plimsoll').spec).to.deep.equal({
      controllerName: 'plimsoll.dev/gateway-controller',
    });
  });

  it('knows a proxy only by the very ServiceAccount that the present Gateway owns', async () => {
    const { metadata: ours } = put('ServiceAccount');
    const copy = render({ name: 'copy' }).ServiceAccount.metadata;
    const { metadata: unowned } = put('ServiceAccount', { metadata: { ...copy, ownerReferences: [] } });
    const { metadata: renamed } = put('ServiceAccount', { metadata: { ...ours, name: 'other' } });
    await start(false, PLAN, { ...PLAN, name: 'copy' });
    const accounts = [ours, { ...ours, uid: 'earlier' }, unowned, renamed];
    expect(accounts.map((account) => provisioner.gatewayOf(account))).to.deep.equal([
      'shop/web',
      undefined,
      undefined,
      undefined,
    ]);

    provisioner.update(new Map([['shop/web', { ...PLAN, uid: 'successor' }]]));
    expect(provisioner.gatewayOf(ours)).to.equal(undefined);
  });

  it('does not let a Gateway whose ConfigMap will not be written hold a new certificate back from the rest', async () => {
    for (const name of ['web', 'portless'])
      for (const kind of ['ServiceAccount', 'ConfigMap']) put(kind, render({ name }, {}, 'old CA')[kind]);
    api.intercept = ({ verb, plural }) => verb === 'patch' && plural === 'configmaps' && 422;
    await start(true, PLAN, { ...PLAN, name: 'portless', ports: [] });
    expect(states.get('shop/web').pending.message).to.include('refused ConfigMap');
    expect(hasDelivered('CA')).to.equal(true);
  });

  it('holds a new certificate back until each ConfigMap has its CA', async () => {
    put('ConfigMap');
    await start(false, PLAN);
    expect([hasDelivered('CA'), hasDelivered('new CA')]).to.deep.equal([true, false]);
  });
});
