import { readFileSync } from 'node:fs';
import { Certificate, Issuer } from '@kubernetes-models/cert-manager/cert-manager.io/v1';
import { expect } from 'chai';
import { describe, it } from 'mocha';
import { parse } from 'yaml';
import manifest from '../package.json' with { type: 'json' };
import { renderChart, template } from './support/chart.ts';
import { helm } from './support/helm.ts';
import { CHART } from './support/release.ts';

const KEY = '0123456789abcdef'.repeat(4);
const WITH_CERT_MANAGER = '--api-versions=cert-manager.io/v1';
const EVERYTHING = {
  networkPolicy: { enabled: true, metricsFrom: [{ namespaceSelector: {} }] },
  serviceMonitor: { enabled: true, labels: { release: 'prometheus' } },
  dataplane: { autoscaling: { enabled: true }, sessionPersistence: { sharedSecret: KEY } },
};

/** In another namespace than the usual one, which the chart must not take for granted. */
async function render(values: object = {}, ...flags: string[]) {
  const { text, ofKind } = await renderChart(values, '--namespace=edge', ...flags);
  return { text, ofKind, settings: parse(ofKind('ConfigMap')[0].data['operator.yaml']) };
}

async function refusal(values: object) {
  const { ok, stderr } = await template(values);
  expect(ok, JSON.stringify(values)).to.equal(false);
  expect(stderr).to.include('schema');
  return stderr;
}

/** `nest('a.b', 1)` is `{ a: { b: 1 } }`. */
function nest(path: string, value: unknown): any {
  return path.split('.').reduceRight((inner, name) => ({ [name]: inner }), value);
}

function leaves(value: any, path = ''): string[] {
  const children = value?.constructor === Object ? Object.keys(value) : [];
  return children.length === 0
    ? [path]
    : children.flatMap((name) => leaves(value[name], path ? `${path}.${name}` : name));
}

describe('the chart', () => {
  it('passes helm lint, and names the version of the package', async () => {
    await helm('lint', '--strict', CHART);
    expect(parse(await helm('show', 'chart', CHART)).appVersion).to.equal(manifest.version);
  });

  it('defaults to the image that hack/cluster loads, and warns that no registry has it', async () => {
    const notes = (...flags: string[]) => helm('install', 'plimsoll', CHART, '--dry-run=client', ...flags);
    expect((await render()).settings.dataplane.image).to.equal(`localhost/plimsoll:${manifest.version}`);
    expect(await notes()).to.include('is in no registry');
    expect(await notes('--set=image.repository=mine')).not.to.include('is in no registry');
  });

  it('renders the same twice', async () => {
    for (const [values, ...flags] of [[{}], [EVERYTHING, WITH_CERT_MANAGER]] as [object, ...string[]][]) {
      expect((await render(values, ...flags)).text).to.equal((await render(values, ...flags)).text);
    }
  });

  it('has each of its values in the manual', () => {
    const manual = readFileSync('docs/install.md', 'utf8');
    const named = [...manual.matchAll(/`([\w.*]+)`/g)].map(([, name]) => name!);
    const documented = named.flatMap((name) => ['operator', 'dataplane'].map((part) => name.replace('*', part)));
    const values = leaves(parse(readFileSync(`${CHART}/values.yaml`, 'utf8'))).filter((path) => path !== 'global');
    const covered = (path: string) =>
      documented.some((name) => path === name || (name.includes('.') && path.startsWith(`${name}.`)));
    expect(values.filter((path) => !covered(path))).to.deep.equal([]);
  });

  it("takes the rate limit store's password from a Secret only", async () => {
    const rateLimit = { existingSecret: 'valkey' };
    const values = (url: string) => ({ dataplane: { rateLimit, config: { rate_limit: { url } } } });
    const { dataplane } = (await render(values('rediss://edge@valkey.example:6380/1'))).settings;
    expect(dataplane.rateLimit).to.deep.equal(rateLimit);
    expect(await refusal(values('rediss://edge:password@valkey.example'))).to.include('rate_limit');
    expect((await template({ dataplane: { rateLimit } })).stderr).to.include('needs dataplane.config.rate_limit.url');
  });

  it('refuses to log a header that carries credentials, and names it', async () => {
    const values = (name: string) => nest('dataplane.config.access_log_headers', { request: ['Referer', name] });
    expect((await render(values('accept'))).settings.dataplane.config.access_log_headers.request).to.have.length(2);
    expect((await template(values('X-Api-Key'))).stderr).to.include(
      'request names X-Api-Key, which carries credentials',
    );
  });

  it('refuses a misspelt value at any depth, and names it', async () => {
    for (const path of [
      'dataplan',
      'image.tags',
      'operator.replica',
      'operator.resources.limit',
      'operator.resources.limits.memroy',
      'operator.securityContext.runAsNonroot',
      'dataplane.service.typ',
      'dataplane.sessionPersistence.sharedsecret',
      'dataplane.config.circuit_breaker.maxInflightRequests',
      'dataplane.config.session_persistence.secret_key',
    ]) {
      expect(await refusal(nest(path, '1'))).to.include(path.split('.').at(-1));
    }
  });

  it('refuses any two sources of the session key', async () => {
    const sources = [{ sharedSecret: KEY }, { existingSecret: 'mine' }, { sharedSecretFile: '/keys/key' }];
    const config = { session_persistence: { secret_key_file: '/keys/key' } };
    for (const [index, source] of sources.entries()) {
      expect(await refusal({ dataplane: { sessionPersistence: source, config } })).to.include('secret_key_file');
      for (const other of sources.slice(index + 1)) {
        const message = await refusal({ dataplane: { sessionPersistence: { ...source, ...other } } });
        expect(message).to.include(Object.keys(other)[0]).and.not.include(KEY);
      }
    }
  });

  it('takes one to three keys of 32 characters, not counting the space around them', async () => {
    const withKey = (text: string) => nest('dataplane.sessionPersistence.sharedSecret', text);
    const [short, long] = ['k'.repeat(31), 'k'.repeat(32)];
    for (const text of [short, ` ${short}\n`, ' '.repeat(40), `${long}\n${short}`, `${long}\n`.repeat(4)]) {
      expect(await refusal(withKey(text))).to.include('sharedSecret');
    }
    for (const text of [long, ` ${long}\n`, `${long}\r\n`.repeat(3)]) await render(withKey(text));
  });

  it('puts sharedSecret in a Secret and nowhere else', async () => {
    const { text, ofKind, settings } = await render(EVERYTHING);
    const [secret] = ofKind('Secret');
    expect(atob(secret.data.key)).to.equal(KEY);
    expect(text.replace(secret.data.key, '')).to.not.include(KEY).and.not.include(secret.data.key);
    expect(settings.sessionKey).to.deep.equal({ secretName: secret.metadata.name, generate: false });
  });

  it('has no master key when the proxies read a file, under either name of the value', async () => {
    for (const path of ['sessionPersistence.sharedSecretFile', 'config.session_persistence.secret_key_file']) {
      const { settings } = await render(nest(`dataplane.${path}`, '/keys/key'));
      expect(settings).to.not.have.property('sessionKey');
      expect(settings.dataplane.config.session_persistence).to.deep.equal({ secret_key_file: '/keys/key' });
    }
  });

  it('uses cert-manager if the cluster has it, unless told otherwise', async () => {
    const count = async (certManager: unknown, ...flags: string[]) =>
      (await render({ certificates: { certManager } }, ...flags)).ofKind('Certificate').length;
    expect(await count('auto')).to.equal(0);
    expect(await count('auto', WITH_CERT_MANAGER)).to.equal(2);
    expect(await count(false, WITH_CERT_MANAGER)).to.equal(0);
    expect(await count(true)).to.equal(2);
  });

  it("gives cert-manager manifests that fit its schemas, and lead from a CA to the operator's Secret", async () => {
    const { ofKind, settings } = await render({}, WITH_CERT_MANAGER);
    for (const issuer of ofKind('Issuer')) new Issuer(issuer).validate();
    for (const certificate of ofKind('Certificate')) new Certificate(certificate).validate();

    const issuerOf = ({ spec }: any) => ofKind('Issuer').find(({ metadata }) => metadata.name === spec.issuerRef.name);
    const storedIn = (secret: string) => ofKind('Certificate').find(({ spec }) => spec.secretName === secret);
    const leaf = storedIn(settings.certificate.issuedSecretName);
    const ca = storedIn(issuerOf(leaf).spec.ca.secretName);
    expect(leaf.spec.dnsNames).to.deep.equal(['plimsoll.edge.svc']);
    expect(ca.spec).to.nested.include({ isCA: true, 'privateKey.rotationPolicy': 'Never' });
    expect(issuerOf(ca).spec).to.deep.equal({ selfSigned: {} });
    expect(ofKind('ValidatingWebhookConfiguration')[0].metadata.annotations).to.deep.equal({
      'plimsoll.dev/issuer': 'cert-manager',
    });
  });

  it('adds a NetworkPolicy and monitors on request only', async () => {
    const [plain, full] = [await render(), await render(EVERYTHING)];
    for (const kind of ['NetworkPolicy', 'ServiceMonitor', 'PodMonitor']) {
      expect([plain.ofKind(kind).length, full.ofKind(kind).length], kind).to.deep.equal([0, 1]);
    }
    expect(full.ofKind('ServiceMonitor')[0].metadata.labels).to.include({ release: 'prometheus' });
  });

  it('grants nothing by wildcard, and no writes to Secrets outside its namespace', async () => {
    const { ofKind } = await render(EVERYTHING);
    expect(JSON.stringify([...ofKind('Role'), ...ofKind('ClusterRole')].map(({ rules }) => rules))).to.not.include('*');
    const onSecrets = ofKind('ClusterRole')[0].rules.filter(({ resources }: any) => resources.includes('secrets'));
    expect(onSecrets.flatMap(({ verbs }: any) => verbs)).to.have.members(['get', 'list', 'watch']);
  });

  it('puts the operator on the host network on request, with a rollout that needs no spare node', async () => {
    const ports = { webhook: 10_260, snapshots: 9444, metrics: 19_090 };
    const { ofKind, settings } = await render({ operator: { hostNetwork: true, ports: { webhook: ports.webhook } } });
    const { strategy, template: pod } = ofKind('Deployment')[0].spec;
    expect(pod.spec).to.include({ hostNetwork: true, dnsPolicy: 'ClusterFirstWithHostNet' });
    expect(pod.spec.containers[0].ports.map(({ containerPort }) => containerPort)).to.deep.equal(Object.values(ports));
    expect(settings.ports).to.deep.equal(ports);
    expect(strategy.rollingUpdate).to.deep.equal({ maxUnavailable: 1, maxSurge: 0 });
    expect((await render()).ofKind('Deployment')[0].spec.template.spec).to.not.have.property('hostNetwork');
  });

  it('refuses ports that the operator could not open', async () => {
    expect(await refusal(nest('operator.ports.webhook', 443))).to.include('webhook');
    for (const clash of [
      template(nest('operator.ports.webhook', 9444)),
      template({}, '--set=operator.ports.metrics=9443'),
    ]) {
      expect((await clash).stderr).to.include('three different ports');
    }
  });

  it('has the default ports and roles when values are reused from a release without them', async () => {
    const { ofKind, settings } = await render({ rbac: null, operator: { ports: null, hostNetwork: null } });
    expect(settings.ports).to.deep.equal((await render()).settings.ports);
    expect(ofKind('ClusterRole')).to.have.length(3);
    expect((await render({ rbac: { aggregateRoles: false } })).ofKind('ClusterRole')).to.have.length(1);
  });

  it("hands image, scheduling and volume values to the operator's pods", async () => {
    const digest = `sha256:${'0'.repeat(64)}`;
    const operator = {
      nodeSelector: { pool: 'system' },
      tolerations: [{ operator: 'Exists' }],
      priorityClassName: 'high',
      extraEnv: [{ name: 'NODE_OPTIONS', value: '--max-old-space-size=99' }],
      extraVolumes: [{ name: 'extra', emptyDir: {} }],
      extraVolumeMounts: [{ name: 'extra', mountPath: '/extra' }],
    };
    const imagePullSecrets = [{ name: 'pull' }];
    const { ofKind, settings } = await render({
      image: { repository: 'mirror/p', digest },
      imagePullSecrets,
      operator,
    });
    const pod = ofKind('Deployment')[0].spec.template.spec;
    const { nodeSelector, tolerations, priorityClassName } = operator;
    expect(pod).to.deep.include({ nodeSelector, tolerations, priorityClassName, imagePullSecrets });
    expect(pod.volumes).to.deep.include.members(operator.extraVolumes);
    expect(pod.containers[0]).to.deep.include({ image: `mirror/p@${digest}`, env: operator.extraEnv });
    expect(pod.containers[0].volumeMounts).to.deep.include.members(operator.extraVolumeMounts);
    expect(settings.dataplane).to.deep.include({ image: `mirror/p@${digest}`, imagePullSecrets });
  });
});
