import { latestFailures } from './failures.ts';
import { HISTORY_MS, MAX_HISTORY_BYTES, STEP_MS } from './limits.ts';
import { Summary, type Summarised } from './summary.ts';
import { packTallies, Tally, unpackTallies } from './tally.ts';
import type { Batch, Failure, KeyedSeries, Recent, Series, Step, Timeline } from './types.ts';

/** A Service's timeline has about this many columns at most. That of all traffic has one for each step. */
const SERVICE_COLUMNS = 20;

/** An estimate, with its key. */
const SERIES_BYTES = 400;
const POINTER_BYTES = 8;

interface Known extends KeyedSeries {
  /** The start of the last step that has it. */
  lastAt: number;
}

interface OwnStep extends Step {
  readonly series: readonly Known[];
}

export interface HistoryReading {
  /** Where the counts begin. */
  readonly since: number;
  /** By the key of each series that has traffic in the window. */
  readonly summaries: Map<string, Summarised>;
  /** Of all traffic. */
  readonly timeline: Timeline;
  readonly failures: readonly Failure[];
}

/** Steps and columns start at multiples of their length, so those of all replicas line up. */
export const startOf = (time: number, lengthMs: number): number => time - (time % lengthMs);

export const serviceColumnMs = (windowMs: number): number => Math.ceil(windowMs / SERVICE_COLUMNS / STEP_MS) * STEP_MS;

/** A window is whole steps, the last of which is still open. */
export const windowStart = (now: number, windowMs: number): number => startOf(now, STEP_MS) + STEP_MS - windowMs;

export function summarise({ at: now, since, steps, failures }: Recent, windowMs: number): HistoryReading {
  const from = windowStart(now, windowMs);
  const columnMs = serviceColumnMs(windowMs);
  const summaries = new Map<string, Summary>();
  const timeline: Record<number, [number, number]> = {};
  for (const { at, series, words } of steps) {
    if (at < from || series.length === 0) continue;
    const total = (timeline[at / 1000] ??= [0, 0]);
    const place = { at, age: startOf(now, STEP_MS) - at, column: startOf(at, columnMs) / 1000, total };
    unpackTallies(words, (index) => {
      const one = series[index]!;
      let summary = summaries.get(one.key);
      if (!summary) summaries.set(one.key, (summary = new Summary(one.series)));
      return summary.at(place);
    });
  }
  return {
    since: Math.max(from, since),
    summaries: new Map([...summaries].map(([key, summary]) => [key, summary.result()])),
    timeline,
    failures: failures.filter(({ at }) => at >= from),
  };
}

const bytesOf = ({ series, words }: Step): number => series.length * POINTER_BYTES + words.byteLength;

/** A replica's last few minutes, on its main thread. A step holds only the counts that are above 0. */
export class History {
  readonly #maxBytes: number;
  readonly #known = new Map<string, Known>();
  /** The oldest is first. */
  readonly #steps: OwnStep[] = [];
  #stepBytes = 0;
  #open = new Map<Known, Tally>();
  #openAt = 0;
  #since: number;
  #failures: readonly Failure[] = [];
  /** It frees the memory once traffic has stopped. */
  #expiry: NodeJS.Timeout | undefined;

  constructor(now: number, maxBytes = MAX_HISTORY_BYTES) {
    this.#since = now;
    this.#maxBytes = maxBytes;
  }

  get bytes(): number {
    return this.#stepBytes + this.#known.size * SERIES_BYTES;
  }

  add({ keys, words, failures }: Batch, now: number): void {
    this.#advance(now);
    unpackTallies(words, (index) => this.#openTally(keys[index]!));
    if (failures.length > 0) this.#failures = latestFailures([...failures.toReversed(), ...this.#failures]);
    (this.#expiry ??= setTimeout(() => this.#advance(Date.now()), HISTORY_MS + STEP_MS).unref()).refresh();
  }

  /** The last step is the open one, even if it is empty. No earlier one changes again. */
  read(now: number): Recent {
    this.#advance(now);
    return { at: now, since: this.#since, steps: [...this.#steps, this.#packOpen()], failures: this.#failures };
  }

  stop(): void {
    clearTimeout(this.#expiry);
  }

  #openTally(key: string): Tally {
    let known = this.#known.get(key);
    if (!known) this.#known.set(key, (known = { key, series: JSON.parse(key) as Series, lastAt: 0 }));
    known.lastAt = this.#openAt;
    let tally = this.#open.get(known);
    if (!tally) this.#open.set(known, (tally = new Tally()));
    return tally;
  }

  #packOpen(): OwnStep {
    return { at: this.#openAt, series: [...this.#open.keys()], words: packTallies(this.#open.values()) };
  }

  #advance(now: number): void {
    const at = startOf(now, STEP_MS);
    // If the clock is set back a little, the open step just lasts longer.
    if (at === this.#openAt || at === this.#openAt - STEP_MS) return;
    const isSetBack = at < this.#openAt;
    if (this.#open.size > 0) {
      this.#steps.push(this.#packOpen());
      this.#stepBytes += bytesOf(this.#steps.at(-1)!);
      this.#open = new Map();
    }
    this.#openAt = at;
    while (this.#steps[0] && (isSetBack || this.#steps[0].at <= at - HISTORY_MS || this.bytes > this.#maxBytes)) {
      this.#drop(this.#steps.shift()!);
    }
    if (isSetBack) this.#since = now;
    this.#failures = isSetBack ? [] : this.#failures.filter((failure) => failure.at > now - HISTORY_MS);
  }

  #drop(step: OwnStep): void {
    this.#stepBytes -= bytesOf(step);
    this.#since = step.at + STEP_MS;
    for (const { key, lastAt } of step.series) if (lastAt === step.at) this.#known.delete(key);
  }
}
