import type { Backend } from '../../snapshot/types.ts';
import { Balancer } from './balancer.ts';
import type { Cluster } from './cluster.ts';
import type { Clusters } from './clusters.ts';
import { keyIdentity } from './consistent-hash.ts';
import type { Endpoint } from './endpoint.ts';
import { drawByWeight, nextInTurn, type Weighted } from './turns.ts';

/** A part of a rule's traffic: one backendRef's, or that of all the refs on one ring. */
export interface Share extends Weighted {
  /** The first of its backendRefs. */
  readonly backendIndex: number;
  /** Absent for an invalid reference. */
  readonly balancer: Balancer | undefined;
}

function sharesOf(backends: readonly Backend[], clusters: readonly (Cluster | undefined)[]): Share[] {
  const groups = new Map<string | number, { weight: number; backendIndex: number; members: Map<Cluster, number> }>();
  backends.forEach(({ weight }, index) => {
    if (weight === 0) return;
    const cluster = clusters[index];
    const hashed = cluster?.spec.loadBalancing?.consistentHash;
    const key = hashed ? keyIdentity(hashed) : index;
    const group = groups.get(key) ?? { weight: 0, backendIndex: index, members: new Map<Cluster, number>() };
    groups.set(key, group);
    group.weight += weight;
    if (cluster) group.members.set(cluster, (group.members.get(cluster) ?? 0) + weight);
  });
  return [...groups.values()].map(({ members, ...share }) => {
    // A pod behind two Services of a ring counts for the first by name, in whatever order the refs are.
    const group = [...members].map(([cluster, weight]) => ({ cluster, weight }));
    group.sort((a, b) => (a.cluster.spec.name < b.cluster.spec.name ? -1 : 1));
    return { ...share, balancer: group.length > 0 ? new Balancer(group) : undefined, credit: 0 };
  });
}

/** Divides one rule's traffic between its backendRefs. */
export class Split {
  readonly backends: readonly Backend[];
  /** Whose it is, for the access log. */
  route = '';
  ruleIndex = 0;
  readonly #registry: Clusters;
  #epoch = -1;
  #resolved: readonly (Cluster | undefined)[] = [];
  #methods = '';
  #clusters: readonly Cluster[] = [];
  #shares: readonly Share[] = [];
  #choose: (shares: readonly Share[]) => Share = nextInTurn;

  constructor(backends: readonly Backend[], registry: Clusters) {
    this.backends = backends;
    this.#registry = registry;
  }

  /** All that a session may lead to, which includes those of weight 0. */
  get clusters(): readonly Cluster[] {
    this.#refresh();
    return this.#clusters;
  }

  /** Those that `next` chooses among, by weight. */
  get shares(): readonly Share[] {
    this.#refresh();
    return this.#shares;
  }

  /** Those that `nextServing` chooses among. */
  servingShares(tried: readonly Endpoint[]): readonly Share[] {
    const serving = this.shares.filter(({ balancer }) => balancer?.canServe(tried));
    return serving.length > 0 ? serving : this.#shares;
  }

  /** Which backendRef leads to an endpoint. One Service may stand in several, with different filters. */
  backendIndex({ cluster: { spec } }: Endpoint, drawn: Share | undefined): number {
    if (drawn && this.backends[drawn.backendIndex]!.cluster === spec.name) return drawn.backendIndex;
    return this.backends.findIndex(({ cluster }) => cluster === spec.name);
  }

  /** `undefined`: no backendRef has any weight. */
  next(): Share | undefined {
    this.#refresh();
    return this.#shares.length > 1 ? this.#choose(this.#shares) : this.#shares[0];
  }

  /** For a client that lost its pod: it must not land on a backend that can only fail it, while another could serve. */
  nextServing(tried: readonly Endpoint[]): Share | undefined {
    const serving = this.servingShares(tried);
    return serving.length > 1 ? this.#choose(serving) : serving[0];
  }

  /** Keeps the turn unless one of this rule's own clusters has come, gone or changed strategy. */
  #refresh(): void {
    if (this.#epoch === this.#registry.epoch) return;
    this.#epoch = this.#registry.epoch;
    const resolved = this.backends.map(({ cluster }) =>
      cluster === undefined ? undefined : this.#registry.get(cluster),
    );
    const methods = JSON.stringify(resolved.map((cluster) => cluster?.spec.loadBalancing ?? { type: 'RoundRobin' }));
    if (methods === this.#methods && resolved.every((cluster, index) => cluster === this.#resolved[index])) return;
    this.#resolved = resolved;
    this.#methods = methods;
    this.#clusters = [...new Set(resolved)].filter((cluster) => cluster !== undefined);
    this.#shares = sharesOf(this.backends, resolved);
    const weighted = this.#shares.flatMap(({ balancer }) => balancer?.clusters ?? []);
    const allRandom = weighted.length > 0 && weighted.every(({ spec }) => spec.loadBalancing?.type === 'Random');
    this.#choose = allRandom ? drawByWeight : nextInTurn;
  }
}
