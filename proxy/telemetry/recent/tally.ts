// The counts of one series over a short time, and the packed form in which they are sent and kept.
import { BACKEND_FAILURES, REJECTIONS } from '../../stats/causes.ts';
import type { ErrorCause } from './types.ts';

const DECADE = [10, 12, 15, 20, 25, 30, 40, 50, 60, 80];
/** The last bucket also takes all that is longer. */
export const LATENCY_BOUNDS_MS = [1, 2, 3, 4, 5, 6, 8].concat(
  [1, 10, 100, 1000].flatMap((scale) => DECADE.map((bound) => bound * scale)),
  [120_000, 300_000, 600_000],
);

// A cell is the requests, a latency bucket, or an error of one cause and status.
export const REQUESTS_CELL = 0;
export const FIRST_LATENCY_CELL = 1;
export const FIRST_ERROR_CELL = FIRST_LATENCY_CELL + LATENCY_BOUNDS_MS.length;

const CAUSES: readonly ErrorCause[] = [
  ...REJECTIONS,
  ...BACKEND_FAILURES,
  'backend',
  'direct_response',
  'client_left',
  'retried',
];
/** The codecs let no higher status through. */
const STATUSES = 600;

/** Packed tallies mean the same only to releases in which this is the same. */
export const CELL_LAYOUT = JSON.stringify([LATENCY_BOUNDS_MS, CAUSES, STATUSES]);

export const errorCell = (status: number, cause: ErrorCause): number =>
  FIRST_ERROR_CELL + CAUSES.indexOf(cause) * STATUSES + status;

export function errorAt(cell: number): { status: number; cause: ErrorCause } {
  const index = cell - FIRST_ERROR_CELL;
  return { status: index % STATUSES, cause: CAUSES[Math.floor(index / STATUSES)]! };
}

const NO_COUNTS: readonly number[] = Array.from({ length: FIRST_ERROR_CELL }, () => 0);

export class Tally {
  readonly counts = NO_COUNTS.slice();
  errors: Map<number, number> | undefined = undefined;

  /** Returns the cell's new count. */
  add(cell: number, count = 1): number {
    if (cell < FIRST_ERROR_CELL) return (this.counts[cell]! += count);
    const sum = ((this.errors ??= new Map()).get(cell) ?? 0) + count;
    this.errors.set(cell, sum);
    return sum;
  }

  addLatency(ms: number): void {
    let bucket = 0;
    while (ms > LATENCY_BOUNDS_MS[bucket]! && bucket < LATENCY_BOUNDS_MS.length - 1) bucket++;
    this.counts[FIRST_LATENCY_CELL + bucket]!++;
  }
}

const MAX_COUNT = 0xffff;

/** A word is a cell and a count above 0, of 16 bits each. A larger count takes several words, and 0 ends a tally. */
export function packTallies(tallies: Iterable<Tally>): Uint32Array {
  const words: number[] = [];
  const pack = (count: number, cell: number): void => {
    for (let left = count; left > 0; left -= MAX_COUNT) words.push((cell << 16) | Math.min(left, MAX_COUNT));
  };
  for (const { counts, errors } of tallies) {
    counts.forEach(pack);
    errors?.forEach(pack);
    words.push(0);
  }
  return Uint32Array.from(words);
}

/** Adds each packed tally to what `target` gives for its index. */
export function unpackTallies(words: Uint32Array, target: (index: number) => Pick<Tally, 'add'>): void {
  for (let at = 0, index = 0; at < words.length; at++) {
    const tally = target(index++);
    for (let word; (word = words[at]!) !== 0; at++) tally.add(word >>> 16, word & MAX_COUNT);
  }
}
