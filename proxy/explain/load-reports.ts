// The parts of an explanation that follow the load: the circuit breaker and its queue, `Adaptive`'s costs, and zones.
import type { HashKey } from '../../snapshot/types.ts';
import type { Cluster } from '../balancing/cluster.ts';
import { keyReader } from '../balancing/key-reader.ts';
import { costOf, isSampleDue, loadOf } from '../balancing/strategies/adaptive.ts';
import type { KeySource } from '../balancing/strategy.ts';
import { readAdaptiveLimit, readEstimate, rounded } from '../telemetry/load-readings.ts';
import type {
  BackendReport,
  BreakerReport,
  EstimateReport,
  FairKeyReport,
  PossibleResult,
  QueueReport,
  ZoneReport,
} from './explanation.ts';
import { isKeyUnknown, isStream } from './key-sources.ts';

function reportFairKey(key: HashKey, value: string | undefined, request: KeySource): FairKeyReport {
  if (isStream(request)) {
    return { type: value === request.sourceAddress ? 'SourceIP' : 'Hostname', value, missing: false };
  }
  const { keyType: type = 'SourceIP' } = key;
  const names: Partial<Record<typeof type, string>> = {
    Header: key.headerName,
    Cookie: key.cookieName,
    QueryParameter: key.queryParameterName,
  };
  if (isKeyUnknown(request, keyReader(key))) return { type, name: names[type], missing: false, unknown: true };
  return type in names ? { type, name: names[type], missing: !value } : { type, value, missing: false };
}

function reportQueue({ spec, service }: Cluster, request: KeySource): QueueReport | undefined {
  const settings = spec.circuitBreaker?.queue;
  if (!settings || !service.queue) return undefined;
  const { maxLength, maxWait, fairBy } = settings;
  const key = fairBy && reportFairKey(fairBy, service.fairKeyOf?.(request), request);
  return { length: service.queue.length, maxLength, maxWait, ...(key && { key }) };
}

export function reportBreaker(cluster: Cluster, request: KeySource): BreakerReport {
  const { permits, isShared, limit, adaptiveLimit } = cluster.service;
  const adaptive = adaptiveLimit && readAdaptiveLimit(adaptiveLimit);
  const queue = reportQueue(cluster, request);
  // From the figures that it reports, which other workers may have changed since.
  const free = Math.min(permits.available - permits.taken, (adaptive?.limit ?? Infinity) - (adaptive?.pending ?? 0));
  return {
    inFlight: permits.taken,
    limit: permits.available === Infinity ? null : permits.available,
    ...(isShared && { gatewayLimit: limit }),
    ...(adaptive && { adaptive }),
    ...(queue && { queue }),
    open: free <= (queue?.length ?? 0),
  };
}

export function reportEstimates({ spec, estimates, ready }: Cluster, now: number): EstimateReport[] | undefined {
  if (spec.loadBalancing?.type !== 'Adaptive' || !estimates) return undefined;
  return ready
    .map((endpoint) => {
      const penalty = estimates.slowness(endpoint, now) * estimates.unreliability(endpoint);
      const [load, cost] = [loadOf(endpoint, estimates), costOf(endpoint, estimates, now)];
      const sampleDue = penalty > 1 && isSampleDue(endpoint, estimates, penalty, now);
      const reading = readEstimate(estimates, endpoint, now);
      return { penalty, report: { name: endpoint.name, ...reading, load, cost: rounded(cost), sampleDue } };
    })
    .toSorted((a, b) => b.penalty - a.penalty)
    .map(({ report }) => report);
}

export function reportZone({ spec, preferredZone, ready }: Cluster): ZoneReport | undefined {
  if (!spec.prefersSameZone) return undefined;
  const name = preferredZone ?? null;
  return { name, endpointCount: ready.filter(({ zone }) => zone === name).length };
}

export function withZoneOdds(backend: BackendReport, outcomes: readonly PossibleResult[]): BackendReport {
  const { zone } = backend;
  const served = outcomes.filter((outcome) => outcome.backend === backend.name && outcome.endpoint);
  if (!zone || zone.name === null || served.length === 0) return backend;
  const total = (some: readonly PossibleResult[]): number => some.reduce((sum, one) => sum + one.probability, 0);
  const probability = total(served.filter(({ endpoint }) => endpoint!.zone === zone.name)) / total(served);
  return { ...backend, zone: { ...zone, probability: Number(probability.toPrecision(6)) } };
}
