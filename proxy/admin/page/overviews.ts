import { randomUUID } from 'node:crypto';
import type { Overview, OverviewQuery } from './overview-types.ts';
import { overviewOf } from './overview.ts';
import type { Reading } from './reading-types.ts';
import type { Report } from './report-types.ts';
import { reportOf } from './report.ts';

/** A few values, by name. Each is forgotten some time after it was put here. */
class Kept<T> {
  readonly #entries = new Map<string, { value: T; timer: NodeJS.Timeout }>();
  readonly #size: number;
  readonly #lifeMs: number;

  constructor(size: number, lifeMs: number) {
    this.#size = size;
    this.#lifeMs = lifeMs;
  }

  put(name: string, value: T): void {
    this.take(name);
    this.#entries.set(name, { value, timer: setTimeout(() => this.take(name), this.#lifeMs).unref() });
    if (this.#entries.size > this.#size) this.take(this.#entries.keys().next().value!);
  }

  take(name: string): T | undefined {
    const entry = this.#entries.get(name);
    clearTimeout(entry?.timer);
    this.#entries.delete(name);
    return entry?.value;
  }
}

/** What `plimsoll dashboard` adds to the overview, or replaces in it. */
type Extension = Partial<Overview>;

/** Answers the page. A paused page asks again for the reading that it shows, so that it can filter and page it. */
export class Overviews<R extends Reading = Reading> {
  readonly #read: (windowMs: number) => Promise<R>;
  readonly #extend: ((reading: R, report: Report) => Extension) | undefined;
  /** These share their steps with the history. */
  readonly #latest = new Kept<{ reading: R; windowMs: number }>(4, 10_000);
  /** A report and its extension, in JSON. That takes far less memory than they do, or than the reading's steps. */
  readonly #paused = new Kept<string>(4, 3_600_000);

  constructor(read: (windowMs: number) => Promise<R>, extend?: (reading: R, report: Report) => Extension) {
    this.#read = read;
    this.#extend = extend;
  }

  /** If the reading that is asked for is no longer kept, the answer has a new one, with its own name and time. */
  async read(query: OverviewQuery): Promise<Overview> {
    const { reading: asked = '', resumed = '', windowMs } = query;
    this.#paused.take(resumed);
    const answer = (name: string, [report, extension]: [Report, Extension]): Overview => ({
      ...overviewOf(report, query),
      ...extension,
      reading: name,
    });
    const paused = this.#paused.take(asked);
    if (paused) {
      this.#paused.put(asked, paused);
      return answer(asked, JSON.parse(paused) as [Report, Extension]);
    }
    const kept = this.#latest.take(asked);
    const latest = kept ?? { reading: await this.#read(windowMs), windowMs };
    const name = kept ? asked : randomUUID();
    const report = reportOf(latest.reading, latest.windowMs);
    const figures: [Report, Extension] = [report, this.#extend?.(latest.reading, report) ?? {}];
    if (asked) this.#paused.put(name, JSON.stringify(figures));
    else this.#latest.put(name, latest);
    return answer(name, figures);
  }
}
