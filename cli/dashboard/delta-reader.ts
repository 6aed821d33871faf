import type { DeltaQuery, ReadingDelta, SentCounts, SentStep } from '../../proxy/admin/page/delta-types.ts';
import { sumOf } from '../../proxy/admin/page/groups.ts';
import type { Reading, ServiceState, SplitState } from '../../proxy/admin/page/reading-types.ts';
import { TextTable } from '../../proxy/admin/page/text-table.ts';
import { HISTORY_MS, STEP_MS } from '../../proxy/telemetry/recent/limits.ts';
import { FIRST_ERROR_CELL, REQUESTS_CELL, unpackTallies } from '../../proxy/telemetry/recent/tally.ts';
import type { Failure, Series, Step } from '../../proxy/telemetry/recent/types.ts';
import type { Sums, Text } from './sums.ts';

interface Total {
  readonly at: number;
  requests: number;
  errors: number;
}

const IGNORED = { add: (): number => 0 };

function wordsOf(base64: string): Uint32Array {
  const words = new Uint32Array(Buffer.byteLength(base64, 'base64') / Uint32Array.BYTES_PER_ELEMENT);
  Buffer.from(words.buffer).write(base64, 'base64');
  return words;
}

function totalOf({ at, series, words }: Step): Total {
  const total = { at, requests: 0, errors: 0 };
  const add = (cell: number, count = 1): number =>
    cell === REQUESTS_CELL ? (total.requests += count) : cell >= FIRST_ERROR_CELL ? (total.errors += count) : 0;
  const counted = { add };
  unpackTallies(words, (index) => {
    const kind = series[index]!.series[0];
    return kind === 'service' || kind === 'elsewhere' ? counted : IGNORED;
  });
  return total;
}

/**
 * What to add to the times of a replica that read its clock as `at` while ours went from `from` to `to`. It is whole
 * steps, and 0 for clocks that nearly agree. Without it, one clock that is ahead would push all other traffic out of
 * the window.
 */
function clockShift(at: number, from: number, to: number): number {
  return STEP_MS * Math.trunc((Math.min(Math.max(at, from), to) - at) / STEP_MS);
}

/** Follows the deltas of one start of one proxy. Its closed steps go into the sums, each once. */
export class DeltaReader {
  readonly #replica: string;
  readonly #sums: Sums;
  readonly #texts = new TextTable<number, Text>();
  #instance = '';
  #serial = 0;
  /** These two are by the replica's clock. */
  #closed: number[] = [];
  #openAt = 0;
  /** Of its closed steps. */
  #totals: Total[] = [];
  /** The last. It has only the open step. */
  reading!: Reading;
  /** The start of the newest step that it has not sent yet. */
  unsentAt: number | undefined;

  constructor(replica: string, sums: Sums) {
    this.#replica = replica;
    this.#sums = sums;
  }

  get query(): Omit<DeltaQuery, 'maxBytes'> {
    return { instance: this.#instance, serial: this.#serial, steps: this.#closed };
  }

  /** `delta` answers `query`, and was asked for and received at these times, by `Date.now()`. */
  apply(delta: ReadingDelta, askedAt: number, receivedAt: number): void {
    const shift = clockShift(delta.at, askedAt, receivedAt);
    for (const [serial, text] of delta.texts) this.#texts.add(serial, this.#sums.share(text));
    const textOf = (serial: number): Text => this.#texts.use(serial)!;
    const valuesOf = <T>(serials: readonly number[], parse: (text: string) => T = JSON.parse): T[] =>
      serials.map((serial) => {
        const entry = textOf(serial);
        return (entry.value ??= parse(entry.text)) as T;
      });
    const countsOf = (counts: SentCounts): Map<string, number> =>
      new Map(counts.map(([key, count]) => [textOf(key).text, count]));
    const stepOf = ({ at, series, words }: SentStep): Step => ({
      at: at + shift,
      series: valuesOf(series, (key) => ({ key, series: JSON.parse(key) as Series })),
      words: wordsOf(words),
    });
    // With host networking, a proxy knows itself by its node's name.
    const replica = this.#replica;
    const closed = delta.closed.map(stepOf);
    const reading = {
      at: delta.at + shift,
      since: Math.min(delta.since + shift, this.reading?.since ?? Infinity),
      state: {
        ...delta.state,
        replica,
        services: valuesOf<ServiceState>(delta.services),
        splits: valuesOf<SplitState>(delta.splits),
      },
      steps: [stepOf(delta.open)],
      failures: valuesOf<Failure>(delta.failures).map((failure) => ({ ...failure, at: failure.at + shift, replica })),
      inFlight: countsOf(delta.inFlight),
      waiting: countsOf(delta.waiting),
    };
    // A proxy whose clock is set back forgets its history, and uses the same times again.
    if (delta.open.at < this.#openAt) {
      closed.push(...this.reading.steps);
      this.#closed = [];
    }
    for (const step of closed) this.#sums.addClosed(step);
    this.#totals = [...this.#totals, ...closed.map(totalOf)].filter(({ at }) => at > reading.at - HISTORY_MS);
    this.#closed = [...this.#closed, ...delta.closed.map(({ at }) => at)].filter(
      (at) => at > delta.open.at - HISTORY_MS,
    );
    this.#openAt = delta.open.at;
    this.#instance = delta.instance;
    this.#serial = delta.serial;
    this.#texts.endDelta();
    this.reading = reading;
    this.unsentAt = delta.unsentAt && delta.unsentAt + shift;
  }

  trafficSince(from: number): { requests: number; errors: number } {
    const totals = [...this.#totals, ...this.reading.steps.map(totalOf)].filter(({ at }) => at >= from);
    return { requests: sumOf(totals, ({ requests }) => requests), errors: sumOf(totals, ({ errors }) => errors) };
  }
}
