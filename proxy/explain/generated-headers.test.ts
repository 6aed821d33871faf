import { expect } from 'chai';
import { afterEach, describe, it } from 'mocha';
import { startPod } from '../testing/backends.ts';
import { explainAt } from '../testing/explain.ts';
import { startGateway } from '../testing/gateway.ts';
import { cluster, hashBy, pods, route, rule } from '../testing/snapshots.ts';
import { teardown } from '../testing/teardown.ts';
import { explanationText } from './text.ts';

const ID = 'x-request-id';
const TRUSTED = '127.0.0.2';
const matching = (name, type, value) => ({ headers: [{ name, type, value }] });
const oddsOf = ({ outcomes }) => Object.fromEntries(outcomes.map((one) => [one.backend, one.probability]));

async function start(entries, settings = { requestId: true }) {
  const gateway = await startGateway(entries, { trustedProxies: [`${TRUSTED}/32`], ...settings });
  const explain = async (path, headers = {}, sourceIp = '127.0.0.1') => {
    const url = `http://127.0.0.1:${gateway.port}${path}`;
    return (await explainAt(gateway, { url, headers: Object.entries(headers), sourceIp })).json();
  };
  return { ...gateway, explain };
}

describe('explaining the headers that the proxy generates', () => {
  afterEach(teardown);

  it('gives no endpoint for a hashed id, unless a trusted proxy or a filter gives the value', async () => {
    const filters = [{ type: 'RequestHeaderModifier', set: [{ name: ID, value: 'fixed' }] }];
    const { explain } = await start([
      route([rule({ a: 1 }), rule({ a: 1 }, { prefix: '/set' }, { filters })]),
      cluster('a', pods('a', 4), hashBy('Header', ID)),
    ]);
    for (const headers of [{}, { [ID]: 'mine' }]) {
      const explanation = await explain('/', headers);
      expect(explanation.outcomes).to.eql([{ probability: 1, backend: 'ns/a:80', undecided: true }]);
      expect(explanation.backends[0].hashKey).to.include({ value: null, unknown: true });
      expect(explanationText(explanation)).to.include(`not known here: a filter or the proxy sets header ${ID}`);
    }
    const known = [await explain('/', { [ID]: 'mine' }, TRUSTED), await explain('/set')];
    expect(known.map(({ backends }) => backends[0].hashKey.value)).to.eql(['mine', 'fixed']);
    for (const { endpoint } of known) expect(endpoint).not.to.equal(null);
  });

  it('matches the rule that serving does', async () => {
    const names = ['any', 'mine'];
    const gateway = await start([
      route([
        rule({ mine: 1 }, matching(ID, 'Exact', 'mine')),
        rule({ any: 1 }, matching(ID, 'RegularExpression', '.+')),
      ]),
      ...(await Promise.all(names.map(async (name) => cluster(name, [await startPod(name)])))),
    ]);
    for (const [headers, from, pod] of [
      [{}, '127.0.0.1', 'any'],
      [{ [ID]: 'mine' }, '127.0.0.1', 'any'],
      [{ [ID]: 'mine' }, TRUSTED, 'mine'],
    ]) {
      expect((await gateway.send('/', { headers, localAddress: from })).pod).to.equal(pod);
      expect((await gateway.explain('/', headers, from)).endpoint?.name).to.equal(`ns/${pod}`);
    }
  });

  it('estimates the odds of rules that the id decides between', async () => {
    const { explain } = await start([
      route([rule({ canary: 1 }, matching(ID, 'RegularExpression', '[0-3].*')), rule({ a: 1 })]),
      cluster('a', pods('a', 1)),
      cluster('canary', pods('canary', 1)),
    ]);
    const explanation = await explain('/');
    expect(explanation).to.include({ endpoint: null, policy: null }).and.nested.include({ 'rule.index': 1 });
    expect(oddsOf(explanation)['ns/canary:80']).to.be.closeTo(0.25, 0.03);
    expect(explanationText(explanation)).to.match(/Note +The rule depends on the x-request-id that the proxy/);
    expect(await explain('/')).to.eql(explanation);
  });

  it("matches the proxy's traceparent, with the ratio's chance of being sampled", async () => {
    const { address, port } = (await startPod('collector')).endpoint;
    const { explain } = await start(
      [
        route([rule({ traced: 1 }, matching('traceparent', 'RegularExpression', '.*-01')), rule({ a: 1 })]),
        cluster('a', pods('a', 1)),
        cluster('traced', pods('traced', 1)),
      ],
      { tracing: { endpoint: `http://${address}:${port}`, sampleRatio: 0.1 } },
    );
    const sampled = { traceparent: `00-${'1'.repeat(32)}-${'1'.repeat(16)}-01` };
    expect(oddsOf(await explain('/', sampled))).to.eql({ 'ns/a:80': 0.9, 'ns/traced:80': 0.1 });
    expect(oddsOf(await explain('/', sampled, TRUSTED))).to.eql({ 'ns/traced:80': 1 });
  });
});
