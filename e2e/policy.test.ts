import { expect } from 'chai';
import { after, afterEach, before, describe, it } from 'mocha';
import { eventually } from './support/eventually.ts';
import { apply, createNamespace, deleteNamespace, get, kubectl, tryApply } from './support/kubectl.ts';
import { ensureRelease, withWebhookOff } from './support/release.ts';

const namespace = 'policies';
const nameless = { loadBalancing: { type: 'ConsistentHash', consistentHash: { keyType: 'Header' } } };
const leastRequest = { loadBalancing: { type: 'LeastRequest' } };

const policy = (name, targets, spec) => ({
  apiVersion: 'gateway.networking.k8s.io/v1alpha2',
  kind: 'BackendLBPolicy',
  metadata: { namespace, name },
  spec: { targetRefs: targets.map((target) => ({ kind: 'Service', name: target })), ...spec },
});
const service = (name) => ({
  apiVersion: 'v1',
  kind: 'Service',
  metadata: { namespace, name },
  spec: { ports: [{ port: 80 }] },
});

/** Waits until exactly these conditions are true at the policy's current generation, and returns all by type. */
function settled(name, ...holding) {
  return eventually(async () => {
    const { metadata, status } = await get('-n', namespace, `backendlbpolicy/${name}`);
    expect(status.conditions.map(({ type }) => type)).to.have.members([
      'Accepted',
      'Conflicted',
      'Invalid',
      'TargetNotFound',
    ]);
    for (const { type, status: value, observedGeneration } of status.conditions) {
      expect([type, value, observedGeneration]).to.eql([
        type,
        holding.includes(type) ? 'True' : 'False',
        metadata.generation,
      ]);
    }
    return Object.fromEntries(status.conditions.map((condition) => [condition.type, condition]));
  });
}

describe('a BackendLBPolicy', () => {
  before(() => Promise.all([ensureRelease(), createNamespace(namespace)]));
  afterEach(() => kubectl('delete', '-n', namespace, 'backendlbpolicies,services', '--all'));
  after(() => deleteNamespace(namespace));

  it('is refused by the webhook with every problem, each under its field', async () => {
    const { ok, stderr } = await tryApply(policy('bad', ['a', 'a'], nameless));
    expect(ok).to.equal(false);
    expect(stderr).to.include('spec.loadBalancing.consistentHash.headerName: is required when keyType is Header');
    expect(stderr).to.include('spec.targetRefs[1]: "a" is already listed');
  });

  it('is refused by the schema for its structure', async () => {
    const wrong = {
      'spec.loadBalancing.type': { loadBalancing: { type: 'Fastest' } },
      'spec.circuitBreaker.maxInflightRequests': { circuitBreaker: { maxInflightRequests: -1 } },
      'spec.session_persistence.idleTimeout': { session_persistence: { idleTimeout: '1 day' } },
      'spec.targetRefs': { targetRefs: [] },
    };
    for (const [field, spec] of Object.entries(wrong)) {
      const { ok, stderr } = await tryApply(policy('bad', ['a'], spec));
      expect(ok, field).to.equal(false);
      expect(stderr).to.include(field).and.not.include('admission webhook');
    }
  });

  it('is admitted with a warning that kubectl prints', async () => {
    const { stderr } = await apply(policy('odd', ['a'], { loadBalancing: { type: 'Random', consistentHash: {} } }));
    expect(stderr).to.include('Warning: spec.loadBalancing.consistentHash: is ignored');
  });

  it('keeps the older spellings, and explains its fields', async () => {
    const sessionPersistence = { absoluteTimeout: '1h', cookieConfig: { lifetimeType: 'Permanent' } };
    await apply(policy('old', ['a'], { sessionPersistence }), '--validate=false');
    expect((await get('-n', namespace, 'blbpolicy/old')).spec.sessionPersistence).to.eql(sessionPersistence);
    const explained = await eventually(() => kubectl('explain', 'backendlbpolicy.spec.circuitBreaker'));
    expect(explained).to.include('maxInflightRequests').and.to.include('503');
  });

  it('is TargetNotFound while its Service is missing, and Accepted with no route or Gateway', async () => {
    await apply(policy('p', ['orders'], leastRequest));
    const missing = await settled('p', 'TargetNotFound');
    expect(missing.Accepted.reason).to.equal('TargetNotFound');
    expect(missing.TargetNotFound.message).to.include('policies/orders');
    await apply(service('orders'));
    await settled('p', 'Accepted');
    await kubectl('delete', '-n', namespace, 'service/orders');
    await settled('p', 'TargetNotFound');
    await apply([policy('p', ['orders'], { session_persistence: {} }), service('orders')]);
    expect((await settled('p', 'Accepted')).Invalid.lastTransitionTime).to.equal(missing.Invalid.lastTransitionTime);
  });

  it('is Conflicted while an older policy has one of its Services', async () => {
    await apply([service('orders'), service('carts'), policy('first', ['orders'], leastRequest)]);
    await apply(policy('second', ['orders'], { session_persistence: {} }));
    const lost = await settled('second', 'Conflicted');
    expect(lost.Accepted.reason).to.equal('Conflicted');
    expect(lost.Conflicted.message).to.include('policies/orders').and.to.include('policies/first');

    await apply(policy('second', ['orders', 'carts'], { session_persistence: {} }));
    await settled('second', 'Accepted', 'Conflicted');
    const { ancestors } = (await get('-n', namespace, 'blbpolicy/second')).status;
    expect(
      ancestors.map(({ ancestorRef, conditions }) => [ancestorRef.name, conditions[0].status]),
    ).to.have.deep.members([
      ['orders', 'False'],
      ['carts', 'True'],
    ]);
    await settled('first', 'Accepted');
    const table = (await kubectl('get', '-n', namespace, 'backendlbpolicy'))
      .split('\n')
      .map((line) => line.split(/\s+/));
    expect(table[0]).to.eql(['NAME', 'TARGETS', 'STRATEGY', 'ACCEPTED', 'REASON', 'AGE']);
    expect(table.slice(1).map((row) => row.slice(0, 5).join(' '))).to.eql([
      'first orders LeastRequest True Accepted',
      'second orders,carts RoundRobin True Accepted',
    ]);

    await kubectl('delete', '-n', namespace, 'blbpolicy/first');
    await settled('second', 'Accepted');
  });

  it('is Invalid if it was stored while the webhook was off, and then competes with no one', async () => {
    await apply([
      service('orders'),
      policy('first', ['orders'], leastRequest),
      policy('second', ['orders'], leastRequest),
    ]);
    await settled('first', 'Accepted');
    await withWebhookOff(() => apply(policy('first', ['orders'], nameless)));
    const { Accepted, Invalid } = await settled('first', 'Invalid');
    expect(Accepted.reason).to.equal('Invalid');
    expect(Invalid.message).to.include('spec.loadBalancing.consistentHash.headerName');
    await settled('second', 'Accepted');
    await kubectl('label', '-n', namespace, 'blbpolicy/first', 'team=orders');

    await apply(policy('first', ['orders'], leastRequest));
    await settled('first', 'Accepted');
    await settled('second', 'Conflicted');
  });
});
