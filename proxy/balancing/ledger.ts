export const HEALTHY = 0;
/** A connection timed out, and no probe has confirmed it yet. */
export const SUSPECT = 1;
export const DOWN = 2;

export type Health = typeof HEALTHY | typeof SUSPECT | typeof DOWN;

/** Services and endpoints together. Memory is only used for the slots that are. */
export const LEDGER_SLOTS = 2 ** 20;

const IN_FLIGHT = 0;
const HEALTH = 1;
const CELLS = 2;

/** Counts and health that all threads of a replica share. Each Service and each endpoint has a slot. */
export class Ledger {
  readonly memory: SharedArrayBuffer;
  readonly #cells: Int32Array;

  constructor(memory: SharedArrayBuffer = new SharedArrayBuffer(LEDGER_SLOTS * CELLS * 4)) {
    this.memory = memory;
    this.#cells = new Int32Array(memory);
  }

  inFlight(slot: number): number {
    return Atomics.load(this.#cells, slot * CELLS + IN_FLIGHT);
  }

  enter(slot: number): void {
    Atomics.add(this.#cells, slot * CELLS + IN_FLIGHT, 1);
  }

  /** Enters only if the count is still what the caller based its decision on. */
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

  leave(slot: number): void {
    Atomics.sub(this.#cells, slot * CELLS + IN_FLIGHT, 1);
  }

  health(slot: number): Health {
    return Atomics.load(this.#cells, slot * CELLS + HEALTH) as Health;
  }

  setHealth(slot: number, health: Health): void {
    Atomics.store(this.#cells, slot * CELLS + HEALTH, health);
  }

  /** Never improves the health. True for the one caller that ended a healthy spell. */
  worsen(slot: number, health: Health): boolean {
    const cell = slot * CELLS + HEALTH;
    const before =
      health === DOWN
        ? Atomics.exchange(this.#cells, cell, DOWN)
        : Atomics.compareExchange(this.#cells, cell, HEALTHY, health);
    return before === HEALTHY;
  }
}
