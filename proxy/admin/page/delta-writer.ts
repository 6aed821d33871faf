import { randomUUID } from 'node:crypto';
import { CELL_LAYOUT } from '../../telemetry/recent/tally.ts';
import type { Step } from '../../telemetry/recent/types.ts';
import { REPORT_FORMAT, type DeltaQuery, type ReadingDelta, type SentCounts, type SentStep } from './delta-types.ts';
import type { Reading } from './reading-types.ts';
import { TextTable } from './text-table.ts';
import { withZoneCounts, zoneSeriesOf } from './zone-counts.ts';

/** After this long without a question, no dashboard is likely to be running. */
const KEEP_TEXTS_MS = 60_000;

/** The newest first, so that a dashboard soon knows what is happening now. */
function newestWithin(steps: readonly Step[], maxBytes: number): Step[] {
  const newest: Step[] = [];
  let bytes = 0;
  for (const step of steps.toReversed()) {
    newest.push(step);
    if ((bytes += step.words.byteLength) >= maxBytes) break;
  }
  return newest;
}

/** Answers any number of dashboards, and keeps nothing for each. It adds up no step: they do. */
export class DeltaWriter {
  readonly #instance = randomUUID();
  readonly #serials = new TextTable<string, number>();
  #serial = 0;
  /** It frees all texts, as a delta that used none would. */
  readonly #expiry: NodeJS.Timeout;

  constructor(keepMs = KEEP_TEXTS_MS) {
    this.#expiry = setTimeout(() => this.#serials.endDelta(), keepMs).unref();
  }

  write({ at, since, state, steps, failures, inFlight, waiting }: Reading, query: DeltaQuery): ReadingDelta {
    this.#expiry.refresh();
    const has = query.instance === this.#instance ? query : { serial: 0, steps: [] as number[] };
    const refer = (text: string): number => this.#serials.use(text) ?? this.#serials.add(text, ++this.#serial);
    const sendEach = (values: readonly object[]): number[] => values.map((value) => refer(JSON.stringify(value)));
    const sendCounts = (counts: ReadonlyMap<string, number>): SentCounts =>
      [...counts].map(([key, count]) => [refer(key), count]);
    const sides = zoneSeriesOf(state);
    const sendStep = (step: Step): SentStep => {
      const { series, words } = withZoneCounts(step, sides);
      const bytes = Buffer.from(words.buffer, words.byteOffset, words.byteLength);
      return { at: step.at, series: series.map(({ key }) => refer(key)), words: bytes.toString('base64') };
    };
    const lacking = steps.slice(0, -1).filter((step) => !has.steps.includes(step.at));
    const closed = newestWithin(lacking, query.maxBytes);
    const { services, splits, ...rest } = state;
    const referring = {
      services: sendEach(services),
      splits: sendEach(splits),
      failures: sendEach(failures),
      inFlight: sendCounts(inFlight),
      waiting: sendCounts(waiting),
      open: sendStep(steps.at(-1)!),
      closed: closed.map(sendStep),
    };
    const texts: [number, string][] = [];
    this.#serials.endDelta((text, serial) => serial > has.serial && texts.push([serial, text]));
    return {
      format: REPORT_FORMAT,
      cells: CELL_LAYOUT,
      instance: this.#instance,
      serial: this.#serial,
      texts,
      at,
      since,
      state: rest,
      ...referring,
      unsentAt: lacking.at(-1 - closed.length)?.at,
    };
  }
}
