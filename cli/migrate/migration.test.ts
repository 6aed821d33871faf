import { expect } from 'chai';
import { before, describe, it } from 'mocha';
import { selfSigned } from '../../platform/testing/key-pair.ts';
import { isError } from '../finding.ts';
import { OfflineCluster } from '../local/offline-cluster.ts';
import { review } from '../local/review.ts';
import { readManifests } from '../manifests/reading.ts';
import { readIngresses } from './ingress.ts';
import { migrateIngresses } from './migration.ts';
import { ingress, secret, service } from './testing/objects.ts';

function read(items) {
  const { manifests, ingresses, findings } = readManifests('in.json', JSON.stringify({ kind: 'List', items }), true);
  expect(findings.filter(isError)).to.eql([]);
  return { ingresses, manifests: new Map(manifests.map((manifest) => [manifest.title, manifest])) };
}

/** Also asserts that `check` accepts the result. */
function migrate(given, options = {}, release = {}) {
  const items = [...given, ...service('a'), ...service('b')];
  const { ingresses, manifests } = read(items);
  const { objects, report } = migrateIngresses(readIngresses(ingresses), manifests, options);
  const cluster = new OfflineCluster(release);
  cluster.replace(read([...items, ...objects]).manifests);
  expect([...cluster.manifests.values()].flatMap((manifest) => review(cluster, manifest)).filter(isError)).to.eql([]);
  const all = (kind): any[] => objects.filter((object) => object.kind === kind);
  const rules = all('HTTPRoute').flatMap(({ spec }) => spec.rules);
  const open = rules.filter(
    ({ backendRefs, filters }) => backendRefs && !filters?.[0].extensionRef?.name.endsWith('-closed'),
  );
  return { objects, all, rules, open, text: report.lines().join('\n'), needsPerson: report.needsPerson };
}

const configMap = (data) => ({
  apiVersion: 'v1',
  kind: 'ConfigMap',
  metadata: { name: 'ingress-nginx-controller' },
  data,
});
const since = (year, more = {}) => ({ metadata: { creationTimestamp: `${year}-01-01T00:00:00Z` }, ...more });
const tls = (name) => ({ tls: [{ hosts: [`${name}.test`], secretName: 'cert' }] });

describe('a migration', () => {
  let pair;
  before(async () => {
    const { cert, key } = await selfSigned('x.test');
    pair = { 'tls.crt': cert, 'tls.key': key, 'ca.crt': cert };
  });

  for (const annotations of [
    { 'whitelist-source-range': '10.0.0.0/33' },
    { 'whitelist-source-range': '' },
    { 'whitelist-source-rnage': '10.0.0.0/8' },
    { 'auth-type': 'digest', 'auth-secret': 'users' },
    { 'auth-secret': 'users' },
    { 'auth-url': 'https://$http_x_sso/check' },
    { 'auth-url': 'http://b.shop.svc/check', 'auth-snippet': 'proxy_set_header A b;' },
    { 'auth-url': 'http://b.shop.svc/check', 'whitelist-source-range': '10.0.0.0/8', satisfy: 'any' },
    { 'auth-tls-secret': 'shop/ca' },
    { 'enable-modsecurity': 'true' },
    { 'limit-rps': 'ten' },
    { 'configuration-snippet': 'more_set_headers "A: b"; # fine\nif ($x) { return 403; }' },
    { 'server-snippet': 'location /admin { allow 10.0.0.0/8; deny all; }' },
    { 'server-snippet': 'location /admin { deny all; ' },
    { 'server-snippet': 'location /admin { deny all; }', 'use-regex': 'true' },
    { 'server-snippet': 'location ~ /(?!a) { deny all; }' },
    { 'server-snippets': 'deny all;' },
    { 'configuration-snippet': 'allow 10.0.0.1; deny 10.0.0.0/8;' },
    { 'configuration-snippet': 'deny 10.0.0.0/33;' },
    { 'configuration-snippet': 'return 444;' },
    { 'configuration-snippet': 'rewrite ^/a /b break;' },
    { 'limit-connections': '1', 'limit-whitelist': 'office' },
    { 'rewrite-target': '/$host/x' },
    { 'traefik.ingress.kubernetes.io/router.middlewares': 'sso@file' },
    { 'ingress.kubernetes.io/auth-type': 'basic' },
  ]) {
    it(`closes the rules for ${JSON.stringify(annotations)}`, () => {
      const { rules, open, text } = migrate([ingress('x', { '/': 'a' }, annotations)]);
      expect([rules.length, open.length]).to.eql([1, 0]);
      expect(text).to.include('not carried, closed');
    });
  }

  it("closes a whole host for a server snippet, and every host for the ConfigMap's guard", () => {
    const other = ingress('y', { '/y': 'b' }, {}, { host: 'x.test' });
    expect(migrate([ingress('x', { '/': 'a' }, { 'server-snippet': 'internal;' }), other]).open).to.eql([]);
    expect(migrate([other, configMap({ 'block-user-agents': 'bot' })]).open).to.eql([]);
  });

  it('closes a host for a location that shares requests with a path, or a second snippet with a guard', () => {
    const located = (location) => ingress('x', { '/a/b': 'a' }, { 'server-snippet': `${location} { deny all; }` });
    for (const location of ['location /a', 'location ~ b$', 'location = /a/b'])
      expect(migrate([located(location)]).open, location).to.eql([]);
    const second = ingress('w', { '/w': 'b' }, { 'server-snippet': 'deny all;' }, { host: 'x.test' });
    expect(migrate([located('location /c'), second]).open).to.eql([]);
  });

  it('needs nobody for what ingress-nginx ignores', () => {
    const ignored = { 'preserve-host': 'true', 'server-snippets': 'proxy_http_version 1.1;' };
    const { rules, needsPerson } = migrate([
      ingress('x', { '/': 'a' }, { ...ignored, 'enable-cors': 'true', 'cors-allow-origin': 'app.test' }),
    ]);
    expect([rules[0].filters, needsPerson]).to.eql([undefined, false]);
  });

  it("gives each of ExternalDNS's targets a Gateway", () => {
    const target = 'external-dns.alpha.kubernetes.io/target';
    const { all, needsPerson } = migrate([
      ingress('x', { '/': 'a' }, { [target]: 'edge.test' }),
      ingress('y', { '/': 'b' }),
    ]);
    const targets = new Map(all('Gateway').map(({ metadata }) => [metadata.name, metadata.annotations[target]]));
    expect(all('HTTPRoute').map(({ spec }) => targets.get(spec.parentRefs[0].name))).to.eql(['edge.test', undefined]);
    expect([targets.size, needsPerson]).to.eql([2, false]);
    const beside = migrate([
      ingress('x', { '/': 'a' }, { [target]: 'edge.test' }),
      ingress('y', { '/': 'a' }, {}, { host: '*.test' }),
    ]);
    expect([beside.all('Gateway').length, beside.needsPerson]).to.eql([1, true]);
  });

  it('calls an auth service outside the cluster with verified TLS, once its name is allowed', () => {
    const items = [ingress('x', { '/': 'a' }, { 'auth-url': 'https://sso.elsewhere.test/check' })];
    const { all, text } = migrate(items, {}, { externalNames: ['sso.elsewhere.test'] });
    const [{ metadata, spec }] = all('Service');
    expect(spec.externalName).to.equal('sso.elsewhere.test');
    expect(all('RouteFilter')[0].spec.externalAuth.backendRef).to.eql({ name: metadata.name, port: 443 });
    expect(all('BackendTLSPolicy')[0].spec.validation.hostname).to.equal('sso.elsewhere.test');
    expect(text).to.match(/not carried: .* add sso.elsewhere.test to the Helm value/);
  });

  it("prints a Certificate for tls-acme if it is given cert-manager's default issuer", () => {
    const items = [ingress('x', { '/': 'a' }, { 'kubernetes.io/tls-acme': 'true' }, tls('x')), secret('cert', pair)];
    expect(migrate(items).needsPerson).to.equal(true);
    const { all, needsPerson } = migrate(items, { defaultClusterIssuer: 'acme' });
    expect([all('Certificate')[0].spec.issuerRef.name, needsPerson]).to.eql(['acme', false]);
  });

  it('closes the literal prefix of a pattern that RE2 lacks', () => {
    const { rules, open } = migrate([ingress('x', { '/admin/(?!x)': 'a' }, { 'use-regex': 'true' })]);
    expect([rules[0].matches[0].path.value, open]).to.eql(['(?i)/admin/.*', []]);
  });

  it("ranks patterns of one length in nginx's order", () => {
    const { rules } = migrate([ingress('x', { '/api/..': 'a', '/api/v1': 'b' }, { 'use-regex': 'true' })]);
    expect(rules.map(({ matches }) => matches[0].path.value)).to.eql(['(?i)/api/v1.*$', '(?i)/api/...*']);
  });

  it('gives a path to the older Ingress, and closes it if none is older', () => {
    const pairOf = (x, y) => [
      ingress('x', { '/': 'a' }, {}, x),
      ingress('y', { '/': 'b' }, {}, { ...y, host: 'x.test' }),
    ];
    expect(migrate(pairOf(since(2020), since(2021))).open.map(({ backendRefs }) => backendRefs[0].name)).to.eql(['a']);
    expect(migrate(pairOf({}, {})).open).to.eql([]);
  });

  it('reports two policies for one Service', () => {
    const { all, text } = migrate([
      ingress('x', { '/': 'a' }, { 'upstream-hash-by': '$http_x_tenant' }, since(2020)),
      ingress('y', { '/': 'a' }, { affinity: 'cookie' }, since(2021)),
    ]);
    expect(all('BackendLBPolicy').map(({ spec }) => spec.loadBalancing.consistentHash)).to.eql([
      { keyType: 'Header', headerName: 'x-tenant' },
    ]);
    expect(text).to.match(/not carried: Ingress shop\/y: \S+affinity: Service shop\/a has one policy.*shop\/x/);
  });

  it("gives a canary its weight, and its main Ingress's sessions and guards", () => {
    const { all, rules } = migrate([
      ingress('x', { '/': 'a' }, { affinity: 'cookie', 'whitelist-source-range': '10.0.0.0/8' }),
      ingress('y', { '/': 'b' }, { canary: 'true', 'canary-weight': '20' }, { host: 'x.test' }),
    ]);
    expect(rules.map(({ backendRefs, filters }) => [backendRefs.map(({ weight }) => weight), filters.length])).to.eql([
      [[80, 20], 1],
    ]);
    expect(all('BackendLBPolicy').map(({ metadata }) => metadata.name)).to.eql(['a', 'b']);
  });

  it("keeps within Gateway API's bounds, in any order of input", () => {
    const paths = Object.fromEntries(Array.from({ length: 40 }, (_, index) => [`/p${index}`, 'a']));
    const items = [
      ...Array.from({ length: 70 }, (_, index) => ingress(`h${index}`, { '/': 'a' }, {}, tls(`h${index}`))),
      ingress('x'.repeat(253), paths, { 'proxy-body-size': '1m' }, { host: 'x.test', ...tls('x') }),
      ingress('moved', {}, { 'permanent-redirect': 'https://x.test/' }, { metadata: { namespace: 'other' } }),
      secret('cert', pair),
    ];
    const { objects, all, needsPerson } = migrate(items);
    expect([all('ListenerSet').length, all('ReferenceGrant').length, needsPerson]).to.eql([1, 2, false]);
    expect(migrate(items.toReversed()).objects).to.eql(objects);
  });

  it('gives a host with client certificates a Gateway of its own, and serves it only there', () => {
    const { all } = migrate([
      ingress('x', { '/': 'a' }, { 'auth-tls-secret': 'shop/cert', 'ssl-redirect': 'false' }, tls('x')),
      ingress('y', { '/': 'b' }, {}, tls('y')),
      secret('cert', pair),
    ]);
    const [checking, ...others] = all('Gateway').filter(({ spec }) => spec.tls?.frontend);
    expect([others, all('Gateway').length]).to.eql([[], 2]);
    expect(all('HTTPRoute').find(({ metadata }) => metadata.name === 'x').spec.parentRefs).to.eql([
      { name: checking.metadata.name, namespace: 'shop', sectionName: 'https-x.test' },
    ]);
  });

  it('carries gRPC, verified backends, mirrors, snippets of headers and certificates of cert-manager', () => {
    const verified = { 'proxy-ssl-verify': 'on', 'proxy-ssl-secret': 'shop/cert', 'proxy-ssl-name': 'a.test' };
    const { all, rules, needsPerson } = migrate([
      ingress(
        'x',
        { '/shop.Cart': 'a' },
        { 'backend-protocol': 'GRPCS', ...verified, 'cert-manager.io/issuer': 'ca' },
        tls('x'),
      ),
      ingress(
        'y',
        { '/': 'b' },
        {
          'mirror-target': 'http://a.shop.svc.cluster.local$request_uri',
          'configuration-snippet': 'more_set_headers "X-A: b; c";\nproxy_set_header Upgrade $http_upgrade;',
        },
      ),
      secret('cert', pair),
    ]);
    expect(needsPerson).to.equal(false);
    expect(all('GRPCRoute')[0].spec.rules[0].matches[0].method).to.eql({ service: 'shop.Cart' });
    expect(all('BackendTLSPolicy')[0].spec).to.not.have.property('options');
    expect(all('Certificate')[0].spec.dnsNames).to.eql(['x.test']);
    expect(rules.at(-1).filters).to.eql([
      { type: 'ResponseHeaderModifier', responseHeaderModifier: { set: [{ name: 'X-A', value: 'b; c' }] } },
      { type: 'RequestMirror', requestMirror: { backendRef: { name: 'a', port: 80 } } },
    ]);
  });

  it("applies the controller's ConfigMap", () => {
    const data = {
      'use-proxy-protocol': 'true',
      'proxy-real-ip-cidr': '10.0.0.0/8',
      'whitelist-source-range': '192.0.2.1',
    };
    const { all, text } = migrate([ingress('x', { '/': 'a' }), configMap(data)]);
    const config = { trusted_proxies: ['10.0.0.0/8'], proxy_protocol: true };
    expect(all('GatewayParameters')[0].spec).to.eql({ config });
    expect(text).to.include(JSON.stringify({ dataplane: { config } }));
    expect(all('RouteFilter')[0].spec).to.eql({ clientAddresses: { allow: ['192.0.2.1'] } });
  });

  it('attaches to a given Gateway, and leaves other classes alone', () => {
    const listeners = [{ name: 'web', port: 8080, protocol: 'HTTP' }];
    const metadata = { name: 'edge', namespace: 'shop' };
    const gateway = {
      apiVersion: 'gateway.networking.k8s.io/v1',
      kind: 'Gateway',
      metadata,
      spec: { gatewayClassName: 'plimsoll', listeners },
    };
    const items = [gateway, ingress('x', { '/': 'a' }), ingress('y', { '/': 'a' }, {}, { ingressClassName: 'inner' })];
    expect(migrate(items, { gateway: metadata }).objects.map(({ metadata }) => metadata.name)).to.eql(['x']);
    expect(
      migrate(items, { gateway: metadata, ingressClass: 'inner' }).objects.map(({ metadata }) => metadata.name),
    ).to.eql(['y']);
  });

  it('reads v1beta1, and refuses a misspelt field', () => {
    const old = { apiVersion: 'extensions/v1beta1', kind: 'Ingress', metadata: { name: 'x', namespace: 'shop' } };
    const { rules } = migrate([{ ...old, spec: { backend: { serviceName: 'a', servicePort: 'web' } } }]);
    expect(rules[0].backendRefs).to.eql([{ name: 'a', port: 80 }]);
    expect(() => migrate([{ ...old, spec: { rule: [] } }])).to.throw(
      'in.json:1: error: spec.rule: unknown field; did you mean rules?',
    );
  });

  it("keeps users' text on one line of the report", () => {
    const { text } = migrate([ingress('x', { '/': 'a' }, { 'a\n\u001b[2J': 'x' })]);
    expect(text).to.include('a\\x0a\\x1b[2J');
  });
});
