import { setTimeout as sleep } from 'node:timers/promises';
import { expect } from 'chai';
import { afterEach, beforeEach, describe, it } from 'mocha';
import { startPod } from '../../proxy/testing/backends.ts';
import { cluster, limit, route, rule } from '../../proxy/testing/snapshots.ts';
import { teardown } from '../../proxy/testing/teardown.ts';
import { startDashboard, startProxyPod, startProxyPods } from '../testing/proxy-pods.ts';
import { answerOf, Sandbox } from '../testing/sandbox.ts';

/** Resolves to the first overview in which the replicas are as given, as `name state requests/errors`. */
async function listing(dashboard, expected, query) {
  for (const deadline = performance.now() + 15_000; ; await sleep(100)) {
    const overview = await dashboard.overview(query);
    const rows = overview.replicas.pods.map(({ name, state, traffic }) =>
      [name, state, ...(traffic ? [`${traffic.requests}/${traffic.errors}`] : [])].join(' '),
    );
    if (rows.toSorted().join() === expected.join()) return overview;
    if (performance.now() > deadline) expect(rows).to.have.members(expected);
  }
}

const ONE_LOST = 'The traffic of 1 replica that has gone is missing, since it could not be counted.';

describe('plimsoll dashboard', () => {
  let box, site;
  beforeEach(async () => {
    box = new Sandbox();
    const pod = await startPod('a', ({ url }, response) => response.writeHead(url === '/fail' ? 500 : 200).end());
    site = [route(rule({ a: 1 })), cluster('a', [pod], limit(4))];
  });
  afterEach(async () => {
    await box.close();
    await teardown();
  });

  it('sums the replicas over kept connections, answers no other site, and ends at a signal', async () => {
    const [a, b] = await Promise.all([startProxyPod(site), startProxyPod(site)]);
    for (const [{ gateway }, path] of [
      [a, '/'],
      [b, '/'],
      [b, '/fail'],
    ])
      await gateway.send(path);
    const api = await startProxyPods(box, { a, b });
    const dashboard = await startDashboard(api);
    const { traffic, services, failures, replicas } = await listing(dashboard, ['a serving 1/0', 'b serving 2/1']);
    expect([traffic.requests, services[0].breaker.limit, failures[0].replica]).to.eql([3, 8, 'b']);
    expect(replicas).to.deep.include({ gateway: 'shop/edge', gaps: [] });
    const { reading } = await dashboard.overview();
    await dashboard.overview(`reading=${reading}`);
    await a.gateway.send('/');
    await listing(dashboard, ['a serving 2/0', 'b serving 2/1']);
    const paused = await listing(dashboard, ['a serving 1/0', 'b serving 2/1'], `reading=${reading}&filter=500`);
    expect(paused.services[0].ports[0].endpoints[0].traffic.requests).to.equal(3);
    expect(api.forwarded).to.have.length(2);

    const { port, hostname } = dashboard.url;
    const asked = [{}, { host: `evil.example:${port}` }, { origin: 'http://evil.example' }];
    const answers = await Promise.all(asked.map((headers) => answerOf(port, '/overview', headers)));
    expect([hostname, typeof answers[0], ...answers.slice(1)]).to.eql(['127.0.0.1', 'string', 403, 403]);
    dashboard.child.kill('SIGINT');
    expect(await dashboard.ended).to.include({ code: 0, stderr: '' });
  });

  it('goes on past replicas that hang or refuse, and takes them back', async () => {
    const [a, b] = await Promise.all([startProxyPod(site), startProxyPod(site)]);
    await b.gateway.send('/fail');
    const api = await startProxyPods(box, { a, b, c: { fault: 'stalls' }, d: { fault: 'refuses' } });
    const dashboard = await startDashboard(api);
    await b.gateway.send('/');
    while ((await dashboard.overview()).traffic.requests < 2) await sleep(100);
    b.fault = 'hangs';
    await a.gateway.send('/');
    const { replicas, verdict, services } = await listing(dashboard, [
      'a serving 1/0',
      'b unreachable 2/1',
      'c unreachable',
      'd unreachable',
    ]);
    expect(replicas.gaps).to.eql(['3 of 4 replicas cannot be reached, so their latest traffic is missing.']);
    expect([verdict.text, services[0].breaker.limit]).to.eql(['1 of 3 requests failed, as far as is known', 4]);
    api.set('d', { fault: undefined, adminPort: a.adminPort });
    await listing(dashboard, ['a serving 1/0', 'b unreachable 2/1', 'c unreachable', 'd serving 1/0']);
    dashboard.child.kill();
    expect((await dashboard.ended).code).to.equal(0);
  });

  it('follows a rollout from the previous release, and keeps what a replica saw before it ended', async () => {
    const [a, b, restarted] = await Promise.all([1, 2, 3].map(() => startProxyPod(site)));
    let reportsOfOld = 0;
    const answerAsOld = (_, response) => {
      reportsOfOld++;
      response.writeHead(200, { 'content-type': 'application/json' }).end('{"format":1}');
    };
    const old = { adminPort: await box.serve(answerAsOld) };
    const api = await startProxyPods(box, { a, old });
    const dashboard = await startDashboard(api);
    const before = await listing(dashboard, ['a serving 0/0', 'old otherRelease']);
    expect(before.replicas.gaps).to.eql(['1 of 2 replicas runs another release, so its traffic is missing.']);
    expect(before.verdict.tone).to.equal('warn');

    api.set('b', { phase: 'Pending' });
    api.set('a', { terminating: true });
    await a.gateway.send('/fail');
    await listing(dashboard, ['a terminating 1/1', 'b starting', 'old otherRelease']);
    api.set('b', { ...b, phase: 'Running' });
    await a.gateway.drain();
    for (const name of ['a', 'old']) api.remove(name);
    await b.gateway.send('/fail');
    await listing(dashboard, ['a gone 1/1', 'b serving 1/1']);

    expect(reportsOfOld).to.equal(1);

    api.set('b', restarted);
    await b.gateway.drain();
    await restarted.gateway.send('/');
    // No page has asked for this window before.
    const after = await listing(dashboard, ['a gone 1/1', 'b serving 2/1'], 'window=60');
    expect(after.failures.map(({ replica }) => replica)).to.eql(['b', 'a']);
    expect([after.services[0].traffic.requests, after.replicas.gaps]).to.eql([3, [ONE_LOST]]);

    api.stop();
    const cut = await listing(dashboard, ['a gone 1/1', 'b unreachable 2/1'], 'window=60');
    expect(cut.replicas.gaps.join()).to.include('The API server is not answering');
  });

  it('is not green while a replica counts nothing or cannot be summed, or while none is ready', async () => {
    const [a, b] = await Promise.all([startProxyPod(site), startProxyPod(site, { requestMetrics: false })]);
    await Promise.all([a.gateway.send('/'), b.gateway.send('/fail')]);
    const api = await startProxyPods(box, { a, b });
    const dashboard = await startDashboard(api);
    const news = async (...expected) => {
      const { verdict, replicas } = await listing(dashboard, expected);
      return [verdict.tone, ...replicas.gaps];
    };
    expect(await news('a serving 1/0', 'b serving')).to.eql([
      'warn',
      '1 of 2 replicas has request_metrics off, so its traffic is missing.',
    ]);
    api.remove('b');
    expect(await news('a serving 1/0')).to.eql(['warn', ONE_LOST]);
    api.set('a', { unready: true });
    expect(await news('a unready 1/0')).to.eql([
      'bad',
      'No replica is ready, so clients may be unable to connect.',
      ONE_LOST,
    ]);
    api.set('c', { adminPort: await box.serve((_, response) => response.writeHead(404).end('Cannot GET /report')) });
    const delta = await (await fetch(`http://127.0.0.1:${a.adminPort}/report`)).json();
    const withOtherCauses = JSON.stringify({ ...delta, cells: delta.cells.replace('"timeout"', '"new","timeout"') });
    const json = { 'content-type': 'application/json' };
    api.set('d', { adminPort: await box.serve((_, response) => response.writeHead(200, json).end(withOtherCauses)) });
    expect(await news('a unready 1/0', 'c otherRelease', 'd otherRelease')).to.eql([
      'warn',
      '2 of 3 replicas run another release, so their traffic is missing.',
      ONE_LOST,
    ]);
  });

  it('says why it cannot start', async () => {
    const api = await startProxyPods(box, { a: { phase: 'Pending' } });
    const taken = String(await box.serve(() => {}));
    const results = await Promise.all(
      [['shop/other'], ['shop/edge', '--port', taken], ['shop/edge', '--context', 'absent']].map(
        (args) => api.plimsoll('dashboard', '--gateway', ...args).ended,
      ),
    );
    expect(results.map(({ code }) => code)).to.eql([1, 1, 2]);
    expect(results[0].stderr).to.include('cannot show Gateway shop/other: it has no proxy pod');
    expect(results[1].stderr).to.include(`cannot open the dashboard port ${taken}`);
    expect(results[2].stderr).to.equal('plimsoll: the kubeconfig has no context absent\n');
  });
});
