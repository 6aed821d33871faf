import type * as Iovalkey from 'iovalkey';
import { lazyPackage } from '../../../platform/lazy-package.ts';
import type { Delta } from '../../../snapshot/delta.ts';
import type { Secret } from '../../../snapshot/secret.ts';
import { STORE_CREDENTIALS } from '../../../snapshot/store-credentials.ts';
import { BucketTable } from './bucket-table.ts';
import type { TableChanges } from './registry.ts';
import type { StoreSettings } from './store-settings.ts';
import { Store, type StoreOptions } from './store.ts';

/** What a worker's rate limits keep beside the snapshot: their tables, and the connection to the store. */
export class RateLimitState {
  /** Present from the first snapshot that has a limit of `scope: Gateway`, if a store is configured. */
  store: Store | undefined;
  readonly #tables = new Map<string, BucketTable>();
  readonly #storeOptions: StoreOptions | undefined;
  readonly #fallbacks: BigInt64Array;
  #credentials: Secret | undefined;

  constructor(settings: StoreSettings | undefined, fallbacks: BigInt64Array, onState: StoreOptions['onState']) {
    this.#fallbacks = fallbacks;
    this.#storeOptions = settings && {
      settings,
      onState,
      load: lazyPackage<typeof Iovalkey>('iovalkey', import.meta.url),
      credentials: () => this.#credentials,
    };
  }

  /** Call it before the filters are built. A filter that is already built keeps the table that it has. */
  async apply({ routeFilters = {}, secrets = {} }: Delta, tables: TableChanges): Promise<void> {
    for (const [name, memory] of tables) {
      if (memory) this.#tables.set(name, new BucketTable(memory));
      else this.#tables.delete(name);
    }
    if (STORE_CREDENTIALS in secrets) this.#credentials = secrets[STORE_CREDENTIALS] ?? undefined;
    if (this.store || !this.#storeOptions) return;
    if (!Object.values(routeFilters).some((filter) => filter?.rateLimit?.scope === 'Gateway')) return;
    this.store = new Store(this.#storeOptions);
    // Or each new replica would begin with a burst of its own.
    await this.store.tried;
  }

  tableOf(filter: string): BucketTable {
    return this.#tables.get(filter)!;
  }

  countFallback(): void {
    Atomics.add(this.#fallbacks, 0, 1n);
  }
}
