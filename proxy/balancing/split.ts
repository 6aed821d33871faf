import type { Backend } from '../../snapshot/types.ts';
import type { Cluster } from './cluster.ts';
import type { Clusters } from './clusters.ts';
import type { Endpoint } from './endpoint.ts';
import { Balancer } from './strategies.ts';

/** A part of a rule's traffic: one backendRef's, or that of all the refs on one ring. */
export interface Share {
  readonly weight: number;
  /** The first of its backendRefs. */
  readonly backendIndex: number;
  /** Absent for an invalid reference. */
  readonly balancer: Balancer | undefined;
  credit: number;
}

/** Equal for clusters that balance alike. */
function methodOf(cluster: Cluster | undefined): string {
  const { type = 'RoundRobin', consistentHash: key } = cluster?.spec.loadBalancing ?? {};
  return JSON.stringify({ type, ...key, headerName: key?.headerName?.toLowerCase() });
}

function sharesOf(backends: readonly Backend[], clusters: readonly (Cluster | undefined)[]): Share[] {
  const groups = new Map<string | number, { weight: number; backendIndex: number; members: Cluster[] }>();
  backends.forEach(({ weight }, index) => {
    if (weight === 0) return;
    const cluster = clusters[index];
    const key = cluster?.spec.loadBalancing?.type === 'ConsistentHash' ? methodOf(cluster) : index;
    const group = groups.get(key) ?? { weight: 0, backendIndex: index, members: [] };
    groups.set(key, group);
    group.weight += weight;
    if (cluster) group.members.push(cluster);
  });
  return [...groups.values()].map(({ weight, backendIndex, members }) => ({
    weight,
    backendIndex,
    // A pod behind two Services of a ring counts for the first by name, in whatever order the refs are.
    balancer:
      members[0] &&
      new Balancer(
        members.toSorted((a, b) => (a.spec.name < b.spec.name ? -1 : 1)),
        members[0].spec.loadBalancing,
      ),
    credit: 0,
  }));
}

/** Smooth weighted round robin: exact over each cycle of the weights, and interleaved within it. */
function nextInTurn(shares: readonly Share[]): Share {
  let chosen = shares[0]!;
  let total = 0;
  for (const share of shares) {
    total += share.weight;
    share.credit += share.weight;
    if (share.credit > chosen.credit) chosen = share;
  }
  chosen.credit -= total;
  return chosen;
}

function drawByWeight(shares: readonly Share[]): Share {
  let point = Math.random() * shares.reduce((total, { weight }) => total + weight, 0);
  return shares.find(({ weight }) => (point -= weight) < 0) ?? shares[0]!;
}

/** Divides one rule's traffic between its backendRefs. */
export class Split {
  readonly backends: readonly Backend[];
  readonly #registry: Clusters;
  #epoch = -1;
  #resolved: readonly (Cluster | undefined)[] = [];
  #methods = '';
  #clusters: readonly Cluster[] = [];
  #shares: readonly Share[] = [];
  #choose = nextInTurn;

  constructor(backends: readonly Backend[], registry: Clusters) {
    this.backends = backends;
    this.#registry = registry;
  }

  /** All that a session may lead to, which includes those of weight 0. */
  get clusters(): readonly Cluster[] {
    this.#refresh();
    return this.#clusters;
  }

  /** `undefined`: no backendRef has any weight. */
  next(): Share | undefined {
    this.#refresh();
    return this.#shares.length > 1 ? this.#choose(this.#shares) : this.#shares[0];
  }

  /** For a client that lost its pod: it must not land on a backend that can only fail it, while another could serve. */
  nextServing(tried: readonly Endpoint[]): Share | undefined {
    this.#refresh();
    const serving = this.#shares.filter(({ balancer }) => balancer?.canServe(tried));
    return serving.length > 0 ? this.#choose(serving) : this.next();
  }

  /** Keeps the turn unless one of this rule's own clusters has come, gone or changed strategy. */
  #refresh(): void {
    if (this.#epoch === this.#registry.epoch) return;
    this.#epoch = this.#registry.epoch;
    const resolved = this.backends.map(({ cluster }) =>
      cluster === undefined ? undefined : this.#registry.get(cluster),
    );
    const methods = resolved.map(methodOf).join();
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
