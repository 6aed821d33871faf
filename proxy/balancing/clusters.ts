import { isDeepStrictEqual } from 'node:util';
import { serviceOf } from '../../snapshot/shares.ts';
import type { BackendCluster } from '../../snapshot/types.ts';
import { UNCOUNTED, type ServiceStats } from '../stats/service-stats.ts';
import { Cluster } from './cluster.ts';
import { Estimates } from './estimates.ts';
import { RetryBudget } from './retry-budget.ts';
import { Service } from './service.ts';
import type { SharedCounters } from './shared-counters.ts';
import type { ClusterSlots } from './slots.ts';

export function inFlightLimit({ circuitBreaker, defaultLimit }: BackendCluster, gatewayDefault: number): number {
  return circuitBreaker?.maxInflightRequests || (defaultLimit ?? gatewayDefault) || Infinity;
}

/** The settings that a balancer is built from. */
export function methodOf({ loadBalancing, prefersSameZone }: BackendCluster): unknown {
  return [loadBalancing ?? { type: 'RoundRobin' }, prefersSameZone];
}

/** A worker's clusters and their Services. */
export class Clusters {
  /** Grows when a cluster is added, removed or changes strategy. A `Split` then rebuilds its groups. */
  epoch = 0;
  /** The proxy's own. */
  zone: string | undefined = undefined;
  readonly #counters: SharedCounters;
  readonly #defaultLimit: number;
  readonly #statsOf: (service: string) => ServiceStats;
  readonly #clusters = new Map<string, Cluster>();
  readonly #services = new Map<string, Service<Cluster>>();

  constructor(
    counters: SharedCounters,
    defaultLimit: number,
    statsOf: (service: string) => ServiceStats = () => UNCOUNTED,
  ) {
    this.#statsOf = statsOf;
    this.#counters = counters;
    this.#defaultLimit = defaultLimit;
  }

  get(name: string): Cluster | undefined {
    return this.#clusters.get(name);
  }

  service(name: string): Service | undefined {
    return this.#services.get(name);
  }

  set(spec: BackendCluster, slots: ClusterSlots, now: number): void {
    const cluster = this.#clusters.get(spec.name) ?? this.#add(spec, slots.service);
    if (!isDeepStrictEqual(methodOf(cluster.spec), methodOf(spec))) this.epoch++;
    cluster.spec = spec;
    cluster.service.setBreaker(spec, inFlightLimit(spec, this.#defaultLimit));
    cluster.estimates = slots.cluster === undefined ? undefined : new Estimates(this.#counters, slots.cluster);
    cluster.service.retryBudget = RetryBudget.of(spec, slots.retries);
    cluster.setEndpoints(spec.endpoints, slots.endpoints, now);
    cluster.setZone(this.zone);
  }

  setZone(zone: string | undefined): void {
    if (zone === this.zone) return;
    this.zone = zone;
    for (const cluster of this.#clusters.values()) cluster.setZone(zone);
  }

  delete(name: string, now: number): void {
    const cluster = this.#clusters.get(name);
    if (!cluster) return;
    this.epoch++;
    this.#clusters.delete(name);
    cluster.setEndpoints([], [], now);
    cluster.service.clusters.delete(cluster);
    cluster.estimates = cluster.zones = undefined;
    if (cluster.service.clusters.size > 0) return;
    this.#services.delete(cluster.service.name);
    cluster.service.queue?.close();
  }

  #add(spec: BackendCluster, serviceSlot: number): Cluster {
    const serviceName = serviceOf(spec.name);
    const service =
      this.#services.get(serviceName) ??
      new Service<Cluster>(serviceName, this.#counters, serviceSlot, this.#statsOf(serviceName));
    const cluster = new Cluster(service, spec);
    this.epoch++;
    this.#services.set(serviceName, service);
    this.#clusters.set(spec.name, cluster);
    service.clusters.add(cluster);
    return cluster;
  }
}
