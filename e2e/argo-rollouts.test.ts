// Replays the edits of Argo Rollouts 1.10.0-rc1 (rollout/service.go and trafficrouting.go) and of its Gateway API plugin
// 0.15.0 (pkg/plugin/httproute.go), in their order, for the Rollout in docs/canary.md.
import { expect } from 'chai';
import { after, before, describe, it } from 'mocha';
import { guideManifests, readyPods, removeBackends, seenDraining, Visitors } from './support/canary.ts';
import { echoManifests } from './support/echo.ts';
import { eventually } from './support/eventually.ts';
import { send } from './support/http.ts';
import { apply, clusterIp, createNamespace, kubectl, patch, podsOf, rolledOut } from './support/kubectl.ts';
import { underLoad } from './support/load.ts';
import { ensureRelease } from './support/release.ts';
import { serving, Shop } from './support/shop.ts';

const namespace = 'argo';
const HASH = 'rollouts-pod-template-hash';
const TESTER = { 'x-canary': 'always' };

const manifests = guideManifests('Rollout');
const rollout = manifests.find(({ kind }) => kind === 'Rollout');
const route = manifests.find(({ kind }) => kind === 'HTTPRoute');
const { stableService, canaryService, steps } = rollout.spec.strategy.canary;
const [deployment, everyVersion] = echoManifests(namespace, { name: 'orders', drainSeconds: 600 });

const labelsOf = (version) => ({ ...rollout.spec.selector.matchLabels, [HASH]: version });

function replicaSet(version, replicas) {
  const template = { ...deployment.spec.template, metadata: { labels: labelsOf(version) } };
  const spec = { replicas, selector: { matchLabels: labelsOf(version) }, template };
  return { apiVersion: 'apps/v1', kind: 'ReplicaSet', metadata: { name: version }, spec };
}

const select = (service, version) =>
  patch('strategic', { spec: { selector: { [HASH]: version } } }, '-n', namespace, `service/${service}`);
const editRoute = (...operations) => patch('json', operations, '-n', namespace, `httproute/${route.metadata.name}`);
const removeHeaderRoute = () => editRoute({ op: 'remove', path: '/spec/rules/1' });

function setWeight(percent) {
  const weights = { [stableService]: 100 - percent, [canaryService]: percent };
  const value = route.spec.rules[0].backendRefs.map((ref) => ({ ...ref, weight: weights[ref.name] ?? ref.weight }));
  return editRoute({ op: 'replace', path: '/spec/rules/0/backendRefs', value });
}

function setHeaderRoute({ name, match }) {
  const headers = match.map(({ headerName, headerValue }) => ({ name: headerName, value: headerValue.exact }));
  const { port } = route.spec.rules[0].backendRefs.find((ref) => ref.name === canaryService);
  const value = { name, matches: [{ headers }], backendRefs: [{ name: canaryService, port }] };
  return editRoute({ op: 'add', path: '/spec/rules/-', value });
}

describe('a canary by the edits of Argo Rollouts', () => {
  let url, proxies, pods, visitors;

  /** Waits until each proxy gives exactly this share of new clients to the version. */
  async function expectShare(version, percent, headers = {}) {
    for (const { ip } of proxies) {
      await eventually(async () => {
        let count = 0;
        for (let n = 0; n < 10; n++)
          if ((await send(`http://${ip}/`, { headers })).echo.pod.startsWith(version)) count++;
        expect(count * 10).to.equal(percent);
      });
    }
  }

  async function runSteps(version) {
    await select(canaryService, version);
    for (const step of steps) {
      if (step.setWeight) {
        await setWeight(step.setWeight);
        await expectShare(version, step.setWeight);
      } else if (step.setHeaderRoute) {
        await setHeaderRoute(step.setHeaderRoute);
        await expectShare(version, 100, TESTER);
      } else {
        await visitors.arrive(16);
      }
    }
  }

  /** The versions that serve clients who send the header, in order, while `edits` run. */
  async function testersDuring(edits) {
    const { failures, journeys } = await underLoad({ url, clients: 6, request: () => ({ headers: TESTER }) }, edits);
    expect(failures).to.eql([]);
    return [...new Set(journeys.map((journey) => journey.map((pod) => pod.split('-')[0]).join(' → ')))];
  }

  async function scaleDown(version, successor) {
    await kubectl('scale', '-n', namespace, `replicaset/${version}`, '--replicas=0');
    await seenDraining(namespace, proxies, pods[version]);
    await expectShare(successor, 100);
    await expectShare(successor, 100, TESTER);
    await visitors.stopPods(pods[version], pods[successor]);
  }

  before(async () => {
    await Promise.all([ensureRelease(), createNamespace(namespace)]);
    // Argo starts a version's pods before it selects them. Starting all of them now saves time.
    const replicas = { v1: rollout.spec.replicas, v2: rollout.spec.replicas, v3: 1 };
    const replicaSets = Object.entries(replicas).map(([version, count]) => replicaSet(version, count));
    const applied = manifests.filter((object) => object !== rollout);
    await apply([new Shop(namespace).gateway({}, 'public'), everyVersion, ...replicaSets, ...applied], '-n', namespace);
    await Promise.all([select(stableService, 'v1'), select(canaryService, 'v1')]);
    pods = {};
    for (const [version, count] of Object.entries(replicas))
      pods[version] = await readyPods(namespace, labelsOf(version), count);
    await rolledOut(namespace, 'public-plimsoll');
    proxies = await podsOf(namespace, 'public-plimsoll');
    url = `http://${await clusterIp(namespace, 'public-plimsoll')}/`;
    await serving(url);
    await expectShare('v1', 100);
    visitors = new Visitors(url);
    await visitors.arrive(20);
  });
  after(async () => {
    await visitors?.stop();
    await removeBackends(namespace, 'replicaset/v1', 'replicaset/v2', 'replicaset/v3');
  });

  it('is promoted with no failed request, and moves a client only when its pod stops', async () => {
    await runSteps('v2');
    const testers = await testersDuring(async () => {
      await setWeight(100);
      await select(stableService, 'v2');
      await removeHeaderRoute();
      await setWeight(0);
      await scaleDown('v1', 'v2');
    });
    expect(testers).to.eql(['v2']);
  });

  it('is aborted with no failed request, and moves a client only when its pod stops', async () => {
    await runSteps('v3');
    const testers = await testersDuring(async () => {
      await select(canaryService, 'v2');
      await removeHeaderRoute();
      await setWeight(0);
      // While the aborted pods are available, each later reconciliation selects them and then the stable ones again.
      await select(canaryService, 'v3');
      await select(canaryService, 'v2');
      await scaleDown('v3', 'v2');
    });
    expect(testers).to.eql(['v3 → v2']);
  });
});
