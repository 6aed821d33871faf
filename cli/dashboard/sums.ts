import { sumCounts } from '../../proxy/admin/page/groups.ts';
import type { Reading } from '../../proxy/admin/page/reading-types.ts';
import { latestFailures } from '../../proxy/telemetry/recent/failures.ts';
import { HISTORY_MS, STEP_MS } from '../../proxy/telemetry/recent/limits.ts';
import { packTallies, Tally, unpackTallies } from '../../proxy/telemetry/recent/tally.ts';
import type { KeyedSeries, Step } from '../../proxy/telemetry/recent/types.ts';
import { StateSums } from './sum-states.ts';

/** Beyond this size, later texts are no longer matched with earlier ones. */
const MAX_TEXT_BYTES = 8_000_000;
/** An estimate of what a text takes besides its characters. */
const ENTRY_BYTES = 400;

/** A text of a delta, and what it has been parsed to. */
export interface Text {
  readonly text: string;
  value?: unknown;
}

function sumSteps(steps: readonly Step[]): Step {
  const series: KeyedSeries[] = [];
  const tallies = new Map<string, Tally>();
  for (const step of steps) {
    unpackTallies(step.words, (index) => {
      const one = step.series[index]!;
      let tally = tallies.get(one.key);
      if (tally) return tally;
      series.push(one);
      tallies.set(one.key, (tally = new Tally()));
      return tally;
    });
  }
  return { at: steps[0]!.at, series, words: packTallies(tallies.values()) };
}

/** Adds up the replicas. Their closed steps are kept only as sums, which are little larger than one replica's and outlast it. */
export class Sums {
  /** By their start. */
  readonly #closed = new Map<number, Step[]>();
  readonly #texts = new Map<string, Text>();
  #textBytes = 0;
  readonly #states = new StateSums();

  /** Replicas send the same texts, which are then parsed and kept once. */
  share(text: string): Text {
    if (!this.#texts.has(text)) {
      this.#texts.set(text, { text });
      this.#textBytes += ENTRY_BYTES + text.length;
    }
    return this.#texts.get(text)!;
  }

  addClosed(step: Step): void {
    this.#closed.set(step.at, [...(this.#closed.get(step.at) ?? []), step]);
  }

  /** Adds up the steps that have come, and drops those that no window reaches. */
  compact(now: number): void {
    if (this.#textBytes > MAX_TEXT_BYTES) {
      this.#texts.clear();
      this.#textBytes = 0;
    }
    for (const [at, steps] of this.#closed) {
      if (at < now - HISTORY_MS - 2 * STEP_MS) this.#closed.delete(at);
      else if (steps.length > 1) this.#closed.set(at, [sumSteps(steps)]);
    }
  }

  /** `all` has the last reading of each start of each replica. Of those not in `current`, only traffic and failures count. */
  read(current: readonly Reading[], all: readonly Reading[], now: number): Reading {
    this.compact(now);
    const at = current.length > 0 ? Math.max(...current.map((reading) => reading.at)) : now;
    return {
      at,
      since: Math.min(at, ...all.map(({ since }) => since)),
      steps: [...this.#closed.values(), ...all.map(({ steps }) => steps)].flat().toSorted((a, b) => a.at - b.at),
      failures: latestFailures(all.flatMap(({ failures }) => failures)),
      state: this.#states.sum(current.map(({ state }) => state)),
      inFlight: sumCounts(current.map(({ inFlight }) => inFlight)),
      waiting: sumCounts(current.map(({ waiting }) => waiting)),
    };
  }
}
