import type { LoadBalancing } from '../../snapshot/types.ts';
import type { Cluster } from './cluster.ts';
import { consistentHash, consistentHashOdds, type Member } from './consistent-hash.ts';
import type { Endpoint } from './endpoint.ts';
import { isEligible, members, type Chance, type KeySource, type Selector, type Tier } from './selection.ts';
import { evenOdds, leastRequest, leastRequestOdds, random, roundRobin } from './strategies.ts';

const RAMPED: Tier = { draining: false, healthyOnly: true, ramped: true };

const HEALTHY_TIERS: readonly Tier[] = [
  { draining: false, healthyOnly: true, ramped: false },
  { draining: true, healthyOnly: true, ramped: false },
];

const ALL_TIERS: readonly Tier[] = [
  ...HEALTHY_TIERS,
  { draining: false, healthyOnly: false, ramped: false },
  { draining: true, healthyOnly: false, ramped: false },
];

const ROUNDING_ERROR = 1e-9;

const SELECTORS = { RoundRobin: roundRobin, Random: random, LeastRequest: leastRequest };
const ODDS = { RoundRobin: evenOdds, Random: evenOdds, LeastRequest: leastRequestOdds };

/** Chooses among the endpoints of one cluster, or of several that hash the same key, from the fittest tier that has any. */
export class Balancer {
  readonly group: readonly Member[];
  readonly strategy: LoadBalancing['type'];
  readonly clusters: readonly Cluster[];
  readonly #select: Selector;
  readonly #tiers: readonly Tier[];

  constructor(group: readonly Member[]) {
    this.group = group;
    this.clusters = group.map(({ cluster }) => cluster);
    const type = (this.strategy = this.clusters[0]!.spec.loadBalancing?.type ?? 'RoundRobin');
    this.#select = type === 'ConsistentHash' ? consistentHash(group) : SELECTORS[type](this.clusters[0]!);
    this.#tiers = type === 'LeastRequest' ? HEALTHY_TIERS : ALL_TIERS;
  }

  get isEmpty(): boolean {
    return this.clusters.every((cluster) => cluster.byId.size === 0);
  }

  /** Whether a request that has failed on `tried` still has a healthy endpoint to go to. */
  canServe(tried: readonly Endpoint[]): boolean {
    return HEALTHY_TIERS.some((tier) =>
      this.clusters.some((cluster) => members(cluster, tier).some((one) => isEligible(one, { tier, tried, now: 0 }))),
    );
  }

  /** The caller must `leave` the endpoint that it gets. */
  pick(request: KeySource, tried: readonly Endpoint[], now: number): Endpoint | undefined {
    let endpoint = this.clusters[0]!.isRamping(now) ? this.#select({ tier: RAMPED, tried, request, now }) : undefined;
    for (let i = 0; !endpoint && i < this.#tiers.length; i++) {
      endpoint = this.#select({ tier: this.#tiers[i]!, tried, request, now });
    }
    return endpoint;
  }

  /** What a first `pick` would return. It takes no turn and counts nothing. */
  odds(request: KeySource, now: number): Chance[] {
    const cluster = this.clusters[0]!;
    const oddsIn = this.strategy === 'ConsistentHash' ? consistentHashOdds(this.group) : ODDS[this.strategy](cluster);
    const odds = new Map<Endpoint, number>();
    let reaching = 1;
    for (const tier of cluster.isRamping(now) ? [RAMPED, ...this.#tiers] : this.#tiers) {
      const chances = oddsIn({ tier, tried: [], request, now });
      for (const { endpoint, probability } of chances) {
        odds.set(endpoint, (odds.get(endpoint) ?? 0) + reaching * probability);
      }
      reaching *= 1 - chances.reduce((sum, { probability }) => sum + probability, 0);
      if (reaching < ROUNDING_ERROR) break;
    }
    return [...odds].map(([endpoint, probability]) => ({ endpoint, probability }));
  }
}
