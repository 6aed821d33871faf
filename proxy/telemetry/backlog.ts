const WAITING = 0;
const DROPPED = 1;

/**
 * What waits to leave the process, over all threads, and what was dropped instead. Workers consult it before they post,
 * so no later queue can grow.
 */
export class Backlog {
  readonly memory: SharedArrayBuffer;
  readonly #cells: BigInt64Array;

  constructor(memory: SharedArrayBuffer = new SharedArrayBuffer(2 * BigInt64Array.BYTES_PER_ELEMENT)) {
    this.memory = memory;
    this.#cells = new BigInt64Array(memory);
  }

  /** Spans, or bytes of the access log. */
  get waiting(): number {
    return Number(Atomics.load(this.#cells, WAITING));
  }

  /** Spans, or lines of the access log. */
  get dropped(): number {
    return Number(Atomics.load(this.#cells, DROPPED));
  }

  /** Returns how much waits now. */
  add(amount: number): number {
    return Number(Atomics.add(this.#cells, WAITING, BigInt(amount))) + amount;
  }

  release(amount: number): void {
    this.add(-amount);
  }

  drop(count: number): void {
    Atomics.add(this.#cells, DROPPED, BigInt(count));
  }
}
