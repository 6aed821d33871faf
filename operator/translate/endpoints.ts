import { isIP } from 'node:net';
import type { IEndpointConditions } from 'kubernetes-models/discovery.k8s.io/v1/EndpointConditions';
import { canonicalName, isAllowedName } from '../../platform/external-names.ts';
import { hostAndPort } from '../../platform/http-syntax.ts';
import type { BackendCluster, Endpoint } from '../../snapshot/types.ts';
import { joinKey, type Model } from './model.ts';
import type { Resources } from './resources.ts';
import type { Readiness, ServicePorts, Slice } from './rows.ts';

export const SERVICE_NAME_LABEL = 'kubernetes.io/service-name';

/** A missing condition counts as healthy, unless another says otherwise. Returns undefined for a stopped pod. */
function readinessOf({ ready, serving, terminating }: IEndpointConditions): Readiness | undefined {
  if (ready ?? (serving !== false && !terminating)) return 'ready';
  if (!terminating) return 'unready';
  return (serving ?? ready ?? true) ? 'draining' : undefined;
}

export function indexSlice(model: Model, key: string, slice: Resources['EndpointSlice']): void {
  const { namespace, labels } = slice.metadata;
  const service = labels?.[SERVICE_NAME_LABEL];
  if (!service) return;
  const serviceKey = `${namespace}/${service}`;
  model.slices.put(serviceKey, key, {
    family: slice.addressType,
    // The field allows any int32, and connecting to an invalid port would crash the proxy.
    ports: (slice.ports ?? []).flatMap(({ name, port }) =>
      port && port > 0 && port <= 65_535 ? [{ name: name ?? '', port }] : [],
    ),
    // Kubernetes defines only an endpoint's first address.
    members: (slice.endpoints ?? []).flatMap(({ addresses: [address], conditions, targetRef, zone }) => {
      const readiness = readinessOf(conditions ?? {});
      if (!readiness || !address) return [];
      if (slice.addressType === 'FQDN') {
        const name = canonicalName(address);
        if (isAllowedName(model.externalNames, address)) return [{ address: name, readiness, zone }];
        model.refusedNames.put(serviceKey, joinKey(key, JSON.stringify(name)), name);
        return [];
      }
      if (!isIP(address)) return [];
      const isPod = targetRef?.name && (targetRef.kind ?? 'Pod') === 'Pod';
      const pod = isPod ? `${targetRef.namespace || namespace}/${targetRef.name}` : undefined;
      return [{ pod, address, readiness, zone }];
    }),
  });
}

/** If a pod is listed several times, the lowest wins: ready, then the Service's first IP family, then by address. */
function preference({ draining, address, port }: Endpoint, inPrimaryFamily: boolean): string {
  return `${draining ? 1 : 0}${inPrimaryFamily ? 0 : 1}${address} ${port}`;
}

export function collectEndpoints(
  slices: readonly Slice[],
  service: ServicePorts,
  portName: string,
  withZones: boolean,
): Pick<BackendCluster, 'endpoints' | 'unreadyEndpoints'> {
  const unready = new Set<string>();
  const best = new Map<string, { endpoint: Endpoint; rank: string }>();
  for (const { family, ports, members } of slices) {
    const port = ports.find(({ name }) => name === portName)?.port;
    if (port === undefined || family === 'FQDN') continue;
    for (const { pod, address, readiness, zone } of members) {
      const name = pod ?? hostAndPort(address, port);
      if (readiness === 'unready') {
        unready.add(name);
        continue;
      }
      const endpoint: Endpoint = {
        name,
        address,
        port,
        ...(readiness === 'draining' && { draining: true }),
        ...(withZones && zone && { zone }),
      };
      const rank = preference(endpoint, family === service.primaryFamily);
      const held = best.get(name);
      if (!held || rank < held.rank) best.set(name, { endpoint, rank });
    }
  }
  const endpoints = [...best.values()].map(({ endpoint }) => endpoint).toSorted((a, b) => (a.name < b.name ? -1 : 1));
  const unreadyEndpoints = [...unready].filter((name) => !best.has(name)).length;
  return { endpoints, ...(unreadyEndpoints > 0 && { unreadyEndpoints }) };
}
