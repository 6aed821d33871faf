import { Resolver } from 'node:dns/promises';
import { readFile } from 'node:fs/promises';
import { isIP } from '../transport/addresses.ts';
import { QUERY_TIMEOUT_MS } from './limits.ts';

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
  #reading: Promise<string> | undefined;
  #stopped = false;

  constructor({ servers, hostsFile = '/etc/hosts' }: LookupSources) {
    if (servers) this.#resolver.setServers(servers);
    this.#hostsFile = hostsFile;
  }

  /** The name is taken as fully qualified. Rejects if no server gives an answer. */
  async ask(name: string, family: Family): Promise<Answer> {
    const listed = isIP(name) ? [name] : addressesIn(await this.#readHosts(), name);
    if (listed.length > 0 || this.#stopped)
      return { addresses: listed.filter((address) => isIP(address) === family), ttlMs: HOSTS_TTL_MS };
    const records = await this.#resolver[`resolve${family}`](name, { ttl: true }).catch((error) => {
      if (NO_RECORDS.has(error.code)) return [];
      throw error;
    });
    return {
      addresses: records.map(({ address }) => address),
      ttlMs: 1000 * Math.min(...records.map(({ ttl }) => ttl)),
    };
  }

  stop(): void {
    this.#stopped = true;
    this.#resolver.cancel();
  }

  /** Names that are asked for at once share one read. */
  #readHosts(): Promise<string> {
    return (this.#reading ??= readFile(this.#hostsFile, 'utf8')
      .catch((error) => (error.code === 'ENOENT' ? '' : Promise.reject(error)))
      .finally(() => (this.#reading = undefined)));
  }
}
