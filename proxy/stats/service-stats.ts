import { BACKEND_FAILURES, REJECTIONS, type Cause } from './causes.ts';

/** In place of a status, for a client that left before there was one. */
export const CLIENT_LEFT = 499;

// prettier-ignore
const COMMON_CODES = [
  101, 200, 201, 202, 204, 206, 301, 302, 303, 304, 307, 308, 400, 401, 403, 404, 405, 406, 408, 409, 410, 412, 413,
  414, 415, 416, 421, 422, 429, 431, CLIENT_LEFT, 500, 501, 502, 503, 504, 505,
];
const CODES = [...COMMON_CODES.map(String), '1xx', '2xx', '3xx', '4xx', '5xx'];

/** Requests are timed by the clock that sessions need anyway, which counts whole milliseconds. */
// prettier-ignore
const DURATION_BOUNDS_MS = [
  5, 10, 25, 50, 100, 250, 500, 1000, 2500, 5000, 10_000, 30_000, 60_000, 120_000, 300_000, 600_000, 1_800_000, 3_600_000,
  Infinity,
];

export const SESSION_OUTCOMES = ['kept', 'new', 'expired', 'invalid', 'moved', 'diverted'] as const;
export const OUTCOMES = ['success', 'failure', 'neither'] as const;
/** What an attempt says about its endpoint. `neither`: it ended for a reason that is not the endpoint's. */
export type Outcome = (typeof OUTCOMES)[number];
export const RETRY_KINDS = ['rule', 'resend', 'failover'] as const;
export const STREAM_PROTOCOLS = ['tcp', 'tls', 'udp'] as const;
export const QUEUE_EXITS = ['admitted', 'timeout', 'overflow', 'cancelled', 'closed'] as const;

/** Adjacent cells, one for each value of a label. */
export interface Cells<Value extends string = string> {
  readonly first: number;
  readonly values: readonly Value[];
  readonly at: Readonly<Record<Value, number>>;
}

let cellCount = 0;

function cells<Value extends string>(values: readonly Value[]): Cells<Value> {
  const first = cellCount;
  cellCount += values.length;
  const at = Object.fromEntries(values.map((value, index) => [value, first + index])) as Record<Value, number>;
  return { first, values, at };
}

export const REQUESTS = cells(CODES);
export const DURATIONS = cells(DURATION_BOUNDS_MS.map((ms) => (ms === Infinity ? '+Inf' : String(ms / 1000))));
export const DURATION_SUM_MS = cellCount++;
export const SESSIONS = cells(SESSION_OUTCOMES);
export const MISSING_HASH_KEYS = cellCount++;
export const REJECTED = cells(REJECTIONS);
export const FAILED = cells(BACKEND_FAILURES);
export const ATTEMPTS = cells(OUTCOMES);
export const RETRIES = cells(RETRY_KINDS);
export const RETRY_OVERFLOWS = cellCount++;
export const STREAMS = cells(STREAM_PROTOCOLS);
export const EJECTIONS = cellCount++;
export const DEQUEUED = cells(QUEUE_EXITS);
export const QUEUE_WAITS = cells(DURATIONS.values);
export const QUEUE_WAIT_SUM_MS = cellCount++;
export const ZONE_ATTEMPTS = cells(['same', 'other']);
export const STATS_CELLS = cellCount;

/** The codecs let no higher status through. */
const CELL_BY_STATUS = Uint8Array.from(
  { length: 600 },
  (_, status) => REQUESTS.at[status] ?? REQUESTS.at[`${Math.floor(status / 100)}xx`]!,
);

/** One worker's counts for one Service. Nobody else writes them, so they need no atomics. */
export class ServiceStats {
  readonly #cells: Float64Array;

  /** `rows` has one row for each worker. */
  constructor(rows: Float64Array, worker: number) {
    this.#cells = rows.subarray(worker * STATS_CELLS, (worker + 1) * STATS_CELLS);
  }

  count(cell: number): void {
    this.#cells[cell]!++;
  }

  countStatus(status: number): void {
    this.count(CELL_BY_STATUS[status]!);
  }

  countCause({ index }: Cause): void {
    this.count(REJECTED.first + index);
  }

  countDuration(ms: number): void {
    this.#observe(DURATIONS, DURATION_SUM_MS, ms);
  }

  countQueueExit(how: (typeof QUEUE_EXITS)[number], waitedMs: number): void {
    this.count(DEQUEUED.at[how]);
    this.#observe(QUEUE_WAITS, QUEUE_WAIT_SUM_MS, waitedMs);
  }

  #observe(buckets: Cells, sumCell: number, ms: number): void {
    let bucket = 0;
    while (ms > DURATION_BOUNDS_MS[bucket]!) bucket++;
    this.count(buckets.first + bucket);
    // The clock may have been set back.
    if (ms > 0) this.#cells[sumCell]! += ms;
  }
}

/** No scrape reads it. */
export const UNCOUNTED = new ServiceStats(new Float64Array(STATS_CELLS), 0);
