// Needs Chromium, but no cluster: `hack/with-node mocha e2e/dashboard-page.test.ts`.
import { expect } from 'chai';
import { afterEach, beforeEach, describe, it } from 'mocha';
import { startDashboard, startProxyPod, startProxyPods } from '../cli/testing/proxy-pods.ts';
import { Sandbox } from '../cli/testing/sandbox.ts';
import { startPod } from '../proxy/testing/backends.ts';
import { cluster, fullUpdate, LISTENER, route, rule } from '../proxy/testing/snapshots.ts';
import { useTab } from './support/live-page.ts';

describe("the dashboard's page", () => {
  let box;
  beforeEach(() => (box = new Sandbox()));
  afterEach(() => box.close());
  const tab = useTab();

  it('shows the sum, the replica that differs and the one that cannot be reached', async () => {
    const good = await startPod('good');
    const flaky = await startPod('flaky', ({ url }, response) => response.writeHead(url === '/fail' ? 500 : 200).end());
    const site = [
      route([rule({ a: 1 }), rule({ b: 1 }, { prefix: '/fail' })]),
      cluster('a', [good]),
      cluster('b', [flaky], { outlierDetection: { consecutive5xx: 1, maxEjectionPercent: 100 } }),
    ];
    const [a, b] = await Promise.all([startProxyPod(), startProxyPod()]);
    const apply = ({ gateway: { proxy, port } }, version) =>
      proxy.apply({ ...fullUpdate([{ name: LISTENER, port, protocol: 'HTTP' }, ...site]), version });
    // Their listeners' ports differ, and so do their snapshots.
    await Promise.all([apply(a, '10'), apply(b, '9')]);
    for (let sent = 0; sent < 12; sent++) await Promise.all([a.gateway.send('/'), b.gateway.send('/fail')]);
    const api = await startProxyPods(box, { 'edge-a': a, 'edge-b': b, '<i>c': { phase: 'Pending' } });
    const dashboard = await startDashboard(api);
    const page = await tab.open(dashboard.url.port);

    await tab.shows('#verdict', ['12 of 24 requests failed']);
    await tab.shows('#replicas td.remarks', [
      'Has an older snapshot than 10 Has 100% of the errors, and 50% of the requests Sees ns/flaky as ejected for failures',
      'Pending',
      '',
    ]);
    await tab.shows('#replicas tbody .name', ['edge-b', '<i>c', 'edge-a']);
    await tab.shows('#replicas td.failing', ['12 (100%)', '–', '0']);
    await tab.shows('#replica, #gaps', ['Gateway shop/edge · 2 serving, 1 starting']);

    api.remove('<i>c');
    api.set('edge-c', { fault: 'refuses' });
    await tab.shows('#gaps', ['1 of 3 replicas cannot be reached, so its latest traffic is missing.']);
    await page.getByLabel('URL').fill(`http://shop.example:${a.gateway.port}/`);
    await page.getByRole('button', { name: 'Explain' }).click();
    await tab.shows('#explanation', [/2 of 3 answered, and they disagree .* edge-c did not: error forwarding port/]);

    api.remove('edge-b');
    await tab.shows('#replicas td.state', ['Gone', 'Unreachable', 'Serving']);
    await tab.shows('#failures tbody tr:first-child .replica', ['via edge-b']);
    expect(tab.complaints).to.eql([]);

    dashboard.child.kill();
    await tab.shows('#outage', [/^The dashboard command is not answering\./]);
  });
});
