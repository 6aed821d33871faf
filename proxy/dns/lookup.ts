import type { RecordWithTtl } from 'node:dns';
import { Resolver } from 'node:dns/promises';
import { readFile } from 'node:fs/promises';
import { waitAtMost } from '../../platform/deadline.ts';
import { isIP } from '../transport/addresses.ts';
import { MAX_QUERIES, QUERY_TIMEOUT_MS, SLOW_QUERY_MS } from './limits.ts';

export type Family = 4 | 6;

export interface Answer {
  readonly addresses: readonly string[];
  /** The least of its records'. */
  readonly ttlMs: number;
}

/** Absent: the system's. */
export interface LookupSources {
  readonly servers?: readonly string[];
  readonly hostsFile?: string;
}

const HOSTS_TTL_MS = 5000;

/** NXDOMAIN, and a name without records of the type. These are answers, not failures (RFC 2308). */
const NO_RECORDS = new Set(['ENOTFOUND', 'ENODATA']);

function addressesIn(hosts: string, name: string): string[] {
  return hosts
    .toLowerCase()
    .split('\n')
    .flatMap((line) => {
      if (!line.includes(name)) return [];
      const [address = '', ...names] = line.replace(/#.*/, '').trim().split(/\s+/);
      return names.includes(name) && isIP(address) ? [address] : [];
    });
}

/** Asks the hosts file, then DNS. `getaddrinfo` would give no TTL, and a slow server would fill Node's thread pool. */
export class Lookup {
  readonly #resolver = new Resolver({ timeout: QUERY_TIMEOUT_MS, tries: 2 });
  readonly #hostsFile: string;
  readonly #waiting: (() => void)[] = [];
  #inFlight = 0;
  #reading: Promise<string> | undefined;
  #stopped = false;

  constructor({ servers, hostsFile = '/etc/hosts' }: LookupSources) {
    if (servers) this.#resolver.setServers(servers);
    this.#hostsFile = hostsFile;
  }

  /** The name is taken as fully qualified. Rejects if no server gives an answer. */
  async ask(name: string, family: Family): Promise<Answer> {
    const listed = isIP(name) ? [name] : addressesIn(await this.#readHosts(), name);
    if (listed.length > 0)
      return { addresses: listed.filter((address) => isIP(address) === family), ttlMs: HOSTS_TTL_MS };
    const records = await this.#inTurn(() => this.#query(name, family));
    return {
      addresses: records.map(({ address }) => address),
      ttlMs: 1000 * Math.min(...records.map(({ ttl }) => ttl)),
    };
  }

  stop(): void {
    this.#stopped = true;
    this.#resolver.cancel();
  }

  async #query(name: string, family: Family): Promise<RecordWithTtl[]> {
    if (this.#stopped) return [];
    return this.#resolver[`resolve${family}`](name, { ttl: true }).catch((error) => {
      if (NO_RECORDS.has(error.code)) return [];
      throw error;
    });
  }

  async #inTurn<T>(query: () => Promise<T>): Promise<T> {
    if (this.#inFlight < MAX_QUERIES) this.#inFlight++;
    else await new Promise<void>((start) => this.#waiting.push(start));
    const result = query();
    void this.#endTurn(Promise.allSettled([result]));
    return result;
  }

  async #endTurn(ended: Promise<unknown>): Promise<void> {
    await waitAtMost(SLOW_QUERY_MS, (endWait) => void ended.then(endWait));
    const start = this.#waiting.shift();
    if (start) start();
    else this.#inFlight--;
  }

  /** Names that are asked for at once share one read. */
  #readHosts(): Promise<string> {
    return (this.#reading ??= readFile(this.#hostsFile, 'utf8')
      .catch((error) => (error.code === 'ENOENT' ? '' : Promise.reject(error)))
      .finally(() => (this.#reading = undefined)));
  }
}
