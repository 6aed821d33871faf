import type { V1DeploymentSpec, V1ServiceSpec } from '@kubernetes/client-node';
import type { Logger } from '../../platform/log.ts';
import { isDenied } from '../kube/connection.ts';
import type { Leadership } from '../kube/leader.ts';
import { refOf, RESOURCES } from '../kube/resources.ts';
import type { GatewayPlan, KubeObject, ObjectKey } from '../translate/translation.ts';
import { clusterIpOf, freeClusterIp } from './cluster-ip.ts';
import { isUpToDate, withHash } from './drift.ts';
import type { Inventory } from './inventory.ts';
import { PROXY_KINDS, type DesiredObject, type LiveObject, type ProxyKind } from './kinds.ts';
import { proxyName } from './names.ts';
import { belongsTo, controllerOf, wasMadeFor } from './ownership.ts';
import { CONFIG_ENTRY } from './proxy-pod.ts';
import { renderProxyObjects, renderServiceAccount, replicasFor, type RenderContext } from './render.ts';

/** An apply with this resource version conflicts with an existing object, but creates one that is absent. */
const ONLY_IF_ABSENT = '1';

/** An error that lasts until a person fixes it. Its message goes into the Gateway's status. */
export class BlockedError extends Error {}

/** Translation reports this one, when it sees that the Service has another address. */
export class UnusableAddressError extends Error {}

type Replicas = (live?: LiveObject) => number;

export interface KubeCluster {
  readonly inventory: Pick<Inventory, 'get' | 'autoscalersOf'>;
  /** All of the cluster's, whoever made them. */
  readonly services: () => ReadonlyMap<ObjectKey, KubeObject>;
  readonly leadership: Leadership;
  readonly log: Logger;
}

export function proxyKey(gateway: ObjectKey): ObjectKey {
  const { namespace, name } = refOf(gateway);
  return `${namespace}/${proxyName(name)}`;
}

export function ownedObject({ inventory }: KubeCluster, kind: ProxyKind, plan: GatewayPlan): LiveObject | undefined {
  const object = inventory.get(kind, `${plan.namespace}/${proxyName(plan.name)}`);
  return object && belongsTo(plan, object) ? object : undefined;
}

/**
 * Makes a Gateway's objects match its plan, and resolves with an error for each kind that failed. A failure blocks only
 * the objects that depend on it. A replica that is not the leader only checks for name conflicts.
 */
export async function reconcileObjects(
  cluster: KubeCluster,
  given: GatewayPlan,
  context: RenderContext,
): Promise<Map<ProxyKind, unknown>> {
  const { inventory } = cluster;
  const failures = new Map<ProxyKind, unknown>();
  // With the release's values in their place, an internal Gateway could get a public load balancer.
  if (given.lacksParameters) return failures;
  const key = proxyKey(`${given.namespace}/${given.name}`);
  // A Service needs a port. Keep the old ports, since deleting it because of a mistyped listener would lose its
  // address.
  const plan = given.ports.length > 0 ? given : { ...given, ports: portsOf(inventory.get('Service', key)) };
  if (plan.ports.length === 0) return failures;

  const owned = (kind: ProxyKind): LiveObject | undefined => ownedObject(cluster, kind, plan);
  /** Resolves with our object as it is then, even if that is not as desired. */
  const sync = async (
    kind: ProxyKind,
    desired?: DesiredObject,
    replicas?: Replicas,
  ): Promise<LiveObject | undefined> => {
    try {
      if (desired) return await ensure(cluster, plan, kind, withHash(desired), replicas);
      const unwanted = owned(kind);
      if (unwanted) await remove(cluster, kind, unwanted);
    } catch (error) {
      failures.set(kind, error);
    }
    return owned(kind);
  };

  const account = await sync('ServiceAccount', renderServiceAccount(plan));
  const accountUid = account?.metadata.uid ?? '';
  const objects = renderProxyObjects(plan, accountUid, context);
  const config = await sync('ConfigMap', objects.ConfigMap);

  const usersAutoscaler = inventory.autoscalersOf(key).some((autoscaler) => !belongsTo(plan, autoscaler));
  const replicas: Replicas = (live) => replicasFor(context.dataplane, usersAutoscaler, replicasOf(live));
  // Pods must not run with a ServiceAccount that is not ours, or start on a config that does not match their hash.
  const mayRun = account && config?.data?.[CONFIG_ENTRY] === objects.ConfigMap.data?.[CONFIG_ENTRY];
  const deployment = mayRun ? await sync('Deployment', objects.Deployment, replicas) : owned('Deployment');

  let service = objects.Service;
  const needsClusterIp = plan.address && context.dataplane.service.type !== 'LoadBalancer';
  if (needsClusterIp && cluster.leadership.isLeader && clusterIpOf(inventory.get('Service', key)) !== plan.address) {
    try {
      const denial = await freeClusterIp(cluster.leadership.client, plan, service, cluster.services());
      if (denial) throw new UnusableAddressError(`the address ${plan.address} is not available: ${denial}`);
    } catch (error) {
      // The Gateway serves at another address meanwhile, and a retry takes this one once it is free.
      failures.set('Service', error);
      service = renderProxyObjects({ ...plan, address: undefined }, accountUid, context).Service;
    }
  }
  await sync('Service', service);
  await sync('PodDisruptionBudget', objects.PodDisruptionBudget);
  // Two autoscalers on one Deployment block each other, and ours must not scale someone else's Deployment.
  await sync('HorizontalPodAutoscaler', deployment && !usersAutoscaler ? objects.HorizontalPodAutoscaler : undefined);
  return failures;
}

/** The objects of a Gateway that is no longer ours. Those left by `--cascade=orphan` have no owner, and stay. */
export function leftovers({ inventory }: KubeCluster, gateway: ObjectKey): [ProxyKind, LiveObject][] {
  return PROXY_KINDS.flatMap((kind): [ProxyKind, LiveObject][] => {
    const held = inventory.get(kind, proxyKey(gateway));
    return held && controllerOf(held) && wasMadeFor(gateway, held) ? [[kind, held]] : [];
  });
}

export async function remove(
  { leadership, log }: KubeCluster,
  kind: ProxyKind,
  { metadata }: LiveObject,
): Promise<void> {
  if (!leadership.isLeader || metadata.deletionTimestamp) return;
  const { namespace, name, uid } = metadata;
  await leadership.client.delete(RESOURCES[kind], { namespace, name }, uid);
  log.info({ kind, namespace, name }, 'deleted');
}

/** Resolves with the resulting object. On a replica that is not the leader, there may be none. */
async function ensure(
  cluster: KubeCluster,
  plan: GatewayPlan,
  kind: ProxyKind,
  desired: DesiredObject,
  replicas?: Replicas,
): Promise<LiveObject | undefined> {
  const { inventory, leadership, log } = cluster;
  const { namespace, name } = desired.metadata;
  const isDone = (live: LiveObject | undefined): boolean =>
    live !== undefined &&
    belongsTo(plan, live) &&
    (!leadership.isLeader ||
      (isUpToDate(desired, live) && replicas?.(live) === replicasOf(live) && !hasStrayPort(desired, live)));
  const held = inventory.get(kind, `${namespace}/${name}`);
  if (isDone(held)) return held;

  // The inventory lags behind our own writes, and lacks what has no label of ours.
  const live = await leadership.client.get<LiveObject>(RESOURCES[kind], { namespace, name });
  if (live && !belongsTo(plan, live)) {
    throw new BlockedError(
      `${kind} ${name} already exists and is not this Gateway's. Delete it, or rename the Gateway.`,
    );
  }
  if (isDone(live) || !leadership.isLeader) return live;
  try {
    const counted = replicas ? { ...desired, spec: { ...desired.spec, replicas: replicas(live) } } : desired;
    const written = await write(cluster, kind, counted, live);
    log.info({ kind, namespace, name }, live ? 'updated' : 'created');
    return written;
  } catch (cause) {
    if (!isDenied(cause)) throw cause;
    throw new BlockedError(`The API server refused ${kind} ${name}: ${cause.message}`, { cause });
  }
}

/** Each write sends the resource version that was read, so it overwrites no other object or newer replica count. */
async function write(
  { leadership }: KubeCluster,
  kind: ProxyKind,
  desired: DesiredObject,
  live?: LiveObject,
): Promise<LiveObject> {
  const resource = RESOURCES[kind];
  let resourceVersion = live?.metadata.resourceVersion ?? ONLY_IF_ABSENT;
  if (live && hasStrayPort(desired, live)) {
    // An apply would keep a port whose number someone changed, and its name would clash with the correct port's.
    const patch = { metadata: { resourceVersion }, spec: { ports: (desired.spec as V1ServiceSpec).ports } };
    const patched = await leadership.client.patch(resource, desired.metadata, patch);
    resourceVersion = patched.metadata.resourceVersion ?? resourceVersion;
  }
  return leadership.client.apply(resource, { ...desired, metadata: { ...desired.metadata, resourceVersion } });
}

function replicasOf(object: LiveObject | undefined): number | undefined {
  return (object?.spec as V1DeploymentSpec | undefined)?.replicas;
}

function portsOf(object: LiveObject | DesiredObject | undefined): GatewayPlan['ports'] {
  const ports = (object?.spec as V1ServiceSpec | undefined)?.ports ?? [];
  return ports.map(({ port, protocol }) => ({ port, protocol: protocol as 'TCP' | 'UDP' }));
}

function hasStrayPort(desired: DesiredObject, live: LiveObject): boolean {
  const wanted = portsOf(desired);
  return portsOf(live).some(({ port, protocol }) => !wanted.some((w) => w.port === port && w.protocol === protocol));
}
