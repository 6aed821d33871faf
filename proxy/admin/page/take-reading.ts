// A replica's reading, from its snapshot, its shared counters and its history.
import { hostname } from 'node:os';
import type { SnapshotState } from '../../../snapshot/delta.ts';
import { digestOf } from '../../../snapshot/digest.ts';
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
import { seriesKey } from '../../telemetry/recent/traffic.ts';
import type { WorkerReading } from '../../telemetry/recent/types.ts';
import { configProblems } from './config-problems.ts';
import { groupBy, sumCounts, sumOf } from './groups.ts';
import { hashPeers, withRingShares } from './hash-ownership.ts';
import type {
  BreakerState,
  EndpointState,
  PortState,
  ProxyState,
  Reading,
  ServiceState,
  SplitState,
} from './reading-types.ts';
import { breakerWarnings, faultsOf, featuresOf } from './wording.ts';

export interface ReadingSources extends Pick<ProxyState, 'zone' | 'shuttingDown' | 'uncounted' | 'problems'> {
  readonly state: SnapshotState;
  readonly slots: SlotRegistry;
  readonly counters: SharedCounters;
  readonly defaultLimit: number;
  readonly controllerOf: ControllerOf;
  readonly history: History;
  /** Each worker's. */
  readonly waiting: readonly WorkerReading['waiting'][];
}

interface Context extends ReadingSources {
  readonly now: number;
  readonly peers: ReadonlyMap<string, ReadonlySet<string>>;
  /** Filled as the Services are read. */
  readonly inFlight: Map<string, number>;
}

const unlessEmpty = <T>(list: readonly T[]): readonly T[] | undefined => (list.length > 0 ? list : undefined);

function readBreaker(context: Context, cluster: BackendCluster, slot: number): BreakerState {
  const { counters, defaultLimit, controllerOf } = context;
  const gatewayLimit = sharedLimit(cluster);
  const limit = gatewayLimit ? counters.share(slot) : inFlightLimit(cluster, defaultLimit);
  const { adaptive, queue } = readOverload(cluster, counters, slot, controllerOf(serviceOf(cluster.name)));
  return { limit: limit === Infinity ? undefined : limit, gatewayLimit, adaptive, queue };
}

function readEndpoints(context: Context, cluster: BackendCluster): EndpointState[] {
  const { slots, counters, now } = context;
  const clusterSlot = slots.clusterSlot(cluster.name);
  const estimates = clusterSlot === undefined ? undefined : new Estimates(counters, clusterSlot);
  return slots.endpointSlots(cluster.name).map(({ slot }, index) => {
    const { name, address, port, zone, draining } = cluster.endpoints[index]!;
    const [inFlight, health] = [counters.inFlight(slot), counters.health(slot)];
    if (inFlight > 0) context.inFlight.set(seriesKey('endpoint', cluster.name, name, address, port), inFlight);
    const slowness = estimates ? readEstimate(estimates, { slot }, now).slowness : 1;
    return {
      name,
      address,
      port,
      zone: cluster.prefersSameZone && zone,
      draining,
      faults: health === 0 ? undefined : unlessEmpty(faultsOf(health)),
      passedCheck: (cluster.healthCheck && counters.hasPassedCheck(slot)) || undefined,
      lastAttemptFailed: counters.hasLastAttemptFailed(slot) || undefined,
      slowness: slowness > 1 ? slowness : undefined,
    };
  });
}

function readPort(context: Context, cluster: BackendCluster): PortState {
  const endpoints = readEndpoints(context, cluster);
  return {
    name: cluster.name,
    ringSharedWith: unlessEmpty([...(context.peers.get(cluster.name) ?? [])]),
    zone: cluster.prefersSameZone && {
      name: context.zone,
      endpoints: endpoints.filter(({ zone }) => zone !== undefined && zone === context.zone).length,
    },
    externalNames: cluster.externalNames?.map(describeName),
    unready: cluster.unreadyEndpoints,
    endpoints: cluster.loadBalancing?.type === 'ConsistentHash' ? withRingShares(endpoints) : endpoints,
  };
}

function readService(context: Context, name: string, clusters: readonly BackendCluster[]): ServiceState {
  const { slots, counters, now } = context;
  // The ports of a Service have one policy.
  const first = clusters[0]!;
  const slot = slots.serviceSlot(name)!;
  const inFlight = counters.inFlight(slot);
  if (inFlight > 0) context.inFlight.set(seriesKey('service', name), inFlight);
  const breaker = readBreaker(context, first, slot);
  const warnings = breakerWarnings(breaker, inFlight);
  if (clusters.some(({ endpoints }) => endpoints.length === 0)) warnings.push('No ready endpoint');
  if (RetryBudget.of(first, slots.retriesOf(name))?.usage(now).spent) warnings.push('Retry budget spent');
  if (clusters.some(({ externalNames }) => externalNames?.some(({ problem }) => problem))) warnings.push('DNS problem');
  return {
    name,
    policy: first.policy,
    features: featuresOf(first),
    warnings: unlessEmpty(warnings),
    breaker,
    ports: clusters.map((cluster) => readPort(context, cluster)),
  };
}

function readSplits({ routes }: SnapshotState): SplitState[] {
  return [...routes.values()].flatMap(({ name: route, rules }) =>
    rules.flatMap(({ index, backends: refs }, place) => {
      if (refs.length < 2) return [];
      const backends = [...groupBy(refs, ({ cluster = '' }) => cluster)].map(([cluster, same]) => ({
        cluster,
        weight: sumOf(same, ({ weight }) => weight),
      }));
      return backends.length > 1 ? { route, rule: index ?? place, backends } : [];
    }),
  );
}

/** Call it between updates, when every Service and endpoint has its slot. */
export function takeReading(sources: ReadingSources, now: number): Reading {
  const { state, history, zone, shuttingDown, uncounted, problems, waiting } = sources;
  const context = { ...sources, now, peers: hashPeers(state), inFlight: new Map<string, number>() };
  const byService = groupBy(state.backendClusters.values(), ({ name }) => serviceOf(name));
  return {
    ...history.read(now),
    state: {
      replica: hostname(),
      version: state.version,
      digest: digestOf(state),
      zone,
      shuttingDown,
      uncounted,
      problems: configProblems(state, problems, now),
      services: [...byService].map(([name, clusters]) => readService(context, name, clusters)),
      splits: readSplits(state),
    },
    inFlight: context.inFlight,
    waiting: sumCounts(waiting),
  };
}
