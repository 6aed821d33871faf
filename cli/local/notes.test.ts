import { expect } from 'chai';
import { describe, it } from 'mocha';
import { readManifests } from '../manifests/reading.ts';
import { gateway, policy, service } from '../testing/manifests.ts';
import { OfflineCluster } from './offline-cluster.ts';
import { notesOf } from './notes.ts';

const refs = (weights) => Object.entries(weights).map(([name, weight]) => ({ name, port: 80, weight }));
const object = (kind, spec) =>
  `---\n${JSON.stringify({ apiVersion: 'gateway.networking.k8s.io/v1', kind, metadata: { name: 'r' }, spec: { parentRefs: [{ name: 'public' }], ...spec } })}\n`;
const http = (weights, { path = '/', hostnames } = {}) =>
  object('HTTPRoute', { hostnames, rules: [{ matches: [{ path: { value: path } }], backendRefs: refs(weights) }] });
const tcp = object('TCPRoute', { rules: [{ backendRefs: refs({ orders: 1 }) }] });
const onBoth = (features) => policy(`  - { kind: Service, name: canary }\n  ${features}`);
const hash = (key) => `loadBalancing: { type: ConsistentHash, consistentHash: { ${key} } }`;
const fairBy = (key) => policy(`circuitBreaker: { adaptive: true, queue: { maxWait: 1s, fairBy: { ${key} } } }`);
const slice = (zone) =>
  `---\n${JSON.stringify({ apiVersion: 'discovery.k8s.io/v1', kind: 'EndpointSlice', metadata: { name: 's', labels: { 'kubernetes.io/service-name': 'near' } }, addressType: 'IPv4', ports: [{ port: 80 }], endpoints: [{ addresses: ['10.0.0.1'], zone }] })}\n`;
const near = (trafficDistribution) =>
  `---\n${JSON.stringify({ apiVersion: 'v1', kind: 'Service', metadata: { name: 'near' }, spec: { ports: [{ port: 80 }], trafficDistribution } })}\n`;
const cookie = (fields) => policy(`session_persistence: { cookie: { ${fields} } }`);

function notesOn(text) {
  const site = `${gateway()}    - { name: tcp, protocol: TCP, port: 9 }\n${service()}${service('canary')}${text}`;
  const { manifests, findings } = readManifests('f.yaml', site, true);
  expect(findings).to.eql([]);
  const cluster = new OfflineCluster();
  cluster.replace(new Map(manifests.map((manifest) => [manifest.title, manifest])));
  expect([...cluster.statuses.values()].flatMap(({ errors }) => errors)).to.eql([]);
  return notesOf(cluster).map(({ message }) => message);
}

describe('the notes of check', () => {
  const [one, even, uneven] = [{ orders: 1 }, { orders: 1, canary: 1 }, { orders: 9, canary: 1 }];
  const shop = { hostnames: ['shop.example.com'] };
  // Each has the manifests that get the note, and then near misses that get none.
  const cases = {
    'spec.rules[0].backendRefs: the weights are ignored, since default/canary, default/orders hash the same key': [
      http(uneven) + onBoth(hash('keyType: SourceIP')),
      http(even) + onBoth(hash('keyType: SourceIP')),
      http({ orders: 9, canary: 0 }) + onBoth(hash('keyType: SourceIP')),
      http(uneven) + onBoth(hash('keyType: SourceIP, weighted: true')),
      http(uneven) + policy(hash('keyType: SourceIP')),
    ],
    'spec.rules[0].backendRefs: every weight is 0': [http({ orders: 0 }), http({})],
    'spec.rules[0].backendRefs: clients will move to default/orders': [
      http(uneven) + policy('session_persistence: {}'),
      http(uneven) + onBoth('session_persistence: {}'),
    ],
    'spec.sessionPersistence.sessionName: default/orders uses this name on the same host, so the cookie of default/canary is s-':
      [http(even) + onBoth('sessionPersistence: { sessionName: s }')],
    'spec.targetRefs[1]: no route in these files leads to default/canary': [
      http(one) + onBoth(hash('keyType: SourceIP')),
    ],
    'spec.session_persistence: has no effect on default/orders': [
      tcp + policy('session_persistence: {}'),
      tcp + http(one) + policy('session_persistence: {}'),
    ],
    'spec.healthCheck: has no effect on default/orders': [
      tcp + policy('healthCheck: {}'),
      tcp + http(one) + policy('healthCheck: {}'),
    ],
    'spec.healthCheck.grpc: requests reach default/orders only in HTTP/1.1': [
      http(one) + policy('healthCheck: { grpc: {} }'),
      object('GRPCRoute', { rules: [{ backendRefs: refs(one) }] }) + policy('healthCheck: { grpc: { service: a.B } }'),
    ],
    'spec.session_persistence.cookie.path: does not cover /carts of HTTPRoute default/r': [
      http(one, { path: '/carts' }) + cookie('path: /cart'),
      http(one, { path: '/cart/x' }) + cookie('path: /cart'),
    ],
    'spec.session_persistence.cookie.domain: does not cover shop.example.com': [
      http(one, shop) + cookie('domain: ample.com'),
      http(one, shop) + cookie('domain: example.com'),
      http(one, { hostnames: ['*.example.com'] }) + cookie('domain: shop.example.com'),
      http(one) + cookie('domain: example.com'),
    ],
    'spec.session_persistence.cookie.secure: no HTTPS listener': [http(one) + cookie('secure: true')],
    'spec.loadBalancing.consistentHash.keyType: only shop.example.com leads to default/orders': [
      http(one, shop) + policy(hash('keyType: Hostname')),
      http(one) + policy(hash('keyType: Hostname')),
    ],
    'spec.loadBalancing.consistentHash.keyType: only TCP, TLS or UDP routes': [
      tcp + policy(hash('keyType: Header, headerName: x')),
      tcp + policy(hash('keyType: SourceIP')),
    ],
    'spec.circuitBreaker.queue.fairBy.keyType: only shop.example.com leads to default/orders': [
      http(one, shop) + fairBy('keyType: Hostname'),
      http(one) + fairBy('keyType: Hostname'),
    ],
    'spec.circuitBreaker.queue.fairBy.keyType: only TCP, TLS or UDP routes': [
      tcp + fairBy('keyType: Path'),
      tcp + fairBy('keyType: SourceIP'),
      tcp + http(one) + fairBy('keyType: Path'),
    ],
    'spec.retryConstraint: has no effect on default/orders': [
      tcp + policy('retryConstraint: {}'),
      tcp + http(one) + policy('retryConstraint: {}'),
    ],
    'spec.trafficDistribution: has no effect, since no endpoint of default/near has a zone': [
      http({ near: 1 }) + near('PreferSameZone') + slice(),
      http({ near: 1 }) + near('PreferSameZone') + slice('west'),
      http({ near: 1 }) + near('PreferSameZone'),
      http({ near: 1 }) + near() + slice(),
    ],
    'spec.loadBalancing.preferSameZone: has no effect, since no endpoint of default/orders has a zone': [
      http(one) + policy('loadBalancing: { preferSameZone: true }'),
      http(one) + policy('loadBalancing: { preferSameZone: false }'),
    ],
  };
  for (const [start, [noted, ...plain]] of Object.entries(cases)) {
    it(`is noted: ${start}`, () => {
      expect(notesOn(noted).map((message) => message.slice(0, start.length))).to.eql([start]);
      for (const text of plain) expect(notesOn(text)).to.eql([]);
    });
  }
});
