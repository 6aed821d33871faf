import { expect } from 'chai';
import { before, describe, it } from 'mocha';
import { LastAccepted } from '../last-accepted.ts';
import {
  caConfigMap,
  caRefs,
  gateway,
  gatewayClass,
  http,
  https,
  keyPair,
  listenerSet,
  pod,
  route,
  secret,
  service,
  slice,
} from './testing/objects.ts';
import { messageOf, summary, World } from './testing/world.ts';

const KEY = 'shop/public';
const parametersRef = { group: 'example.com', kind: 'Params', name: 'p' };
const REFUSED = { infrastructure: { parametersRef } };
const addresses = [{ type: 'IPAddress', value: '192.0.2.1' }];

/** With the memory that the operator and `plimsoll run` give a translator. */
class RememberingWorld extends World {
  memory = new LastAccepted();

  apply(inputs) {
    const translation = super.apply(inputs);
    if (translation.plans.size > 0) this.apply(this.memory.notePlans(translation.plans));
    return translation;
  }
}

const backend = (address) => [service('orders'), slice('orders-1', 'orders', [pod('a', address)]), route('orders')];
const served = (world) => [world.plans.get(KEY), world.config().toSnapshot()];
const listenersOf = (world) => [...world.config().listeners.values()].filter(({ closed }) => !closed);

function serving(...objects) {
  const world = new RememberingWorld({ inCluster: true });
  world.put(gatewayClass(), ...backend('10.0.0.1'), ...objects);
  world.apply([{ kind: 'DataPlane', key: KEY, value: { addresses } }]);
  return world;
}

describe('a Gateway whose edit is refused', () => {
  const spec = {
    addresses,
    infrastructure: { labels: { team: 'web' } },
    allowedListeners: { namespaces: { from: 'Same' } },
  };
  const edited = (listeners, more = {}) => gateway('public', listeners, { ...spec, ...more });
  const original = edited([http()]);
  const set = listenerSet('extra', [http({ name: 'extra', port: 81 })]);

  for (const [what, reason, edit] of [
    ['a parametersRef', 'InvalidParameters', edited([http()], REFUSED)],
    ["its class's parametersRef", 'InvalidParameters', gatewayClass('plimsoll', { parametersRef })],
    ['a type of address', 'UnsupportedAddress', edited([http()], { addresses: [{ type: 'Hostname', value: 'a' }] })],
    ['a misspelt protocol', 'ListenersNotValid', edited([http({ protocol: 'HTPP' })])],
    ['a reserved port', 'ListenersNotValid', edited([http({ port: 19090 })])],
    ['a conflict', 'ListenersNotValid', edited([http(), http({ name: 'raw', protocol: 'TCP' })])],
    [
      'a parametersRef beside other changes',
      'InvalidParameters',
      gateway('public', [http({ name: 'new', port: 82 })], REFUSED),
    ],
  ]) {
    it(`says so for ${what}, and serves as it was, with fresh endpoints`, () => {
      const world = serving(original, set);
      const before = served(world);
      world.put(edit);
      expect(served(world)).to.eql(before);
      const status = world.status('Gateway', KEY);
      expect(summary(status)).to.include({ Accepted: `False/${reason}`, Programmed: 'False/Invalid' });
      expect(messageOf(status, 'Programmed')).to.include('last accepted version');
      expect(status.addresses).to.eql(addresses);
      expect(summary(world.status('HTTPRoute', 'orders').parents[0]).Accepted).to.equal('True/Accepted');

      world.put(...backend('10.0.0.2'));
      expect(world.cluster().endpoints[0].address).to.equal('10.0.0.2');
      world.put(gatewayClass(), edited([http({ port: 83 })]));
      expect(world.plans.get(KEY).ports.map(({ port }) => port)).to.eql([81, 83]);
    });
  }

  it('has in its plan the accepted version, for the operator to store', () => {
    const { accepted } = serving(original).plans.get(KEY);
    expect(accepted).to.eql({ uid: undefined, generation: 1, address: '192.0.2.1', spec: original.spec });
  });

  it('gives the status of the listeners that it has now', () => {
    const world = serving(gateway('public', [http(), http({ name: 'moved', port: 81 })]));
    world.put(gateway('public', [http(), http({ name: 'moved', port: 82 }), http({ name: 'new', port: 83 })], REFUSED));
    const { listeners } = world.status('Gateway', KEY);
    expect(listeners.map((it) => [it.name, summary(it).Programmed, it.attachedRoutes])).to.eql([
      ['http', 'True/Programmed', 1],
      ['moved', 'False/Invalid', 1],
      ['new', 'False/Invalid', 0],
    ]);
  });

  it('serves nothing that an earlier Gateway of its name did', () => {
    const withUid = (object, uid) => ({ ...object, metadata: { ...object.metadata, uid } });
    const world = serving(withUid(gateway(), 'first'));
    world.put(withUid(gateway('public', [http()], REFUSED), 'second'));
    expect([world.states.size, world.plans.get(KEY).ports]).to.eql([0, []]);
    expect(world.status('Gateway', KEY)).not.to.have.property('addresses');
  });

  it('keeps its plan when what was stored cannot be translated', () => {
    const world = serving(gateway('public', [http()], REFUSED));
    const damaged = { spec: { listeners: [http({ allowedRoutes: { kinds: 'all' } })] } };
    expect(world.apply([world.memory.noteStored(KEY, damaged)]).faults).to.eql([]);
    expect(world.plans.get(KEY).ports).to.eql([]);
  });

  it('keeps its address while spec.addresses has one that cannot be used', () => {
    const world = serving(original);
    const addressAfter = (...values) => {
      world.put(edited([http()], { addresses: values.map((value) => ({ value })) }));
      return world.plans.get(KEY).address;
    };
    expect(addressAfter('127.0.0.1')).to.equal('192.0.2.1');
    expect(addressAfter('192.0.2.2', '192.0.2.1')).to.equal('192.0.2.1');
    expect(summary(world.status('Gateway', KEY)).Programmed).to.equal('False/AddressNotUsable');
    expect(addressAfter('192.0.2.2')).to.equal('192.0.2.2');
    expect(addressAfter()).to.equal(undefined);
  });
});

describe('a refused edit that concerns client certificates', () => {
  let objects;
  const secure = (fields = {}) => https([{ name: 'tls' }], fields);
  const checking = (ca, more = {}) => ({ tls: { frontend: { default: { validation: { ...caRefs(ca), ...more } } } } });
  const checkingPort = (port, ca) => ({
    tls: { frontend: { default: {}, perPort: [{ port, tls: { validation: caRefs(ca) } }] } },
  });
  /** Each listener that serves, and whom it lets in. */
  function after(first, listeners, spec) {
    const world = serving(...objects, first);
    world.put(gateway('public', listeners, spec));
    expect(summary(world.status('Gateway', KEY)).Accepted).to.match(/^False/);
    return listenersOf(world).map(
      ({ port, clientValidation: it }) => `${port} ${it && !it.optional ? 'checked' : 'open'}`,
    );
  }

  before(async () => {
    const pair = await keyPair();
    objects = [secret('tls', pair), caConfigMap('ca', pair.cert)];
  });

  it('closes a listener whose new check cannot be enforced', () => {
    const open = gateway('public', [secure()]);
    const older = { tls: { certificateRefs: [{ name: 'tls' }], frontendValidation: caRefs('ca') } };
    expect(after(open, [secure()], checking('missing'))).to.eql([]);
    expect(after(open, [secure(older)], {})).to.eql([]);
    expect(after(open, [secure({ ...older, name: 'renamed' })], REFUSED)).to.eql([]);
    expect(after(open, [secure({ port: 8443 })], checkingPort(8443, 'missing'))).to.eql([]);
    expect(after(gateway('public', [http({ name: 'https' })]), [secure()], checking('missing'))).to.eql([]);
  });

  it('enforces a new check, and leaves the other listeners as they were', () => {
    const both = [http(), secure()];
    expect(after(gateway('public', both), both, { ...REFUSED, ...checking('ca') })).to.eql(['80 open', '443 checked']);
    expect(after(gateway('public', both), both, { ...REFUSED, ...checking('missing') })).to.eql(['80 open']);
  });

  it('removes no check, and stops no listener that has one', () => {
    const checked = gateway('public', [secure()], checking('ca'));
    for (const [listeners, spec] of [
      [[secure()], REFUSED],
      [[secure()], { ...REFUSED, ...checking('ca', { mode: 'AllowInsecureFallback' }) }],
      [[secure({ port: 8443 })], { ...REFUSED, ...checkingPort(8443, 'ca') }],
      [[secure({ port: 19090 })], checking('ca')],
    ]) {
      expect(after(checked, listeners, spec)).to.eql(['443 checked']);
    }
  });
});

describe('a Gateway whose parameters break', () => {
  const parameters = (spec, metadata = {}) => ({
    kind: 'GatewayParameters',
    metadata: { namespace: 'shop', name: 'p', uid: 'p', generation: 1, ...metadata },
    spec,
  });
  const ref = { group: 'plimsoll.dev', kind: 'GatewayParameters', name: 'p' };
  const named = (name) => gateway('public', [http()], { infrastructure: { parametersRef: { ...ref, name } } });
  const original = parameters({ replicas: 3 });

  for (const [what, breakIt] of [
    ['are deleted', (world) => world.remove(original)],
    ['become invalid', (world) => world.put(parameters({ replicas: 1, image: 'mine' }))],
    ['are misnamed', (world) => world.put(named('typo'))],
  ]) {
    it(`goes on as it was, with fresh endpoints, when they ${what}`, () => {
      const world = serving(named('p'), original);
      const before = served(world);
      breakIt(world);
      expect(summary(world.status('Gateway', KEY)).Accepted).to.equal('False/InvalidParameters');
      expect(served(world)).to.deep.equal(before);
      world.put(...backend('10.0.0.2'));
      expect(world.cluster().endpoints[0].address).to.equal('10.0.0.2');

      world.put(named('p'), parameters({ replicas: 4 }));
      expect(summary(world.status('Gateway', KEY)).Accepted).to.equal('True/Accepted');
      expect(world.plans.get(KEY).parameters).to.deep.equal({ replicas: 4 });
    });
  }

  it("gets the release's values only when the reference is removed", () => {
    const world = serving(named('p'), original);
    world.put(gateway('public', [http()]));
    expect(world.plans.get(KEY)).to.not.have.any.keys('parameters', 'lacksParameters');
  });

  it('takes the stored parameters only if they are newer than those that this replica saw', () => {
    const at = (year) => `${year}-01-01T00:00:00Z`;
    for (const [metadata, replicas] of [
      [{ generation: 1 }, 3],
      [{ generation: 3 }, 5],
      [{ uid: 'earlier', generation: 3, creationTimestamp: at(2024) }, 3],
      [{ uid: 'later', generation: 1, creationTimestamp: at(2026) }, 5],
    ]) {
      const world = serving(named('p'), parameters({ replicas: 3 }, { generation: 2, creationTimestamp: at(2025) }));
      const { accepted } = world.plans.get(KEY);
      world.remove(original);
      const stored = { ...accepted, parameters: { ...accepted.parameters, ...metadata, spec: { replicas: 5 } } };
      world.apply([world.memory.noteStored(KEY, stored)]);
      expect(world.plans.get(KEY).parameters, JSON.stringify(metadata)).to.deep.equal({ replicas });
    }
  });
});
