import { expect } from 'chai';
import { after, afterEach, before, describe, it } from 'mocha';
import { eventually } from './support/eventually.ts';
import { send } from './support/http.ts';
import { apply, createNamespace, deleteNamespace, get, kubectl } from './support/kubectl.ts';
import { masterKey, operatorCa, operatorPods, operatorRoles } from './support/operator.ts';
import { ensureRelease, RELEASE_NAMESPACE } from './support/release.ts';
import { Shop, snapshotOf } from './support/shop.ts';
import { SnapshotStream, tokenOf } from './support/snapshot-stream.ts';

describe('snapshots and keys', () => {
  const [shop, bank] = [new Shop('trust-shop'), new Shop('trust-bank')];
  const streams: SnapshotStream[] = [];
  let ca: string;

  async function open(hello: object) {
    streams.push(new SnapshotStream((await operatorRoles()).follower, ca, hello));
    return streams.at(-1)!;
  }
  const proxyToken = ({ namespace }: Shop, name = 'edge') => eventually(() => tokenOf(namespace, `${name}-plimsoll`));
  const secretsOf = (namespace: string) => get('-n', namespace, 'secrets');

  before(async () => {
    await ensureRelease();
    await Promise.all([shop.open(), createNamespace(bank.namespace)]);
    for (const each of [shop, bank])
      await apply([await each.tlsSecret('tls'), each.secureGateway('tls'), each.route('orders')]);
    await apply(shop.gateway({}, 'side'));
    await apply(shop.policy('sticky', 'orders', { session_persistence: { sessionName: 'visit' } }));
    const url = await shop.url();
    await eventually(async () => expect((await send(url)).headers).to.have.property('set-cookie'));
    ca = await operatorCa();
  });
  afterEach(() => streams.splice(0).forEach((stream) => stream.close()));
  after(() => Promise.all([shop, bank].map(({ namespace }) => deleteNamespace(namespace))));

  it("a proxy's token gets its own Gateway's snapshot and TLS keys, and its own namespace's session key", async () => {
    const stateOf = async (token: string) => (await open({ token, gateway: `${shop.namespace}/edge` })).fullState();
    const ofShop = await stateOf(await proxyToken(shop));
    const ofBank = await stateOf(await proxyToken(bank));
    const ofSide = await stateOf(await proxyToken(shop, 'side'));

    expect(ofShop.secrets).to.have.keys('trust-shop/tls', 'session-keys');
    expect(ofBank.secrets).to.have.keys('trust-bank/tls', 'session-keys');
    expect(ofBank.routes).to.have.keys('HTTPRoute/trust-bank/orders');
    expect(JSON.stringify(ofBank)).not.to.contain('trust-shop');
    expect(ofSide.listeners).to.have.keys('trust-shop/side/http-80');
    expect(ofSide).not.to.have.property('routes');
    expect(ofSide.secrets).to.deep.equal({ 'session-keys': ofShop.secrets['session-keys'] });
    expect(new Set([ofShop.secrets['session-keys'], ofBank.secrets['session-keys'], await masterKey()]).size).to.equal(
      3,
    );
  });

  const STRANGERS = {
    'no token': async () => undefined,
    'a made-up token': async () => 'made-up',
    "a proxy's token for the API server": () => tokenOf(shop.namespace, 'edge-plimsoll', ''),
    "a proxy's token for another audience": () => tokenOf(shop.namespace, 'edge-plimsoll', 'example.com'),
    'an unrelated ServiceAccount': () => tokenOf(shop.namespace, 'default'),
    "a ServiceAccount that only has a proxy's kind of name": async () => {
      await kubectl('create', 'serviceaccount', '-n', shop.namespace, 'ghost-plimsoll');
      return tokenOf(shop.namespace, 'ghost-plimsoll');
    },
  };
  for (const [stranger, token] of Object.entries(STRANGERS)) {
    it(`${stranger} gets nothing`, async () => {
      const stream = await open({ token: await token() });
      await eventually(() => expect(stream.closed).to.equal(true));
      expect(stream.messages.map(({ type }) => type)).to.deep.equal(['goodbye']);
      expect(stream.messages[0].reason).to.match(/no token|not that of/);
    });
  }

  it('no key appears in logs, /snapshots, metrics, ConfigMaps, pod specs or arguments', async () => {
    const token = await proxyToken(shop);
    const { secrets } = await (await open({ token })).fullState();
    const stored = [...(await secretsOf(RELEASE_NAMESPACE)).items, ...(await secretsOf(shop.namespace)).items];
    const privateKeys = stored
      .flatMap(({ data = {} }) => Object.values<string>(data).map(atob))
      .filter((text) => text.includes('PRIVATE KEY'));
    expect(privateKeys.length).to.be.at.least(2);
    // The first line of a PEM key's body is mostly the same for all keys of its type.
    const keys = [await masterKey(), secrets['session-keys'], token, ...privateKeys.map((pem) => pem.split('\n')[2]!)];

    const places: Record<string, string> = {};
    for (const [namespace, pods] of [
      [RELEASE_NAMESPACE, await operatorPods()],
      [shop.namespace, await shop.proxies()],
    ] as const) {
      places[namespace] = JSON.stringify(await get('-n', namespace, 'configmaps,pods,deployments,events,gateways'));
      for (const pod of pods) {
        places[`${pod.name} logs`] = await kubectl('logs', '-n', namespace, pod.name);
        places[`${pod.name} metrics`] = (await send(`http://${pod.ip}:19090/metrics`)).body;
        if (namespace === shop.namespace)
          places[`${pod.name} snapshot`] = JSON.stringify(await snapshotOf(namespace, pod));
      }
    }
    for (const [place, text] of Object.entries(places)) {
      const leaks = [...keys, ...keys.map(btoa), ...privateKeys.map(btoa), 'PRIVATE KEY'].filter((key) =>
        text.includes(key),
      );
      expect([text.length > 0, leaks.length], place).to.deep.equal([true, 0]);
    }
  });

  it('a stream ends when its ServiceAccount or its Gateway is deleted, with no empty state', async () => {
    const [side, edge] = [
      await open({ token: await proxyToken(shop, 'side') }),
      await open({ token: await proxyToken(bank) }),
    ];
    await Promise.all([side.fullState(), edge.fullState()]);
    await kubectl('delete', '-n', shop.namespace, 'serviceaccount/side-plimsoll');
    await kubectl('delete', '-n', bank.namespace, 'gateway/edge');
    await eventually(() => expect([side.closed, edge.closed]).to.deep.equal([true, true]));
    expect([side.updates.length, edge.updates.length]).to.deep.equal([1, 1]);
  });
});
