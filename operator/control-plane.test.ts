import { expect } from 'chai';
import { afterEach, beforeEach, describe, it } from 'mocha';
import { selfSigned } from '../platform/testing/key-pair.ts';
import { until } from '../platform/testing/until.ts';
import { CAPABILITIES } from '../snapshot/capabilities.ts';
import type { FakeApiServer } from './testing/api-server.ts';
import { Bench } from './testing/replica.ts';
import { gateway, route, slice, tlsSecret } from './testing/shop.ts';
import { extensionRef, hmacKeys, keySet, routeFilter } from './translate/testing/objects.ts';

describe('the control plane', () => {
  let bench: Bench;
  let api: FakeApiServer;

  const fetched = () => api.seen('get', 'secrets').map(({ name }) => name);
  const listenerVerdicts = () =>
    api
      .seen('patch', 'gateways')
      .flatMap(({ body }) => body.status.listeners.flatMap(({ conditions }) => conditions))
      .filter(({ type }) => type === 'ResolvedRefs')
      .map(({ status }) => status);
  async function putSecret(name) {
    const keyPair = await selfSigned(name);
    api.put('secrets', tlsSecret('shop', name, keyPair));
    return keyPair.cert;
  }

  beforeEach(async () => ({ api } = bench = await Bench.start()));
  afterEach(() => bench.stop());

  it('claims retries and external auth only while the HTTPRoute CRD has their fields', async () => {
    const install = (properties) => {
      const spec = { properties: { rules: { items: { properties } } } };
      api.put('customresourcedefinitions', {
        metadata: { name: 'httproutes.gateway.networking.k8s.io' },
        spec: { versions: [{ name: 'v1', schema: { openAPIV3Schema: { properties: { spec } } } }] },
      });
    };
    const features = () => api.get('gatewayclasses', 'plimsoll').status?.supportedFeatures.map(({ name }) => name);
    install({ matches: {} });
    await (await bench.replica('a')).lead();
    await until(features);
    expect(features()).to.include('UDPRoute').and.not.include('HTTPRouteRetryCodes');
    install({ matches: {}, retry: {} });
    await until(() => features().includes('HTTPRouteRetryCodes'));
    expect(features()).to.not.include('HTTPRouteExternalAuth');
    install({ retry: {}, filters: { items: { properties: { externalAuth: {} } } } });
    await until(() => features().includes('HTTPRouteExternalAuth'));
  });

  it("follows the CRDs' versions in SupportedVersion", async () => {
    const install = (version) =>
      api.put('customresourcedefinitions', {
        metadata: {
          name: 'gateways.gateway.networking.k8s.io',
          annotations: { 'gateway.networking.k8s.io/bundle-version': version },
        },
        spec: { versions: [] },
      });
    const supported = () =>
      api.get('gatewayclasses', 'plimsoll').status?.conditions.find(({ type }) => type === 'SupportedVersion');
    install('v1.2.1');
    await (await bench.replica('a')).lead();
    await until(supported);
    expect(supported().status).to.equal('False');
    expect(supported().message).to.include('Gateway (v1.2.1)');
    install('v1.6.1');
    await until(() => supported().status === 'True');
  });

  it('says that a certificate has expired with no change in the cluster', async () => {
    const keyPair = await selfSigned('soon', { notAfter: new Date(Date.now() + 1000) });
    api.put('secrets', tlsSecret('shop', 'soon', keyPair));
    const listener = { name: 'https', port: 443, protocol: 'HTTPS', tls: { certificateRefs: [{ name: 'soon' }] } };
    const secure = { metadata: { namespace: 'shop', name: 'secure' } };
    api.put('gateways', { ...secure, spec: { gatewayClassName: 'plimsoll', listeners: [listener] } });
    await (await bench.replica('a')).lead();
    await until(() => JSON.stringify(api.seen('patch', 'gateways').map(({ body }) => body)).includes('expired at'));
    expect(listenerVerdicts().at(-1)).to.equal('False');
  });

  it('works with only some of the CRDs, and writes status in the version that is served', async () => {
    for (const plural of ['listenersets', 'udproutes', 'backendtlspolicies']) api.absent.add(plural);
    api.intercept = ({ path, plural }) => plural === 'tcproutes' && !path.includes('/v1alpha2/') && 404;
    api.put('tcproutes', route('old'));
    await (await bench.replica('a')).lead();
    await until(() => api.get('tcproutes', 'shop/old').status);
    expect(api.get('tcproutes', 'shop/old').status.parents[0].conditions[0].reason).to.equal('NotAllowedByListeners');
  });

  it('closes a guarded rule while the RouteFilter CRD is absent, and opens it when the filter and its keys arrive', async () => {
    api.absent.add('routefilters');
    const guarded = route('orders');
    guarded.spec.rules[0].filters = [extensionRef('guard')];
    api.put('httproutes', guarded);
    const replica = await bench.leader();
    const { state } = await bench.follow(replica, { capabilities: CAPABILITIES }).synced();
    const reasonOf = () => api.get('httproutes', 'shop/orders').status?.parents[0].conditions[1].reason;
    await until(() => reasonOf() === 'FilterNotFound');

    api.put('secrets', keySet('Secret', 'keys', hmacKeys('a')));
    api.put('routefilters', routeFilter('guard', { jwt: { jwks: { secretRef: { name: 'keys' } } } }));
    api.absent.clear();
    await until(() => reasonOf() === 'ResolvedRefs' && api.get('routefilters', 'shop/guard').status);
    await until(() => state.routeFilters.has('shop/guard') && state.secrets.has('Secret/shop/keys'));
    // The Secret is loaded before any status is written, so none says that it is missing.
    expect(api.seen('patch', 'routefilters')).to.have.length(1);

    const earlierRelease = await bench.follow(replica).synced();
    expect(earlierRelease.state.routes.get('HTTPRoute/shop/orders').rules[0].backends).to.eql([]);
  });

  it('fetches a Secret only while something references it', async () => {
    await putSecret('used');
    await putSecret('unused');
    api.put('gateways', gateway('shop', 'used'));
    const follower = await bench.follow(await bench.ready()).synced();
    const renewed = await putSecret('used');
    await until(() => follower.state.secrets.get('shop/used').reveal().includes(renewed));

    api.put('gateways', gateway('shop', 'last'));
    await until(() => !follower.state.secrets.has('shop/used'));
    for (const name of ['used', 'unused', 'last']) await putSecret(name);
    await until(() => follower.state.secrets.has('shop/last'));
    expect(fetched()).to.deep.equal(['used', 'used', 'last']);
    for (const { headers } of [...api.seen('list', 'secrets'), ...api.seen('watch', 'secrets')]) {
      expect(headers.accept).to.contain('PartialObjectMetadata');
    }

    api.delete('secrets', 'shop/last');
    await until(() => !follower.state.secrets.has('shop/last'));
  });

  it('is not ready until the referenced Secrets are loaded, so a restart flaps no listener', async () => {
    await putSecret('tls');
    api.put('gateways', gateway('shop', 'tls'));
    api.intercept = ({ verb, plural }) => verb === 'get' && plural === 'secrets' && 500;
    const replica = await bench.replica('a', { loadMs: 1 });
    await until(() => fetched().length >= 2);
    expect(replica.controlPlane.unready).to.contain('Secrets');
    expect(replica.plans.size).to.equal(0);
    api.intercept = () => undefined;
    const follower = await bench.follow(await replica.lead()).synced();
    expect(follower.updates[0].delta.secrets).to.have.property('shop/tls');
    await until(() => listenerVerdicts().length > 0);
    expect(listenerVerdicts()).not.to.include('False');
  });

  it('moves a listener to another Secret in one step', async () => {
    await putSecret('old');
    await putSecret('new');
    api.put('gateways', gateway('shop', 'old'));
    const follower = await bench.follow(await bench.leader()).synced();
    const { generation } = api.put('gateways', gateway('shop', 'new')).metadata;
    await until(() => follower.state.secrets.has('shop/new'));
    await until(() => api.get('gateways', 'shop/edge').status?.conditions[0].observedGeneration === generation);
    expect(follower.updates).to.have.length(2);
    expect(listenerVerdicts()).not.to.include('False');
  });

  it('goes on without a Secret that cannot be fetched, and adds it when it can', async () => {
    await putSecret('tls');
    const follower = await bench.follow(await bench.ready('a', { loadMs: 20 })).synced();
    api.intercept = ({ verb, plural }) => verb === 'get' && plural === 'secrets' && 500;
    api.put('gateways', gateway('shop', 'tls'));
    await until(() => fetched().length > 0);
    api.put('endpointslices', slice('10.0.0.2'));
    await until(() => follower.orders.endpoints[0].address === '10.0.0.2');
    api.intercept = () => undefined;
    await until(() => follower.state.secrets.has('shop/tls'));
  });

  it('holds no change past its patience, however many loads follow each other', async () => {
    const follower = await bench.follow(await bench.ready('a', { loadMs: 500 })).synced();
    const keyPair = await selfSigned('tls');
    api.intercept = ({ verb, plural }) => verb === 'get' && plural === 'secrets' && new Promise(() => {});
    let count = 0;
    const referenceAnother = () => {
      api.put('secrets', tlsSecret('shop', `tls-${++count}`, keyPair));
      api.put('gateways', gateway('shop', `tls-${count}`));
    };
    const churn = setInterval(referenceAnother, 20);
    try {
      await until(() => fetched().length > 0);
      api.put('endpointslices', slice('10.0.0.2'));
      await until(() => follower.orders.endpoints[0].address === '10.0.0.2');
    } finally {
      clearInterval(churn);
    }
  });

  it('serves the other objects beside one that is malformed', async () => {
    api.put('httproutes', { ...route('broken'), spec: { ...route('broken').spec, rules: 7 } });
    const follower = await bench.follow(await bench.leader()).synced();
    api.put('httproutes', route('later'));
    await until(() => follower.state.routes.has('HTTPRoute/shop/later'));
    await until(() => api.get('httproutes', 'shop/later').status);
  });

  it('starts without the Gateway API, and takes it up when it arrives', async () => {
    api.absent = new Set(['gatewayclasses', 'gateways', 'httproutes', 'referencegrants']);
    const replica = await bench.leader();
    expect(replica.plans.size).to.equal(0);
    api.absent.clear();
    await until(() => api.get('httproutes', 'shop/orders').status);
    expect(replica.plans.get('shop/edge').ports).to.deep.equal([{ port: 80, protocol: 'TCP' }]);
  });
});
