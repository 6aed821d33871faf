import { expect } from 'chai';
import { afterEach, beforeEach, describe, it } from 'mocha';
import { until } from '../../platform/testing/until.ts';
import type { FakeApiServer } from '../testing/api-server.ts';
import { Bench } from '../testing/replica.ts';
import { gateway, policy, route, service } from '../testing/shop.ts';
import { CONTROLLER_NAME } from '../translate/translation.ts';

const THEIRS = { parentRef: { name: 'other' }, controllerName: 'example.com/other', conditions: [] };

describe('writing statuses', () => {
  let bench: Bench;
  let api: FakeApiServer;

  const parents = (name = 'orders') => api.get('httproutes', `shop/${name}`).status?.parents ?? [];
  const controllers = (name?) => parents(name).map(({ controllerName }) => controllerName);
  const setParents = (parents) => api.put('httproutes', { ...route('orders'), status: { parents } });
  const patches = (name) => api.seen('patch').filter((request) => request.name === name);
  /** Waits until a later change has been written and nothing is left to do. */
  async function settle(replica, marker) {
    api.put('httproutes', route(marker, 'nowhere'));
    api.put('backendlbpolicies', { ...policy(1), metadata: { namespace: 'elsewhere', name: marker } });
    await until(() => api.get('backendlbpolicies', `elsewhere/${marker}`).status);
    await until(async () => (await replica.metric('status_backlog')) === 0);
  }

  beforeEach(async () => ({ api } = bench = await Bench.start()));
  afterEach(() => bench.stop());

  it('writes each status once, and nothing more when settled or restarted', async () => {
    api.put('backendlbpolicies', policy(5));
    api.put('gateways', { ...gateway('foreign'), spec: { ...gateway().spec, gatewayClassName: 'other' } });
    const written = () =>
      api.seen('patch').flatMap(({ namespace, plural }) => (namespace === 'elsewhere' ? [] : plural));
    const first = await bench.leader('a');
    await settle(first, 'one');
    expect(written()).to.have.members(['backendlbpolicies', 'gatewayclasses', 'gateways', 'httproutes']);
    await first.stop();
    await settle(await bench.leader('b'), 'two');
    expect(written()).to.have.length(4);
  });

  it('writes only on the leader, and a new leader catches up', async () => {
    const a = await bench.leader('a');
    const b = await bench.ready('b');
    await settle(a, 'one');
    await a.stop();
    api.put('httproutes', route('late'));
    const follower = bench.follow(b);
    await until(() => follower.state.routes.has('HTTPRoute/shop/late'));
    expect(api.seen('patch').filter(({ client }) => client === 'b')).to.deep.equal([]);
    await b.lead();
    await until(() => parents('late').length === 1);
  });

  it("keeps another controller's entry that wins a race with ours", async () => {
    api.intercept = ({ verb, plural }) => {
      if (verb !== 'patch' || plural !== 'httproutes' || patches('orders').length > 1) return;
      api.lagging = () => true;
      setParents([THEIRS]);
    };
    await bench.leader();
    await until(() => parents().length === 2);
    expect(parents()[0]).to.deep.equal(THEIRS);
    expect(patches('orders')).to.have.length(2);
  });

  it('does not put an old status on a spec that changed during a conflict', async () => {
    api.intercept = ({ verb, plural }) => {
      if (verb !== 'patch' || plural !== 'httproutes' || patches('orders').length > 1) return;
      api.lagging = ({ plural }) => plural === 'httproutes';
      api.put('httproutes', { ...route('orders'), spec: route('moved').spec });
    };
    await settle(await bench.leader(), 'one');
    expect(parents()).to.deep.equal([]);
    api.resume();
    await until(() => parents()[0]?.conditions[0].observedGeneration === 2);
  });

  it('restores our entry if it is deleted, and removes it when the route leaves', async () => {
    await bench.leader();
    await until(() => parents().length === 1);
    setParents([THEIRS]);
    await until(() => controllers().includes(CONTROLLER_NAME));
    api.put('httproutes', route('orders', 'other'));
    await until(() => !controllers().includes(CONTROLLER_NAME));
    expect(parents()).to.deep.equal([THEIRS]);
  });

  it('removes our entry from a route that left while no operator ran', async () => {
    const stale = { ...THEIRS, controllerName: CONTROLLER_NAME };
    api.put('httproutes', { ...route('orders', 'other'), status: { parents: [stale, THEIRS] } });
    await bench.leader();
    await until(() => parents().length === 1);
    expect(parents()).to.deep.equal([THEIRS]);
  });

  describe('of a Gateway or ListenerSet that is no longer ours', () => {
    const served = {
      addresses: [{ type: 'IPAddress', value: '10.96.0.9' }],
      listeners: [{ name: 'http' }],
      conditions: ['Accepted', 'Programmed'].map((type) => ({ type, status: 'True', reason: type, message: 'yes' })),
    };
    const wrote = (manager, accepted) => ({
      manager,
      subresource: 'status',
      fieldsV1: { 'f:status': { 'f:conditions': { 'k:{"type":"Accepted"}': accepted } } },
    });
    const BY_US = [wrote('plimsoll', { 'f:message': {} })];
    const moved = (name, managedFields, status: object = served) => ({
      metadata: { namespace: 'shop', name, managedFields },
      spec: { ...gateway().spec, gatewayClassName: 'other' },
      status,
    });

    it('takes back its address, listeners and conditions, once, even if it left while no operator ran', async () => {
      api.put('gateways', moved('moved', BY_US));
      api.put('listenersets', {
        metadata: { namespace: 'shop', name: 'set', managedFields: BY_US },
        spec: { parentRef: { name: 'moved' }, listeners: [] },
        status: { ...served, addresses: undefined },
      });
      const leader = await bench.leader();
      await settle(leader, 'one');
      for (const { status } of [api.get('gateways', 'shop/moved'), api.get('listenersets', 'shop/set')]) {
        expect(status).to.have.keys('conditions');
        expect(status.conditions.map(({ type, status, reason }) => `${type} ${status} ${reason}`)).to.deep.equal([
          'Accepted Unknown Pending',
          'Programmed Unknown Pending',
        ]);
      }

      // Its next controller may begin with the address.
      const { status } = api.get('gateways', 'shop/moved');
      api.put('gateways', moved('moved', BY_US, { ...status, addresses: served.addresses }));
      await settle(leader, 'two');
      expect(patches('moved')).to.have.length(1);
    });

    it('leaves the status that its next controller has written', async () => {
      api.put('gateways', moved('taken', [wrote('plimsoll', { 'f:status': {} }), wrote('other', { 'f:message': {} })]));
      await settle(await bench.leader(), 'one');
      expect(patches('taken')).to.deep.equal([]);
    });
  });

  it('coalesces the edits made during one write into one more', async () => {
    const follower = await bench.follow(await bench.leader()).synced();
    await until(() => parents().length === 1);
    const slow = Promise.withResolvers();
    api.intercept = ({ verb }) => verb === 'patch' && slow.promise;
    for (let edit = 0; edit < 10; edit++) {
      api.put('httproutes', { ...route('orders'), spec: route(`path-${edit}`).spec });
      await until(
        () => follower.state.routes.get('HTTPRoute/shop/orders').rules[0].matches[0].path.value === `/path-${edit}`,
      );
    }
    slow.resolve(undefined);
    await until(() => parents()[0].conditions[0].observedGeneration === 11);
    expect(patches('orders')).to.have.length(3);
  });

  it('goes on past objects whose writes fail, and comes back to them', async () => {
    api.intercept = ({ verb, name }) => verb === 'patch' && name.startsWith('bad') && 422;
    for (let i = 0; i < 20; i++) api.put('httproutes', route(`bad-${i}`));
    api.put('httproutes', route('good'));
    await bench.leader();
    await until(() => parents('good').length === 1);
    api.intercept = () => undefined;
    await until(() => parents('bad-19').length === 1);
  });

  it("writes a policy's status ahead of a backlog of routes", async () => {
    api.intercept = ({ verb, plural }) => verb === 'patch' && plural === 'httproutes' && new Promise(() => {});
    for (let i = 0; i < 50; i++) api.put('httproutes', route(`route-${i}`));
    await bench.leader();
    await until(() => api.seen('patch', 'httproutes').length === 8);
    api.put('backendlbpolicies', policy(5));
    await until(() => api.get('backendlbpolicies', 'shop/limit').status);
    expect(api.seen('patch', 'httproutes')).to.have.length(8);
  });

  it("records an Event when a policy's outcome changes, and not for a mere edit", async () => {
    const events = () => [...api.all('events').values()];
    const generation = () => api.get('backendlbpolicies', 'shop/limit').status.conditions[0].observedGeneration;
    await bench.leader();
    const { metadata } = api.put('backendlbpolicies', policy(5));
    await until(() => events().length === 1);
    api.put('backendlbpolicies', policy(6));
    await until(() => generation() === 2);
    api.delete('services', 'shop/orders');
    await until(() => events().length === 2);
    api.put('services', service);
    await until(() => events().length === 3);
    expect(events().map(({ type, reason }) => `${type} ${reason}`)).to.deep.equal([
      'Normal Accepted',
      'Warning TargetNotFound',
      'Normal Accepted',
    ]);
    expect(events()[1].message).to.contain('shop/orders');
    expect(events()[1].involvedObject).to.include({ kind: 'BackendLBPolicy', name: 'limit', uid: metadata.uid });
  });
});
