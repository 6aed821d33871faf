import type { HashKey, LoadBalancing } from '../../snapshot/types.ts';
import type { Cluster } from './cluster.ts';
import type { Endpoint } from './endpoint.ts';
import { HEALTHY } from './ledger.ts';
import { hashKey, score } from './ring.ts';

/** What a hash key can be read from. */
export interface KeySource {
  readonly host: string;
  readonly sourceAddress: string;
  header(name: string): string | undefined;
}

/** Endpoints that are equally fit for a new request. */
interface Tier {
  readonly draining: boolean;
  readonly healthyOnly: boolean;
}

const HEALTHY_TIERS: readonly Tier[] = [
  { draining: false, healthyOnly: true },
  { draining: true, healthyOnly: true },
];

const ALL_TIERS: readonly Tier[] = [
  ...HEALTHY_TIERS,
  { draining: false, healthyOnly: false },
  { draining: true, healthyOnly: false },
];

type Tried = readonly Endpoint[];

/** Returns an endpoint of the tier with the request already counted on it. */
type Selector = (tier: Tier, tried: Tried, request: KeySource) => Endpoint | undefined;

function members(cluster: Cluster, tier: Tier): readonly Endpoint[] {
  return tier.draining ? cluster.draining : cluster.ready;
}

function isEligible(endpoint: Endpoint, tier: Tier, tried: Tried): boolean {
  return (!tier.healthyOnly || endpoint.health === HEALTHY) && (tried.length === 0 || !tried.includes(endpoint));
}

function roundRobin(cluster: Cluster): Selector {
  return (tier, tried) => {
    const endpoints = members(cluster, tier);
    for (let step = 0; step < endpoints.length; step++) {
      const index = (cluster.turn + step) % endpoints.length;
      if (!isEligible(endpoints[index]!, tier, tried)) continue;
      cluster.turn = index + 1;
      return endpoints[index]!.enter();
    }
    return undefined;
  };
}

function random(cluster: Cluster): Selector {
  const anyOf = (endpoints: readonly Endpoint[]): Endpoint | undefined =>
    endpoints[Math.floor(Math.random() * endpoints.length)];
  return (tier, tried) => {
    const endpoints = members(cluster, tier);
    const drawn = anyOf(endpoints);
    if (drawn === undefined || isEligible(drawn, tier, tried)) return drawn?.enter();
    return anyOf(endpoints.filter((endpoint) => isEligible(endpoint, tier, tried)))?.enter();
  };
}

function leastRequest(cluster: Cluster): Selector {
  const { ledger } = cluster.service;
  return (tier, tried) => {
    const endpoints = members(cluster, tier);
    // Another worker may take the same endpoint between our look and our claim. Then we look again.
    for (;;) {
      let best = -1;
      let least = Infinity;
      for (let step = 0; step < endpoints.length && least > 0; step++) {
        const index = (cluster.turn + step) % endpoints.length;
        const load = ledger.inFlight(endpoints[index]!.slot);
        if (load >= least || !isEligible(endpoints[index]!, tier, tried)) continue;
        best = index;
        least = load;
      }
      if (best < 0) return undefined;
      if (ledger.enterAt(endpoints[best]!.slot, least)) {
        cluster.turn = best + 1;
        return endpoints[best];
      }
    }
  };
}

function keyReader({ keyType, headerName = '' }: HashKey): (request: KeySource) => string {
  const name = headerName.toLowerCase();
  if (keyType === 'Header') return (request) => request.header(name) ?? '';
  return keyType === 'Hostname' ? (request) => request.host : (request) => request.sourceAddress;
}

function consistentHash(clusters: readonly Cluster[], key: HashKey): Selector {
  const readKey = keyReader(key);
  return (tier, tried, request) => {
    const keyHash = hashKey(readKey(request));
    let owner: Endpoint | undefined;
    let highest = -Infinity;
    for (const cluster of clusters) {
      for (const endpoint of members(cluster, tier)) {
        const points = score(keyHash, endpoint);
        if (points < highest || (points === highest && endpoint.name >= owner!.name)) continue;
        if (!isEligible(endpoint, tier, tried)) continue;
        owner = endpoint;
        highest = points;
      }
    }
    return owner?.enter();
  };
}

const SELECTORS = { RoundRobin: roundRobin, Random: random, LeastRequest: leastRequest };

/** Chooses among the endpoints of one cluster, or of several that form one ring. */
export class Balancer {
  readonly clusters: readonly Cluster[];
  readonly #select: Selector;
  readonly #tiers: readonly Tier[];

  constructor(clusters: readonly Cluster[], balancing: LoadBalancing | undefined) {
    const { type = 'RoundRobin', consistentHash: key = {} } = balancing ?? {};
    this.clusters = clusters;
    this.#select = type === 'ConsistentHash' ? consistentHash(clusters, key) : SELECTORS[type](clusters[0]!);
    this.#tiers = type === 'LeastRequest' ? HEALTHY_TIERS : ALL_TIERS;
  }

  get isEmpty(): boolean {
    return this.clusters.every((cluster) => cluster.byId.size === 0);
  }

  /** Whether a request that has failed on `tried` still has a healthy endpoint to go to. */
  canServe(tried: Tried): boolean {
    return HEALTHY_TIERS.some((tier) =>
      this.clusters.some((cluster) => members(cluster, tier).some((endpoint) => isEligible(endpoint, tier, tried))),
    );
  }

  /** The caller must `leave` the endpoint that it gets. */
  pick(request: KeySource, tried: Tried): Endpoint | undefined {
    for (const tier of this.#tiers) {
      const endpoint = this.#select(tier, tried, request);
      if (endpoint) return endpoint;
    }
    return undefined;
  }
}
