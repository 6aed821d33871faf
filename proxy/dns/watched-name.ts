import { isDeepStrictEqual } from 'node:util';
import type { ExternalName } from '../../snapshot/types.ts';
import { canonicalAddress } from '../routing/client.ts';
import { isIP } from '../transport/addresses.ts';
import { inConfiguredFamilies, isLocalAddress } from '../transport/local-addresses.ts';
import { MAX_TTL_MS, MIN_TTL_MS, OTHER_FAMILY_RETRY_MS, RETRY_MS } from './limits.ts';
import type { Family, Lookup } from './lookup.ts';

export type Resolution = Pick<ExternalName, 'problem'> & Required<Pick<ExternalName, 'addresses'>>;

/** A name's records of one IP family. Each family is asked for by itself, since some servers never answer for AAAA. */
interface Records {
  readonly family: Family;
  /** Absent until a query has been answered. */
  addresses?: readonly string[];
  /** The error code of the last query, if it failed. */
  failure?: string;
  timer?: NodeJS.Timeout;
}

const PENDING = 'waiting for the first DNS answer';

/** Keeps one name's addresses current. */
export class WatchedName {
  resolution: Resolution = { addresses: [], problem: PENDING };
  readonly #name: string;
  readonly #lookup: Pick<Lookup, 'ask'>;
  readonly #dropsLocal: boolean;
  readonly #onChange: (previous: Resolution) => void;
  readonly #records: readonly Records[] = [{ family: 4 }, { family: 6 }];
  #stopped = false;

  constructor(
    name: string,
    lookup: Pick<Lookup, 'ask'>,
    dropsLocal: boolean,
    onChange: (previous: Resolution) => void,
  ) {
    this.#name = name;
    this.#lookup = lookup;
    this.#dropsLocal = dropsLocal;
    this.#onChange = onChange;
    for (const records of this.#records) void this.#refresh(records);
  }

  /** It has no address yet, and a first query is still under way. */
  get isPending(): boolean {
    return this.resolution.problem === PENDING;
  }

  stop(): void {
    this.#stopped = true;
    for (const { timer } of this.#records) clearTimeout(timer);
  }

  async #refresh(records: Records): Promise<void> {
    let ttlMs: number | undefined;
    try {
      const answer = await this.#lookup.ask(this.#name, records.family);
      records.addresses = answer.addresses.map(canonicalAddress);
      records.failure = undefined;
      if (answer.addresses.length > 0) ttlMs = Math.min(MAX_TTL_MS, Math.max(MIN_TTL_MS, answer.ttlMs));
    } catch (error) {
      records.failure = (error as NodeJS.ErrnoException).code ?? String(error);
    }
    if (this.#stopped) return;
    const previous = this.resolution;
    this.resolution = this.#resolve();
    const isUnused = !records.failure && this.resolution.addresses.length > 0;
    const waitMs = ttlMs ?? (isUnused ? OTHER_FAMILY_RETRY_MS : RETRY_MS);
    records.timer = setTimeout(() => void this.#refresh(records), waitMs).unref();
    if (!isDeepStrictEqual(previous, this.resolution)) this.#onChange(previous);
  }

  #resolve(): Resolution {
    const all = [...new Set(this.#records.flatMap(({ addresses = [] }) => addresses))].toSorted();
    const allowed = this.#dropsLocal ? all.filter((address) => !isLocalAddress(address)) : all;
    const isAnswered = this.#records.every(({ addresses }) => addresses);
    const addresses = usable(allowed, isAnswered);
    if (addresses.length === 0 && this.#records.some((one) => !one.addresses && !one.failure))
      return { addresses, problem: PENDING };
    const problem = this.#problemWith(addresses, all.length > allowed.length ? all.filter(isLocalAddress) : []);
    return { addresses, ...(problem && { problem }) };
  }

  #problemWith(addresses: readonly string[], dropped: readonly string[]): string | undefined {
    const stale = this.#records.find((one) => one.failure && one.addresses?.some((it) => addresses.includes(it)));
    if (stale) return `DNS fails with ${stale.failure}, so the last addresses stay`;
    if (dropped.length > 0)
      return `a loopback, link-local or unspecified address is not used in a cluster: ${dropped.join(', ')}`;
    if (addresses.length > 0) return undefined;
    const failure = this.#records.find((one) => one.failure)?.failure;
    return failure ? `DNS fails with ${failure}` : 'DNS has no address for it; check that it is fully qualified';
  }
}

/** Addresses of a family that this machine lacks are a last resort, once it is known that there are no others. */
function usable(addresses: readonly string[], isAnswered: boolean): readonly string[] {
  if (isAnswered && new Set(addresses.map(isIP)).size < 2) return addresses;
  try {
    const reachable = inConfiguredFamilies(addresses);
    return reachable.length === 0 && isAnswered ? addresses : reachable;
  } catch {
    // Listing the interfaces takes a descriptor, and some sandboxes forbid it.
    return addresses;
  }
}
