import { expect } from 'chai';
import { describe, it } from 'mocha';
import { parse } from 'yaml';
import { RESERVED_LABELS } from '../../crds/pod-metadata.ts';
import { YAML_DIALECT } from '../../platform/yaml-dialect.ts';
import { ACCEPTED_ENTRY, readAccepted } from './accepted-gateway.ts';
import { withParameters } from './parameters.ts';
import { contextWith, render } from './testing/fixtures.ts';

const merged = (parameters, values = {}) => withParameters(contextWith(values).dataplane, parameters);
const rendered = (parameters, values = {}) => render({}, merged(parameters, values));
const withConfig = (config) => ({ config: { ...contextWith().dataplane.config, ...config } });
const configOf = ({ ConfigMap }) => parse(ConfigMap.data['config.yaml'], YAML_DIALECT).dataplane.config;
const podsOf = (parameters, values?) => rendered(parameters, values).Deployment.spec.template;

describe("a Gateway's parameters", () => {
  it('are merged as by Helm: maps by key, lists whole, and null removes', () => {
    const release = {
      service: { type: 'LoadBalancer', annotations: { a: '1', b: '2' }, loadBalancerSourceRanges: ['10.0.0.0/8'] },
      nodeSelector: { pool: 'edge' },
    };
    const before = structuredClone(contextWith(release).dataplane);
    const { service, resources, nodeSelector, replicas, affinity } = merged(
      {
        service: { annotations: { b: null, c: '3' }, loadBalancerSourceRanges: ['192.0.2.0/24'] },
        resources: { requests: { cpu: 0.5 }, limits: null },
        nodeSelector: null,
        replicas: null,
        affinity: { podAffinity: null },
      },
      release,
    );
    expect(service).to.deep.equal({
      type: 'LoadBalancer',
      annotations: { a: '1', c: '3' },
      loadBalancerSourceRanges: ['192.0.2.0/24'],
    });
    expect(resources).to.deep.equal({ requests: { cpu: 0.5, memory: '128Mi' } });
    expect([nodeSelector, replicas, affinity]).to.deep.equal([undefined, undefined, {}]);
    expect(contextWith(release).dataplane).to.deep.equal(before);
  });

  it('replace no pod unless they change one', () => {
    for (const parameters of [
      {},
      { replicas: 5, autoscaling: { enabled: true }, podDisruptionBudget: { enabled: false } },
      { service: { type: 'ClusterIP', labels: { a: 'b' }, annotations: { c: 'd' } } },
      { config: { log_level: 'info', shutdown: { drain_seconds: 25 }, trusted_proxies: [] }, podLabels: {} },
    ]) {
      expect(podsOf(parameters), JSON.stringify(parameters)).to.deep.equal(render().Deployment.spec.template);
    }
    const config = { workers: 2, transport: 'node' };
    expect(podsOf({ config })).to.deep.equal(podsOf({ config }, withConfig({ transport: 'direct' })));
    expect(podsOf({ config: { trusted_proxies: ['10.0.0.0/8'] } })).to.not.deep.equal(podsOf({}));
  });

  it('also change what follows from the config', () => {
    const { spec } = podsOf({ config: { shutdown: { delay_seconds: 40 } }, resources: { limits: { cpu: 1.5 } } });
    expect(spec.terminationGracePeriodSeconds).to.equal(70);
    expect(spec.containers[0].env).to.deep.include({ name: 'PLIMSOLL_CPU_LIMIT', value: '2' });
  });

  it('keep text as text in the config file', () => {
    expect(configOf(rendered({ config: { zone: 'no' } })).zone).to.equal('no');
  });

  it("turn off the release's PROXY protocol if they trust nobody", () => {
    const release = withConfig({ proxy_protocol: true, trusted_proxies: ['10.0.0.0/8'] });
    expect(configOf(rendered({ config: { trusted_proxies: [] } }, release)).proxy_protocol).to.equal(false);
    expect(configOf(rendered({ config: { trusted_proxies: ['::1'] } }, release)).proxy_protocol).to.equal(true);
  });

  it("get the release's password and CA only with the release's store", () => {
    const rate_limit = { url: 'rediss://valkey', password_file: '/store/password', ca_file: '/store/ca.crt' };
    const storeOf = (own) => merged({ config: { rate_limit: own } }, withConfig({ rate_limit })).config.rate_limit;
    expect(storeOf({ url: 'redis://mine' })).to.deep.equal({ url: 'redis://mine' });
    expect(storeOf({ url: rate_limit.url, timeout_ms: 5 })).to.deep.equal({ ...rate_limit, timeout_ms: 5 });
  });

  it("cannot set any of the operator's own labels", () => {
    expect(RESERVED_LABELS).to.include.members(Object.keys(render().Deployment.spec.template.metadata.labels));
  });

  it("cannot be bypassed by an annotation of the Gateway's infrastructure", () => {
    const key = 'container.apparmor.security.beta.kubernetes.io/proxy';
    const { Deployment } = render({ annotations: { [key]: 'unconfined' } }, { podAnnotations: { [key]: 'ours' } });
    expect(Deployment.spec.template.metadata.annotations[key]).to.equal('ours');
  });
});

describe('the stored copy of an accepted Gateway', () => {
  const read = (text) => readAccepted({ data: { [ACCEPTED_ENTRY]: text } });
  const listeners = '"listeners":[{"name":"http","port":80,"protocol":"HTTP"}]';
  const ref = '"infrastructure":{"parametersRef":{"group":"plimsoll.dev","kind":"GatewayParameters","name":"p"}}';
  const withSpec = (spec) =>
    `{"uid":"a","generation":2,"spec":{${listeners},${ref}},` +
    `"parameters":{"uid":"b","generation":3,"creationTimestamp":"2026-01-01T00:00:00Z","spec":${spec}}}`;

  it('opens as 0.3.0 and 0.4.0 wrote it', () => {
    for (const text of [
      `{"uid":"a","generation":2,"address":"192.0.2.1","spec":{"gatewayClassName":"plimsoll",${listeners}}}`,
      withSpec('{"replicas":1,"service":{"type":"ClusterIP"}}'),
    ]) {
      expect(read(text)).to.deep.equal(JSON.parse(text));
    }
  });

  it('is not used if its parameters were removed, or set what GatewayParameters cannot', () => {
    expect(read(`{"spec":{${listeners},${ref}}}`)).to.equal(undefined);
    expect(read(withSpec('{"image":"mine"}'))).to.equal(undefined);
    expect(read(withSpec('{"config":{"external_names":["*"]}}'))).to.equal(undefined);
    expect(read(withSpec('"text"'))).to.equal(undefined);
  });
});
