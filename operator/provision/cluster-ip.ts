import type { V1ServiceSpec } from '@kubernetes/client-node';
import { isApiError } from '../kube/connection.ts';
import type { KubeClient } from '../kube/client.ts';
import type { GatewayPlan } from '../translate/translation.ts';
import { PROXY_RESOURCES, type LiveObject } from './kinds.ts';
import { proxyName } from './names.ts';
import { belongsTo, ownerReference } from './ownership.ts';

export function clusterIpOf(service: LiveObject | undefined): string | undefined {
  return (service?.spec as V1ServiceSpec | undefined)?.clusterIP;
}

/**
 * Clears the way for a Service with the plan's address, or says why the API server refuses that address.
 * A cluster IP cannot be changed, so the Service must be made anew. A trial Service takes the address first, since a
 * dry run does not notice that one is taken, and a typo must not cost the Gateway the address that it has.
 */
export async function freeClusterIp(client: KubeClient, plan: GatewayPlan): Promise<string | undefined> {
  const { Service } = PROXY_RESOURCES;
  const { namespace, address } = plan;
  const place = { namespace, name: proxyName(plan.name) };
  const live = await client.get<LiveObject>(Service, place);
  if (live && (clusterIpOf(live) === address || !belongsTo(plan, live))) return undefined;

  const trial = { namespace, name: `plimsoll-trial-${plan.uid}` };
  const metadata = { ...trial, ownerReferences: [ownerReference(plan)] };
  // One that an interrupted attempt has left would hold the address.
  await client.delete(Service, trial);
  try {
    await client.create(Service, { metadata, spec: { clusterIP: address, ports: [{ port: 1 }] } });
  } catch (error) {
    if (isApiError(error, 400, 403, 422)) return error.message;
    throw error;
  }
  await client.delete(Service, trial);
  if (live) await client.delete(Service, place, live.metadata.uid);
  return undefined;
}
