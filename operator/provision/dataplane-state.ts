import type { V1Deployment, V1Service } from '@kubernetes/client-node';
import type { DataPlaneState, GatewayPlan } from '../translate/translation.ts';
import { proxyName } from './names.ts';

export interface Observed {
  readonly deployment?: Pick<V1Deployment, 'spec' | 'status'>;
  readonly service?: Pick<V1Service, 'spec' | 'status'>;
  /** Why one of the Gateway's objects cannot be written. */
  readonly obstacle?: string;
}

export function dataPlaneState(plan: GatewayPlan, { deployment, service, obstacle }: Observed): DataPlaneState {
  const addresses = addressesOf(service);
  const pending = (reason: string, message: string): DataPlaneState => ({ addresses, pending: { reason, message } });
  const name = proxyName(plan.name);
  if (obstacle) return pending('NoResources', obstacle);
  if (!deployment?.status?.availableReplicas || !service) {
    const failure = deployment?.status?.conditions?.find(
      ({ type, status }) => type === 'ReplicaFailure' && status === 'True',
    );
    if (failure) return pending('NoResources', `Deployment ${name} cannot create its pods: ${failure.message}`);
    if (deployment?.spec?.replicas === 0) return pending('NoResources', `Deployment ${name} is scaled to 0.`);
    return pending('Pending', `Waiting for a pod of Deployment ${name} to be ready.`);
  }
  if (addresses.length > 0) return { addresses };
  const port = plan.ports.find(({ protocol }) => protocol === 'TCP')?.port ?? 80;
  return pending(
    'AddressNotAssigned',
    `The proxies are serving, but the LoadBalancer Service ${name} has no address yet. ` +
      `Reach them with "kubectl -n ${plan.namespace} port-forward service/${name} 8080:${port}", ` +
      `or inside the cluster at ${name}.${plan.namespace}.svc. ` +
      'If this cluster has no load balancer, as on kind, set the Helm value dataplane.service.type=ClusterIP.',
  );
}

function addressesOf(service: Observed['service']): DataPlaneState['addresses'] {
  if (service?.spec?.type !== 'LoadBalancer') {
    return (service?.spec?.clusterIPs ?? []).map((value) => ({ type: 'IPAddress', value }));
  }
  return (service.status?.loadBalancer?.ingress ?? []).flatMap(({ ip, hostname }) => [
    ...(ip ? [{ type: 'IPAddress', value: ip } as const] : []),
    ...(hostname ? [{ type: 'Hostname', value: hostname } as const] : []),
  ]);
}
