import { expect } from 'chai';
import { afterEach, beforeEach, describe, it } from 'mocha';
import { startPod } from '../../proxy/testing/backends.ts';
import { startGateway } from '../../proxy/testing/gateway.ts';
import {
  cluster,
  hashBy,
  LISTENER,
  named,
  pods,
  route,
  routeFilter,
  rule,
  strategy,
} from '../../proxy/testing/snapshots.ts';
import { teardown } from '../../proxy/testing/teardown.ts';
import { startProxyPods } from '../testing/proxy-pods.ts';
import { Sandbox } from '../testing/sandbox.ts';

const URL_ASKED = 'http://shop.example:8080/';

describe('plimsoll explain --gateway', () => {
  let box;
  beforeEach(() => (box = new Sandbox()));
  afterEach(() => Promise.all([box.close(), teardown()]));

  /** Real replicas have the same port. These cannot, so the question's port is changed on its way to each. */
  async function startReplica(entries, edit = (answer) => answer) {
    const gateway = await startGateway(entries);
    const adminPort = await box.serve(async (request, response) => {
      const body = (await request.toArray()).join('').replace(':8080', `:${gateway.port}`);
      const headers = { 'content-type': 'application/json' };
      const url = `http://127.0.0.1:${gateway.proxy.adminPort}/explain`;
      const answer = await fetch(url, { method: 'POST', headers, body });
      response.writeHead(answer.status, headers).end(JSON.stringify(edit(await answer.json())));
    });
    return { gateway, adminPort };
  }
  const site = (endpoints = pods('a', 1), policy) => [route(rule({ a: 1 })), cluster('a', endpoints, policy)];
  const explain = (api, ...args) => api.plimsoll('explain', URL_ASKED, '--gateway', 'shop/edge', ...args).ended;

  it('asks the ready pods, those of the previous release too', async () => {
    const entries = site(pods('a', 3), hashBy('SourceIP'));
    const [current, old] = await Promise.all([
      startReplica(entries),
      startReplica(entries, (answer) => ({ ...answer, filters: undefined })),
    ]);
    const api = await startProxyPods(box, {
      'edge-0': { unready: true },
      'edge-1': { terminating: true },
      'edge-2': old,
      'edge-3': current,
    });
    const { code, stdout, stderr } = await explain(api);
    expect([code, stderr]).to.eql([0, '']);
    expect(stdout).to.match(/^Goes to ns\/a-\d .*, by its hash key\n\nReplicas  2 of 2 answered, and they agree\n/);
    expect(api.forwarded).to.have.members(
      ['edge-2', 'edge-3'].map((pod) => `/api/v1/namespaces/shop/pods/${pod}/portforward?ports=19080`),
    );
  });

  it('says where they disagree, and is then sure of no endpoint', async () => {
    const [usual, stale] = await Promise.all([startReplica(site()), startReplica(site([]))]);
    const api = await startProxyPods(box, { 'edge-0': stale, 'edge-1': usual, 'edge-2': usual, 'edge-3': usual });
    const [text, json] = await Promise.all([explain(api), explain(api, '-o', 'json')]);
    expect(text.stdout)
      .to.match(/75.0%  ns\/a-0 .*\n +25.0%  503/)
      .and.include(`
Replicas  4 of 4 answered, and they disagree
          Outcome
            edge-1, edge-2, edge-3: ns/a-0 (127.0.0.1:1000)
            edge-0: 503: `)
      .and.include(`
          Endpoints of ns/a:80
            edge-1, edge-2, edge-3: 1
            edge-0: 0
`)
      .and.include('those of pod edge-1.');
    const { endpoint, reply, listener, disagreements, replicas } = JSON.parse(json.stdout);
    expect([json.code, endpoint, reply, listener]).to.eql([0, null, null, LISTENER]);
    expect(disagreements.map(({ subject }) => subject)).to.eql(['Outcome', 'Endpoints of ns/a:80']);
    expect(replicas.map(({ explanation }) => explanation.reply?.status)).to.eql([503, undefined, undefined, undefined]);
  });

  it('says that a replica lacks a guard, even if the request passes it', async () => {
    const guarded = [
      route(rule({ a: 1 }, {}, { filters: [named('office')] })),
      routeFilter('office', { clientAddresses: { deny: ['192.0.2.0/24'] } }),
      cluster('a', pods('a', 1)),
    ];
    const [current, stale] = await Promise.all([startReplica(guarded), startReplica(site())]);
    const api = await startProxyPods(box, { 'edge-0': current, 'edge-1': stale });
    expect((await explain(api, '--source-ip', '198.51.100.1')).stdout).to.match(
      /they disagree\n +Filters\n +edge-0: .*ns\/office: passes\n +edge-1: none\n/,
    );
  });

  it("tells a difference in a pod's health from one in load", async () => {
    const [busy, flaky] = [
      await startPod('busy'),
      await startPod('flaky', (_, response) => response.writeHead(500).end()),
    ];
    const byLoad = site([busy, await startPod('idle')], strategy('LeastRequest'));
    const ejecting = site([flaky, busy], { outlierDetection: { consecutive5xx: 1 } });
    const [a, b, c, d] = await Promise.all([byLoad, byLoad, ejecting, ejecting].map((each) => startReplica(each)));
    a.gateway.open('/hold').end();
    while ((await a.gateway.inFlight('a')) === 0);
    for (let sent = 0; sent < 2; sent++) await c.gateway.send();

    const api = await startProxyPods(box, { 'edge-0': a, 'edge-1': b });
    const loaded = JSON.parse((await explain(api, '-o', 'json')).stdout);
    expect(loaded.outcomes.map(({ probability }) => probability)).to.eql([0.75, 0.25]);
    expect(loaded.disagreements).to.eql([]);
    api.set('edge-0', c);
    api.set('edge-1', d);
    expect((await explain(api)).stdout).to.include(`Health of ns/flaky in ns/a:80
            edge-0: ejected for failures in a row
            edge-1: not impaired`);
  });

  it('names the replicas that hang, cannot be reached or lack the listener', async () => {
    const { gateway, adminPort } = await startReplica(site());
    const faulty = ['hangs', 'stalls', 'refuses', 'forbidden'].map((fault) => [fault, { adminPort, fault }]);
    const lacking = { adminPort: gateway.proxy.adminPort };
    const api = await startProxyPods(box, { ...Object.fromEntries(faulty), good: { adminPort }, lacking });
    const { code, stdout } = await explain(api);
    expect(code).to.equal(0);
    expect(stdout)
      .to.include('2 of 6 answered, and they disagree')
      .and.include('lacking: no listener takes http on port 8080')
      .and.include('hangs did not: no answer within 3 s')
      .and.include('stalls did not: no answer within 3 s')
      .and.include('refuses did not: error forwarding port 19080: connection refused')
      .and.include('forbidden did not: cannot forward a port (this needs get and create on pods/portforward)');
  });

  it('exits with 1 if no replica answers, and with 2 if the question is wrong', async () => {
    const { proxy } = await startGateway(site());
    const api = await startProxyPods(box, { 'edge-0': { fault: 'refuses' } });
    const [deaf, absent, malformed] = await Promise.all(
      ['shop/edge', 'shop/other', 'edge'].map((name) => api.plimsoll('explain', URL_ASKED, '--gateway', name).ended),
    );
    expect([deaf.code, absent.code, malformed.code]).to.eql([1, 1, 2]);
    expect(deaf.stderr).to.equal(
      'plimsoll: cannot ask Gateway shop/edge: error forwarding port 19080: connection refused\n',
    );
    expect(absent.stderr).to.include('it has no proxy pod');
    expect(malformed.stderr).to.include('NAMESPACE/NAME');
    api.set('edge-1', { adminPort: proxy.adminPort });
    const wrongPort = await explain(api);
    expect(wrongPort.code).to.equal(2);
    expect(wrongPort.stderr).to.match(/^plimsoll: no listener takes http on port 8080/);
  });
});
