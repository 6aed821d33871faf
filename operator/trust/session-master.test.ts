import { expect } from 'chai';
import { afterEach, beforeEach, describe, it } from 'mocha';
import { until } from '../../platform/testing/until.ts';
import { Secret } from '../../snapshot/secret.ts';
import { deriveSessionKey, SessionMaster } from './session-master.ts';
import { TrustCluster } from './testing/cluster.ts';

const KEY = '0123456789abcdef'.repeat(4);
const OTHER = 'fedcba9876543210'.repeat(4);
const derived = (key, namespace = 'shop') => deriveSessionKey(new Secret(key), namespace).reveal();

describe('a derived session key', () => {
  it('never changes, since stored cookies depend on it', () => {
    expect(derived(KEY)).to.equal('83ec5e6276d8d3bcd77e4c6b9f3fa03712de7234de6cb8951dcb2e4d2411a33a');
  });

  it('differs by namespace and by master', () => {
    expect(new Set([derived(KEY), derived(KEY, 'shop2'), derived(OTHER)]).size).to.equal(3);
  });
});

describe('the session master', () => {
  let cluster: TrustCluster;
  beforeEach(async () => (cluster = await TrustCluster.start()));
  afterEach(() => cluster.stop());

  const replica = (name, generate) => cluster.add(SessionMaster, name, { sessionKey: { secretName: 'key', generate } });
  const store = (text, entry = 'key') =>
    cluster.api.put('secrets', { metadata: { namespace: 'system', name: 'key' }, data: { [entry]: btoa(text) } });
  const stored = () => cluster.api.get('secrets', 'system/key');
  const failure = (master) => master.start().then(() => 'started', String);

  it('generates one key for replicas that start together, in a Secret that nothing owns', async () => {
    const bothTry = Promise.withResolvers<void>();
    cluster.api.intercept = ({ verb }) => {
      if (cluster.api.seen('create').length === 2) bothTry.resolve();
      return verb === 'create' ? bothTry.promise : undefined;
    };
    const replicas = [replica('a', true), replica('b', true)];
    await Promise.all(replicas.map((master) => master.start()));
    const key = atob(stored().data.key);
    expect(key).to.match(/^[0-9a-f]{64}$/);
    expect(replicas.map((master) => master.keysFor('shop').reveal())).to.deep.equal([derived(key), derived(key)]);
    expect(stored().metadata).to.not.have.property('ownerReferences');
    expect(cluster.logged).to.not.include(key);
  });

  it('uses the key of an earlier release, and has the leader put it back if it is deleted', async () => {
    store(KEY);
    await Promise.all([replica('a', true).start(), replica('b', true).start()]);
    cluster.api.delete('secrets', 'system/key');
    cluster.elect('b');
    await until(() => stored());
    expect(atob(stored().data.key)).to.equal(KEY);
    expect(cluster.api.seen('create').map(({ client }) => client)).to.not.include('a');
  });

  it('fails to start without a usable key, names the cause and replaces nothing', async () => {
    expect(await failure(replica('a', false))).to.include('Secret system/key does not exist');
    store(KEY, 'secret');
    expect(await failure(replica('b', false))).to.include('entry "key" of Secret system/key holds no session key');
    store('hunter2');
    expect(await failure(replica('c', true)))
      .to.include('7 characters')
      .and.not.include('hunter2');
    expect(atob(stored().data.key)).to.equal('hunter2');
  });

  it('waits out an outage of the API server rather than fail or generate', async () => {
    store(KEY);
    cluster.api.intercept = () => (cluster.api.requests.length < 3 ? 500 : undefined);
    const master = replica('a', true);
    await master.start();
    expect(master.keysFor('shop').reveal()).to.equal(derived(KEY));
    expect(cluster.api.seen('create')).to.deep.equal([]);
  });

  it('follows edits, with one derived key per line, and keeps the last good keys', async () => {
    store(` ${KEY}\r\n`);
    const master = replica('a', false);
    await master.start();
    const seen = [master.keysFor('shop').reveal()];
    master.onChange(() => seen.push(master.keysFor('shop').reveal()));
    store('hunter2');
    cluster.api.delete('secrets', 'system/key');
    store(KEY);
    store(`${OTHER}\n${KEY}\n`);
    await until(() => seen.length > 1);
    expect(seen).to.deep.equal([derived(KEY), `${derived(OTHER)}\n${derived(KEY)}`]);
    expect(cluster.logged)
      .to.include('keeping the last good session key')
      .and.not.match(/hunter2|0123456789/);
  });

  it('has no key, and reads no Secret, when the proxies use a file', async () => {
    const master = cluster.add(SessionMaster, 'a', {});
    await master.start();
    expect(master.keysFor('shop')).to.equal(undefined);
    expect(cluster.api.requests).to.deep.equal([]);
  });
});
