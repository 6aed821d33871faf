import { expect } from 'chai';
import { afterEach, beforeEach, describe, it } from 'mocha';
import { until } from '../../platform/testing/until.ts';
import type { FakeApiServer } from '../testing/api-server.ts';
import { Bench } from '../testing/replica.ts';
import { policy, route, slice } from '../testing/shop.ts';

describe('conditions come first', () => {
  let bench: Bench;
  let api: FakeApiServer;
  let markers = 0;

  const limit = ({ orders }) => orders?.circuitBreaker?.maxInflightRequests;
  function blockPolicyWrites() {
    const blocked = Promise.withResolvers();
    api.intercept = ({ verb, plural }) => verb === 'patch' && plural === 'backendlbpolicies' && blocked.promise;
    return () => blocked.resolve(undefined);
  }
  /** Writes a policy, and waits until the leader is trying to store its status. */
  async function edit(object) {
    const before = api.seen('patch', 'backendlbpolicies').length;
    api.put('backendlbpolicies', object);
    await until(() => api.seen('patch', 'backendlbpolicies').length > before);
  }
  async function passesRoutesAndEndpoints(follower) {
    const address = `10.0.1.${++markers}`;
    api.put('endpointslices', slice(address));
    api.put('httproutes', route(`marker-${markers}`));
    await until(() => follower.orders?.endpoints[0].address === address);
    await until(() => follower.state.routes.has(`HTTPRoute/shop/marker-${markers}`));
  }

  beforeEach(async () => ({ api } = bench = await Bench.start()));
  afterEach(() => bench.stop());

  it('holds a new or edited policy on every replica until its status is stored, but nothing else', async () => {
    const replicas = [await bench.leader('a'), await bench.ready('b')];
    const followers = await Promise.all(replicas.map((replica) => bench.follow(replica).synced()));
    for (const [before, after] of [
      [undefined, 5],
      [5, 6],
    ]) {
      const unblock = blockPolicyWrites();
      await edit(policy(after));
      for (const follower of followers) await passesRoutesAndEndpoints(follower);
      expect(followers.map(limit)).to.deep.equal([before, before]);
      unblock();
      await until(() => followers.every((follower) => limit(follower) === after));
      expect(followers[1].orders.endpoints[0].address).to.equal(`10.0.1.${markers}`);
    }
  });

  it('lets the change go when its status cannot be stored in time', async () => {
    const follower = await bench.follow(await bench.leader('a', { gateMs: 50 })).synced();
    blockPolicyWrites();
    api.put('backendlbpolicies', policy(5));
    await until(() => limit(follower) === 5);
    expect(api.get('backendlbpolicies', 'shop/limit').status).to.equal(undefined);
  });

  it('keeps a policy that became invalid in force until its status says so', async () => {
    api.put('backendlbpolicies', policy(5));
    const follower = await bench.follow(await bench.leader()).synced();
    const unblock = blockPolicyWrites();
    await edit({ ...policy(5), spec: { ...policy(5).spec, loadBalancing: { type: 'ConsistentHash' } } });
    await passesRoutesAndEndpoints(follower);
    expect(limit(follower)).to.equal(5);
    unblock();
    await until(() => limit(follower) === undefined);
  });

  it('does not wait for the status of a deleted policy', async () => {
    api.put('backendlbpolicies', policy(5));
    const follower = await bench.follow(await bench.leader()).synced();
    expect(limit(follower)).to.equal(5);
    blockPolicyWrites();
    api.delete('backendlbpolicies', 'shop/limit');
    await until(() => limit(follower) === undefined);
  });

  it('does not serve a newly routed Service without its policy while that is being edited', async () => {
    api.delete('httproutes', 'shop/orders');
    api.put('backendlbpolicies', policy(5));
    const follower = await bench.follow(await bench.leader()).synced();
    await until(() => api.get('backendlbpolicies', 'shop/limit').status);
    blockPolicyWrites();
    await edit(policy(6));
    api.put('httproutes', route('orders'));
    await until(() => follower.orders);
    expect(limit(follower)).to.equal(6);
  });

  it('makes a connecting proxy wait for a held change, which it may have from another replica', async () => {
    api.put('backendlbpolicies', policy(5));
    const replica = await bench.ready();
    const follower = bench.follow(replica);
    await until(() => api.seen('create', 'tokenreviews').length === 1);
    await replica.lead();
    await follower.synced();
    expect(follower.updates[0].delta.backendClusters['shop/orders:80'].policy).to.equal('shop/limit');
  });
});
