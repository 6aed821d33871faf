import { errorAt, errorCell, FIRST_ERROR_CELL, FIRST_LATENCY_CELL, REQUESTS_CELL, Tally } from './tally.ts';
import { CLIENT_LEFT } from '../../stats/service-stats.ts';
import type { Series, Traffic } from './types.ts';

/** Attempts in steps that are younger than this are evidence of a pod's present health. */
export const LATEST_MS = 15_000;

const CLIENT_LEFT_CELL = errorCell(CLIENT_LEFT, 'client_left');

type Column = [requests: number, errors: number];

/** The step that is being read. */
interface Place {
  readonly at: number;
  readonly age: number;
  /** Its key in a Service's timeline. */
  readonly column: number;
  /** Of all its traffic. */
  readonly total: Column;
}

export interface Summarised {
  readonly series: Series;
  readonly traffic: Traffic;
  /** Only for an endpoint with such attempts. */
  readonly latest: readonly [succeeded: number, failed: number] | undefined;
}

/** Adds up one series over a window, from the oldest step to the newest. */
export class Summary {
  readonly #series: Series;
  readonly #tally = new Tally();
  #lastAt: Map<number, number> | undefined;
  /** Each request is in exactly one such series. */
  readonly #isInTotal: boolean;
  readonly #timeline: Record<number, Column> | undefined;
  #place!: Place;
  #column: Column | undefined;
  #succeeded = 0;
  #failed = 0;

  constructor(series: Series) {
    this.#series = series;
    this.#isInTotal = series[0] === 'service' || series[0] === 'elsewhere';
    this.#timeline = this.#isInTotal || series[0] === 'listener' ? {} : undefined;
  }

  at(place: Place): this {
    this.#place = place;
    this.#column = this.#timeline && (this.#timeline[place.column] ??= [0, 0]);
    return this;
  }

  add(cell: number, count: number): number {
    const isError = cell >= FIRST_ERROR_CELL;
    if (isError) (this.#lastAt ??= new Map()).set(cell, this.#place.at);
    if (isError || cell === REQUESTS_CELL) {
      if (this.#column) {
        this.#column[isError ? 1 : 0] += count;
        if (this.#isInTotal) this.#place.total[isError ? 1 : 0] += count;
      } else if (this.#place.age < LATEST_MS) {
        this.#succeeded += isError ? -count : count;
        if (isError && cell !== CLIENT_LEFT_CELL) this.#failed += count;
      }
    }
    return this.#tally.add(cell, count);
  }

  result(): Summarised {
    const { counts, errors } = this.#tally;
    // A stream may fail long after the step that counted it.
    const succeeded = Math.max(0, this.#succeeded);
    return {
      series: this.#series,
      traffic: {
        requests: counts[REQUESTS_CELL]!,
        errors:
          errors && [...errors].map(([cell, count]) => ({ ...errorAt(cell), count, lastAt: this.#lastAt!.get(cell)! })),
        latency: counts.slice(FIRST_LATENCY_CELL),
        timeline: this.#timeline,
      },
      latest: succeeded + this.#failed > 0 ? [succeeded, this.#failed] : undefined,
    };
  }
}
