// What `GET /report` answers: a replica's reading, without what the dashboard that asks already has.
//
// Services, splits, failures and the keys of series are sent as texts of JSON, and referred to by serial numbers. A
// text keeps its number while each delta uses it. So one with a number up to that of an earlier delta was in that delta.
import type { ProxyState } from './reading-types.ts';

/** Raise it when a dashboard of the last release can no longer read a delta. */
export const REPORT_FORMAT = 2;

/** The query. Without one, a delta has all texts and the two newest steps. */
export interface DeltaQuery {
  /** These two are those of the last delta. */
  readonly instance: string;
  readonly serial: number;
  /** The starts of the closed steps that the dashboard has of that instance. */
  readonly steps: readonly number[];
  /** No further step is added once the closed ones have this size. */
  readonly maxBytes: number;
}

export interface ReadingDelta {
  readonly format: number;
  /** Its `CELL_LAYOUT`, which a new cause changes. */
  readonly cells: string;
  /** New at each start. */
  readonly instance: string;
  /** The highest so far. */
  readonly serial: number;
  readonly texts: readonly (readonly [serial: number, text: string])[];
  readonly at: number;
  readonly since: number;
  readonly state: Omit<ProxyState, 'services' | 'splits'>;
  readonly services: readonly number[];
  readonly splits: readonly number[];
  readonly failures: readonly number[];
  readonly inFlight: SentCounts;
  readonly waiting: SentCounts;
  /** It replaces that of the last delta. */
  readonly open: SentStep;
  readonly closed: readonly SentStep[];
  /** The start of the newest step that the dashboard still lacks. */
  readonly unsentAt?: number;
}

export type SentCounts = readonly (readonly [key: number, count: number])[];

export interface SentStep {
  readonly at: number;
  readonly series: readonly number[];
  /** In base64. */
  readonly words: string;
}
