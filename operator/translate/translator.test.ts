import { expect } from 'chai';
import { before, describe, it } from 'mocha';
import * as fc from 'fast-check';
import { clustersOf } from './rule.ts';
import {
  caConfigMap,
  caRefs,
  extensionRef,
  gateway,
  gatewayClass,
  grant,
  hmacKeys,
  http,
  https,
  keyPair,
  keySet,
  listenerSet,
  namespace,
  pod,
  policy,
  route,
  routeFilter,
  routeOf,
  secret,
  service,
  slice,
  tlsPolicy,
  to,
} from './testing/objects.ts';
import { removal, upsert, World, worldOf } from './testing/world.ts';
import { ROUTE_KINDS } from './translation.ts';

/** Events over so few names that objects keep meeting, replacing and outliving each other. */
function events(pairs) {
  const pick = fc.constantFrom;
  const few = (item, minLength = 0) => fc.array(item, { minLength, maxLength: 3 });
  const made = (build, ...parts) => fc.tuple(...parts).map((values) => build(...values));
  const space = pick('shop', 'shop', 'blog');
  const key = (...names) => made((ns, name) => `${ns}/${name}`, space, pick(...names));
  const serviceName = pick('a', 'b');
  const authBy = (ns) => ({ protocol: 'HTTP', backendRef: { namespace: ns, name: 'b', port: 8080 } });

  const allowedRoutes = pick(
    undefined,
    { namespaces: { from: 'All' } },
    { namespaces: { from: 'Selector', selector: { matchLabels: { team: 'web' } } } },
  );
  const settings = fc.record(
    { hostname: pick(undefined, '*.a.com', 'b.com'), allowedRoutes },
    { noNullPrototype: true },
  );
  const listener = fc.oneof(
    { weight: 2, arbitrary: settings.map(http) },
    made(
      (protocol, port, fields) => ({ ...fields, protocol, port, tls: { mode: 'Passthrough' } }),
      pick('TLS', 'TCP', 'UDP'),
      pick(443, 53, 53),
      settings,
    ),
    made((ns, fields) => https([{ namespace: ns, name: 'tls' }], fields), space, settings),
  );
  const listeners = few(listener, 1).map((list) => list.map((it, n) => ({ ...it, name: `l${n}` })));
  const parentRef = made(
    (kind, ns, name, sectionName) => ({ kind, namespace: ns, name, sectionName }),
    pick('Gateway', 'Gateway', 'ListenerSet'),
    space,
    pick('g', 'h'),
    pick(undefined, undefined, 'l1'),
  );
  const rule = made(
    (name, ns, extra) => ({ ...to(name, { namespace: ns }), ...extra }),
    serviceName,
    space,
    pick(
      {},
      {},
      {},
      { sessionPersistence: {} },
      { backendRefs: 5 },
      { filters: [extensionRef('f')] },
      { filters: [extensionRef('f'), extensionRef('g')] },
      { filters: [{ type: 'ExternalAuth', externalAuth: authBy('shop') }] },
      { filters: [{ type: 'RequestMirror', requestMirror: { backendRef: { name: 'b', port: 8080 } } }] },
    ),
  );
  const gatewaySettings = made(
    (from, tls) => ({ allowedListeners: { namespaces: { from } }, tls }),
    pick('All', 'All', 'Same', 'None'),
    pick(
      undefined,
      { frontend: { default: { validation: caRefs('ca') } } },
      { backend: { clientCertificateRef: { name: 'tls' } } },
    ),
  );
  const age = pick({}, { creationTimestamp: '2020-01-01T00:00:00Z' });
  const bothPorts = ['TCP', 'UDP'].map((protocol) => ({ name: protocol, protocol, port: 8080 }));
  const health = pick({}, { ready: false }, { ready: false, serving: true, terminating: true });
  const features = pick(
    {},
    { session_persistence: {} },
    { loadBalancing: { type: 'Random' } },
    { loadBalancing: { type: 'ConsistentHash' } },
  );

  const object = fc.oneof(
    pick(gatewayClass(), gatewayClass(), gatewayClass(), gatewayClass('plimsoll', { controllerName: 'other' })),
    made(namespace, space, pick({ team: 'web' }, {})),
    { weight: 2, arbitrary: made(gateway, key('g', 'h'), listeners, gatewaySettings) },
    {
      weight: 2,
      arbitrary: made(
        listenerSet,
        key('g', 'h'),
        listeners,
        age,
        pick({ namespace: 'shop', name: 'g' }, { name: 'h' }),
      ),
    },
    made(
      tlsPolicy,
      key('p', 'q'),
      made((name, sectionName) => ({ name, sectionName }), serviceName, pick(undefined, 'http')),
      pick(caRefs('ca'), { wellKnownCACertificates: 'System' }),
    ),
    made(caConfigMap, key('ca'), pick(pairs[0].cert, pairs[1].cert, '')),
    {
      weight: 5,
      arbitrary: made(
        (kind, k, parentRefs, hostnames, rules) => routeOf(kind, k, { parentRefs, hostnames, rules }),
        pick('HTTPRoute', ...ROUTE_KINDS),
        key('r', 's'),
        few(parentRef, 1),
        pick([], ['x.a.com']),
        few(rule, 1),
      ),
    },
    {
      weight: 2,
      arbitrary: made(
        service,
        key('a', 'b'),
        pick(
          {},
          {},
          { type: 'ExternalName' },
          { type: 'ExternalName', externalName: 'a.com', ports: [] },
          { ports: [{ port: 8080 }] },
          { ports: bothPorts },
        ),
      ),
    },
    {
      weight: 2,
      arbitrary: made(
        slice,
        key('x', 'y'),
        serviceName,
        few(made(pod, pick('p', 'q'), pick('10.0.0.1', '10.0.0.2'), health)),
      ),
    },
    {
      weight: 2,
      arbitrary: made(policy, key('p', 'q'), few(serviceName, 1), features, age),
    },
    made(
      grant,
      key('g', 'h'),
      pick('Gateway', 'ListenerSet', 'HTTPRoute', 'TCPRoute', 'RouteFilter'),
      pick({ kind: 'Secret' }, { kind: 'Service' }, { kind: 'Service', name: 'a' }),
      space,
    ),
    {
      weight: 3,
      arbitrary: made(
        routeFilter,
        key('f', 'g'),
        pick(
          {},
          { maxRequestBodySize: '1Mi' },
          { externalAuth: authBy('shop') },
          { jwt: { jwks: { secretRef: { name: 'tls' } } } },
          { jwt: { jwks: { configMapRef: { name: 'ca' } } } },
        ),
      ),
    },
    {
      weight: 2,
      arbitrary: made(keySet, pick('Secret', 'ConfigMap'), key('tls', 'ca'), pick(hmacKeys('a'), hmacKeys('b'), '')),
    },
    made(secret, key('tls'), pick(...pairs, { cert: '', key: '' })),
  );
  const dataPlane = made(
    (k, value) => ({ kind: 'DataPlane', key: k, value }),
    key('g'),
    pick(undefined, { addresses: [] }),
  );
  return fc.oneof(
    { weight: 12, arbitrary: object.map(upsert) },
    { weight: 2, arbitrary: object.map(removal) },
    dataPlane,
  );
}

function result({ plans, statuses, errors, wanted, states }) {
  const configs = [...states].map(([key, state]) => [
    key,
    state.toSnapshot(),
    [...state.secrets].map(([name, text]) => `${name} ${text.reveal()}`).toSorted(),
  ]);
  const sorted = (entries) => [...entries].toSorted(([a], [b]) => (a < b ? -1 : 1));
  return JSON.stringify(
    [...[plans, statuses, errors, configs].map(sorted), [...wanted].toSorted((a, b) => a.localeCompare(b))],
    null,
    1,
  );
}

describe('Translator', () => {
  let pairs;
  before(async () => (pairs = await Promise.all([keyPair(), keyPair()])));

  it('ends any sequence of events where a fresh build in another order does, and frees all that is deleted', async function () {
    this.timeout(120_000);
    const reached = new Set();
    // From a Gateway that works, so that even short histories get as far as its proxies.
    const streams = ['TCP', 'UDP'].map((protocol) => ({ name: protocol, protocol, port: 53 }));
    const passing = { name: 'TLS', protocol: 'TLS', port: 443, tls: { mode: 'Passthrough' } };
    const host = gateway('g', [http(), passing, ...streams], { allowedListeners: { namespaces: { from: 'All' } } });
    const guarded = route('r', { parentRefs: [{ name: 'g' }], rules: [{ ...to('a'), filters: [extensionRef('f')] }] });
    const start = [gatewayClass(), host, service('a'), service('b'), guarded].map(upsert);
    const batches = fc.array(fc.array(events(pairs), { maxLength: 12, size: 'max' }), { minLength: 4, maxLength: 14 });
    const property = fc.property(batches, (history) => {
      const world = new World({ inCluster: true, externalNames: ['a.com'] });
      const latest = new Map();
      for (const batch of [start, ...history]) {
        world.apply(batch);
        for (const input of batch) latest.set(`${input.kind} ${input.key}`, input);
        const fresh = new World({ inCluster: true, externalNames: ['a.com'] });
        fresh.apply([...latest.values()].filter(({ value }) => value).toReversed());
        expect(result(world)).to.equal(result(fresh));
        expect(world.translator.cost.entries).to.equal(fresh.translator.cost.entries);

        for (const { routes, listeners, routeFilters, backendClusters, secrets } of world.states.values()) {
          const auth = [...routeFilters.values()].flatMap(({ externalAuth }) => externalAuth?.cluster ?? []);
          const keySets = [...routeFilters.values()].flatMap(({ jwt }) => jwt?.jwks.secret ?? []);
          if (auth.length > 0) reached.add('auth service');
          if (keySets.length > 0) reached.add('key set');
          const used = [...routes.values()].flatMap(({ rules }) => rules.flatMap(clustersOf));
          expect(new Set(backendClusters.keys())).to.eql(new Set([...used, ...auth]));
          expect(new Set(secrets.keys())).to.eql(
            new Set(
              [...listeners.values()]
                .flatMap((it) => [it.certificates ?? [], it.backendCertificate ?? []].flat())
                .concat(keySets),
            ),
          );
          if ([...backendClusters.values()].some(({ endpoints }) => endpoints.length > 0)) reached.add('endpoints');
          if ([...backendClusters.values()].some(({ tls }) => tls)) reached.add('backend TLS');
          if ([...listeners.keys()].some((name) => name.split('/').length > 3)) reached.add('ListenerSet');
          for (const name of routes.keys()) reached.add(name.split('/')[0]);
        }
      }
      world.apply([...latest.values()].map(({ kind, key }) => ({ kind, key })));
      expect(world.translator.cost.entries).to.equal(0);
      expect(result(world)).to.equal(result(new World()));
    });
    await fc.assert(property, { numRuns: 300 });
    expect(reached, 'what the histories brought to a proxy').to.have.all.keys(
      'endpoints',
      'backend TLS',
      'auth service',
      'key set',
      'ListenerSet',
      ...ROUTE_KINDS,
    );
  });

  it('does as much work for one change among 5,000 routes as among 50, and builds in linear work', () => {
    const measure = (size) => {
      const world = worldOf(
        gateway(),
        service('shared'),
        secret('tls', pairs[0]),
        routeFilter('f', { maxRequestBodySize: 1 }),
      );
      const costOf = (inputs) => {
        const start = world.translator.cost.derivations;
        world.apply(inputs);
        return world.translator.cost.derivations - start;
      };
      const app = (n) => [
        route(`r${n}`, { rules: [to(`s${n}`), { ...to('shared'), filters: [extensionRef('f')] }] }),
        service(`s${n}`),
        slice(`s${n}`, `s${n}`, []),
        policy(`p${n}`, [`s${n}`]),
      ];
      const build = costOf(
        Array.from({ length: size }, (_, n) => app(n))
          .flat()
          .map(upsert),
      );
      const changes = [
        upsert(route('r1', { hostnames: ['a.com'], rules: [to('s2')] })),
        upsert(route('new', { rules: [to('shared')] })),
        removal(route('r3')),
        upsert(slice('shared', 'shared', [pod('a', '10.0.0.1')])),
        upsert(policy('p', ['shared'])),
        upsert(service('shared', { selector: { app: 'other' } })),
        removal(service('s4')),
        upsert(routeFilter('f', { externalAuth: { protocol: 'HTTP', backendRef: { name: 's5', port: 8080 } } })),
        upsert(grant('g', 'HTTPRoute', { kind: 'Service' }, 'blog')),
        upsert(gateway('public', [http()], { infrastructure: { labels: { a: 'b' } } })),
      ];
      return { perApp: Math.round(build / size), changes: changes.map((input) => costOf([input])) };
    };
    expect(measure(5000)).to.eql(measure(50));
  });

  it('answers pod churn with the one cluster, and no route or status', () => {
    const world = worldOf(gateway(), route('r'), service('orders'), policy('p', ['orders']));
    const { deltas, statuses } = world.put(slice('s', 'orders', [pod('a', '10.0.0.1')]));
    expect(deltas.get('shop/public')).to.eql({ backendClusters: { 'shop/orders:8080': world.cluster() } });
    expect(statuses).to.eql([]);
  });

  it('does nothing when only a status, resourceVersion or managedFields changed', () => {
    const objects = [gateway(), route('r'), service('orders'), policy('p', ['orders'])];
    const world = worldOf(...objects);
    const { derivations } = world.translator.cost;
    world.put(
      ...objects.map((it) => ({
        ...it,
        status: { a: 1 },
        metadata: { ...it.metadata, resourceVersion: '9', managedFields: [{}] },
      })),
    );
    expect(world.translator.cost.derivations).to.equal(derivations);
  });

  it('reports malformed objects, translates the rest, and translates them once they are fixed', () => {
    const world = worldOf(gateway(), service('orders'));
    const broken = [
      gatewayClass('bad'),
      gateway('bad'),
      route('bad'),
      grant('bad', 'Gateway', {}),
      policy('bad', []),
    ].map((it) => ({ ...it, spec: null }));
    const { faults } = world.put(...broken, service('bad', { ports: 5 }), slice('bad', 'orders', [null]), route('r'));
    expect(faults.map(({ subject }) => subject))
      .to.have.length(7)
      .and.include('HTTPRoute shop/bad');
    expect(world.config().routes).to.have.all.keys('HTTPRoute/shop/r');
    expect(world.put(route('bad')).faults).to.eql([]);
    expect(world.config().routes.size).to.equal(2);
  });
});
