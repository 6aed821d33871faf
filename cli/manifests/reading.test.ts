import { expect } from 'chai';
import { describe, it } from 'mocha';
import { parseAllDocuments } from 'yaml';
import { describeFinding } from '../finding.ts';
import { gateway, policy, route, service } from '../testing/manifests.ts';
import { readManifests } from './reading.ts';

const findingsOf = (text, named = true) => readManifests('f.yaml', text, named).findings.map(describeFinding);

function objectsOf(text) {
  const { manifests, findings } = readManifests('f.yaml', text, true);
  expect(findings).to.eql([]);
  return manifests.map(({ object }) => object);
}

describe('reading manifests', () => {
  const clean = gateway() + route() + service() + policy();
  const items = parseAllDocuments(clean).map((document) => document.toJS());
  const exported = items.map((item) => ({
    ...item,
    metadata: {
      ...item.metadata,
      namespace: 'default',
      creationTimestamp: null,
      managedFields: [{ manager: 'kubectl', fieldsV1: { 'f:spec': {} } }],
    },
    status: { anything: true },
  }));

  for (const [form, text] of Object.entries({
    'empty and comment-only documents': `---\n---\n# Source: chart\n${clean}---\n...\n`,
    'a List in JSON with tabs': JSON.stringify({ apiVersion: 'v1', kind: 'List', items }, null, '\t'),
    "kubectl's output": JSON.stringify({
      apiVersion: 'v1',
      items: exported,
      kind: 'List',
      metadata: { resourceVersion: '' },
    }),
    'anchors and merge keys': clean
      .replace('{ name: orders }', '&id { name: orders }')
      .replace('{ kind: Service, name: orders }', '{ <<: &kind { kind: Service }, name: orders }'),
    'other kinds between': `${clean}---\n{ apiVersion: apps/v1, kind: Deployment }\n---\n{ apiVersion: networking.istio.io/v1, kind: Gateway }\n---\n{ apiVersion: serving.knative.dev/v1, kind: Service }`,
  })) {
    it(`reads ${form} like a clean file`, () => {
      expect(objectsOf(text)).to.have.length(5).and.eql(objectsOf(clean));
    });
  }

  it("applies the API server's defaults, in an older version too", () => {
    const [object] = objectsOf(route().replace('/v1', '/v1beta1'));
    expect(object.metadata).to.eql({ name: 'shop', namespace: 'default', generation: 1 });
    expect(object.spec).to.eql({
      parentRefs: [{ group: 'gateway.networking.k8s.io', kind: 'Gateway', name: 'public' }],
      rules: [
        {
          matches: [{ path: { type: 'PathPrefix', value: '/' } }],
          backendRefs: [{ group: '', kind: 'Service', name: 'orders', port: 80, weight: 1 }],
        },
      ],
    });
  });

  it('reads scalars as Kubernetes does', () => {
    const text = service()
      .replace(
        '{ name: orders }',
        '{ name: e2, creationTimestamp: 2026-01-02T03:04:05Z, labels: { at: 12:30, day: 2026-01-02 } }',
      )
      .replace('[127.0.0.1]', '[127.0.0.1], conditions: { ready: no }');
    const [first, second] = objectsOf(text);
    expect(first.metadata).to.deep.include({
      name: 'e2',
      creationTimestamp: '2026-01-02T03:04:05Z',
      labels: { at: '12:30', day: '2026-01-02' },
    });
    expect(second.endpoints[0].conditions).to.eql({ ready: false });
  });

  it("lays a Secret's stringData over its data", () => {
    const [object] = objectsOf(
      '{ apiVersion: v1, kind: Secret, metadata: { name: s }, data: { a: YQ==, b: YQ== }, stringData: { b: b } }',
    );
    expect(object.data).to.eql({ a: 'YQ==', b: 'Yg==' });
  });

  it('takes base64 with line ends, as the API server does, but with no spaces', () => {
    const base64 = Buffer.alloc(700_000, 'key').toString('base64');
    const lines = base64.match(/.{1,76}/g);
    const secret = (data) => `apiVersion: v1\nkind: Secret\nmetadata: { name: s }\ndata:\n  a: ${data}\n`;
    for (const data of [`|\n    ${lines.join('\n    ')}`, JSON.stringify(`${lines.join('\r\n')}\r\n`)]) {
      expect(objectsOf(secret(data))[0].data.a === base64).to.equal(true);
    }
    const map = secret('"YW\\nJj"').replace('Secret', 'ConfigMap').replace('\ndata', '\nbinaryData');
    expect(objectsOf(map)[0].binaryData).to.eql({ a: 'YWJj' });
    expect(findingsOf(secret('YW Jj'))[0]).to.include('data.a: must be base64, with no spaces');
  });

  it("takes a Service's empty strings for absent fields", () => {
    const blank = service().replace('ports: [{ port: 80 }]', "type: '', ports: [{ port: 80, protocol: '', name: '' }]");
    expect(objectsOf(blank)).to.eql(objectsOf(service()));
  });

  it("takes as many annotations and CAs as Gateway API v1.6's CRDs do", () => {
    const withCount = (length) => {
      const annotations = Object.fromEntries(Array.from({ length }, (_, n) => [`a${n}`, 'b']));
      const caCertificateRefs = Object.keys(annotations).map((name) => ({ group: '', kind: 'ConfigMap', name }));
      const tls = { frontend: { default: { validation: { caCertificateRefs } } } };
      return `${gateway()}  infrastructure: ${JSON.stringify({ annotations })}\n  tls: ${JSON.stringify(tls)}`;
    };
    expect(findingsOf(withCount(16))).to.eql([]);
    expect(findingsOf(withCount(17)).map((finding) => finding.endsWith('at most 16'))).to.eql([true, true]);
  });

  it('warns of a skipped object that asks something of a gateway, and says what to use', () => {
    const findingsFor = (apiVersion, kind, spec = {}) => findingsOf(JSON.stringify({ apiVersion, kind, spec }));
    const targetRefs = [{ kind: 'HTTPRoute', name: 'shop' }];
    for (const [advice, ...object] of [
      ['an HTTPRoute', 'networking.k8s.io/v1', 'Ingress'],
      ['a BackendLBPolicy', 'gateway.networking.x-k8s.io/v1alpha1', 'XBackendTrafficPolicy'],
      ['a ListenerSet', 'gateway.networking.x-k8s.io/v1alpha1', 'XListenerSet'],
      ['a BackendTLSPolicy', 'networking.istio.io/v1', 'DestinationRule'],
      ['If it protects a backend', 'gateway.envoyproxy.io/v1alpha1', 'SecurityPolicy', { targetRefs }],
      ['an EndpointSlice', 'v1', 'Endpoints'],
    ]) {
      expect(findingsFor(...object).join())
        .to.include(`warning: kind: ${object[1]} is skipped`)
        .and.include(advice);
    }
    expect(findingsFor('autoscaling.k8s.io/v1', 'VerticalPodAutoscaler', { targetRef: { kind: 'Job' } })).to.eql([]);
    for (const kind of ['ServiceAccount', 'ServiceCIDR', 'IngressClass', 'NetworkPolicy', 'Config', 'Node']) {
      expect([...findingsFor('v1', kind), ...findingsFor('networking.k8s.io/v1', kind)], kind).to.eql([]);
    }
  });

  const matching = (match) => `${route()}      matches:\n        - ${match}\n`;
  for (const [text, expected] of [
    [policy('loadbalancing: {}'), '9: error: spec.loadbalancing: unknown field; did you mean loadBalancing?'],
    [
      policy('maxInflightRequests: 5'),
      '9: error: spec.maxInflightRequests: unknown field; it belongs inside circuitBreaker',
    ],
    [policy('constructor: 1'), '9: error: spec.constructor: unknown field; the fields here are'],
    [policy('loadBalancing:\n    type: Fastest'), '10: error: spec.loadBalancing.type: must be one of RoundRobin, '],
    [
      policy('session_persistence: { idleTimeout: 1d }'),
      '9: error: spec.session_persistence.idleTimeout: must be a duration',
    ],
    [
      policy('circuitBreaker: { maxInflightRequests: -1 }'),
      '9: error: spec.circuitBreaker.maxInflightRequests: must be >= 0',
    ],
    [policy('', 'Orders LB'), '5: error: metadata.name: must be at most 253 lower-case'],
    [policy('', '7'), '5: error: metadata.name: must be text; put it in quotes'],
    [
      policy().replace('v1alpha2', 'v1'),
      '2: error: apiVersion: gateway.networking.k8s.io/v1 does not serve BackendLBPolicy; use',
    ],
    [
      gateway().replace('protocol', 'protcol'),
      '10: error: spec.listeners[0].protcol: unknown field; did you mean protocol?',
    ],
    [gateway().replace('      protocol: HTTP\n', ''), '9: error: spec.listeners[0].protocol: is required'],
    [gateway('g', '"80"'), '11: error: spec.listeners[0].port: must be a whole number; remove the quotes'],
    [gateway('g', 80, 'Example.com:80'), '12: error: spec.listeners[0].hostname: must be a hostname'],
    [`${gateway()}    - { name: http, protocol: HTTP, port: 81 }`, '12: error: spec.listeners[1].name: must differ'],
    [
      `${gateway()}      tls: { certificateRefs: [{ name: a }] }`,
      '12: error: spec.listeners[0].tls: needs protocol HTTPS',
    ],
    [`${gateway()}    -\n`, '12: error: spec.listeners[1]: is empty'],
    [gateway().replace(/spec:.*/s, ''), '2: error: spec: is required'],
    [
      route().replace('HTTPRoute', 'HttpRoute'),
      '3: error: kind: "HttpRoute" is not a known kind; did you mean HTTPRoute?',
    ],
    [route().replace('networking', 'netwroking'), '2: error: apiVersion: '],
    [route().replace('kind: HTTPRoute\n', ''), '2: error: kind: is required'],
    [
      `${route().replace('HTTPRoute', 'TLSRoute')}  hostnames: [${'a,'.repeat(1025)}]`,
      '12: error: spec.hostnames: must have at most 1024',
    ],
    [route().replace('HTTPRoute', 'TCPRoute').replace('/v1', '/v1beta1'), '2: error: apiVersion: '],
    [gateway('a', 53, 'a.com').replace('HTTP', 'UDP'), '12: error: spec.listeners[0].hostname: is not allowed'],
    [route().replace('[{ name: public }]', '{ name: public }'), '7: error: spec.parentRefs: must be a list'],
    [matching('path: { value: api }'), '13: error: spec.rules[0].matches[0].path.value: must start with /'],
    [matching('path: { value: /a/../b }'), '13: error: spec.rules[0].matches[0].path.value: must not hold'],
    [
      matching('headers: [{ name: x-beta, value: on }]'),
      '13: error: spec.rules[0].matches[0].headers[0].value: must be text; put it in quotes',
    ],
    [
      `${route()}      timeouts: { request: 1s, backendRequest: 2s }`,
      '12: error: spec.rules[0].timeouts.backendRequest: must not be longer',
    ],
    [`${route()}      retry: { attempts: -1 }`, '12: error: spec.rules[0].retry.attempts: must be 0 or more'],
    [
      `${route()}      filters: [{ type: ExternalAuth, externalAuth: { protocol: HTTP, http: {}, backendRef: { name: a, port: 80 }, forwardBody: { maxSize: -1 } } }]`,
      '12: error: spec.rules[0].filters[0].externalAuth.forwardBody.maxSize: must be 0 or more',
    ],
    [service().replace('127.0.0.1', 'localhost'), '12: error: endpoints[0].addresses: must hold an IPv4 address'],
    [service('s', 70_000), '11: error: ports[0].port: must be from 1 to 65535'],
    [
      'kind: List\nitems:\n  - apiVersion: v1\n    kind: Service\n    metadata:\n      name: a\n    spek: {}',
      '7: error: spek: unknown field; did you mean spec?',
    ],
    [route() + route().slice(4), '12: error: not valid YAML or JSON: this field is given twice'],
    [
      gateway().replace('public\n', 'public\n\u00a0\u00a0labels: {}\n'),
      '6: error: \u00a0\u00a0labels: is indented with no-break spaces',
    ],
    [
      items.map((item) => JSON.stringify(item)).join('\n'),
      '2: error: not valid YAML or JSON: Unexpected flow-map-start',
    ],
    [policy('a: [\n'), ': error: not valid YAML or JSON'],
    [policy('"a\\e[2J\\n": 1'), '9: error: spec.a\\x1b[2J\\x0a: unknown field'],
    ['```json\n{ "kind": "List" }', '1: error: not valid YAML or JSON: Implicit keys need to be on a single line'],
    ['// Shop\n{\n  "kind": "List"\n}', '1: error: not valid YAML or JSON: Implicit keys need to be on a single line'],
    [route().replace('HTTPRoute', '"HTTPRoute "'), '3: error: kind: "HTTPRoute " is not a known kind'],
    ['Error: no such chart', '1: error: not a Kubernetes object'],
    ['{ kind: List, items: [{ kind: List, items: [] }] }', '1: error: kind: a List cannot hold another'],
    ['&loop { kind: List, items: [*loop] }', '1: error: not valid YAML or JSON: an alias is inside its own anchor'],
    [
      policy('', '{{ .Values.name }}'),
      '5: error: not valid YAML or JSON: a list or map is used as a field name; is this a template?',
    ],
  ]) {
    it(`reports once: ${expected.replace(/^\d*: \w+: /, '')}`, () => {
      const findings = findingsOf(text);
      expect(findings, findings.join('\n')).to.have.length(1);
      expect(findings[0])
        .to.match(/^f\.yaml:\d+: /)
        .and.include(expected.startsWith(':') ? expected : `f.yaml:${expected}`);
    });
  }

  it('passes over a file in a folder that is no manifest', () => {
    expect(findingsOf('dataplane: { config: { workers: 2 } }', false)).to.eql([]);
  });

  it('refuses aliases that multiply, but not an anchor used hundreds of times', () => {
    const levels = Array.from({ length: 12 }, (_, n) => `l${n + 1}: &l${n + 1} [${`*l${n},`.repeat(9)}]`);
    expect(findingsOf(`l0: &l0 x\n${levels.join('\n')}`)[0]).to.include('aliases expand to more than');
    const services = Array.from({ length: 300 }, (_, n) => `- { <<: *base, metadata: { name: s${n} } }`);
    expect(
      objectsOf(`base: &base { apiVersion: v1, kind: Service }\nkind: List\nitems:\n${services.join('\n')}`),
    ).to.have.length(300);
  });

  it("never quotes a Secret's text", () => {
    for (const data of [
      'data: { key: hunter2!! }',
      'stringData: { key: [hunter2] }',
      'stringData:\n  key: hunter2: x',
      'stringData:\n  key: !hunter2',
      'stringData:\n  key: *hunter2',
      'stringData:\n  key: |hunter2',
      'stringData:\n  key: !hunter2!',
      'stringData:\n  key: "\\Uhunter2!"',
    ]) {
      const findings = findingsOf(`apiVersion: v1\nkind: Secret\nmetadata: { name: s }\n${data}`);
      expect(findings, data).to.have.length(1);
      expect(findings[0]).not.to.include('hunter2');
    }
  });
});
