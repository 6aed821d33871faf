import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { createInterface } from 'node:readline';
import { attempt, run } from './command.ts';

/** YAML text, an object, or several objects. */
export type Manifests = string | object | object[];

export async function kubectl(...args: string[]) {
  return (await run('kubectl', args)).stdout.trim();
}

/** What `kubectl get` prints for these arguments, parsed: `get('-n', namespace, 'service/orders')`. */
export async function get(...args: string[]): Promise<any> {
  return JSON.parse(await kubectl('get', ...args, '--output=json'));
}

function asText(manifests: Manifests) {
  if (typeof manifests === 'string') return manifests;
  return JSON.stringify(Array.isArray(manifests) ? { apiVersion: 'v1', kind: 'List', items: manifests } : manifests);
}

/** The API server's warnings are in the outcome's `stderr`. */
export function apply(manifests: Manifests, ...args: string[]) {
  return run('kubectl', ['apply', '--filename=-', ...args], asText(manifests));
}

/** For manifests that may be refused: the reason is in the outcome's `stderr`. */
export function tryApply(manifests: Manifests, ...args: string[]) {
  return attempt('kubectl', ['apply', '--filename=-', ...args], asText(manifests));
}

/** `patch('merge', { spec: { replicas: 1 } }, '-n', namespace, 'deployment/orders')` */
export function patch(type: 'json' | 'merge' | 'strategic', change: object, ...args: string[]) {
  return kubectl('patch', ...args, `--type=${type}`, '--patch', JSON.stringify(change));
}

/** What has these labels there, less what is being deleted. */
export async function selected(kind: string, labels: Record<string, string>, namespace: string): Promise<any[]> {
  const selector = Object.entries(labels).map((pair) => pair.join('='));
  const { items } = await get('-n', namespace, kind, `--selector=${selector.join()}`);
  return items.filter(({ metadata }: any) => !metadata.deletionTimestamp);
}

export async function secretEntry(namespace: string, secret: string, entry: string) {
  return atob((await get('-n', namespace, `secret/${secret}`)).data[entry]);
}

/** It admits only `restricted` pods. */
export async function ensureNamespace(name: string) {
  const labels = { 'pod-security.kubernetes.io/enforce': 'restricted' };
  await apply({ apiVersion: 'v1', kind: 'Namespace', metadata: { name, labels } });
}

/** The same, but empty: one left by an earlier run is removed first. */
export async function createNamespace(name: string) {
  await kubectl('delete', 'namespace', name, '--ignore-not-found');
  await ensureNamespace(name);
}

/** Returns without waiting for its pods to go. */
export async function deleteNamespace(name: string) {
  await kubectl('delete', 'namespace', name, '--ignore-not-found', '--wait=false');
}

/** Waits for the Deployment to exist and for all its replicas to be current and available. */
export async function rolledOut(namespace: string, deployment: string) {
  await kubectl('wait', '-n', namespace, `deployment/${deployment}`, '--for=create', '--timeout=2m');
  await kubectl('rollout', 'status', '-n', namespace, `deployment/${deployment}`, '--timeout=3m');
}

export async function clusterIp(namespace: string, service: string): Promise<string> {
  return (await get('-n', namespace, `service/${service}`)).spec.clusterIP;
}

export interface Pod {
  name: string;
  ip: string;
}

/** The pods of a Deployment that are running and not being deleted, by name. */
export async function podsOf(namespace: string, deployment: string): Promise<Pod[]> {
  const { matchLabels } = (await get('-n', namespace, `deployment/${deployment}`)).spec.selector;
  return (await selected('pods', matchLabels, namespace))
    .filter(({ status }) => status.phase === 'Running')
    .map(({ metadata, status }) => ({ name: metadata.name, ip: status.podIP }));
}

/** The containers of the operator's and the proxies' pods there. A restart changes the list. */
export async function containersIn(...namespaces: string[]): Promise<string[]> {
  const labels = { 'app.kubernetes.io/name': 'plimsoll' };
  const lists = await Promise.all(namespaces.map((namespace) => selected('pods', labels, namespace)));
  return lists.flat().map(({ status }) => status.containerStatuses[0].containerID);
}

export async function podsGone(namespace: string, pods: Pod[]) {
  await kubectl('wait', '-n', namespace, '--for=delete', '--timeout=3m', ...pods.map(({ name }) => `pod/${name}`));
}

/** Returns once every pod of the Deployment has gone, and others have taken over. By default it restarts them. */
export async function replacePods(
  namespace: string,
  deployment: string,
  action: () => Promise<unknown> = () => kubectl('rollout', 'restart', '-n', namespace, `deployment/${deployment}`),
) {
  const before = await podsOf(namespace, deployment);
  await action();
  await podsGone(namespace, before);
  await rolledOut(namespace, deployment);
}

/** Calls `use` with a local `http://` origin that leads to this port of `pod/name`, `deployment/name` or the like. */
export async function withPortForward<T>(
  { namespace, target, port }: { namespace: string; target: string; port: number },
  use: (origin: string) => Promise<T>,
) {
  const child = spawn('kubectl', ['port-forward', '-n', namespace, target, `:${port}`, '--address=127.0.0.1'], {
    stdio: ['ignore', 'pipe', 'inherit'],
  });
  const closed = once(child, 'close');
  try {
    const [line] = await Promise.race([once(createInterface(child.stdout), 'line'), closed]);
    const address = /127\.0\.0\.1:\d+/.exec(String(line));
    if (!address) throw new Error(`kubectl could not forward to ${namespace}/${target}:${port}`);
    return await use(`http://${address[0]}`);
  } finally {
    child.kill();
    await closed;
  }
}
