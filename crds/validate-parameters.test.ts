import { readFileSync } from 'node:fs';
import { expect } from 'chai';
import { describe, it } from 'mocha';
import { parse } from 'yaml';
import { schema } from './gatewayparameters-schema.generated.ts';
import { validateParameters } from './validate-parameters.ts';
import { fieldPath } from './validate.ts';

const { dataplane } = parse(readFileSync(new URL('../charts/plimsoll/values.yaml', import.meta.url), 'utf8'));
const pathsOf = (problems) => problems.map(({ path }) => fieldPath(path.slice(1)));
const spread = { maxSkew: 1, topologyKey: 'zone', whenUnsatisfiable: 'DoNotSchedule' };

describe('validating GatewayParameters', () => {
  it("accepts the chart's own values for each field, and nulls", () => {
    const fields = Object.keys(schema.properties.spec.properties).filter((field) => field !== 'config');
    const { trusted_proxies, proxy_protocol, shutdown, circuit_breaker } = dataplane.config;
    for (const spec of [
      {},
      Object.fromEntries(fields.map((field) => [field, dataplane[field]])),
      { config: { trusted_proxies, proxy_protocol, shutdown, circuit_breaker } },
      { replicas: null, resources: { limits: { memory: null } }, podLabels: { team: null }, affinity: null },
      { resources: { requests: { cpu: 0.5, memory: '1G' }, limits: { cpu: '500m', memory: '1Gi' } } },
      { podDisruptionBudget: { maxUnavailable: '100%' }, podAnnotations: { 'Example.com/Note': 'any text' } },
      { config: { proxy_protocol: true, trusted_proxies: ['10.0.0.1', '2001:db8::/32'] } },
    ]) {
      const { errors, warnings } = validateParameters(spec);
      expect([...errors, ...warnings], JSON.stringify(spec)).to.deep.equal([]);
    }
  });

  const apparmor = 'container.apparmor.security.beta.kubernetes.io/proxy';
  for (const [path, spec] of [
    ...['image', 'extraVolumes', 'extraEnv', 'securityContext', 'priorityClassName', 'constructor'].map((field) => [
      field,
      { [field]: null },
    ]),
    ['service.externalIPs', { service: { externalIPs: ['192.0.2.1'] } }],
    ['config.admin', { config: { admin: { address: '0.0.0.0' } } }],
    ['config.admin.address', { config: { 'admin.address': '0.0.0.0' } }],
    ['config.session_persistence', { config: { session_persistence: { secret_key_file: '/key' } } }],
    ['config.external_names', { config: { external_names: ['*.example.com'] } }],
    ...['password_file', 'ca_file', 'key_prefix'].map((field) => [
      `config.rate_limit.${field}`,
      { config: { rate_limit: { [field]: '/x' } } },
    ]),
    ['config.trusted_proxies[1]', { config: { trusted_proxies: ['10.0.0.0/8', '10.0.0.0/33'] } }],
    ['config.access_log_headers.request[1]', { config: { access_log_headers: { request: ['accept', 'Cookie'] } } }],
    ['config.access_log_headers.response[0]', { config: { access_log_headers: { response: ['x-auth-token'] } } }],
    ['config.tracing.endpoint', { config: { tracing: { endpoint: 'http://collector' } } }],
    ['config.proxy_protocol', { config: { proxy_protocol: true } }],
    ['autoscaling.minReplicas', { autoscaling: { minReplicas: 3, maxReplicas: 2 } }],
    ...[-1, '1', '101%'].map((maxUnavailable) => [
      'podDisruptionBudget.maxUnavailable',
      { podDisruptionBudget: { maxUnavailable } },
    ]),
    ['service.loadBalancerSourceRanges[0]', { service: { loadBalancerSourceRanges: ['192.0.2.1'] } }],
    ['service.loadBalancerSourceRanges[0]', { service: { loadBalancerSourceRanges: ['office'] } }],
    ['service.labels.app.kubernetes.io/component', { service: { labels: { 'app.kubernetes.io/component': 'a' } } }],
    ['service.annotations.plimsoll.dev/gateway', { service: { annotations: { 'plimsoll.dev/gateway': 'other' } } }],
    ['resources.requests.memory', { resources: { requests: { memory: '1GB' } } }],
    ['resources.requests.memory', { resources: { requests: { memory: ['1Gi'] } } }],
    ['resources.requests.cpu', { resources: { requests: { cpu: 2 }, limits: { cpu: '1500m' } } }],
    ['resources.limits.cpu', { resources: { limits: { cpu: 0 } } }],
    ['resources.limits.cpus', { resources: { limits: { cpus: 1 } } }],
    ['nodeSelector.a/b/c', { nodeSelector: { 'a/b/c': 'd' } }],
    ['topologySpreadConstraints[1]', { topologySpreadConstraints: [spread, { ...spread, maxSkew: 2 }] }],
    ['podLabels.team', { podLabels: { team: 'web shop' } }],
    ['podLabels.pod-template-hash', { podLabels: { 'pod-template-hash': 'a' } }],
    [`podAnnotations.${apparmor}`, { podAnnotations: { [apparmor]: 'unconfined' } }],
    [`podAnnotations.${apparmor}`, { podAnnotations: { [apparmor]: null } }],
    ['podAnnotations.sidecar.istio.io/proxyImage', { podAnnotations: { 'sidecar.istio.io/proxyImage': 'mine' } }],
  ]) {
    it(`refuses ${JSON.stringify(spec)}`, () => {
      expect(pathsOf(validateParameters(spec).errors)).to.deep.equal([path]);
    });
  }

  it('warns of settings that another one turns off', () => {
    const service = { type: 'NodePort', loadBalancerSourceRanges: ['10.0.0.0/8'] };
    const { errors, warnings } = validateParameters({ replicas: 3, autoscaling: { enabled: true }, service });
    expect([errors, pathsOf(warnings)]).to.deep.equal([[], ['replicas', 'service.loadBalancerSourceRanges']]);
  });
});
