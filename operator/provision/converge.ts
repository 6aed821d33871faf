import type { V1DeploymentSpec, V1ServiceSpec } from '@kubernetes/client-node';
import type { Logger } from '../../platform/log.ts';
import { isApiError } from '../kube/connection.ts';
import type { Leadership } from '../kube/leader.ts';
import { placeOf } from '../kube/resources.ts';
import type { GatewayPlan, ObjectKey } from '../translate/translation.ts';
import { clusterIpOf, freeClusterIp } from './cluster-ip.ts';
import { isSettled, stamped } from './drift.ts';
import type { Inventory } from './inventory.ts';
import { PROXY_KINDS, PROXY_RESOURCES, type DesiredObject, type LiveObject, type ProxyKind } from './kinds.ts';
import { proxyName } from './names.ts';
import { belongsTo, controllerOf, wasMadeFor } from './ownership.ts';
import {
  renderProxyObjects,
  renderServiceAccount,
  replicasFor,
  type ProxyObjects,
  type RenderContext,
} from './render.ts';

/** An apply that names a version conflicts with any object of another version, yet creates one that is absent. */
const ONLY_IF_ABSENT = '1';

/** Something that lasts until a person acts. Its message goes into the Gateway's status. */
export class Obstacle extends Error {}

export interface Cluster {
  readonly inventory: Pick<Inventory, 'get' | 'autoscalersOf'>;
  readonly leadership: Leadership;
  readonly log: Logger;
}

export function proxyKey(gateway: ObjectKey): ObjectKey {
  const { namespace, name } = placeOf(gateway);
  return `${namespace}/${proxyName(name)}`;
}

/** Brings a Gateway's objects in line with its plan. Off the leader it only looks for objects that are in the way. */
export async function converge(cluster: Cluster, given: GatewayPlan, context: RenderContext): Promise<void> {
  const { inventory } = cluster;
  const key = proxyKey(`${given.namespace}/${given.name}`);
  // A Service needs a port. Deleting it over a mistyped listener would give its address away.
  const plan = given.ports.length > 0 ? given : { ...given, ports: portsOf(inventory.get('Service', key)) };
  if (plan.ports.length === 0) return;

  const account = await ensure(cluster, plan, 'ServiceAccount', stamped(renderServiceAccount(plan)));
  const render = (address: string | undefined): ProxyObjects =>
    renderProxyObjects({ ...plan, address }, account?.metadata.uid ?? '', context);
  let objects = render(plan.address);
  let refusal: string | undefined;
  const usersAutoscaler = inventory.autoscalersOf(key).some((autoscaler) => !belongsTo(plan, autoscaler));
  const replicas = (live?: LiveObject): number => replicasFor(context.dataplane, usersAutoscaler, replicasOf(live));
  for (const kind of PROXY_KINDS.filter((each) => each !== 'ServiceAccount')) {
    // No earlier, since this may delete the Service, and an obstacle in between would leave the Gateway without one.
    if (kind === 'Service' && changesClusterIp(cluster, plan, context)) {
      refusal = await freeClusterIp(cluster.leadership.client, plan);
      if (refusal) objects = render(undefined);
    }
    // Two autoscalers on one Deployment stop each other.
    const desired = kind === 'HorizontalPodAutoscaler' && usersAutoscaler ? undefined : objects[kind];
    const held = inventory.get(kind, key);
    if (desired) await ensure(cluster, plan, kind, stamped(desired), kind === 'Deployment' ? replicas : undefined);
    else if (held && belongsTo(plan, held)) await remove(cluster, kind, held);
  }
  // The Gateway serves at another address meanwhile, and the retry takes this one once it is free.
  if (refusal) throw new Error(`the address ${plan.address} cannot be had: ${refusal}`);
}

function changesClusterIp({ inventory, leadership }: Cluster, plan: GatewayPlan, context: RenderContext): boolean {
  if (!plan.address || !leadership.isLeader || context.dataplane.service.type === 'LoadBalancer') return false;
  return clusterIpOf(inventory.get('Service', proxyKey(`${plan.namespace}/${plan.name}`))) !== plan.address;
}

/** The objects of a Gateway that is no longer ours. Those left by `--cascade=orphan` have no owner, and stay. */
export function leftovers({ inventory }: Cluster, gateway: ObjectKey): [ProxyKind, LiveObject][] {
  return PROXY_KINDS.flatMap((kind): [ProxyKind, LiveObject][] => {
    const held = inventory.get(kind, proxyKey(gateway));
    return held && controllerOf(held) && wasMadeFor(gateway, held) ? [[kind, held]] : [];
  });
}

export async function remove({ leadership, log }: Cluster, kind: ProxyKind, { metadata }: LiveObject): Promise<void> {
  if (!leadership.isLeader || metadata.deletionTimestamp) return;
  const { namespace, name, uid } = metadata;
  await leadership.client.delete(PROXY_RESOURCES[kind], { namespace, name }, uid);
  log.info({ kind, namespace, name }, 'deleted');
}

/** Resolves with the object as it is then. Off the leader, that may be none. */
async function ensure(
  cluster: Cluster,
  plan: GatewayPlan,
  kind: ProxyKind,
  desired: DesiredObject,
  replicas?: (live?: LiveObject) => number,
): Promise<LiveObject | undefined> {
  const { inventory, leadership, log } = cluster;
  const { namespace, name } = desired.metadata;
  const isDone = (live: LiveObject | undefined): boolean =>
    live !== undefined &&
    belongsTo(plan, live) &&
    (!leadership.isLeader ||
      (isSettled(desired, live) && replicas?.(live) === replicasOf(live) && !hasStrayPort(desired, live)));
  const held = inventory.get(kind, `${namespace}/${name}`);
  if (isDone(held)) return held;

  // The inventory lags behind our own writes, and lacks what has no label of ours.
  const live = await leadership.client.get<LiveObject>(PROXY_RESOURCES[kind], { namespace, name });
  if (live && !belongsTo(plan, live)) {
    throw new Obstacle(`${kind} ${name} already exists and is not this Gateway's. Delete it, or rename the Gateway.`);
  }
  if (isDone(live) || !leadership.isLeader) return live;
  try {
    const counted = replicas ? { ...desired, spec: { ...desired.spec, replicas: replicas(live) } } : desired;
    const written = await write(cluster, kind, counted, live);
    log.info({ kind, namespace, name }, live ? 'updated' : 'created');
    return written;
  } catch (cause) {
    if (!isApiError(cause, 400, 403, 422)) throw cause;
    throw new Obstacle(`The API server refused ${kind} ${name}: ${cause.message}`, { cause });
  }
}

/** Each write names the version that it was decided on, so it hits neither a namesake nor a newer replica count. */
async function write(
  { leadership }: Cluster,
  kind: ProxyKind,
  desired: DesiredObject,
  live?: LiveObject,
): Promise<LiveObject> {
  const resource = PROXY_RESOURCES[kind];
  let resourceVersion = live?.metadata.resourceVersion ?? ONLY_IF_ABSENT;
  if (live && hasStrayPort(desired, live)) {
    // An apply would keep a port that someone renumbered, and its name would clash with the right one's.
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
