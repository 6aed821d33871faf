import { expect } from 'chai';
import { after, before, describe, it } from 'mocha';
import { deployEcho } from './support/echo.ts';
import { eventually } from './support/eventually.ts';
import { send } from './support/http.ts';
import { apply, createNamespace, deleteNamespace, get, kubectl, podsOf, tryApply } from './support/kubectl.ts';
import { ensureRelease } from './support/release.ts';
import { Shop, withParameters } from './support/shop.ts';

const NAMESPACE = 'gateway-parameters';
const shop = new Shop(NAMESPACE);
const config = { workers: 1, shutdown: { delay_seconds: 0 } };
const PUBLIC = {
  replicas: 3,
  service: { type: 'LoadBalancer', annotations: { 'example.com/scheme': 'internet' } },
  config: { ...config, trusted_proxies: ['192.0.2.0/24'] },
};
const INTERNAL = {
  replicas: 1,
  resources: { requests: { cpu: 0.02 }, limits: { memory: null } },
  affinity: {
    podAntiAffinity: {
      preferredDuringSchedulingIgnoredDuringExecution: [
        { weight: 1, podAffinityTerm: { topologyKey: 'kubernetes.io/hostname', labelSelector: {} } },
      ],
    },
  },
  config: { ...config, trusted_proxies: ['0.0.0.0/0', '::/0'] },
};

/** Client-side apply would drop the nulls. */
const setParameters = (name: string, spec: object) => apply(shop.parameters(name, spec), '--server-side');
const objectOf = (kind: string, gateway: string) => get('-n', NAMESPACE, `${kind}/${gateway}-plimsoll`);
const conditionsOf = async (object: string) =>
  Object.fromEntries((await shop.statusOf(object)).conditions.map(({ type, reason }: any) => [type, reason]));

/** What the backend gets as `X-Forwarded-For` from each of a Gateway's pods, once there are that many. */
function forwardedFor(gateway: string, replicas: number) {
  return eventually(async () => {
    const pods = await podsOf(NAMESPACE, `${gateway}-plimsoll`);
    expect(pods).to.have.length(replicas);
    const headers = { 'x-forwarded-for': '203.0.113.9' };
    const replies = await Promise.all(pods.map(({ ip }) => send(`http://${ip}/orders`, { headers, timeoutMs: 2000 })));
    return replies.map(({ echo }) => echo.headers['x-forwarded-for']);
  });
}

describe('a public and an internal Gateway of one release', () => {
  before(async () => {
    await ensureRelease();
    await createNamespace(NAMESPACE);
    await setParameters('public', PUBLIC);
    await setParameters('internal', INTERNAL);
    const parents = ['public', 'internal'];
    await apply([
      ...parents.map((name) => shop.gateway(withParameters(name), name)),
      shop.route('orders', { parents }),
    ]);
    await deployEcho(NAMESPACE, { name: 'orders', drainSeconds: 0 });
  });

  after(() => deleteNamespace(NAMESPACE));

  it('have their own Services, replicas and trusted proxies', async () => {
    for (const hops of await forwardedFor('public', 3)) expect(hops).to.not.include('203.0.113.9');
    expect((await forwardedFor('internal', 1))[0]).to.match(/^203\.0\.113\.9, /);

    const [outer, inner] = [await objectOf('service', 'public'), await objectOf('service', 'internal')];
    expect([outer.spec.type, inner.spec.type]).to.deep.equal(['LoadBalancer', 'ClusterIP']);
    expect(outer.metadata.annotations).to.include(PUBLIC.service.annotations);
    expect((await shop.programmed('Programmed', 'internal')).addresses).to.deep.equal([inner.spec.clusterIP]);
    await shop.programmed('AddressNotAssigned', 'public');

    const { containers, affinity } = (await objectOf('deployment', 'internal')).spec.template.spec;
    expect(containers[0].resources).to.deep.equal({ requests: { cpu: '20m', memory: '128Mi' } });
    expect(affinity).to.deep.equal(INTERNAL.affinity);
    expect(await conditionsOf('gatewayparameters/public')).to.deep.equal({
      Accepted: 'Accepted',
      ResolvedRefs: 'ResolvedRefs',
    });
  });

  it('get no parameters that are invalid, or that only the release may set', async () => {
    for (const [spec, words] of [
      [{ config: { trusted_proxies: ['10.0.0.0/33'] } }, 'spec.config.trusted_proxies[0]'],
      [{ image: 'mine' }, 'unknown field "spec.image"'],
      [{ config: { external_names: ['*.example.com'] } }, 'unknown field "spec.config.external_names"'],
    ] as const) {
      const { ok, stderr } = await tryApply(shop.parameters('bad', spec));
      expect(ok).to.equal(false);
      expect(stderr).to.include(words);
    }
  });

  it('say what the API server refuses', async () => {
    // The release's memory limit is lower, and a load balancer's class cannot change.
    const service = { ...PUBLIC.service, loadBalancerClass: 'example.com/other' };
    await setParameters('public', { ...PUBLIC, service, resources: { requests: { memory: '2Gi' } } });
    const { message } = await shop.programmed('NoResources', 'public');
    expect(message).to.match(/refused Deployment public-plimsoll: .*memory limit/);
    expect(message).to.match(/refused Service public-plimsoll: .*loadBalancerClass/);
    await forwardedFor('public', 3);
  });

  it('keep their pods through a change of Service and scaling', async () => {
    const pods = await podsOf(NAMESPACE, 'public-plimsoll');
    const autoscaling = { enabled: true, minReplicas: 3 };
    await setParameters('public', { config: PUBLIC.config, autoscaling });
    await shop.programmed('Programmed', 'public');
    const { metadata, spec } = await objectOf('service', 'public');
    expect([spec.type, metadata.annotations['example.com/scheme']]).to.deep.equal(['ClusterIP', undefined]);
    expect((await objectOf('hpa', 'public')).spec).to.include({ minReplicas: 3, maxReplicas: 10 });
    expect((await objectOf('deployment', 'public')).metadata.annotations).to.include({
      'deployment.kubernetes.io/revision': '1',
    });
    expect(await podsOf(NAMESPACE, 'public-plimsoll')).to.deep.equal(pods);
  });

  it('stay as they are without their parameters, and follow new ones', async () => {
    await kubectl('-n', NAMESPACE, 'delete', 'gatewayparameters/internal');
    await shop.programmed('Invalid', 'internal');
    expect(await conditionsOf('gateway/internal')).to.include({ Accepted: 'InvalidParameters' });
    expect((await forwardedFor('internal', 1))[0]).to.match(/^203\.0\.113\.9, /);

    await setParameters('internal', { ...INTERNAL, config });
    await eventually(async () => expect((await forwardedFor('internal', 1))[0]).to.not.include('203.0.113.9'));
  });
});
