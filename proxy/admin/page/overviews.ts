import { randomUUID } from 'node:crypto';
import type { Overview, OverviewQuery } from './overview-types.ts';
import { overviewOf } from './overview.ts';
import type { Report } from './report-types.ts';

/** A few reports, by name. They are in JSON, which takes a sixth of the memory. Each is forgotten some time after it was put here. */
class Kept {
  readonly #entries = new Map<string, { report: string; timer: NodeJS.Timeout }>();
  readonly #size: number;
  readonly #lifeMs: number;

  constructor(size: number, lifeMs: number) {
    this.#size = size;
    this.#lifeMs = lifeMs;
  }

  put(name: string, report: string): void {
    this.#entries.set(name, { report, timer: setTimeout(() => this.take(name), this.#lifeMs).unref() });
    if (this.#entries.size > this.#size) this.take(this.#entries.keys().next().value!);
  }

  take(name: string): string | undefined {
    const entry = this.#entries.get(name);
    clearTimeout(entry?.timer);
    this.#entries.delete(name);
    return entry?.report;
  }
}

/** Answers the page. A paused page asks again for the reading that it shows, so that it can filter and page it. */
export class Overviews<R extends Report = Report> {
  readonly #readReport: (windowMs: number) => Promise<R>;
  readonly #extend: ((report: R) => Partial<Overview>) | undefined;
  readonly #latest = new Kept(4, 10_000);
  readonly #paused = new Kept(2, 3_600_000);

  constructor(readReport: (windowMs: number) => Promise<R>, extend?: (report: R) => Partial<Overview>) {
    this.#readReport = readReport;
    this.#extend = extend;
  }

  /** If the reading that is asked for is no longer kept, the answer has a new one, with its own time. */
  async read(query: OverviewQuery): Promise<Overview> {
    const { reading: asked } = query;
    const kept = asked === undefined ? undefined : (this.#paused.take(asked) ?? this.#latest.take(asked));
    const report = kept ? (JSON.parse(kept) as R) : await this.#readReport(query.windowMs);
    const reading = kept ? asked! : randomUUID();
    (asked === undefined ? this.#latest : this.#paused).put(reading, kept ?? JSON.stringify(report));
    return { ...overviewOf(report, query), reading, ...this.#extend?.(report) };
  }
}
