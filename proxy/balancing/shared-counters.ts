// An endpoint's health is a set of these flags, each raised and cleared by its own detector.
export const HEALTHY = 0;
/** A connection timed out, and no probe has confirmed it yet. */
export const SUSPECT = 1;
export const DOWN = 2;
export const EJECTED = 4;
export const FAILING_CHECKS = 8;

/** For Services, clusters and endpoints together. A slot takes memory only once it is used. */
export const COUNTER_SLOTS = 2 ** 20;

const IN_FLIGHT = 0;
// An endpoint's other cells.
const HEALTH = 1;
const FAILURE_STREAK = 2;
const PASSED_CHECK = 3;
const ANSWERS = 4;
const LAST_FAILED = 5;
// A Service's other cells, for a limit with `scope: Gateway`.
const PEAK = 1;
const REFUSED = 2;
const SHARE = 3;
const CELLS = 6;

/**
 * Each slot also has wide cells, seen as floats or as integers. `estimates.ts` and `zones.ts` lay out those of endpoints and
 * clusters, and `overload/cells.ts` those of Services. They take memory only where a policy uses them.
 */
export const WIDE_FLOATS = 16;
export const WIDE_INTS = 2 * WIDE_FLOATS;

/** A streak stops growing here, so that it cannot overflow. */
const MAX_FAILURE_STREAK = 2 ** 30;

/** Some endpoints, and their requests in flight. */
export interface Load {
  endpoints: number;
  inFlight: number;
}

/** Counts and health that all threads of a replica share. Each Service and each endpoint has a slot, and some clusters do. */
export class SharedCounters {
  readonly memory: SharedArrayBuffer;
  readonly wideMemory: SharedArrayBuffer;
  readonly wideInts: Int32Array;
  readonly wideFloats: Float64Array;
  readonly #cells: Int32Array;

  constructor(
    memory: SharedArrayBuffer = new SharedArrayBuffer(COUNTER_SLOTS * CELLS * 4),
    wideMemory: SharedArrayBuffer = new SharedArrayBuffer(Math.ceil(memory.byteLength / 4 / CELLS) * WIDE_INTS * 4),
  ) {
    this.memory = memory;
    this.wideMemory = wideMemory;
    this.wideInts = new Int32Array(wideMemory);
    this.wideFloats = new Float64Array(wideMemory);
    this.#cells = new Int32Array(memory);
  }

  /** For a slot that no thread is using. Reading a page that was never written does not make it resident. */
  reset(slot: number): void {
    this.#cells.fill(0, slot * CELLS, (slot + 1) * CELLS);
    for (let cell = slot * WIDE_INTS; cell < (slot + 1) * WIDE_INTS; cell++) this.wideInts[cell] &&= 0;
  }

  inFlight(slot: number): number {
    return Atomics.load(this.#cells, slot * CELLS + IN_FLIGHT);
  }

  /** Adds endpoints to `load`. It reads without `Atomics`, which would take ten times as long and be no more exact. */
  addLoad(load: Load, slots: Int32Array, takesUnhealthy: boolean): void {
    const cells = this.#cells;
    const faults = takesUnhealthy ? HEALTHY : ~HEALTHY;
    let { endpoints, inFlight } = load;
    for (let index = 0; index < slots.length; index++) {
      const first = slots[index]! * CELLS;
      if ((cells[first + HEALTH]! & faults) !== 0) continue;
      endpoints++;
      inFlight += cells[first + IN_FLIGHT]!;
    }
    load.endpoints = endpoints;
    load.inFlight = inFlight;
  }

  enter(slot: number): void {
    Atomics.add(this.#cells, slot * CELLS + IN_FLIGHT, 1);
  }

  /** Counts a request only if the count in flight is still `inFlight`. */
  enterAt(slot: number, inFlight: number): boolean {
    return Atomics.compareExchange(this.#cells, slot * CELLS + IN_FLIGHT, inFlight, inFlight + 1) === inFlight;
  }

  /** Never counts past the limit, even for a moment, so no other thread is refused in error. */
  enterBelow(slot: number, limit: number): boolean {
    for (let inFlight = this.inFlight(slot); inFlight < limit; inFlight = this.inFlight(slot)) {
      if (this.enterAt(slot, inFlight)) return true;
    }
    return false;
  }

  /** Like `enterBelow`, for a limit that the main thread moves. It also notes the demand. */
  enterWithinShare(slot: number): boolean {
    for (let inFlight = this.inFlight(slot); inFlight < this.share(slot); inFlight = this.inFlight(slot)) {
      if (!this.enterAt(slot, inFlight)) continue;
      // The main thread lowers the share and then reads the count. Either it sees this entry, or this sees its share.
      if (inFlight < this.share(slot)) {
        const peak = slot * CELLS + PEAK;
        if (inFlight >= Atomics.load(this.#cells, peak)) Atomics.store(this.#cells, peak, inFlight + 1);
        return true;
      }
      this.leave(slot);
    }
    Atomics.add(this.#cells, slot * CELLS + REFUSED, 1);
    return false;
  }

  share(slot: number): number {
    return Atomics.load(this.#cells, slot * CELLS + SHARE);
  }

  setShare(slot: number, share: number): void {
    Atomics.store(this.#cells, slot * CELLS + SHARE, share);
  }

  /** Returns the demand since the last call. */
  takeDemand(slot: number): { peak: number; refused: number } {
    return {
      peak: Atomics.exchange(this.#cells, slot * CELLS + PEAK, 0),
      refused: Atomics.exchange(this.#cells, slot * CELLS + REFUSED, 0),
    };
  }

  leave(slot: number): void {
    Atomics.sub(this.#cells, slot * CELLS + IN_FLIGHT, 1);
  }

  /** Whether its last health check passed. Before the first, it has not. */
  hasPassedCheck(slot: number): boolean {
    return Atomics.load(this.#cells, slot * CELLS + PASSED_CHECK) === 1;
  }

  setPassedCheck(slot: number, passed: boolean): void {
    Atomics.store(this.#cells, slot * CELLS + PASSED_CHECK, Number(passed));
  }

  health(slot: number): number {
    return Atomics.load(this.#cells, slot * CELLS + HEALTH);
  }

  /** Sets a flag. Returns true only to the caller that changed it. */
  raise(slot: number, flag: number): boolean {
    return (Atomics.or(this.#cells, slot * CELLS + HEALTH, flag) & flag) === 0;
  }

  clear(slot: number, flags: number): void {
    Atomics.and(this.#cells, slot * CELLS + HEALTH, ~flags);
  }

  /** The endpoint has sent something. It is not atomic: readers only ask whether `answers` has changed. */
  noteAnswer(slot: number): void {
    this.#cells[slot * CELLS + ANSWERS]!++;
  }

  answers(slot: number): number {
    return Atomics.load(this.#cells, slot * CELLS + ANSWERS);
  }

  /** How many attempts have failed since the last one that succeeded. */
  failures(slot: number): number {
    return Atomics.load(this.#cells, slot * CELLS + FAILURE_STREAK);
  }

  hasLastAttemptFailed(slot: number): boolean {
    return Atomics.load(this.#cells, slot * CELLS + LAST_FAILED) === 1;
  }

  setLastAttemptFailed(slot: number, failed: boolean): void {
    if (failed !== this.hasLastAttemptFailed(slot))
      Atomics.store(this.#cells, slot * CELLS + LAST_FAILED, Number(failed));
  }

  /** Returns the length of the streak. */
  addFailure(slot: number): number {
    const step = Number(this.failures(slot) < MAX_FAILURE_STREAK);
    return Atomics.add(this.#cells, slot * CELLS + FAILURE_STREAK, step) + step;
  }

  endFailures(slot: number): void {
    if (this.failures(slot) > 0) Atomics.store(this.#cells, slot * CELLS + FAILURE_STREAK, 0);
  }
}
