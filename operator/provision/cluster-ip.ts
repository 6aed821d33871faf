import type { V1ServiceSpec } from '@kubernetes/client-node';
import { isApiError, isRefusal } from '../kube/connection.ts';
import type { KubeClient } from '../kube/client.ts';
import { placeOf } from '../kube/resources.ts';
import type { GatewayPlan, KubeObject, ObjectKey } from '../translate/translation.ts';
import { PROXY_RESOURCES, type DesiredObject, type LiveObject } from './kinds.ts';
import { belongsTo, ownerReference } from './ownership.ts';

const { Service } = PROXY_RESOURCES;

export function clusterIpOf(service: KubeObject | undefined): string | undefined {
  return (service?.spec as V1ServiceSpec | undefined)?.clusterIP;
}

function holds(service: KubeObject | undefined, address: string | undefined): boolean {
  return (service?.spec as V1ServiceSpec | undefined)?.clusterIPs?.some((ip) => ip === address) ?? false;
}

/**
 * Clears the way for `desired`, which has the plan's address, or says why it cannot be had. A cluster IP cannot be
 * changed, so the Service must be made anew, and a typo must not cost the Gateway the address that it has.
 * `services` are all of the cluster's. While a refusal stands, nothing is written.
 */
export async function freeClusterIp(
  client: KubeClient,
  plan: GatewayPlan,
  desired: DesiredObject,
  services: ReadonlyMap<ObjectKey, KubeObject>,
): Promise<string | undefined> {
  const { namespace, address } = plan;
  const place = { namespace, name: desired.metadata.name };
  const live = await client.get<LiveObject>(Service, place);
  if (live && (clusterIpOf(live) === address || !belongsTo(plan, live))) return undefined;

  const trial = { namespace, name: `plimsoll-trial-${plan.uid}` };
  // One that an interrupted attempt has left would hold the address.
  if (await client.get(Service, trial)) await client.delete(Service, trial);
  for (const [key, service] of services) {
    if (holds(service, address) && holds(await client.get(Service, placeOf(key)), address))
      return `Service ${key} has it`;
  }
  try {
    // A dry run finds every fault but a taken address, and only then that the name is taken.
    await client.create(Service, desired, { dryRun: true }).catch((error) => {
      if (!isApiError(error, 409)) throw error;
    });
    const metadata = { ...trial, ownerReferences: [ownerReference(plan)] };
    await client.create(Service, { metadata, spec: { clusterIP: address, ports: [{ port: 1 }] } });
  } catch (error) {
    if (isRefusal(error)) return error.message;
    throw error;
  }
  await client.delete(Service, trial);
  if (live) await client.delete(Service, place, live.metadata.uid);
  return undefined;
}
