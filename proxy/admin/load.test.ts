import { expect } from 'chai';
import { afterEach, describe, it } from 'mocha';
import { until } from '../../platform/testing/until.ts';
import { explanationText } from '../explain/text.ts';
import { counted, scrape } from '../telemetry/testing/scrape.ts';
import { startPod, startPods } from '../testing/backends.ts';
import { explainAt, explainIn } from '../testing/explain.ts';
import { startGateway } from '../testing/gateway.ts';
import { answerInTurn, overload } from '../testing/overload.ts';
import { Replica } from '../testing/replica.ts';
import { cluster, limit, pods, route, rule, strategy } from '../testing/snapshots.ts';
import { streamRoute } from '../testing/streams.ts';
import { teardown } from '../testing/teardown.ts';

const site = (endpoints, policy, more) => [route(rule({ a: 1 })), { ...cluster('a', endpoints, policy), ...more }];
const queue = (settings) => ({ circuitBreaker: { maxInflightRequests: 1, queue: { maxWait: '1m', ...settings } } });

const explained = async (gateway) => (await explainAt(gateway, { url: `http://a.test:${gateway.port}/` })).json();
const shown = async ({ proxy }) =>
  (await (await fetch(`http://127.0.0.1:${proxy.adminPort}/overview`)).json()).services[0];

describe('explain, the metrics and the live page', () => {
  afterEach(teardown);

  it('have nothing of a feature that is off', async () => {
    const gateway = await startGateway(site([await startPod('a')], limit(5)), { zone: 'west' });
    await gateway.send();
    expect((await scrape(gateway)).filter(({ name }) => /adaptive|queue|zone/.test(name))).to.eql([]);
    expect(JSON.stringify([await explained(gateway), await shown(gateway)])).not.to.match(
      /adaptive|queue|zone|estimate/,
    );
  });

  it('follow a queue, and count each way out of it', async () => {
    const pod = await startPod('a');
    const gateway = await startGateway(site([pod], queue({ maxLength: 2 })));
    const queueHas = (length) => until(async () => (await gateway.gauge('queue_length', 'ns/a')) === length);
    const headline = async () => explanationText(await explained(gateway)).split('\n')[0];
    const sent = [gateway.send('/hold')];
    await until(() => pod.held.length === 1);
    expect(await headline()).to.equal('Waits up to 1m for a permit, first in line');
    const leaving = gateway.open().end();
    await queueHas(1);
    expect(await headline()).to.equal('Waits up to 1m for a permit, behind 1');
    expect(await explained(gateway)).to.deep.include({
      endpoint: null,
      reply: null,
      outcomes: [{ probability: 1, backend: 'ns/a:80', queued: true }],
    });
    sent.push(gateway.send('/hold'));
    await queueHas(2);
    expect(await headline()).to.equal('Finds the queue full, so it likely gets a 503');
    expect(await shown(gateway)).to.deep.include({
      troubles: [{ text: '2 queued', tone: 'warn' }],
      warnings: ['Breaker full', 'Queue full'],
      breaker: { inFlight: 1, limit: 1, queue: { length: 2, maxLength: 2 } },
    });
    expect((await gateway.send()).status).to.equal(503);
    leaving.destroy();
    await queueHas(1);
    pod.release();
    await until(() => pod.held.length === 1);
    sent.push(gateway.send());
    await queueHas(1);
    await gateway.load(site([pod], limit(1)));
    await gateway.load(site([pod], queue({ maxWait: '10ms' })));
    expect((await gateway.send()).status).to.equal(503);
    pod.release();
    await Promise.all(sent);

    const reasons = ['admitted', 'timeout', 'overflow', 'cancelled', 'closed'];
    expect(await counted(gateway, 'queue_exits_total')).to.eql(
      Object.fromEntries(reasons.map((one) => [`ns/a ${one}`, 1])),
    );
    expect(await gateway.gauge('queue_wait_seconds_count', 'ns/a')).to.equal(5);
    expect(await gateway.gauge('queue_wait_seconds_sum', 'ns/a')).to.be.at.least(0.01);
  });

  it('show an adaptive limit once it is needed, beside its ceiling', async () => {
    const circuitBreaker = { adaptive: true, maxInflightRequests: 1000 };
    const gateway = await startGateway(site([await startPod('a', answerInTurn())], { circuitBreaker }));
    const gauge = (name) => gateway.gauge(name, 'ns/a');
    expect(await gauge('adaptive_limit')).to.eql(NaN);
    expect((await shown(gateway)).breaker.adaptive).to.eql({ limit: null, pending: 0 });
    expect(explanationText(await explained(gateway))).to.match(/ceiling 1000\n +adaptive limit: none is needed now/);

    const { reply, backends } = await overload(gateway, '/', async () => {
      const explanation = await explained(gateway);
      return explanation.reply && explanation;
    });
    expect(reply.cause).to.equal('the circuit breaker is at its limit');
    expect(backends[0].breaker.adaptive.limit).to.be.within(1, backends[0].breaker.adaptive.pending);
    expect((await shown(gateway)).warnings).to.eql(['Overloaded']);
    expect(await gauge('adaptive_limit')).to.be.within(1, 200);
    expect(await gauge('requests_in_flight_limit')).to.equal(1000);
    for (const name of ['latency', 'baseline']) expect(await gauge(`adaptive_${name}_seconds`)).to.be.within(0.005, 10);
  });

  it('agree with real traffic on what leaves the zone', async () => {
    const [near, far] = await startPods('a', 2);
    const endpoints = [
      { ...near.endpoint, zone: 'west' },
      { ...far.endpoint, zone: 'east' },
    ];
    const gateway = await startGateway(site(endpoints, strategy('Adaptive'), { prefersSameZone: true }));
    expect(explanationText(await explained(gateway))).to.include('the proxy has none, so none is preferred');
    await gateway.proxy.setNodeZone('west');
    await shown(gateway);
    for (let sent = 1; far.held.length === 0; sent++) {
      const { probability } = (await explained(gateway)).backends[0].zone;
      gateway.open('/hold').end();
      await until(() => near.held.length + far.held.length === sent);
      expect(probability).to.equal(1 - far.held.length);
    }
    expect(explanationText(await explained(gateway))).to.include(
      'in west, with 1 ready endpoint; the request leaves it',
    );
    expect(await counted(gateway, 'zone_attempts_total')).to.eql({ 'ns/a same': near.held.length, 'ns/a other': 1 });
    expect((await shown(gateway)).ports[0].zone).to.include({ name: 'west', endpoints: 1 });

    await gateway.load(site(endpoints.slice(1), {}, { prefersSameZone: true }));
    await gateway.send();
    expect(await counted(gateway, 'zone_attempts_total')).to.include({ 'ns/a other': 2 });
  });
});

describe("the explanation of a queue's key", () => {
  const request = { target: '/p?key=secret', headers: { authorization: 'secret', cookie: 'key=secret' } };
  const KEYS = [
    [{ keyType: 'Header', headerName: 'Authorization' }, 'its key is the value of header Authorization'],
    [{ keyType: 'Cookie', cookieName: 'key' }, 'its key is the value of cookie key'],
    [{ keyType: 'QueryParameter', queryParameterName: 'key' }, 'its key is the value of query parameter key'],
    [{ keyType: 'Header', headerName: 'x-other' }, 'header x-other is missing'],
    [{ keyType: 'Path' }, 'its key is "/p", from the path'],
    [{ keyType: 'SourceIP' }, 'its key is "192.0.2.1", from the source address'],
  ];
  for (const [fairBy, words] of KEYS) {
    it(`says that ${words}, and gives no credential`, () => {
      const explanation = explainIn(new Replica(site(pods('a', 1), queue({ fairBy }))), request);
      expect(explanationText(explanation)).to.include(words);
      expect(JSON.stringify(explanation)).not.to.include('secret');
    });
  }

  it('queues a TCP connection by its source, and refuses a UDP flow', () => {
    const replica = new Replica([
      ...site(pods('a', 1), queue({ fairBy: KEYS[0][0] })),
      ...['TCP', 'UDP'].flatMap((protocol, at) => [
        { name: protocol, port: 90 + at, protocol },
        streamRoute(protocol, { a: 1 }),
      ]),
    ]);
    replica.begin();
    const tcp = explainIn(replica, { url: 'tcp://a.test:90' });
    expect(tcp.outcomes[0].queued).to.equal(true);
    expect(tcp.backends[0].breaker.queue.key).to.include({ type: 'SourceIP', value: '192.0.2.1' });
    expect(explainIn(replica, { url: 'udp://a.test:91' }).reply.cause).to.equal('the circuit breaker is at its limit');
  });
});
