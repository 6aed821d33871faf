// Needs Chromium, but no cluster: `hack/with-node mocha e2e/live-page*.test.ts`.
import { renameSync } from 'node:fs';
import { expect } from 'chai';
import { describe, it } from 'mocha';
import * as manifests from '../cli/testing/manifests.ts';
import { answerOf, Sandbox } from '../cli/testing/sandbox.ts';
import { freePort } from '../platform/testing/free-port.ts';
import { until } from '../platform/testing/until.ts';
import { startPod, startPods } from '../proxy/testing/backends.ts';
import { startGateway } from '../proxy/testing/gateway.ts';
import { cluster, limit, named, pods, route, routeFilter, rule } from '../proxy/testing/snapshots.ts';
import { certificateFor, closed, dialTls } from '../proxy/testing/streams.ts';
import { onTeardown } from '../proxy/testing/teardown.ts';
import { soon, useTab } from './support/live-page.ts';

const unavailable = (_request, response) => response.writeHead(503).end();

async function sendMany(gateway, count, path) {
  for (let sent = 0; sent < count; sent++) await gateway.send(path);
}

describe('the live page, while clients fail', () => {
  const tab = useTab();
  const { visit, shows } = tab;

  it('names the listener and the server name of a failed handshake', async () => {
    const [gateway, port, { secret }] = await Promise.all([startGateway(), freePort(), certificateFor('a.test')]);
    await gateway.load([{ name: 'https', port, protocol: 'HTTPS', certificates: ['ours'] }], { ours: secret });
    await closed(dialTls(port, 'a.test', { ALPNProtocols: ['imap'] }));
    await tab.open(gateway.proxy.adminPort);
    await shows('#verdict', [/1 connection failed before a request, see Listener https/]);
    await shows('#errors tbody tr', [/^TLS No common .* tls_negotiation Listener https 1 of 1/]);
    await shows('#failures tbody tr', [/no ALPN protocol .* Listener https a\.test/]);
  });

  it('says how many were refused and why, though nobody was looking', async () => {
    const pod = await startPod('a');
    const entries = [
      route([
        rule({ a: 1 }, { prefix: '/a' }),
        rule({ a: 1 }, { prefix: '/guarded' }, { filters: [named('office')] }),
        rule({ invalid: 1 }, { prefix: '/broken' }),
      ]),
      routeFilter('office', { clientAddresses: { deny: ['127.0.0.0/8'] } }),
      cluster('a', [pod], limit(1)),
    ];
    const gateway = await startGateway(entries, { workers: 2, requestId: true });
    const { headers } = await gateway.send('/guarded/x;sid=secret?token=secret', {
      headers: { authorization: 'secret' },
    });
    await sendMany(gateway, 2, '/nowhere');
    await gateway.send('/broken');
    gateway.open('/a/hold').end();
    await until(() => pod.held.length === 1);
    await sendMany(gateway, 30, '/a');
    pod.release();

    const page = await tab.open(gateway.proxy.adminPort);
    await shows('#verdict, #troubled', ['34 of 35 requests failed', '1 in trouble']);
    await shows('#errors tbody tr', [
      /^503 Circuit breaker at its limit breaker_open ns\/a 30 of 32/,
      /^500 The rule has no valid backendRef invalid_backend HTTPRoute ns\/route 1 of 1/,
      /^404 No route matches no_route No route 2 of 2/,
      /^403 Client address not allowed address_denied ns\/a 1 of 32/,
    ]);
    await shows('#failures .status', ['503', '503', '503', '500', '404', '404', '403']);
    await shows('#failures tbody tr:last-child td:not(.time)', [
      'ns/a',
      'GET 127.0.0.1/guarded/x',
      headers['x-request-id'],
    ]);
    await shows('.service .trouble, .health', ['97% failed', /^Healthy|Idle$/]);
    await shows('#problems li', [/^HTTPRoute ns\/route, rules\[2\]: A backendRef is not valid/]);
    expect(await page.locator('#summary .failed').evaluate((path) => path.getBBox().height)).to.be.above(0.4);
    expect(await (await fetch(`${page.url()}report`)).text())
      .to.include('/guarded/x')
      .and.not.include('secret');
    expect(tab.complaints).to.eql([]);
  });

  it('is not live while its tab is hidden, and then shows the traffic of that time', async () => {
    const gateway = await startGateway([route(rule({ a: 1 })), cluster('a', [])]);
    const plain = await tab.openPlain(gateway.proxy.adminPort);
    const has = (expression, value) => soon(async () => expect(await plain.evaluate(expression)).to.eql(value));
    const text = (id) => `document.getElementById('${id}').textContent`;
    await has(`[document.hidden, ${text('verdict')}]`, [false, 'No requests']);
    await plain.hide();
    await has(`[document.hidden, ${text('state')}]`, [true, 'Not live while hidden']);
    await sendMany(gateway, 6);
    await plain.show();
    await has(`[document.hidden, ${text('state')}, ${text('verdict')}]`, [false, 'Live', '6 of 6 requests failed']);
  });

  it('gives errors by pod', async () => {
    const entries = [
      route(rule({ b: 1 })),
      cluster('a', pods('a', 1)),
      cluster('b', await startPods('b', 3, unavailable)),
    ];
    const { gateway, page } = await visit(entries);
    await sendMany(gateway, 6);
    await shows('#verdict, h3, .service .trouble', ['6 of 6 requests failed', 'ns/b', '100% failed', 'ns/a']);
    await shows('.pod-causes', Array(3).fill('2 × 503 The pod’s own answer'));
    await shows('.health', [...Array(3).fill(/^100% failing|Last request failed$/), 'Idle']);
    expect(await page.locator('[data-tone=good]').count()).to.equal(0);
    expect(await page.locator('#failures .pod').allTextContents()).to.have.members(['b-0', 'b-1', 'b-2']);
    await page.getByRole('button', { name: 'ns/b' }).click();
    await shows('h3', ['ns/b']);
  });

  it('names a mistyped backendRef, bad YAML and an invalid policy, and says when it shuts down', async () => {
    const box = new Sandbox();
    const held = [];
    onTeardown(() => box.close());
    const port = await freePort();
    const backendPort = await box.serve((_request, response) => held.push(response));
    const good =
      manifests.gateway('public', port) +
      manifests.service('orders', backendPort) +
      manifests.route() +
      manifests.policy();
    const save = (content) => {
      box.write({ '.scratch': content });
      renameSync(box.path('.scratch'), box.path('all.yaml'));
    };
    save(good);
    const plimsoll = box.plimsoll(['run', '.', '--admin-port', '0', '--metrics-port', '0', '--workers', '1']);
    await plimsoll.until(() => plimsoll.stderr.includes('"serving"}\n'));
    await tab.open(JSON.parse(/.*"serving"}/.exec(plimsoll.stderr)[0]).adminPort);

    save(good.replace('- name: orders', '- name: odrers'));
    await shows('#problems li', [/^all\.yaml:\d+: error: .*Service default\/odrers does not exist/]);
    save(good.replace('type: Random', 'type: Rnadom'));
    await shows('#problems li', [
      /^The edit is not applied\. all\.yaml:\d+: error: spec\.loadBalancing\.type/,
      /odrers/,
    ]);
    save(good.replace('type: Random', 'type: ConsistentHash, consistentHash: { keyType: Header }'));
    await shows('#problems li', [/^all\.yaml:\d+: error: .*headerName.*last valid version stays in use/]);
    save(good);
    await shows('#problems li', []);
    save(`${good}  : [`);
    await shows('#problems li:first-child', [/^The edit is not applied\. all\.yaml:\d+/]);

    const answer = answerOf(port);
    await until(() => held.length === 1);
    plimsoll.child.kill('SIGTERM');
    await shows('#state', ['Shutting down']);
    held[0].end('done');
    expect(await answer).to.equal('done');
    await shows('#state', ['Not live']);
  });

  it('claims no health without evidence, counts unready pods, and filters by health', async () => {
    const [checked, stopped] = [await startPod('a-0'), await startPod('b-0')];
    const { page } = await visit([
      route(rule({ a: 1, b: 1 })),
      cluster('a', [checked], { healthCheck: { interval: '100ms' } }),
      { ...cluster('b', [stopped]), unreadyEndpoints: 1 },
      cluster('c', [await startPod('c-0', unavailable)], { healthCheck: { interval: '100ms' } }),
      route(rule({ c: 1 }, { prefix: '/c' }), { name: 'other' }),
    ]);
    stopped.stop();
    await shows('.trouble, .health', ['1 not ready', 'Idle', '1 of 1 unhealthy', 'Failing checks', 'Healthy']);
    await page.getByLabel('Filter').fill('healthy');
    await shows('tbody .name', ['a-0']);
    await page.getByLabel('Filter').fill('unhealthy');
    await shows('tbody .name', ['c-0']);
  });

  it('gives each Service its part of a split, and filters the paused figures', async () => {
    const backends = await Promise.all(['a', 'b'].map(async (name) => cluster(name, [await startPod(name)])));
    const { gateway, page } = await visit([route(rule({ a: 30, b: 70 })), ...backends]);
    await sendMany(gateway, 10);
    await shows('.split .figure, .traffic .figure', ['30%', '70%']);

    const kept = page.waitForResponse(/reading=/);
    await page.getByRole('button', { name: 'Pause' }).click();
    await kept;
    await sendMany(gateway, 10);
    await page.getByLabel('Filter').fill('ns/b');
    await shows('#verdict, td.requests', ['10 requests, none failed', '7']);
    await page.getByRole('button', { name: 'Resume' }).click();
    await shows('#verdict, td.requests', ['20 requests, none failed', '14']);
  });

  it('keeps the paused figures while another tab pauses and resumes, and says if they are lost', async () => {
    const { gateway, page } = await visit([route(rule({ a: 1 })), cluster('a', [await startPod('a')])]);
    const toggle = async (one) => {
      const answered = one.waitForResponse(/reading=|resumed=/);
      await one.locator('#pause').click();
      await answered;
    };
    await toggle(page);
    await gateway.send();
    const other = await page.context().browser().newPage();
    onTeardown(() => other.close());
    await other.goto(page.url());
    await other.getByText('Live', { exact: true }).waitFor();
    for (let clicks = 0; clicks < 10; clicks++) await toggle(other);
    await page.getByLabel('Filter').fill('none');
    await shows('#outage, #verdict, #nothing', ['No requests', 'No Service matches the filter.']);

    for (let paused = 0; paused < 4; paused++)
      await (await fetch(new URL('overview?reading=other', page.url()))).json();
    await page.getByLabel('Filter').fill('');
    await shows('#outage, #verdict', [/^The paused figures are no longer kept/, '1 request, none failed']);
    await toggle(page);
    await shows('#state, #outage', ['Live']);
  });

  for (const how of ['hover', 'focus']) {
    it(`keeps a row in its place while it has the ${how}`, async () => {
      const failing = await startPods('z', 2, unavailable);
      const quiet = Array.from({ length: 49 }, (_, n) => cluster(`b${n}`, pods(`b${n}`, 1)));
      const entries = [cluster('a', pods('a', 12)), ...quiet, cluster('z', failing), route(rule({ z: 1 }))];
      const { gateway, page } = await visit(entries, { viewport: { width: 1280, height: 1000 } });
      const button = page.getByRole('button', { name: 'Show all 12' });
      await button[how]();
      const place = await button.boundingBox();
      // A Service of the second page gets into trouble, and a warning appears above the list.
      await gateway.load([...entries, route(rule({ invalid: 1 }, { prefix: '/x' }), { name: 'broken' })]);
      await gateway.send();
      await shows('#problems h2, #troubled', ['Problems in the configuration', '1 in trouble']);
      expect((await button.boundingBox()).y).to.be.closeTo(place.y, 1);
      await shows(`.fold:${how}, .service:first-child h3`, ['ns/a', 'Show all 12']);
      await page.locator('h1').click();
      await shows('.service:first-child h3', ['ns/z']);
    });
  }

  it('holds the latest failures while they are being read', async () => {
    const { gateway, page } = await visit([route(rule({ a: 1 })), cluster('a', [])]);
    await gateway.send('/first');
    await page.getByText('/first').hover();
    await gateway.send('/second');
    await shows('#verdict, td.request', ['2 of 2 requests failed', 'GET 127.0.0.1/first']);
    await page.locator('h1').hover();
    await soon(async () => expect(await page.locator('td.request').count()).to.equal(2));
  });
});
