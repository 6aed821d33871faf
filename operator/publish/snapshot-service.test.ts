import { expect } from 'chai';
import { afterEach, beforeEach, describe, it } from 'mocha';
import { createLogger } from '../../platform/log.ts';
import { selfSigned } from '../../platform/testing/key-pair.ts';
import { until } from '../../platform/testing/until.ts';
import { SESSION_KEYS } from '../../snapshot/session-keys.ts';
import { encode, MAX_PROXY_LINE_BYTES, TOKEN_AUDIENCE } from '../../snapshot/wire.ts';
import { KubeClient } from '../kube/client.ts';
import type { FakeApiServer } from '../testing/api-server.ts';
import { Bench, reviewOf } from '../testing/replica.ts';
import { gateway, route, slice, tlsSecret } from '../testing/shop.ts';
import { SessionMaster } from '../trust/session-master.ts';

describe('the snapshot stream', () => {
  let bench: Bench;
  let api: FakeApiServer;

  const secrets = ({ state }) => Object.fromEntries([...state.secrets].map(([name, value]) => [name, value.reveal()]));
  const hasRoute = ({ state }, name) => state.routes.has(`HTTPRoute/shop/${name}`);
  async function refusal(follower) {
    await until(() => follower.closed);
    expect(follower.messages.filter(({ type }) => type !== 'heartbeat')).to.deep.equal([follower.goodbye]);
    return follower.goodbye.reason;
  }

  beforeEach(async () => ({ api } = bench = await Bench.start()));
  afterEach(() => bench.stop());

  it('sends the full state, then only what changes', async () => {
    const follower = await bench.follow(await bench.ready()).synced();
    expect(follower.updates[0].full).to.equal(true);
    expect(follower.state.toSnapshot().listeners).to.have.length(1);
    api.put('endpointslices', slice('10.0.0.2'));
    await until(() => follower.updates.length === 2);
    expect(follower.updates[1]).to.deep.equal({
      version: String(api.revision),
      full: false,
      delta: { backendClusters: { 'shop/orders:80': follower.orders } },
    });
    expect(follower.orders.endpoints[0].address).to.equal('10.0.0.2');
  });

  describe('trusts', () => {
    it('a token with its own Gateway, TLS keys and session key only, whatever else the proxy claims', async () => {
      for (const namespace of ['shop', 'bank']) {
        api.put('gateways', gateway(namespace, 'tls'));
        api.put('secrets', tlsSecret(namespace, 'tls', await selfSigned(namespace)));
      }
      api.tokens.set('bank-token', reviewOf('bank'));
      const replica = await bench.ready();
      const bank = await bench.follow(replica, { token: 'bank-token', gateway: 'shop/edge' }).synced();
      expect(JSON.stringify(bank.messages)).not.to.contain('shop');
      expect(secrets(bank))
        .to.have.keys('bank/tls', SESSION_KEYS)
        .and.include({ [SESSION_KEYS]: 'master for bank' });
      expect(api.seen('create', 'tokenreviews')[0].body.spec.audiences).to.deep.equal([TOKEN_AUDIENCE]);

      replica.masterKey = 'next';
      replica.keysChanged();
      await until(() => secrets(bank)[SESSION_KEYS] === 'next for bank');
    });

    const STRANGERS = {
      'an unknown token': {},
      'a token for another audience': reviewOf('shop', 'edge-plimsoll', ['other']),
      'a token whose authenticator ignores audiences': { ...reviewOf('shop'), audiences: undefined },
      'an unrelated ServiceAccount': reviewOf('shop', 'default'),
      'a user who is no ServiceAccount': { ...reviewOf('shop'), user: { username: 'shop:edge-plimsoll', uid: 'u' } },
    };
    for (const [stranger, review] of Object.entries(STRANGERS)) {
      it(`${stranger} with nothing`, async () => {
        api.tokens.set('stranger', review);
        expect(await refusal(bench.follow(await bench.ready(), { token: 'stranger' }))).to.contain('not that of');
      });
    }

    it('nobody while tokens cannot be reviewed', async () => {
      const replica = await bench.ready();
      api.intercept = () => 500;
      expect(await refusal(bench.follow(replica))).to.contain('could not review');
    });

    it('a proxy no further once its identity is gone', async () => {
      const replica = await bench.ready();
      const follower = await bench.follow(replica).synced();
      replica.revoked = true;
      api.put('httproutes', route('private'));
      await until(() => follower.closed);
      expect(follower.updates).to.have.length(1);
    });

    it('a token for a limited time', async () => {
      const follower = bench.follow(await bench.ready('a', { lifetimeMs: 50 }));
      await until(() => follower.closed);
      expect(follower.goodbye).to.include({ routine: true });
    });
  });

  it('names the fault of a bad opening, and serves the next proxy', async () => {
    const replica = await bench.ready();
    const openings = [
      [{ token: '' }, 'no token'],
      [{ protocol: 99 }, 'protocol 1'],
      [{ positions: { Service: 'x' } }, 'positions'],
      [{ positions: null }, 'positions'],
      [encode({ type: 'heartbeat' }), 'begin with a hello'],
      ['GET / HTTP/1.1\r\n\r\n', 'not a JSON message'],
      ['null\n', 'not a JSON message'],
      ['x'.repeat(MAX_PROXY_LINE_BYTES + 1), 'longer than'],
    ];
    for (const [hello, cause] of openings) expect(await refusal(bench.follow(replica, hello))).to.contain(cause);
    expect(api.seen('create', 'tokenreviews')).to.deep.equal([]);
    await bench.follow(replica).synced();
  });

  it('skips a message of a type that it does not know', async () => {
    const follower = await bench.follow(await bench.ready()).synced();
    follower.socket.write('{"type":"demand"}\n');
    api.put('httproutes', route('later'));
    await until(() => hasRoute(follower, 'later'));
  });

  it('ends, with no empty state, when the Gateway is deleted', async () => {
    const replica = await bench.ready();
    const follower = await bench.follow(replica).synced();
    api.delete('gateways', 'shop/edge');
    await until(() => follower.closed);
    expect(follower.updates).to.have.length(1);
    expect(await refusal(bench.follow(replica))).to.contain('Gateway is gone');
  });

  it('hangs up on a proxy that has gone silent, or never spoke', async () => {
    const replica = await bench.ready('a', { heartbeatMs: 50 });
    const [mute, follower] = [bench.follow(replica, ''), bench.follow(replica)];
    follower.answersHeartbeats = false;
    await until(() => mute.closed && follower.closed);
    expect(await replica.metric('connected_proxies')).to.equal(0);
  });

  describe('never goes back:', () => {
    it('a replica serves nothing until every kind is listed', async () => {
      api.intercept = ({ plural }) => plural === 'endpointslices' && 500;
      const replica = await bench.replica();
      await until(() => replica.controlPlane.unready === 'still listing EndpointSlice');
      expect(await refusal(bench.follow(replica))).to.equal('still listing EndpointSlice');
      api.intercept = () => undefined;
      await replica.started;
      expect((await bench.follow(replica).synced()).orders.endpoints).to.have.length(1);
    });

    async function moveToLaggingReplica(timing) {
      const [a, b] = [await bench.ready('a'), await bench.ready('b', timing)];
      api.lagging = ({ client }) => client === 'b';
      api.put('httproutes', route('new'));
      const first = bench.follow(a);
      await until(() => hasRoute(first, 'new'));
      return bench.follow(b, { positions: first.positions });
    }

    it('a lagging replica holds off until its watch has caught up', async () => {
      const follower = await moveToLaggingReplica({ lagMs: 3_600_000, heartbeatMs: 200 });
      await until(() => follower.messages.length > 0);
      expect(follower.updates).to.deep.equal([]);
      api.resume();
      await follower.synced();
      expect(follower.updates[0].delta.routes).to.have.property('HTTPRoute/shop/new');
    });

    it('one whose watch is stuck lists afresh', async () => {
      const follower = await (await moveToLaggingReplica({ lagMs: 1 })).synced();
      expect(follower.updates[0].delta.routes).to.have.property('HTTPRoute/shop/new');
    });

    it('one whose session key is behind sends none until it has the new one', async () => {
      const storeKey = (key) =>
        api.put('secrets', { metadata: { namespace: 'system', name: 'key' }, data: { key: btoa(key) } });
      const settings = { namespace: 'system', sessionKey: { secretName: 'key', generate: false } };
      const masters = ['a', 'b'].map(
        (name) =>
          new SessionMaster({
            client: new KubeClient(api.connect(`${name}-key`)),
            settings,
            log: createLogger('silent'),
          }),
      );
      try {
        storeKey('1'.repeat(32));
        await Promise.all(masters.map((master) => master.start()));
        const [a, b] = [await bench.ready('a', {}, masters[0]), await bench.ready('b', { lagMs: 1 }, masters[1])];
        const first = await bench.follow(a).synced();
        api.lagging = ({ client }) => client === 'b-key';
        storeKey('2'.repeat(32));
        await until(() => first.updates.length === 2);
        const second = await bench.follow(b, { positions: first.positions }).synced();
        expect(second.updates[0].delta.secrets[SESSION_KEYS].reveal()).to.equal(masters[0].keysFor('shop').reveal());
      } finally {
        for (const master of masters) master.stop();
      }
    });

    it('positions from before a restore of etcd cost one list, and are replaced', async () => {
      const replica = await bench.ready('a', { lagMs: 1 });
      const follower = await bench.follow(replica, { positions: { HTTPRoute: '999999', Later: '5' } }).synced();
      expect(follower.positions).to.include({ HTTPRoute: String(api.revision) });
      expect([api.seen('list', 'httproutes').length, api.seen('list', 'services').length]).to.deep.equal([2, 1]);
    });

    it('an outage and a 410 send nothing but the real change', async () => {
      const follower = await bench.follow(await bench.ready()).synced();
      api.intercept = () => 503;
      api.endWatches();
      await until(() => api.seen('list', 'httproutes').length > 2);
      api.put('httproutes', route('new'));
      api.compact();
      api.intercept = () => undefined;
      await until(() => hasRoute(follower, 'new'));
      expect(follower.updates.slice(1).map(({ delta }) => delta)).to.deep.equal([
        { routes: { 'HTTPRoute/shop/new': follower.state.routes.get('HTTPRoute/shop/new') } },
      ]);
    });
  });

  it('sends its proxies elsewhere when it is cut off from the API server', async () => {
    const follower = await bench.follow(await bench.ready('a', { cutOffMs: 1, heartbeatMs: 200 })).synced();
    api.intercept = () => 503;
    api.endWatches();
    await until(() => follower.closed);
    expect(follower.goodbye.reason).to.contain('cannot reach the API server');
  });
});
