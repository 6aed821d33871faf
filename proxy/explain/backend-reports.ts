import type { Cluster, Endpoint } from '../balancing/cluster.ts';
import { DOWN, EJECTED, FAILING_CHECKS, SUSPECT } from '../balancing/shared-counters.ts';
import type { Split } from '../balancing/split.ts';
import { hashingOf } from '../balancing/strategies/consistent-hash.ts';
import type { KeySource } from '../balancing/strategy.ts';
import type { Impairment, BackendReport, KeyReport, RetryBudgetReport, SessionReport } from './explanation.ts';
import { isKeyUnknown, isStream } from './key-sources.ts';
import { reportBreaker, reportEstimates, reportZone } from './load-reports.ts';

const HEALTH_FLAGS: readonly [number, Impairment][] = [
  [SUSPECT, 'notConnecting'],
  [DOWN, 'down'],
  [EJECTED, 'ejected'],
  [FAILING_CHECKS, 'failingChecks'],
];

function impairmentsOf(endpoint: Endpoint, now: number): Impairment[] {
  const found = HEALTH_FLAGS.filter(([flag]) => endpoint.health & flag).map(([, name]) => name);
  if (endpoint.draining) found.push('terminating');
  else if (endpoint.cluster.isRamping(now) && endpoint.slowStartWeight(now) < 1) found.push('slowStart');
  return found;
}

function reportRetryBudget({ spec, service }: Cluster, now: number): RetryBudgetReport | undefined {
  return (
    spec.retryConstraint && service.retryBudget && { ...spec.retryConstraint.budget, ...service.retryBudget.usage(now) }
  );
}

function reportKey(cluster: Cluster, split: Split, request: KeySource): KeyReport | undefined {
  const key = cluster.spec.loadBalancing?.consistentHash;
  const group = split.groups.find(({ balancer }) => balancer?.clusters.includes(cluster))?.balancer?.group;
  if (!key?.keyType || !group) return undefined;
  const { readKey, spreadsKeyless } = hashingOf(group);
  const value = readKey(request);
  if (isStream(request)) {
    return { type: value === request.sourceAddress ? 'SourceIP' : 'Hostname', value: value!, hashed: true };
  }
  // Header values are bytes, and people write UTF-8.
  const text = value && key.keyType !== 'QueryParameter' ? Buffer.from(value, 'latin1').toString() : value;
  return {
    type: key.keyType,
    name: key.headerName ?? key.cookieName ?? key.queryParameterName,
    value: text ?? null,
    hashed: value !== undefined || !spreadsKeyless,
    ...(isKeyUnknown(request, readKey) && { value: null, hashed: true, unknown: true }),
  };
}

export function reportBackends(
  split: Split,
  request: KeySource,
  sessionsOf: (service: string) => SessionReport[],
  now: number,
): BackendReport[] {
  return split.clusters.map((cluster) => {
    const { name, policy = null, outranked = [], loadBalancing } = cluster.spec;
    const endpoints = [...cluster.ready, ...cluster.draining];
    return {
      name,
      weight: split.backends.reduce((sum, backend) => sum + (backend.cluster === name ? backend.weight : 0), 0),
      policy,
      outranked,
      sessions: sessionsOf(cluster.service.name),
      strategy: loadBalancing?.type ?? 'RoundRobin',
      hashKey: reportKey(cluster, split, request),
      estimates: reportEstimates(cluster, now),
      zone: reportZone(cluster),
      breaker: reportBreaker(cluster, request),
      retryBudget: reportRetryBudget(cluster, now),
      externalNames: cluster.spec.externalNames,
      endpointCount: endpoints.length,
      impaired: endpoints
        .map((endpoint) => ({ name: endpoint.name, ailments: impairmentsOf(endpoint, now) }))
        .filter(({ ailments }) => ailments.length > 0),
    };
  });
}
