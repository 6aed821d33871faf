import { setTimeout as sleep } from 'node:timers/promises';
import { join } from 'node:path';
import { expect } from 'chai';
import { after, afterEach, before, describe, it } from 'mocha';
import { ROOT, Sandbox } from '../cli/testing/sandbox.ts';
import { freePorts } from '../platform/testing/free-port.ts';
import { guideManifests, readyPods, removeBackends, seenDraining, Visitors } from './support/canary.ts';
import { deployEcho, tellEcho } from './support/echo.ts';
import { eventually } from './support/eventually.ts';
import { Client } from './support/http.ts';
import { apply, clusterIp, createNamespace, get, kubectl, podsGone, podsOf, rolledOut } from './support/kubectl.ts';
import { underLoad } from './support/load.ts';
import { ensureRelease } from './support/release.ts';
import { serving, Shop } from './support/shop.ts';

const namespace = 'flagger';
const BUILT = join(ROOT, 'hack/.state/flagger');
const CRDS = join(BUILT, 'crd.yaml');

const shop = new Shop(namespace);
const [policy, template, canary] = guideManifests('Canary');
const canaryPods = () => readyPods(namespace, { app: 'orders' }, 2);
const primaryPods = () => readyPods(namespace, { app: 'orders-primary' }, 2);
const namesOf = (pods) => pods.map(({ name }) => name);

function reaches(expected) {
  const check = async () => expect((await get('-n', namespace, 'canary/orders')).status).to.include(expected);
  return eventually(check, { timeoutMs: 180_000, intervalMs: 1000 });
}

(process.env.PLIMSOLL_E2E_FLAGGER ? describe : describe.skip)('a canary by Flagger', () => {
  let box, flagger, url, proxies, visitors;

  /** Resolves to its address. */
  async function startPrometheus(port) {
    const targets = proxies.map(({ ip }) => `${ip}:19090`);
    const job = { job_name: 'proxies', scrape_interval: '1s', static_configs: [{ targets }] };
    box.write({ 'prometheus.yml': JSON.stringify({ scrape_configs: [job] }) });
    const prometheus = box.start('prometheus', [`--web.listen-address=127.0.0.1:${port}`]);
    await prometheus.until(() => prometheus.stderr.includes('Server is ready'));
    return `http://127.0.0.1:${port}`;
  }

  /** Returns the canary's pods, once they have clients. */
  async function release(version) {
    await kubectl('set', 'env', '-n', namespace, 'deployment/orders', `SERVICE=${version}`);
    await reaches({ phase: 'Progressing', canaryWeight: canary.spec.analysis.stepWeight });
    for (const { ip } of proxies)
      await eventually(async () => expect((await serving(`http://${ip}/`)).service).to.equal(version));
    const pods = await canaryPods();
    expect(await visitors.arrive(40)).to.include.members(namesOf(pods));
    return pods;
  }

  before(async () => {
    box = new Sandbox();
    await Promise.all([ensureRelease(), createNamespace(namespace)]);
    await kubectl('apply', '--server-side', '--filename', CRDS);
    await kubectl('wait', '--filename', CRDS, '--for=condition=Established');
    const route = shop.route('orders', { parents: ['public'], path: { value: '/' } });
    route.spec.rules[0].filters = [{ type: 'RequestHeaderModifier', requestHeaderModifier: { remove: ['x-unused'] } }];
    await apply([shop.gateway({}, 'public'), route, policy], '-n', namespace);
    await deployEcho(namespace, { name: 'orders', replicas: 2, drainSeconds: 600 });
    await rolledOut(namespace, 'public-plimsoll');
    proxies = await podsOf(namespace, 'public-plimsoll');
    url = `http://${await clusterIp(namespace, 'public-plimsoll')}/`;
    for (const one of [url, ...proxies.map(({ ip }) => `http://${ip}/`)]) await serving(one);

    const [prometheusPort, flaggerPort] = await freePorts(2);
    const address = await startPrometheus(prometheusPort);
    template.spec.provider.address = address;
    // The shortest that Flagger allows.
    canary.spec.analysis.interval = '10s';
    flagger = box.start(join(BUILT, 'flagger'), [
      `-kubeconfig=${process.env.KUBECONFIG}`,
      `-namespace=${namespace}`,
      `-metrics-server=${address}`,
      `-port=${flaggerPort}`,
      '-control-loop-interval=1s',
      '-log-level=info',
    ]);
    await flagger.until(() => flagger.stderr.includes('Started operator workers'));
    visitors = new Visitors(url);
  });
  afterEach(function () {
    if (this.currentTest.isFailed()) console.log(flagger.stderr);
  });
  after(async () => {
    await visitors?.stop();
    await box.close();
    await removeBackends(namespace, 'deployment/orders', 'deployment/orders-primary');
    await kubectl('delete', '--filename', CRDS, '--ignore-not-found');
  });

  it('takes over a route with no failed request, and drops its filters', async () => {
    const originals = await canaryPods();
    const { failures } = await underLoad({ url, clients: 40 }, async ({ report }) => {
      await apply([template, canary], '-n', namespace);
      await reaches({ phase: 'Initialized' });
      const primaries = namesOf(await primaryPods());
      await eventually(() => expect(primaries).to.include.members(report.journeys.map((journey) => journey.at(-1))));
      await Promise.all(originals.map((pod) => tellEcho(pod, 'leave')));
      await podsGone(namespace, originals);
    });
    expect(failures).to.eql([]);
    expect((await get('-n', namespace, 'httproute/orders')).spec.rules[0]).not.to.have.property('filters');
  });

  it('is promoted with no failed request, and moves a client only when its pod stops', async () => {
    const old = await primaryPods();
    await visitors.arrive(40);
    const canaries = await release('v2');
    await reaches({ phase: 'Succeeded' });
    await seenDraining(namespace, proxies, [...old, ...canaries]);
    await visitors.stopPods([...old, ...canaries], await primaryPods());
    expect((await serving(url)).service).to.equal('v2');
  });

  it("is aborted for the errors in the proxies' metrics, with no other failed request, and moves a client only when its pod stops", async () => {
    const canaries = await release('v3');
    const unlucky = new Client({ keepAlive: false });
    await eventually(async () => {
      unlucky.cookies.clear();
      expect((await unlucky.send(url)).echo.service).to.equal('v3');
    });
    // Over several scrapes, since the first value of a series is not an increase.
    for (let count = 0; count < 100; count++) {
      await unlucky.send(url, { headers: { 'x-echo-status': '500' } });
      await sleep(30);
    }
    await reaches({ phase: 'Failed' });
    expect(flagger.stderr).to.match(/error-percent [\d.]+ > 1/);
    await seenDraining(namespace, proxies, canaries);
    await visitors.stopPods(canaries, await primaryPods());
    expect((await serving(url)).service).to.equal('v2');
  });
});
