import { setTimeout as sleep } from 'node:timers/promises';
import type { Chance } from '../chance.ts';
import { ignore } from '../pod.ts';
import type { Audit } from './audit.ts';

/** Far beyond the longest that pods hang, with all retries. */
const PATIENCE_MS = 25_000;

let idCount = 0;

/** Sends one kind of traffic, and tells the audit what comes back. */
export abstract class Client {
  readonly via: string;
  protected readonly audit: Audit;
  protected readonly chance: Chance;

  constructor(via: string, audit: Audit, chance: Chance) {
    this.via = via;
    this.audit = audit;
    this.chance = chance;
  }

  /** Whether it was served whole. */
  async visit(): Promise<boolean> {
    const done = new AbortController();
    const firstId = idCount + 1;
    const served = await Promise.race([this.exchange(), sleep(PATIENCE_MS, undefined, done).catch(ignore)]);
    done.abort();
    if (served === undefined) this.audit.breach('stuck', `${this.via} ${firstId}`);
    return served === true;
  }

  close(): void {}

  protected abstract exchange(): Promise<boolean>;

  protected nextId(): string {
    return String(++idCount);
  }

  /** Mostly small; some lie beyond what is held for a second try, and some beyond a window of HTTP/2. */
  protected size(): number {
    return 20 + this.chance.below(this.chance.oneIn(30) ? 400_000 : 3000);
  }

  protected async perhapsAborting<T>(ending: Promise<T>, abort: () => unknown): Promise<T> {
    if (!this.audit.isStormy || !this.chance.oneIn(15)) return ending;
    const timer = setTimeout(() => {
      this.audit.count('client aborts');
      abort();
    }, this.chance.below(12));
    return ending.finally(() => clearTimeout(timer));
  }
}
