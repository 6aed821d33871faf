import { expect } from 'chai';
import { before, describe, it } from 'mocha';
import * as fc from 'fast-check';
import {
  gateway,
  gatewayClass,
  grant,
  http,
  https,
  keyPair,
  namespace,
  pod,
  policy,
  route,
  secret,
  service,
  slice,
  to,
} from './testing/objects.ts';
import { removal, upsert, World, worldOf } from './testing/world.ts';

/** Events over so few names that objects keep meeting, replacing and outliving each other. */
function events(pairs) {
  const pick = fc.constantFrom;
  const few = (item, minLength = 0) => fc.array(item, { minLength, maxLength: 3 });
  const made = (build, ...parts) => fc.tuple(...parts).map((values) => build(...values));
  const space = pick('shop', 'shop', 'blog');
  const key = (...names) => made((ns, name) => `${ns}/${name}`, space, pick(...names));
  const serviceName = pick('a', 'b');

  const allowedRoutes = pick(
    undefined,
    { namespaces: { from: 'All' } },
    { namespaces: { from: 'Selector', selector: { matchLabels: { team: 'web' } } } },
  );
  const terms = fc.record({ hostname: pick(undefined, '*.a.com', 'b.com'), allowedRoutes }, { noNullPrototype: true });
  const listener = fc.oneof(
    terms.map(http),
    made((ns, fields) => https([{ namespace: ns, name: 'tls' }], fields), space, terms),
  );
  const listeners = few(listener, 1).map((list) => list.map((it, n) => ({ ...it, name: `l${n}` })));
  const parentRef = made(
    (ns, name, sectionName) => ({ namespace: ns, name, sectionName }),
    space,
    pick('g', 'h'),
    pick(undefined, undefined, 'l1'),
  );
  const rule = made(
    (name, ns, extra) => ({ ...to(name, { namespace: ns }), ...extra }),
    serviceName,
    space,
    pick({}, {}, {}, { retry: {} }, { backendRefs: 5 }),
  );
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
    { weight: 2, arbitrary: made(gateway, key('g', 'h'), listeners) },
    {
      weight: 3,
      arbitrary: made(
        (k, parentRefs, hostnames, rules) => route(k, { parentRefs, hostnames, rules }),
        key('r', 's'),
        few(parentRef, 1),
        pick([], ['x.a.com']),
        few(rule, 1),
      ),
    },
    {
      weight: 2,
      arbitrary: made(service, key('a', 'b'), pick({}, {}, { type: 'ExternalName' }, { ports: [{ port: 8080 }] })),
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
      arbitrary: made(
        policy,
        key('p', 'q'),
        few(serviceName, 1),
        features,
        pick({}, { creationTimestamp: '2020-01-01T00:00:00Z' }),
      ),
    },
    made(
      grant,
      key('g', 'h'),
      pick('Gateway', 'HTTPRoute'),
      pick({ kind: 'Secret' }, { kind: 'Service' }, { kind: 'Service', name: 'a' }),
      space,
    ),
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

function outcome({ plans, statuses, causes, wanted, states }) {
  const configs = [...states].map(([key, state]) => [
    key,
    state.toSnapshot(),
    [...state.secrets].map(([name, text]) => `${name} ${text.reveal()}`).toSorted(),
  ]);
  const sorted = (entries) => [...entries].toSorted(([a], [b]) => (a < b ? -1 : 1));
  return JSON.stringify(
    [...[plans, statuses, causes, configs].map(sorted), [...wanted].toSorted((a, b) => a.localeCompare(b))],
    null,
    1,
  );
}

describe('Translator', () => {
  let pairs;
  before(async () => (pairs = await Promise.all([keyPair(), keyPair()])));

  it('ends any sequence of events where a fresh build in another order does, and frees all that is deleted', async function () {
    this.timeout(120_000);
    let withEndpoints = 0;
    const batches = fc.array(fc.array(events(pairs), { maxLength: 12, size: 'max' }), { minLength: 4, maxLength: 14 });
    const property = fc.property(batches, (history) => {
      const world = new World({ inCluster: true });
      const latest = new Map();
      for (const batch of history) {
        world.apply(batch);
        for (const input of batch) latest.set(`${input.kind} ${input.key}`, input);
        const fresh = new World({ inCluster: true });
        fresh.apply([...latest.values()].filter(({ value }) => value).toReversed());
        expect(outcome(world)).to.equal(outcome(fresh));
        expect(world.translator.cost.entries).to.equal(fresh.translator.cost.entries);

        for (const { routes, listeners, backendClusters, secrets } of world.states.values()) {
          const used = [...routes.values()].flatMap(({ rules }) =>
            rules.flatMap(({ backends }) => backends.flatMap(({ cluster }) => cluster ?? [])),
          );
          expect(new Set(backendClusters.keys())).to.eql(new Set(used));
          expect(new Set(secrets.keys())).to.eql(
            new Set([...listeners.values()].flatMap(({ certificates }) => certificates ?? [])),
          );
          if ([...backendClusters.values()].some(({ endpoints }) => endpoints.length > 0)) withEndpoints++;
        }
      }
      world.apply([...latest.values()].map(({ kind, key }) => ({ kind, key })));
      expect(world.translator.cost.entries).to.equal(0);
      expect(outcome(world)).to.equal(outcome(new World()));
    });
    await fc.assert(property, { numRuns: 300 });
    expect(withEndpoints, 'histories that reached the last stage').to.be.above(0);
  });

  it('does as much work for one change among 5,000 routes as among 50, and builds in linear work', () => {
    const measure = (size) => {
      const world = worldOf(gateway(), service('shared'), secret('tls', pairs[0]));
      const costOf = (inputs) => {
        const start = world.translator.cost.derivations;
        world.apply(inputs);
        return world.translator.cost.derivations - start;
      };
      const app = (n) => [
        route(`r${n}`, { rules: [to(`s${n}`), to('shared')] }),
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

  it('reports malformed objects, translates the rest, and takes them back once mended', () => {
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
