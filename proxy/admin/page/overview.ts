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
import { hashPeers, withRingShares } from './hash-ownership.ts';
import { endpointsMatching, FOLDED_ENDPOINTS, notableFirst, wordsMissingFrom } from './listing.ts';
import type { BreakerView, EndpointView, Overview, OverviewQuery, PortView, ServiceView } from './overview-types.ts';
import { RecentTraffic } from './recent-traffic.ts';
import { faultsOf, featuresOf, troublesOf } from './wording.ts';

const SERVICES_PER_PAGE = 50;

/** A Service stays at the top this long after its trouble ends, so that the list does not jump. */
const TROUBLE_MEMORY_MS = 10_000;

interface PortReading {
  readonly name: string;
  readonly hashes: boolean;
  readonly zone: PortView['zone'];
  readonly externalNames: PortView['externalNames'];
  readonly endpoints: readonly EndpointView[];
}

interface ServiceReading extends Omit<ServiceView, 'ports'> {
  readonly ports: readonly PortReading[];
}

const recentRequestsOf = (endpoints: readonly EndpointView[]): number =>
  endpoints.reduce((sum, { recentRequests }) => sum + recentRequests, 0);

function zoneView(name: string | undefined, endpoints: readonly EndpointView[]): PortView['zone'] {
  const local = endpoints.filter(({ zone }) => zone !== undefined && zone === name);
  return { name, endpoints: local.length, recentRequests: recentRequestsOf(local) };
}

/** `words` are those of the filter that the Service itself does not match. */
function portView(port: PortReading, words: readonly string[], isOpen: boolean, mates: Iterable<string>): PortView {
  const matching = notableFirst(
    endpointsMatching(port.hashes ? withRingShares(port.endpoints) : port.endpoints, words),
  );
  return {
    name: port.name,
    recentRequests: recentRequestsOf(port.endpoints),
    zone: port.zone,
    externalNames: port.externalNames,
    ringSharedWith: [...mates],
    size: port.endpoints.length,
    matching: matching.length,
    foldable: matching.length > FOLDED_ENDPOINTS,
    endpoints: isOpen ? matching : matching.slice(0, FOLDED_ENDPOINTS),
  };
}

/** Reads what the live page shows. It is filtered and paged here, so that a large Gateway's answer stays small. */
export class Overviews {
  readonly #state: SnapshotState;
  readonly #slots: SlotRegistry;
  readonly #counters: SharedCounters;
  readonly #defaultLimit: number;
  readonly #controllerOf: ControllerOf;
  readonly #traffic = new RecentTraffic();
  readonly #troubledAt = new Map<string, number>();

  constructor(
    state: SnapshotState,
    slots: SlotRegistry,
    counters: SharedCounters,
    defaultLimit: number,
    controllerOf: ControllerOf,
  ) {
    this.#state = state;
    this.#slots = slots;
    this.#counters = counters;
    this.#defaultLimit = defaultLimit;
    this.#controllerOf = controllerOf;
  }

  /** Call it between updates, when every Service and endpoint has its slot. `zone` is the proxy's. */
  read({ filter, page: wanted, open }: OverviewQuery, now: number, zone?: string): Overview {
    const windowMs = Math.round(this.#traffic.advance(now));
    const all = this.#troubledFirst(this.#readServices(zone), now);
    const words = filter.toLowerCase().match(/\S+/g) ?? [];
    const matching = all.flatMap((service) => {
      const { ports, policy = '', features, troubles } = service;
      const names = ports.flatMap(({ name, externalNames = [] }) => [name, ...externalNames]);
      const rest = wordsMissingFrom([...names, policy, ...features, ...troubles], words);
      const matches = rest.length === 0 || ports.some(({ endpoints }) => endpointsMatching(endpoints, rest).length > 0);
      return matches ? { service, rest } : [];
    });
    const pages = Math.max(1, Math.ceil(matching.length / SERVICES_PER_PAGE));
    const page = Math.min(wanted, pages - 1);
    const mates = hashPeers(this.#state);
    return {
      replica: hostname(),
      version: this.#state.version,
      windowMs,
      totals: {
        services: all.length,
        troubled: all.filter(({ troubles }) => troubles.length > 0).length,
        inFlight: all.reduce((sum, { breaker }) => sum + breaker.inFlight, 0),
      },
      matching: matching.length,
      page,
      pages,
      services: matching.slice(page * SERVICES_PER_PAGE, (page + 1) * SERVICES_PER_PAGE).map(({ service, rest }) => ({
        ...service,
        ports: service.ports.map((port) => portView(port, rest, open.includes(port.name), mates.get(port.name) ?? [])),
      })),
    };
  }

  #troubledFirst(services: readonly ServiceReading[], now: number): ServiceReading[] {
    for (const [name, at] of this.#troubledAt) if (now - at >= TROUBLE_MEMORY_MS) this.#troubledAt.delete(name);
    for (const { name, troubles } of services) if (troubles.length > 0) this.#troubledAt.set(name, now);
    const rank = ({ name }: ServiceReading): number => (this.#troubledAt.has(name) ? 0 : 1);
    return services.toSorted((a, b) => rank(a) - rank(b) || (a.name < b.name ? -1 : 1));
  }

  #readServices(zone: string | undefined): ServiceReading[] {
    const byService = new Map<string, BackendCluster[]>();
    for (const cluster of this.#state.backendClusters.values()) {
      const name = serviceOf(cluster.name);
      byService.set(name, [...(byService.get(name) ?? []), cluster]);
    }
    return [...byService].map(([name, clusters]) => {
      // The ports of a Service have one policy.
      const first = clusters[0]!;
      const breaker = this.#readBreaker(first);
      const ports = clusters.map((cluster) => this.#readPort(cluster, zone));
      const troubles = troublesOf(
        breaker,
        ports.map(({ endpoints }) => endpoints),
      );
      if (RetryBudget.of(first, this.#slots.retriesOf(name))?.usage(Date.now()).spent)
        troubles.push('Retry budget spent');
      if (clusters.some(({ externalNames }) => externalNames?.some(({ problem }) => problem)))
        troubles.push('DNS problem');
      return { name, policy: first.policy, features: featuresOf(first), troubles, breaker, ports };
    });
  }

  #readBreaker(cluster: BackendCluster): BreakerView {
    const slot = this.#slots.serviceSlot(serviceOf(cluster.name))!;
    const gatewayLimit = sharedLimit(cluster);
    const limit = gatewayLimit ? this.#counters.share(slot) : inFlightLimit(cluster, this.#defaultLimit);
    return {
      inFlight: this.#counters.inFlight(slot),
      limit: limit === Infinity ? undefined : limit,
      gatewayLimit,
      ...readOverload(cluster, this.#counters, slot, this.#controllerOf(serviceOf(cluster.name))),
    };
  }

  #readPort(
    { name, endpoints, loadBalancing, prefersSameZone, externalNames }: BackendCluster,
    zone: string | undefined,
  ): PortReading {
    const slot = this.#slots.clusterSlot(name);
    const estimates = slot === undefined ? undefined : new Estimates(this.#counters, slot);
    const now = Date.now();
    const views = this.#slots.endpointSlots(name).map((allocation, index): EndpointView => {
      const { name, address, port, zone, draining = false } = endpoints[index]!;
      return {
        name,
        address: hostAndPort(address, port),
        faults: faultsOf(this.#counters.health(allocation.slot)),
        draining,
        inFlight: this.#counters.inFlight(allocation.slot),
        recentRequests: this.#traffic.since(allocation, this.#counters.requests(allocation.slot)),
        zone: prefersSameZone ? zone : undefined,
        estimate: estimates && readEstimate(estimates, allocation, now),
      };
    });
    return {
      name,
      hashes: loadBalancing?.type === 'ConsistentHash',
      zone: prefersSameZone ? zoneView(zone, views) : undefined,
      externalNames: externalNames?.map(describeName),
      endpoints: views,
    };
  }
}
