const PERIOD_MS = 5000;

interface Baseline {
  readonly at: number;
  readonly counts: WeakMap<object, number>;
}

const baseline = (at: number): Baseline => ({ at, counts: new WeakMap() });

/** Turns running counts into those of the last one or two periods. It works only while someone is watching. */
export class RecentTraffic {
  #older = baseline(-Infinity);
  #newer = this.#older;

  /** Call it before each round of `since`. Returns how far back that round looks. */
  advance(now: number): number {
    const age = now - this.#newer.at;
    if (age >= 2 * PERIOD_MS) this.#older = this.#newer = baseline(now);
    else if (age >= PERIOD_MS) [this.#older, this.#newer] = [this.#newer, baseline(now)];
    return now - this.#older.at;
  }

  /** A count that starts again must come with a new `counter`. */
  since(counter: object, count: number): number {
    for (const { counts } of [this.#older, this.#newer]) if (!counts.has(counter)) counts.set(counter, count);
    return (count - this.#older.counts.get(counter)!) >>> 0;
  }
}
