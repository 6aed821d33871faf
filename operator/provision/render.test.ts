import { expect } from 'chai';
import { describe, it } from 'mocha';
import { replicasFor } from './render.ts';
import { contextWith, render } from './testing/fixtures.ts';

const template = (...args: Parameters<typeof render>) => render(...args).Deployment.spec.template;
const { config } = contextWith().dataplane;

describe("a Gateway's objects", () => {
  it('replace pods for a new config or ServiceAccount, but not for a listener or a CA', () => {
    expect(template({ ports: [{ port: 53, protocol: 'UDP' }] }, {}, 'another CA')).to.deep.equal(template());
    expect(template({}, { config: { ...config, log_level: 'debug' } })).to.not.deep.equal(template());
    expect(template({}, {}, undefined, 'successor')).to.not.deep.equal(template());
  });

  it("keep the Gateway's rate limits apart from those of its namesake in another cluster", () => {
    const file = (store) =>
      render({ uid: 'u-1' }, { config: { ...config, rate_limit: store } }).ConfigMap.data['config.yaml'];
    expect(file({ url: 'redis://valkey' })).to.include('key_prefix: plimsoll:u-1\n');
    expect(file({ url: 'redis://valkey', key_prefix: 'both' })).to.include('key_prefix: both\n');
    expect(file(undefined)).to.not.include('key_prefix');
  });

  it("carry the infrastructure's labels, which outrank the chart's and cannot break the selectors", () => {
    const labels = { team: 'edge', 'app.kubernetes.io/name': 'mine', 'app.kubernetes.io/managed-by': 'me' };
    const objects = render(
      { labels, annotations: { note: 'gateway', 'plimsoll.dev/gateway': 'other' } },
      { podLabels: { team: 'chart' }, service: { type: 'ClusterIP', annotations: { note: 'chart', extra: '1' } } },
    );
    for (const { metadata } of [...Object.values<any>(objects), objects.Deployment.spec.template]) {
      expect(metadata.labels).to.include({ team: 'edge', 'app.kubernetes.io/managed-by': 'plimsoll' });
      expect(metadata.labels).to.include(objects.Service.spec.selector);
      expect(metadata.annotations).to.include({ note: 'gateway', 'plimsoll.dev/gateway': 'web' });
    }
    expect(objects.Service.metadata.annotations).to.include({ extra: '1' });
  });

  it('replace no pod for an annotation that only a load balancer, DNS or a deployment tool reads', () => {
    for (const key of [
      'service.beta.kubernetes.io/aws-load-balancer-scheme',
      'service.beta.kubernetes.io/azure-dns-label-name',
      'service.kubernetes.io/topology-mode',
      'networking.gke.io/load-balancer-type',
      'cloud.google.com/l4-rbs',
      'load-balancer.hetzner.cloud/location',
      'loadbalancer.openstack.org/proxy-protocol',
      'metallb.universe.tf/address-pool',
      'metallb.io/loadBalancerIPs',
      'lbipam.cilium.io/ips',
      'external-dns.alpha.kubernetes.io/hostname',
      'cert-manager.io/cluster-issuer',
      'argocd.argoproj.io/sync-wave',
    ]) {
      const { Deployment, Service } = render({ annotations: { [key]: 'x' } });
      expect(Deployment.spec.template, key).to.deep.equal(template());
      expect(Service.metadata.annotations).to.include({ [key]: 'x' });
    }
  });

  it('give the pods every other annotation', () => {
    const keys = ['key1', 'linkerd.io/inject', 'eks.amazonaws.com/role-arn', 'networking.gke.io/interfaces'];
    const annotations = Object.fromEntries(keys.map((key) => [key, 'x']));
    expect(template({ annotations }).metadata.annotations).to.include(annotations);
  });

  it('tell the proxy its CPU limit, if it has one', () => {
    const env = (limits) => template({}, { resources: { limits } }).spec.containers[0].env;
    expect(env({ cpu: '7500m' })).to.deep.equal([{ name: 'PLIMSOLL_CPU_LIMIT', value: '8' }]);
    expect(env({ memory: '1Gi' }).map(({ name }) => name)).to.deep.equal(['NODE_OPTIONS']);
  });

  it("keep the client's address, and set only the fields that the Service's type allows", () => {
    const spec = (type) =>
      render({}, { service: { ...contextWith().dataplane.service, type, loadBalancerClass: 'nlb' } }).Service.spec;
    expect(spec('LoadBalancer')).to.include({ externalTrafficPolicy: 'Local', loadBalancerClass: 'nlb' });
    expect(spec('NodePort')).to.include({ externalTrafficPolicy: 'Local' }).and.not.have.property('loadBalancerClass');
    expect(spec('ClusterIP')).to.have.keys('type', 'selector', 'ports');
  });

  it('give TCP and UDP on one port different names', () => {
    const { ports } = render({ ports: ['TCP', 'UDP'].map((protocol) => ({ port: 53, protocol })) }).Service.spec;
    expect(ports.map(({ name }) => name)).to.deep.equal(['tcp-53', 'udp-53']);
  });

  it('let a pod finish its delay and its drain, and never take one away before its successor is ready', () => {
    const { spec } = render({}, { config: { shutdown: { delay_seconds: 20, drain_seconds: 100 } } }).Deployment;
    expect(spec.template.spec.terminationGracePeriodSeconds).to.be.above(120);
    expect(spec.strategy.rollingUpdate.maxUnavailable).to.equal(0);
  });

  it('share the heap between the threads', () => {
    const env = (limits, more = {}) => template({}, { resources: { limits }, ...more }).spec.containers[0].env;
    const percent = (...args: Parameters<typeof env>) => env(...args)[0].value.split('=')[1];
    expect(percent({ memory: '1Gi' })).to.equal('14');
    expect(percent({ memory: '1Gi', cpu: '1500m' })).to.equal('23');
    expect(percent({ memory: '1Gi', cpu: 8 })).to.equal('7');
    expect(percent({ memory: '1Gi', cpu: 8 }, { config: { ...config, workers: 1 } })).to.equal('35');
    expect(env({})).to.deep.equal([]);
    const extraEnv = [{ name: 'NODE_OPTIONS', value: 'mine' }];
    expect(env({ memory: '1Gi' }, { extraEnv })).to.deep.equal(extraEnv);
  });

  it("open low ports beside the user's own sysctls", () => {
    const sysctls = [{ name: 'net.ipv4.tcp_syncookies', value: '1' }];
    expect(template({}, { podSecurityContext: { sysctls } }).spec.securityContext.sysctls).to.deep.equal([
      { name: 'net.ipv4.ip_unprivileged_port_start', value: '0' },
      ...sysctls,
    ]);
  });

  it("spread each Gateway's pods on their own, unless the rule has a selector", () => {
    const rules = [{ maxSkew: 1 }, { maxSkew: 2, labelSelector: {} }];
    const [ours, users] = template({}, { topologySpreadConstraints: rules }).spec.topologySpreadConstraints;
    expect(ours.labelSelector.matchLabels).to.include({ 'gateway.networking.k8s.io/gateway-name': 'web' });
    expect(users).to.deep.equal(rules[1]);
  });

  it('have a budget and an autoscaler only if enabled', () => {
    const always = ['ServiceAccount', 'ConfigMap', 'Deployment', 'Service'];
    expect(render()).to.have.keys(...always, 'PodDisruptionBudget');
    expect(render({}, { podDisruptionBudget: { enabled: false }, autoscaling: { enabled: true } })).to.have.keys(
      ...always,
      'HorizontalPodAutoscaler',
    );
  });
});

describe('the replica count', () => {
  const count = (values, autoscaled, current?) => replicasFor(contextWith(values).dataplane, autoscaled, current);

  it('is the configured one', () => {
    expect([count({}, false), count({}, false, 7), count({ replicas: 0 }, false, 7)]).to.deep.equal([2, 2, 0]);
  });

  it('stays as it is under an autoscaler, or when none is configured', () => {
    const autoscaling = { enabled: true, minReplicas: 3 };
    expect([count({}, true, 7), count({ autoscaling }, false, 7), count({ replicas: null }, false, 7)]).to.deep.equal([
      7, 7, 7,
    ]);
    expect([count({}, true), count({ autoscaling }, false), count({ replicas: null }, false)]).to.deep.equal([2, 3, 1]);
  });
});
