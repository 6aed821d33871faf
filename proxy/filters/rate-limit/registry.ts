import type { Logger } from '../../../platform/log.ts';
import type { Delta } from '../../../snapshot/delta.ts';
import { allocateTable, SET_BYTES } from './bucket-table.ts';
import { ALL_TABLES_BYTES, MAX_TABLE_SETS, MIN_TABLE_SETS } from './limits.ts';

/** Without `by` there is one key, or under `plimsoll run` one for each Gateway. */
const UNKEYED_SETS = 16;

/** New tables by their RouteFilter's name; `null` removes. */
export type TableChanges = ReadonlyMap<string, SharedArrayBuffer | null>;

/** A RouteFilter's rate limit has a table under the filter's own name. */
export function concurrencyTableName(filter: string): string {
  return `${filter} concurrency`;
}

/** The main thread's side of rate limits. It gives each its table, and logs and measures what workers say of the store. */
export class RateLimitRegistry {
  /** Requests of `scope: Gateway` that were decided without the store. Workers add to it. */
  readonly fallbacks = new BigInt64Array(new SharedArrayBuffer(8));
  readonly #hasStore: boolean;
  readonly #workers: number;
  readonly #log: Logger;
  readonly #keyed = new Map<string, SharedArrayBuffer>();
  readonly #unkeyed = new Set<string>();
  readonly #gatewayWide = new Set<string>();
  readonly #connectedWorkers = new Set<number>();
  /** Those that have been logged since all workers were last connected. */
  readonly #problems = new Set<string>();

  constructor(hasStore: boolean, workers: number, log: Logger) {
    this.#hasStore = hasStore;
    this.#workers = workers;
    this.#log = log;
  }

  /** Absent while no limit has `scope: Gateway`. */
  get storeState(): { readonly isUp: boolean; readonly fallbacks: number } | undefined {
    if (this.#gatewayWide.size === 0) return undefined;
    return { isUp: this.#connectedWorkers.size === this.#workers, fallbacks: Number(Atomics.load(this.fallbacks, 0)) };
  }

  /** A filter keeps its table, and so its counts, through any edit that neither adds nor removes `by`. */
  follow({ routeFilters = {} }: Delta): TableChanges {
    const changes = new Map<string, SharedArrayBuffer | null>();
    const added: string[] = [];
    const limits = new Map<string, { readonly by?: object } | undefined>();
    for (const [name, filter] of Object.entries(routeFilters)) {
      this.#noteScope(name, filter?.rateLimit?.scope === 'Gateway');
      limits.set(name, filter?.rateLimit).set(concurrencyTableName(name), filter?.concurrencyLimit);
    }
    for (const [name, limit] of limits) {
      if (!limit?.by && this.#keyed.delete(name)) changes.set(name, null);
      if ((!limit || limit.by) && this.#unkeyed.delete(name)) changes.set(name, null);
      if (!limit || this.#keyed.has(name) || this.#unkeyed.has(name)) continue;
      if (limit.by) added.push(name);
      else {
        this.#unkeyed.add(name);
        changes.set(name, allocateTable(UNKEYED_SETS));
      }
    }
    const sets = added.length > 0 ? this.#setsForEachOf(added.length) : 0;
    for (const name of added) {
      const table = allocateTable(sets);
      this.#keyed.set(name, table);
      changes.set(name, table);
    }
    return changes;
  }

  onStoreState(worker: number, problem: string | undefined): void {
    if (problem === undefined) {
      if (this.#connectedWorkers.add(worker).size < this.#workers) return;
      this.#problems.clear();
      this.#log.info('connected to the rate limit store');
    } else {
      this.#connectedWorkers.delete(worker);
      if (this.#problems.has(problem)) return;
      this.#problems.add(problem);
      this.#log.warn({ reason: problem }, 'cannot use the rate limit store; this replica limits by itself');
    }
  }

  #noteScope(filter: string, isGatewayWide: boolean): void {
    if (!isGatewayWide) this.#gatewayWide.delete(filter);
    else if (!this.#gatewayWide.has(filter)) {
      this.#gatewayWide.add(filter);
      if (this.#hasStore) return;
      this.#log.warn({ filter }, 'scope: Gateway needs dataplane.config.rate_limit.url; this replica limits by itself');
    }
  }

  /** An equal part of what is left. Tables are never resized, so some is always left for later ones. */
  #setsForEachOf(count: number): number {
    let free = ALL_TABLES_BYTES;
    for (const table of this.#keyed.values()) free -= table.byteLength;
    const sets = Math.max(MIN_TABLE_SETS, free / SET_BYTES / (this.#keyed.size + count));
    return Math.min(MAX_TABLE_SETS, 2 ** Math.floor(Math.log2(sets)));
  }
}
