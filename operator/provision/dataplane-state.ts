import type { V1Deployment, V1Service } from '@kubernetes/client-node';
import type { DataPlaneState, GatewayPlan } from '../translate/translation.ts';
import { proxyName } from './names.ts';
import type { ProxyPod } from './proxy-pods.ts';
import { loadBalancerProblems, proxyProblems, rolloutProblems, whyNoPods, type DataPlaneProblem } from './problems.ts';

export interface Observed {
  readonly deployment?: Pick<V1Deployment, 'spec' | 'status'>;
  readonly service?: Pick<V1Service, 'spec' | 'status'>;
  readonly pods?: readonly ProxyPod[];
  /** Why one of the Gateway's objects cannot be written. */
  readonly blockedBy?: string;
}

/** All problems, including those that are still in their grace period. */
export function dataPlaneProblems(plan: GatewayPlan, { deployment, service, pods = [] }: Observed): DataPlaneProblem[] {
  const name = proxyName(plan.name);
  return [
    ...rolloutProblems(name, deployment, pods),
    ...proxyProblems(name, pods),
    ...loadBalancerProblems(name, service),
  ];
}

export function dataPlaneState(plan: GatewayPlan, observed: Observed, now: number): DataPlaneState {
  const { deployment, service, blockedBy } = observed;
  const addresses = addressesOf(service);
  const serving = !!deployment?.status?.availableReplicas && !!service;
  const pending = (reason: string, message: string): DataPlaneState => ({
    addresses,
    pending: { reason, message, ...(serving && { serving }) },
  });
  const name = proxyName(plan.name);
  if (blockedBy) return { addresses, pending: { reason: 'NoResources', message: blockedBy } };
  if (deployment?.spec?.replicas === 0 && !serving) return pending('NoResources', `Deployment ${name} is scaled to 0.`);
  const problems = dataPlaneProblems(plan, observed).filter(({ dueAt = 0 }) => dueAt <= now);
  const first = problems[0] ?? (serving ? undefined : whyNoPods(deployment, name));
  if (first) {
    const messages = new Set([first, ...problems].map(({ message }) => message));
    return pending(
      first.reason,
      [...messages, ...(serving ? ['The pods that are ready keep serving.'] : [])].join('\n'),
    );
  }
  if (!serving) return pending('Pending', `Waiting for a pod of Deployment ${name} to be ready.`);
  if (addresses.length > 0) return { addresses };
  const port = plan.ports.find(({ protocol }) => protocol === 'TCP')?.port ?? 80;
  return pending(
    'AddressNotAssigned',
    `The proxies are serving, but the LoadBalancer Service ${name} has no address yet. ` +
      `Reach them with "kubectl -n ${plan.namespace} port-forward service/${name} 8080:${port}", ` +
      `or inside the cluster at ${name}.${plan.namespace}.svc. ` +
      'If this cluster has no load balancer, as on kind, set the Helm value dataplane.service.type=ClusterIP, ' +
      "or service.type in the Gateway's GatewayParameters.",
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
