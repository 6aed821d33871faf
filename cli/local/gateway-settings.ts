// One process serves every Gateway here, so GatewayParameters apply only where a port or a Service can have its own
// setting. The snapshot carries those; in a cluster they are in each proxy's config file.
import { isDeepStrictEqual } from 'node:util';
import type { ObjectKey } from '../../operator/translate/translation.ts';
import type { DataplaneConfig } from '../../proxy/runtime/config.ts';
import { serviceOf } from '../../snapshot/shares.ts';
import type { BackendCluster, Listener } from '../../snapshot/types.ts';
import type { Finding } from '../finding.ts';
import { findingAt, titleOf } from '../manifests/manifest.ts';
import type { OfflineCluster } from './offline-cluster.ts';

/** The settings of `--config` that a Gateway can override. */
export type SharedSettings = Pick<DataplaneConfig, 'trustedProxies' | 'proxyProtocol' | 'maxInflightRequests'>;

const APPLIED_SETTINGS = ['trusted_proxies', 'proxy_protocol', 'circuit_breaker'];

function trustWith(cidrs: readonly string[], proxyProtocol: boolean): Listener['trust'] {
  return { proxies: [...new Set(cidrs)].toSorted(), proxyProtocol: proxyProtocol && cidrs.length > 0 };
}

/** Absent: the Gateway trusts the same peers as `--config`. */
export function trustOf(cluster: OfflineCluster, gateway: ObjectKey, shared: SharedSettings): Listener['trust'] {
  const config = cluster.parameters.get(gateway)?.config;
  const own = trustWith(
    config?.trusted_proxies ?? shared.trustedProxies,
    config?.proxy_protocol ?? shared.proxyProtocol,
  );
  return isDeepStrictEqual(own, trustWith(shared.trustedProxies, shared.proxyProtocol)) ? undefined : own;
}

/** Every Gateway's clusters. A Service has one count here, so it gets the lowest default limit of its Gateways. */
export function clustersOf(
  { gateways, parameters, manifests }: OfflineCluster,
  shared: SharedSettings,
): { clusters: Record<string, BackendCluster>; findings: Finding[] } {
  const all = [...gateways].flatMap(([gateway, { backendClusters }]) => {
    const limit = parameters.get(gateway)?.config?.circuit_breaker?.max_inflight_requests ?? shared.maxInflightRequests;
    return [...backendClusters.values()].map((cluster) => ({ gateway, cluster, limit }));
  });
  const lowest = new Map<string, (typeof all)[number]>();
  for (const use of all) {
    const held = lowest.get(serviceOf(use.cluster.name));
    if (!held || (use.limit || Infinity) < (held.limit || Infinity)) lowest.set(serviceOf(use.cluster.name), use);
  }
  const clusters: Record<string, BackendCluster> = {};
  const findings: Finding[] = [];
  for (const { gateway, cluster, limit } of all) {
    const service = serviceOf(cluster.name);
    const { gateway: other, limit: defaultLimit } = lowest.get(service)!;
    clusters[cluster.name] = defaultLimit === shared.maxInflightRequests ? cluster : { ...cluster, defaultLimit };
    if (limit === defaultLimit || cluster.circuitBreaker?.maxInflightRequests) continue;
    const message = `shares Service ${service} with Gateway ${other} here, and so its limit of ${defaultLimit} requests in flight`;
    const manifest = manifests.get(titleOf({ kind: 'Gateway', key: gateway }))!;
    findings.push(findingAt(manifest, 'warning', { path: [], message }));
  }
  return { clusters, findings };
}

/** A warning for each field of GatewayParameters that means something only in a cluster. */
export function unappliedParameters({ manifests }: OfflineCluster): Finding[] {
  return [...manifests.values()].flatMap((manifest) => {
    if (manifest.kind !== 'GatewayParameters') return [];
    const { config = {}, ...shape } = manifest.object.spec;
    const warn = (why: string, ...path: string[]): Finding =>
      findingAt(manifest, 'warning', { path: ['spec', ...path], message: `has no effect here, since ${why}` });
    return [
      ...Object.keys(shape).map((field) => warn('there are no pods or Services without a cluster', field)),
      ...Object.keys(config)
        .filter((setting) => !APPLIED_SETTINGS.includes(setting))
        .map((setting) => warn('one process serves every Gateway; set it in --config', 'config', setting)),
    ];
  });
}
