import { isDeepStrictEqual } from 'node:util';
import { attempt, run } from './command.ts';
import { eventually } from './eventually.ts';
import { helm } from './helm.ts';
import { ensureNamespace, get, kubectl, patch, tryApply } from './kubectl.ts';

export const RELEASE = 'plimsoll';
export const RELEASE_NAMESPACE = 'plimsoll-system';
export const CHART = 'charts/plimsoll';
export const WEBHOOK = `validatingwebhookconfiguration/${RELEASE}`;
export const POLICY_CRD = 'crd/backendlbpolicies.gateway.networking.k8s.io';
export const OPERATOR_PODS = 'app.kubernetes.io/name=plimsoll,app.kubernetes.io/component=operator';

/** Test clusters have no load balancer. */
const BASE_VALUES = { dataplane: { service: { type: 'ClusterIP' } } };

/** `helm upgrade --install` with the base values and these. It also undoes edits that were made by hand. */
export async function helmUpgrade(values: object, ...flags: string[]) {
  const args = ['upgrade', '--install', RELEASE, CHART, '-n', RELEASE_NAMESPACE, '--force-conflicts', '--values=-'];
  await run('helm', [...args, '--set-json', JSON.stringify(BASE_VALUES), ...flags], JSON.stringify(values));
}

/** Waits until no operator pod is on its way out. */
export async function oldOperatorsGone() {
  await eventually(async () => {
    const { items } = await get('-n', RELEASE_NAMESPACE, 'pods', '-l', OPERATOR_PODS);
    if (items.some((pod: any) => pod.metadata.deletionTimestamp)) throw new Error('an old operator pod is still there');
  });
}

/** Returns once only operators with these values run. Proxies may still be rolling. */
export async function upgradeRelease(values: object = {}) {
  await ensureNamespace(RELEASE_NAMESPACE);
  await helmUpgrade(values, '--wait', '--timeout=3m');
  await oldOperatorsGone();
}

async function isAsInstalled() {
  const [values, objects] = await Promise.all([
    attempt('helm', ['get', 'values', RELEASE, '-n', RELEASE_NAMESPACE, '--output=json']),
    attempt('kubectl', ['get', '-n', RELEASE_NAMESPACE, `deployment/${RELEASE}`, WEBHOOK, POLICY_CRD, '--output=json']),
  ]);
  if (!values.ok || !objects.ok || !isDeepStrictEqual(JSON.parse(values.stdout), BASE_VALUES)) return false;
  const { spec, status } = JSON.parse(objects.stdout).items[0];
  return [spec.replicas, status.replicas, status.updatedReplicas, status.availableReplicas].every((n) => n === 2);
}

/** The release that test files share: two operators, and two proxies for each Gateway. Quick if it is there already. */
export async function ensureRelease() {
  if (!(await isAsInstalled())) await upgradeRelease();
}

export async function uninstallRelease() {
  await helm('uninstall', RELEASE, '-n', RELEASE_NAMESPACE, '--ignore-not-found', '--wait');
  await oldOperatorsGone();
}

/** Replaces every operator pod, as a rollout does. */
export async function restartOperators() {
  await kubectl('rollout', 'restart', '-n', RELEASE_NAMESPACE, `deployment/${RELEASE}`);
  await kubectl('rollout', 'status', '-n', RELEASE_NAMESPACE, `deployment/${RELEASE}`, '--timeout=3m');
  await oldOperatorsGone();
}

async function selectNamespaces(value: object, admitsInvalid: boolean) {
  await patch('json', [{ op: 'replace', path: '/webhooks/0/namespaceSelector', value }], WEBHOOK);
  const invalid = {
    apiVersion: 'gateway.networking.k8s.io/v1alpha2',
    kind: 'BackendLBPolicy',
    metadata: { namespace: 'default', name: 'probe' },
    spec: { targetRefs: [{ kind: 'Pod', name: 'probe' }] },
  };
  await eventually(async () => {
    if ((await tryApply(invalid, '--dry-run=server')).ok !== admitsInvalid) throw new Error('the webhook is as it was');
  });
}

/** Runs `during` while the API server asks the webhook about no policy. */
export async function withWebhookOff<T>(during: () => Promise<T>) {
  await selectNamespaces({ matchLabels: { no: 'namespace' } }, true);
  try {
    return await during();
  } finally {
    await selectNamespaces({}, false);
  }
}
