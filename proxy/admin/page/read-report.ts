// A replica's report: its snapshot, its shared counters and its history, put together.
import { hostname } from 'node:os';
import { hostAndPort } from '../../../platform/http-syntax.ts';
import type { SnapshotState } from '../../../snapshot/delta.ts';
import { serviceOf, sharedLimit } from '../../../snapshot/shares.ts';
import type { BackendCluster } from '../../../snapshot/types.ts';
import { inFlightLimit } from '../../balancing/clusters.ts';
import { Estimates } from '../../balancing/estimates.ts';
import { RetryBudget } from '../../balancing/retry-budget.ts';
import type { SharedCounters } from '../../balancing/shared-counters.ts';
import type { SlotRegistry } from '../../balancing/slots.ts';
import { describeName } from '../../dns/wording.ts';
import { readEstimate, readOverload, type ControllerOf } from '../../telemetry/load-readings.ts';
import type { History } from '../../telemetry/recent/history.ts';
import type { Summarised } from '../../telemetry/recent/summary.ts';
import { seriesKey, sumTraffic } from '../../telemetry/recent/traffic.ts';
import type { Series, WorkerReading } from '../../telemetry/recent/types.ts';
import { configProblems } from './config-problems.ts';
import { groupBy, sumOf } from './groups.ts';
import { hashPeers, withRingShares } from './hash-ownership.ts';
import {
  REPORT_FORMAT,
  type BreakerReport,
  type EndpointReport,
  type PortReport,
  type Report,
  type ServiceReport,
  type SplitReport,
} from './report-types.ts';
import { breakerWarnings, faultsOf, featuresOf } from './wording.ts';

export interface ReportSources extends Pick<Report, 'zone' | 'shuttingDown' | 'uncounted' | 'problems'> {
  readonly state: SnapshotState;
  readonly slots: SlotRegistry;
  readonly counters: SharedCounters;
  readonly defaultLimit: number;
  readonly controllerOf: ControllerOf;
  readonly history: History;
  /** Each worker's. */
  readonly waiting: readonly WorkerReading['waiting'][];
}

interface Reading extends ReportSources {
  readonly now: number;
  readonly peers: ReadonlyMap<string, ReadonlySet<string>>;
  /** Removes the series, so that what is left at the end is of nothing in the snapshot. */
  take(...series: Series): Partial<Summarised> & { waiting: number | undefined };
}

const unlessEmpty = <T>(list: readonly T[]): readonly T[] | undefined => (list.length > 0 ? list : undefined);

function readBreaker({ slots, counters, defaultLimit, controllerOf }: Reading, cluster: BackendCluster): BreakerReport {
  const slot = slots.serviceSlot(serviceOf(cluster.name))!;
  const gatewayLimit = sharedLimit(cluster);
  const limit = gatewayLimit ? counters.share(slot) : inFlightLimit(cluster, defaultLimit);
  return {
    inFlight: counters.inFlight(slot),
    limit: limit === Infinity ? undefined : limit,
    gatewayLimit,
    ...readOverload(cluster, counters, slot, controllerOf(serviceOf(cluster.name))),
  };
}

function readEndpoints(reading: Reading, cluster: BackendCluster): EndpointReport[] {
  const { slots, counters, now } = reading;
  const clusterSlot = slots.clusterSlot(cluster.name);
  const estimates = clusterSlot === undefined ? undefined : new Estimates(counters, clusterSlot);
  return slots.endpointSlots(cluster.name).map(({ slot }, index) => {
    const { name, address, port, zone, draining } = cluster.endpoints[index]!;
    const { traffic, latest, waiting } = reading.take('endpoint', cluster.name, name, address, port);
    const slowness = estimates ? readEstimate(estimates, { slot }, now).slowness : 1;
    return {
      name,
      address: hostAndPort(address, port),
      zone: cluster.prefersSameZone && zone,
      draining,
      faults: unlessEmpty(faultsOf(counters.health(slot))),
      passedCheck: (cluster.healthCheck && counters.hasPassedCheck(slot)) || undefined,
      lastAttemptFailed: counters.hasLastAttemptFailed(slot) || undefined,
      latest,
      inFlight: counters.inFlight(slot) || undefined,
      waiting,
      slowness: slowness > 1 ? slowness : undefined,
      traffic,
    };
  });
}

function readPort(reading: Reading, cluster: BackendCluster): PortReport {
  const endpoints = readEndpoints(reading, cluster);
  const local = endpoints.filter(({ zone }) => zone !== undefined && zone === reading.zone);
  return {
    name: cluster.name,
    ringSharedWith: unlessEmpty([...(reading.peers.get(cluster.name) ?? [])]),
    zone: cluster.prefersSameZone && {
      name: reading.zone,
      endpoints: local.length,
      requests: sumOf(local, ({ traffic }) => traffic?.requests),
    },
    externalNames: cluster.externalNames?.map(describeName),
    unready: cluster.unreadyEndpoints,
    endpoints: cluster.loadBalancing?.type === 'ConsistentHash' ? withRingShares(endpoints) : endpoints,
  };
}

function readService(reading: Reading, name: string, clusters: readonly BackendCluster[]): ServiceReport {
  // The ports of a Service have one policy.
  const first = clusters[0]!;
  const breaker = readBreaker(reading, first);
  const warnings = breakerWarnings(breaker);
  if (clusters.some(({ endpoints }) => endpoints.length === 0)) warnings.push('No ready endpoint');
  if (RetryBudget.of(first, reading.slots.retriesOf(name))?.usage(reading.now).spent)
    warnings.push('Retry budget spent');
  if (clusters.some(({ externalNames }) => externalNames?.some(({ problem }) => problem))) warnings.push('DNS problem');
  const { traffic, waiting } = reading.take('service', name);
  return {
    name,
    policy: first.policy,
    features: featuresOf(first),
    warnings: unlessEmpty(warnings),
    breaker,
    waiting,
    traffic,
    ports: clusters.map((cluster) => readPort(reading, cluster)),
  };
}

function readSplits(reading: Reading): SplitReport[] {
  return [...reading.state.routes.values()].flatMap(({ name: route, rules }) =>
    rules.flatMap(({ index, backends: refs }, place) => {
      if (refs.length < 2) return [];
      const rule = index ?? place;
      const backends = [...groupBy(refs, ({ cluster = '' }) => cluster)].map(([cluster, same]) => ({
        cluster,
        weight: sumOf(same, ({ weight }) => weight),
        requests: reading.take('split', route, rule, cluster).traffic?.requests ?? 0,
      }));
      return backends.length > 1 ? { route, rule, backends } : [];
    }),
  );
}

function withRemovedEndpoints(services: readonly ServiceReport[], left: readonly Summarised[]): ServiceReport[] {
  const removed = groupBy(
    left.flatMap(({ series, traffic }) => (series[0] === 'endpoint' ? { series, traffic } : [])),
    ({ series }) => series[1],
  );
  const of = (cluster: string): EndpointReport[] =>
    (removed.get(cluster) ?? []).map(({ series: [, , name, address, port], traffic }) => ({
      name,
      address: hostAndPort(address, port),
      removed: true,
      traffic,
    }));
  return services.map((service) => ({
    ...service,
    ports: service.ports.map((port) => ({ ...port, endpoints: [...port.endpoints, ...of(port.name)] })),
  }));
}

/** Call it between updates, when every Service and endpoint has its slot. */
export function readReport(sources: ReportSources, windowMs: number, now: number): Report {
  const { state, history, zone, shuttingDown, uncounted, problems, waiting } = sources;
  const { since, summaries, timeline, failures } = history.read(windowMs, now);
  const take: Reading['take'] = (...series) => {
    const key = seriesKey(...series);
    const summary = summaries.get(key);
    summaries.delete(key);
    return { ...summary, waiting: sumOf(waiting, (counts) => counts.get(key)) || undefined };
  };
  const reading = { ...sources, now, peers: hashPeers(state), take };
  const byService = groupBy(state.backendClusters.values(), ({ name }) => serviceOf(name));
  const services = [...byService].map(([name, clusters]) => readService(reading, name, clusters));
  const splits = readSplits(reading);
  const left = [...summaries.values()];
  const elsewhere = left.flatMap(({ series: [kind, name], traffic }) =>
    kind === 'service' || kind === 'elsewhere' ? { name, traffic } : [],
  );
  const all = [...services, ...elsewhere].map(({ traffic }) => traffic && { ...traffic, timeline: undefined });
  return {
    format: REPORT_FORMAT,
    replica: hostname(),
    version: state.version,
    zone,
    shuttingDown,
    uncounted,
    at: now,
    windowMs,
    since,
    problems: configProblems(state, problems),
    traffic: { ...sumTraffic(all), timeline },
    waiting: sumOf(waiting, (counts) => counts.get('')) || undefined,
    services: withRemovedEndpoints(services, left),
    elsewhere,
    splits,
    failures,
  };
}
