// Needs Chromium, but no cluster: `hack/with-node mocha e2e/live-page*.test.ts`.
import { expect } from 'chai';
import { describe, it } from 'mocha';
import { startPod, startPods } from '../proxy/testing/backends.ts';
import { cluster, hashBy, limit, pods, route, rule } from '../proxy/testing/snapshots.ts';
import { useTab } from './support/live-page.ts';

describe('the live page', () => {
  const tab = useTab();
  const { visit, shows, fills } = tab;

  it('shows zones, latency, an adaptive limit and a queue', async () => {
    const [near, far] = await startPods('a', 2);
    const endpoints = [
      { ...near.endpoint, zone: 'west' },
      { ...far.endpoint, zone: 'east' },
    ];
    const circuitBreaker = { adaptive: true, maxInflightRequests: 1, queue: { maxWait: '1m', maxLength: 4 } };
    const { gateway, page } = await visit([
      route(rule({ a: 1 })),
      { ...cluster('a', endpoints, { circuitBreaker }), prefersSameZone: true },
    ]);
    await shows('.note', ['This replica has no zone, so it prefers none.']);
    await gateway.proxy.setNodeZone('west');
    await gateway.send();
    for (let held = 0; held < 3; held++) gateway.open('/hold').end();
    await shows('.meter .figure', ['1 of 1', 'None needed now', '2 of 4']);
    expect(await page.locator('.troubles').textContent()).to.include('2 queued');
    expect(await fills('.queue')).to.eql([50]);
    expect(await page.locator('.note').textContent()).to.match(/^This replica’s zone, west, has 1 endpoint/);
    await shows('td.latency', [/^[\d.]+ m?s \/ [\d.]+ m?s$/, '–']);
    expect(tab.complaints).to.eql([]);
  });

  it('follows traffic, health and the breaker, and says when it no longer can', async () => {
    const [first, second] = await startPods('a', 2);
    const policy = { ...hashBy('Header', 'x-key'), ...limit(4) };
    const { gateway, page } = await visit([route(rule({ a: 1 })), cluster('a', [first, second], policy)]);
    await shows('.policy, .features', ['Policy a', 'ConsistentHash on x-key']);
    await shows('.ring .figure', ['50%', '50%']);
    expect(await fills('.ring')).to.eql([50, 50]);

    first.stop();
    for (let key = 0; key < 20; key++) await gateway.send('/', { headers: { 'x-key': `${key}` } });
    for (let held = 0; held < 3; held++) gateway.open('/hold').end();
    await shows('tbody .health', ['Unreachable', /^Healthy|waiting/]);
    await shows('#verdict, .pod-causes', [/^20 requests, none failed/, /^\d+ × Failed, and was retried$/]);
    await shows('.breaker .figure, .in-flight .figure, .ring .figure', ['3 of 4', '0', '0%', '3', '100%']);
    expect(await fills('.breaker')).to.eql([75]);
    expect((await fills('.traffic'))[1]).to.be.above(80);
    expect(tab.complaints).to.eql([]);

    await page.getByRole('button', { name: 'Pause' }).click();
    expect(await page.locator('#state').textContent()).to.match(/^Paused at \d/);
    await page.route('**/overview*', (request) => request.abort());
    await page.getByRole('button', { name: 'Resume' }).click();
    await shows('#state', ['Not live']);
    expect(await page.getByRole('alert').textContent()).to.match(/not answering. These figures are from \d/);
    await page.unrouteAll();
    await shows('#state', ['Live']);
    expect(await page.getByRole('alert').count()).to.equal(0);
    await gateway.drain();
    await shows('#state', ['Not live']);
  });

  it('keeps names as text, and within a phone’s width, in either scheme', async () => {
    const name = `<img src=x><b>&amp;${'w'.repeat(200)}`;
    const { endpoint } = await startPod(name, (_, response) => response.writeHead(500).end());
    const { gateway, page } = await visit([route(rule({ [name]: 1 })), cluster(name, [endpoint])], {
      viewport: { width: 360, height: 640 },
    });
    await gateway.send(`/<b>${'w'.repeat(300)}`);
    await shows('.service .name, .place button, .pod', [`ns/${name}`, name, name, name]);
    expect(await page.locator('main img, main b').count()).to.equal(0);
    expect(await page.evaluate(() => document.documentElement.scrollWidth)).to.equal(360);

    for (const colorScheme of ['light', 'dark']) {
      await page.emulateMedia({ colorScheme });
      const [ink, ground] = await page.$eval('body', (body) =>
        ['color', 'backgroundColor'].map((part) => Number(/\d+/.exec(getComputedStyle(body)[part])[0])),
      );
      expect(colorScheme === 'light' ? ground - ink : ink - ground).to.be.above(200);
    }
    expect(tab.complaints).to.eql([]);
  });

  it('explains a request, and says what is wrong with a bad one', async () => {
    const backends = await startPods('<b>a', 3);
    const { gateway, page } = await visit([route(rule({ a: 1 })), cluster('a', backends, hashBy('Header', 'x-key'))]);
    const explain = async (url, headers, ...expected) => {
      await page.getByLabel('Headers').fill(headers);
      await page.getByLabel('URL').fill(url);
      await page.getByLabel('URL').press('Enter');
      for (const text of expected) await page.locator('#explanation', { hasText: text }).waitFor();
    };
    const url = `http://shop.example:${gateway.port}/`;
    const { pod } = await gateway.send('/', { headers: { 'x-key': '<i>a:b' } });
    await explain(url, 'accept: */*\n\n X-Key: <i>a:b\n', '<i>a:b', pod);
    expect(await page.locator('#explanation *').count()).to.equal(0);
    await shows('#answered-at', [/^Answered at \d/]);
    await page.clock.setFixedTime(Date.now() + 125_000);
    await shows('#answered-at', [/^Answered at \d.*, 2 min ago\. It may be out of date/]);
    await explain(url, 'x-key', 'Write the header “x-key” as name: value.');
    await explain('http://[', '', /URL/);
    expect(await page.locator('#explanation').getAttribute('data-tone')).to.equal('bad');
    await page.getByRole('button', { name: 'Hide the answer' }).click();
    expect(await page.locator('#explanation').isVisible()).to.equal(false);
    expect(backends.flatMap(({ seen }) => seen)).to.have.length(1);
  });

  it('finds its way among 1,000 Services and 1,000 pods', async () => {
    const services = Array.from({ length: 999 }, (_, n) => cluster(`s${1000 + n}`, pods(`s${1000 + n}`, 2)));
    const { page } = await visit([...services, cluster('wide', pods('wide', 1000))]);
    expect(await page.getByRole('article').count()).to.equal(50);
    await page.getByRole('button', { name: 'Next' }).click();
    await shows('#page, .service:first-child h3', ['ns/s1050', 'Page 2 of 20']);

    await page.getByLabel('Filter').fill('wide');
    await page.getByRole('button', { name: 'Show all 1,000' }).press('Enter');
    await shows(':focus', ['Show fewer']);
    expect(await page.locator('.port tbody tr').count()).to.equal(1000);
    await page.getByLabel('Filter').fill('wide-777');
    await page.reload();
    await shows('tbody .name', ['wide-777']);
    await page.getByLabel('Filter').fill('nothing');
    await shows('#nothing', ['No Service matches the filter.']);
    expect(tab.complaints).to.eql([]);
  });
});
