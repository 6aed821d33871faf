import { expect } from 'chai';
import { after, before, describe, it } from 'mocha';
import { admissionFailure } from './support/admissions.ts';
import { send } from './support/http.ts';
import { apply, deleteNamespace, get, kubectl, selected } from './support/kubectl.ts';
import { operatorPods } from './support/operator.ts';
import { ensureRelease, RELEASE, RELEASE_NAMESPACE, upgradeRelease } from './support/release.ts';
import { Shop } from './support/shop.ts';

const text = { type: 'string' };
const listOf = (items) => ({ type: 'array', items });
const fields = (properties, ...required) => ({ type: 'object', properties, required });
const selector = fields({ matchLabels: { type: 'object', additionalProperties: text } });
const endpoints = listOf(fields({ port: text, interval: { ...text, pattern: '^([0-9]+(ms|[smhdwy]))+$' } }));

/** The fields of the Prometheus Operator's kinds that the chart should need. Helm's apply refuses any other. */
const MONITOR_CRDS = Object.entries({
  ServiceMonitor: fields({ selector, endpoints }, 'selector', 'endpoints'),
  PodMonitor: fields(
    {
      selector,
      namespaceSelector: fields({ any: { type: 'boolean' } }),
      podTargetLabels: listOf(text),
      podMetricsEndpoints: endpoints,
    },
    'selector',
  ),
}).map(([kind, spec]) => {
  const [group, plural] = ['monitoring.coreos.com', `${kind.toLowerCase()}s`];
  const versions = [{ name: 'v1', served: true, storage: true, schema: { openAPIV3Schema: fields({ spec }, 'spec') } }];
  return {
    apiVersion: 'apiextensions.k8s.io/v1',
    kind: 'CustomResourceDefinition',
    metadata: { name: `${plural}.${group}` },
    spec: { group, scope: 'Namespaced', names: { kind, plural }, versions },
  };
});
const CRD_NAMES = MONITOR_CRDS.map(({ metadata }) => `crd/${metadata.name}`);

const specOf = async (object) => (await get('-n', RELEASE_NAMESPACE, object)).spec;
const namesOf = (pods) => pods.map((pod) => pod.name ?? pod.metadata.name);
const portOf = ({ spec }, wanted) => spec.containers[0].ports.find(({ name }) => name === wanted).containerPort;

async function scrape(address, port) {
  const { status, headers, body } = await send(`http://${address}:${port}/metrics`, { timeoutMs: 5000 });
  expect([status, headers['content-type'].split(';')[0]]).to.deep.equal([200, 'text/plain']);
  return body;
}

describe("the chart's NetworkPolicy and monitors, on the API server", () => {
  const shop = new Shop('network');

  before(async () => {
    await apply(MONITOR_CRDS);
    await kubectl('wait', ...CRD_NAMES, '--for=condition=Established');
    await upgradeRelease({ networkPolicy: { enabled: true }, serviceMonitor: { enabled: true } });
    await shop.open();
  });
  after(async () => {
    await Promise.all([deleteNamespace(shop.namespace), ensureRelease()]);
    await kubectl('delete', ...CRD_NAMES);
  });

  // Only kind enforces a NetworkPolicy.
  it('let admissions in, and proxies that start under them', async () => {
    expect(await admissionFailure()).to.equal(undefined);
    await apply(shop.route('later'));
    await shop.serves('later');
  });

  it("the policy selects the operators, opens each of their Service's ports, and snapshots to proxies alone", async () => {
    const { podSelector, ingress } = await specOf(`networkpolicy/${RELEASE}`);
    const pods = await selected('pods', podSelector.matchLabels, RELEASE_NAMESPACE);
    expect(namesOf(pods)).to.have.members(namesOf(await operatorPods()));
    const portsOf = (rule) => rule.ports.map(({ port, protocol }) => `${portOf(pods[0], port)}/${protocol}`);
    const served = (await specOf(`service/${RELEASE}`)).ports.map(({ targetPort, protocol }) => ({
      port: targetPort,
      protocol,
    }));
    expect(ingress.flatMap(portsOf)).to.have.members(portsOf({ ports: served }));

    const limited = ingress.filter(({ from }) => from);
    expect(limited.flatMap(portsOf)).to.deep.equal(['9444/TCP']);
    const [peer, ...others] = limited[0].from;
    expect([peer.namespaceSelector, others]).to.deep.equal([{}, []]);
    const proxies = await selected('pods', peer.podSelector.matchLabels, shop.namespace);
    expect(namesOf(proxies)).to.have.members(namesOf(await shop.proxies()));
    expect(proxies[0].spec.containers[0].args.join(' ')).to.match(/--operator=\S+:9444 /);
    expect(await selected('pods', peer.podSelector.matchLabels, RELEASE_NAMESPACE)).to.deep.equal([]);
  });

  it('the ServiceMonitor leads to the metrics of both operators', async () => {
    const monitor = await specOf(`servicemonitor/${RELEASE}`);
    const services = await selected('services', monitor.selector.matchLabels, RELEASE_NAMESPACE);
    expect(namesOf(services)).to.deep.equal([RELEASE]);
    const slices = await selected('endpointslices', { 'kubernetes.io/service-name': RELEASE }, RELEASE_NAMESPACE);
    const targets = slices.flatMap((slice) =>
      slice.endpoints.map(({ addresses }) => [
        addresses[0],
        slice.ports.find(({ name }) => name === monitor.endpoints[0].port).port,
      ]),
    );
    expect(targets).to.have.length(2);
    for (const [address, port] of targets) expect(await scrape(address, port)).to.include('plimsoll_operator_leader');
  });

  it('the PodMonitor leads to the metrics of both proxies, which have the labels that it copies', async () => {
    const monitor = await specOf(`podmonitor/${RELEASE}-proxies`);
    expect(monitor.namespaceSelector).to.deep.equal({ any: true });
    const pods = await selected('pods', monitor.selector.matchLabels, shop.namespace);
    expect(namesOf(pods)).to.have.members(namesOf(await shop.proxies()));
    for (const pod of pods) {
      expect(pod.metadata.labels).to.include.keys(monitor.podTargetLabels);
      const body = await scrape(pod.status.podIP, portOf(pod, monitor.podMetricsEndpoints[0].port));
      expect(body).to.match(/^plimsoll_.*network\/orders/m);
    }
  });
});
