import type { IBackendObjectReference } from '@kubernetes-models/gateway-api/gateway.networking.k8s.io/v1/BackendObjectReference';
import { qualifiedKind, Refusal } from './conditions.ts';
import { checkGrant, type Referrer } from './grants.ts';
import type { Model } from './model.ts';
import type { Resources } from './resources.ts';
import type { ObjectKey } from './translation.ts';

/** What routes and clusters need to know of a Service. Its cluster IP is not, since we forward straight to pods. */
export interface ServicePorts {
  readonly externalName: boolean;
  readonly primaryFamily: string;
  readonly ports: readonly {
    readonly name: string;
    readonly port: number;
    readonly protocol: string;
    readonly appProtocol?: string;
  }[];
}

/** What a route kind needs of a Service's port. */
export interface Transport {
  readonly protocol: 'TCP' | 'UDP';
  readonly refusedAppProtocols: readonly string[];
}

export function summariseService({ spec }: Resources['Service']): ServicePorts {
  return {
    externalName: spec?.type === 'ExternalName',
    primaryFamily: spec?.ipFamilies?.[0] ?? 'IPv4',
    ports: (spec?.ports ?? []).map(({ name = '', port, protocol = 'TCP', appProtocol }) => ({
      name,
      port,
      protocol,
      appProtocol,
    })),
  };
}

export function parseClusterName(cluster: string): { service: ObjectKey; port: number } {
  const split = cluster.lastIndexOf(':');
  return { service: cluster.slice(0, split), port: Number(cluster.slice(split + 1)) };
}

function checkPort(
  key: string,
  service: ServicePorts,
  port: number | undefined,
  needs: Transport,
): Refusal | undefined {
  const offered = service.ports.filter(({ protocol }) => protocol === needs.protocol);
  const found = offered.find((candidate) => candidate.port === port);
  if (!found) {
    const problem = port === undefined ? 'is named without a port' : `has no ${needs.protocol} port ${port}`;
    const fix = offered.length > 0 ? `use ${offered.map((it) => it.port).join(' or ')}` : 'add one to the Service';
    return new Refusal('BackendNotFound', `Service ${key} ${problem}; ${fix}.`, ['port']);
  }
  if (!found.appProtocol || !needs.refusedAppProtocols.includes(found.appProtocol)) return undefined;
  return new Refusal(
    'UnsupportedProtocol',
    `Port ${port} of Service ${key} has appProtocol ${found.appProtocol}, which is not supported; use another port.`,
  );
}

/** The name of the cluster that a backendRef stands for. It reads no endpoints, so pod churn touches no route. */
export function resolveBackend(
  model: Model,
  from: Referrer,
  { group = '', kind = 'Service', namespace = from.namespace, name, port }: IBackendObjectReference,
  needs: Transport,
): string | Refusal {
  if (group !== '' || kind !== 'Service') {
    return new Refusal('InvalidKind', `backendRef ${name} is a ${qualifiedKind(group, kind)}; name a Service instead.`);
  }
  // The grant comes first, so that a status reveals nothing about another namespace.
  const denied = checkGrant(model, from, { kind, namespace, name });
  if (denied) return denied;

  const key = `${namespace}/${name}`;
  const service = model.services.get(key);
  if (!service) return new Refusal('BackendNotFound', `Service ${key} does not exist; create it, or correct the name.`);
  if (service.externalName) {
    return new Refusal(
      'InvalidKind',
      `Service ${key} is of type ExternalName, which could point anywhere; use a Service with EndpointSlices.`,
    );
  }
  return checkPort(key, service, port, needs) ?? `${key}:${port}`;
}
