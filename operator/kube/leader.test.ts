import { expect } from 'chai';
import { afterEach, beforeEach, describe, it } from 'mocha';
import { createLogger } from '../../platform/log.ts';
import { until } from '../../platform/testing/until.ts';
import { FakeApiServer } from '../testing/api-server.ts';
import { LeaderElection, NotLeaderError } from './leader.ts';
import { RESOURCES } from './resources.ts';

const PATIENT = { leaseMs: 600_000, termMs: 400_000, renewMs: 10, pollMs: 10 };
const BRIEF = { ...PATIENT, leaseMs: 1000, termMs: 600 };

describe('leader election', () => {
  let api: FakeApiServer;
  let replicas: LeaderElection[];
  let history: string[];

  function replica(name, timing = PATIENT) {
    const log = createLogger('silent');
    const election = new LeaderElection(api.connect(name), { namespace: 'system', name: 'lock', log, timing });
    election.onChange((isLeader) => history.push(`${name} ${isLeader ? 'leads' : 'stops'}`));
    election.start();
    replicas.push(election);
    return election;
  }
  const write = ({ client }, name = 'note') => client.create(RESOURCES.Event, { metadata: { name } }).catch((e) => e);
  const polled = async (name) => {
    const reads = () => api.seen('get').filter(({ client }) => client === name).length;
    const before = reads();
    await until(() => reads() > before + 3);
  };

  beforeEach(async () => {
    api = await FakeApiServer.start();
    replicas = [];
    history = [];
  });
  afterEach(async () => {
    api.intercept = () => undefined;
    await Promise.all(replicas.map((each) => each.stop()));
    await api.stop();
  });

  it('elects one of several that start together, and lets only that one write', async () => {
    for (const name of 'abc') replica(name);
    const leader = await until(() => replicas.find(({ isLeader }) => isLeader));
    await Promise.all(['a', 'b', 'c'].map(polled));
    expect(history).to.have.length(1);
    const results = await Promise.all(replicas.map((each, index) => write(each, `note-${index}`)));
    expect(results.map((result) => result instanceof NotLeaderError)).to.deep.equal(replicas.map((r) => r !== leader));
    expect(api.seen('create', 'events')).to.have.length(1);
    expect(api.get('leases', 'system/lock').spec.renewTime).to.match(/\.\d{6}Z$/);
  });

  it('hands over on shutdown without waiting for the Lease to run out', async () => {
    const a = replica('a');
    await until(() => a.isLeader);
    const b = replica('b');
    await polled('b');
    await a.stop();
    await until(() => b.isLeader);
    expect(history).to.deep.equal(['a leads', 'a stops', 'b leads']);
    expect(api.get('leases', 'system/lock').spec).to.include({ holderIdentity: b.identity, leaseTransitions: 1 });
  });

  it('stops a leader that cannot renew, and cuts off its writes, before another starts', async () => {
    const a = replica('a', BRIEF);
    await until(() => a.isLeader);
    api.intercept = ({ client }) => client === 'a' && new Promise(() => {});
    const inFlight = write(a);
    const b = replica('b');
    await until(() => b.isLeader);
    expect(history.slice(-2)).to.deep.equal(['a stops', 'b leads']);
    expect(await inFlight).to.be.instanceOf(Error);
    expect(await write(a)).to.be.instanceOf(NotLeaderError);
    expect(api.all('events').size).to.equal(0);
  });

  it('refuses the write of a leader that was frozen, before any timer has run', async () => {
    const a = replica('a', BRIEF);
    await until(() => a.isLeader);
    Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, BRIEF.termMs + 10);
    expect(await write(a)).to.be.instanceOf(NotLeaderError);
    await until(() => a.isLeader);
    expect(history.slice(-2)).to.deep.equal(['a stops', 'a leads']);
  });

  it("stops at once when the Lease names another, and leaves that one's Lease alone", async () => {
    const a = replica('a');
    await until(() => a.isLeader);
    const lease = api.get('leases', 'system/lock');
    // A timestamp long past: another node's clock must not count.
    api.put('leases', { ...lease, spec: { ...lease.spec, holderIdentity: 'z', renewTime: '2001-01-01T00:00:00Z' } });
    await until(() => !a.isLeader);
    await polled('a');
    await a.stop();
    expect(api.get('leases', 'system/lock').spec.holderIdentity).to.equal('z');
  });

  it('lets the leader, not a follower, put back a deleted Lease', async () => {
    const a = replica('a');
    await until(() => a.isLeader);
    replica('b');
    await polled('b');
    api.intercept = ({ client }) => client === 'a' && 500;
    api.delete('leases', 'system/lock');
    await polled('b');
    api.intercept = () => undefined;
    await until(() => api.get('leases', 'system/lock')?.spec.holderIdentity === a.identity);
    expect(history).to.deep.equal(['a leads']);
  });
});
