import { waitAtMost } from '../../platform/deadline.ts';
import { hostAndPort } from '../../platform/http-syntax.ts';
import type { Logger } from '../../platform/log.ts';
import type { Delta, Update } from '../../snapshot/delta.ts';
import type { BackendCluster, Endpoint } from '../../snapshot/types.ts';
import { FIRST_ANSWERS_MS } from './limits.ts';
import { Lookup, type LookupSources } from './lookup.ts';
import { WatchedName, type Resolution } from './watched-name.ts';

export interface ExternalNamesOptions {
  /** Loopback, link-local and unspecified addresses are dropped. */
  readonly inCluster: boolean;
  readonly sources?: LookupSources | undefined;
  /** The cluster that is being served. */
  readonly served?: (name: string) => BackendCluster | undefined;
  /** `takeChanges` has something new. It is not called again until that is taken. */
  readonly onChange?: () => void;
  readonly log?: Logger;
}

interface Use {
  readonly watched: WatchedName;
  readonly clusters: Set<string>;
}

/** Turns the clusters' `externalNames` into endpoints. Each name is resolved once, however many clusters have it. */
export class ExternalNames {
  readonly #options: ExternalNamesOptions;
  /** Those with names, as they were sent. */
  readonly #clusters = new Map<string, BackendCluster>();
  readonly #uses = new Map<string, Use>();
  readonly #pending = new Set<string>();
  readonly #changed = new Set<string>();
  readonly #waiters: (() => void)[] = [];
  #lookup: Lookup | undefined;
  #stopped = false;

  constructor(options: ExternalNamesOptions) {
    this.#options = options;
  }

  /** Some name has no first answer yet, or one that has not been taken. */
  get isUnsettled(): boolean {
    return this.#pending.size > 0 || this.#changed.size > 0;
  }

  /** Starts and stops resolving as the update asks, and returns its delta with the addresses that are known now. */
  follow({ full, delta }: Pick<Update, 'full' | 'delta'>): Delta {
    const sent = delta.backendClusters ?? {};
    const replaced = [...this.#clusters.values()].filter(({ name }) => full || Object.hasOwn(sent, name));
    const named = Object.values(sent).filter((cluster): cluster is BackendCluster => !!cluster?.externalNames);
    if (this.#stopped || (replaced.length === 0 && named.length === 0)) return delta;

    for (const cluster of replaced) {
      this.#clusters.delete(cluster.name);
      for (const { name } of cluster.externalNames!) this.#uses.get(name)!.clusters.delete(cluster.name);
    }
    for (const cluster of named) {
      this.#clusters.set(cluster.name, cluster);
      for (const { name } of cluster.externalNames!) this.#use(name).clusters.add(cluster.name);
    }
    // Last, so that a name that stays keeps its addresses.
    for (const { name } of replaced.flatMap(({ externalNames }) => externalNames!)) this.#stopIfUnused(name);
    return { ...delta, backendClusters: { ...sent, ...this.#resolved(named) } };
  }

  /** The clusters whose addresses have changed since the last call. */
  takeChanges(): Delta {
    const clusters = [...this.#changed].flatMap((name) => this.#clusters.get(name) ?? []);
    this.#changed.clear();
    return { backendClusters: this.#resolved(clusters) };
  }

  /** Resolves when every name has an address or its first queries have ended, or after `FIRST_ANSWERS_MS`. */
  async firstAnswers(): Promise<void> {
    if (this.#pending.size > 0) await waitAtMost(FIRST_ANSWERS_MS, (done) => this.#waiters.push(done));
  }

  stop(): void {
    this.follow({ full: true, delta: {} });
    this.#stopped = true;
    this.#lookup?.stop();
  }

  #use(name: string): Use {
    let use = this.#uses.get(name);
    if (!use) {
      const { inCluster, sources = {} } = this.#options;
      this.#lookup ??= new Lookup(sources);
      const watched = new WatchedName(name, this.#lookup, inCluster, (previous) => this.#onAnswer(name, previous));
      this.#uses.set(name, (use = { watched, clusters: new Set() }));
      this.#pending.add(name);
    }
    return use;
  }

  #stopIfUnused(name: string): void {
    const use = this.#uses.get(name);
    if (use?.clusters.size !== 0) return;
    use.watched.stop();
    this.#uses.delete(name);
    this.#endWait(name);
  }

  #endWait(name: string): void {
    this.#pending.delete(name);
    if (this.#pending.size === 0) for (const done of this.#waiters.splice(0)) done();
  }

  #onAnswer(name: string, previous: Resolution): void {
    const { log, onChange } = this.#options;
    const { watched, clusters } = this.#uses.get(name)!;
    const { addresses, problem } = watched.resolution;
    if (problem === previous.problem) log?.debug({ name, addresses }, 'an external name has other addresses');
    else if (problem) log?.warn({ name, addresses, problem }, 'an external name does not resolve as it should');
    else log?.info({ name, addresses }, 'resolved an external name');

    const wasTaken = this.#changed.size === 0;
    for (const cluster of clusters) this.#changed.add(cluster);
    if (wasTaken) onChange?.();
    if (!watched.isPending) this.#endWait(name);
  }

  #resolved(clusters: readonly BackendCluster[]): Record<string, BackendCluster> {
    return Object.fromEntries(clusters.map((cluster) => [cluster.name, this.#withAddresses(cluster)]));
  }

  #withAddresses(cluster: BackendCluster): BackendCluster {
    const externalNames = cluster.externalNames!.map((one) => ({ ...one, ...this.#use(one.name).watched.resolution }));
    const listed = new Set(cluster.endpoints.map(({ address, port }) => hostAndPort(address, port)));
    const resolved = new Map<string, Endpoint>();
    for (const { addresses, port, draining, zone } of externalNames) {
      for (const address of addresses) {
        const name = hostAndPort(address, port);
        if (listed.has(name) || (draining && resolved.has(name))) continue;
        resolved.set(name, { name, address, port, ...(draining && { draining }), ...(zone && { zone }) });
      }
    }
    const endpoints = [...cluster.endpoints, ...resolved.values()].toSorted((a, b) => (a.name < b.name ? -1 : 1));
    // Otherwise, pointing a Service at another name would fail its requests until the first answer.
    const keepsOld = endpoints.length === 0 && externalNames.some(({ name }) => this.#pending.has(name));
    const old = keepsOld ? this.#options.served?.(cluster.name)?.endpoints : undefined;
    return { ...cluster, externalNames, endpoints: old ?? endpoints };
  }
}

/** The state as a new proxy outside a cluster would first serve it. */
export async function resolveOnce(state: Delta): Promise<Delta> {
  const names = new ExternalNames({ inCluster: false });
  names.follow({ full: true, delta: state });
  await names.firstAnswers();
  const resolved = names.follow({ full: true, delta: state });
  names.stop();
  return resolved;
}
