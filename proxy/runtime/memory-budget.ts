import { totalmem } from 'node:os';
import { getHeapStatistics } from 'node:v8';

/** Of the memory limit. The rest is for code, config, and garbage that waits to be collected. */
export const BUDGET_PERCENT = 50;
/** Of the budget. The rest stays free for the bodies of those that were let in. */
export const ADMISSION_PERCENT = 90;
/** Of the budget. Beyond it, idle connections make way, or browsers that have long left would push out live clients. */
export const IDLE_PERCENT = 75;
/**
 * A request with an 8 kB head and TLS to its backend. What a connection holds beyond this counts for nothing at the
 * door, so a few heavy ones cannot shut others out.
 */
const USUAL_HELD_BYTES = 96 * 1024;
/** What a new connection may come to hold before it calls `expect`: an unfinished head, and the read that brought it. */
const UNANNOUNCED_BYTES = 128 * 1024;
/** At most half of what is counted lies on the heap, and the heap's stated limit includes its young generation. */
const BUDGET_PER_HEAP = 1.25;
/** However full the budget is, this share of it is taken between two counts. */
const MIN_STEP = 1 / 16;
const WARNING_INTERVAL_MS = 10_000;

export interface Holder {
  /** An estimate of its requests in flight, and of the bytes that wait in it. */
  readonly heldBytes: number;
  /** Its requests' part of that, if it can tell. The rest then counts for nothing at the door. */
  readonly requestBytes?: number;
  /** Asks it to close once that costs its client nothing. A byte stream has no such moment. */
  drain?(): void;
  destroy(): void;
}

interface Account {
  readonly holder: Holder;
  /** What it costs while idle. */
  readonly ownBytes: number;
  heldBytes: number;
  /** What it counts for at the door. */
  usualBytes: number;
  isLeaving: boolean;
}

/** For the thread that asks, as one of `workers`. */
export function budgetBytes(workers: number): number {
  const memory = Math.min(process.constrainedMemory() || Infinity, totalmem());
  return Math.min((memory * BUDGET_PERCENT) / 100 / workers, getHeapStatistics().heap_size_limit * BUDGET_PER_HEAP);
}

/**
 * Keeps the connections of one worker within its share of the memory, since the limits on each would multiply far
 * beyond it. It goes by estimates: the resident size lags behind what is freed, and cannot say who holds it.
 */
export class MemoryBudget {
  readonly #bytes: number;
  readonly #warn: (message: string) => void;
  readonly #accounts = new Map<Holder, Account>();
  #usualBytes = 0;
  /** At the last count, but for the idle ones that are leaving. */
  #stayingBytes = 0;
  /** How much may be taken before it is counted again. */
  #room: number;
  #isCountDue = false;
  #refused = 0;
  #closed = 0;
  #cut = 0;
  #warnedAt = -Infinity;

  constructor(bytes: number, warn: (message: string) => void) {
    this.#bytes = this.#room = bytes;
    this.#warn = warn;
  }

  /** Whether a new connection may come in. */
  admits(): boolean {
    if (this.#usualBytes < (this.#bytes * ADMISSION_PERCENT) / 100) return true;
    this.#refused++;
    return false;
  }

  add(holder: Holder, ownBytes: number): void {
    this.#accounts.set(holder, { holder, ownBytes, heldBytes: 0, usualBytes: ownBytes, isLeaving: false });
    this.#usualBytes += ownBytes;
    this.expect(ownBytes + UNANNOUNCED_BYTES);
  }

  delete(holder: Holder): void {
    const account = this.#accounts.get(holder);
    if (!account) return;
    this.#accounts.delete(holder);
    this.#usualBytes -= account.usualBytes;
  }

  /** A flood can fill the memory between two sweeps. The count runs on a stack of its own, since it cuts connections. */
  expect(bytes: number): void {
    if ((this.#room -= bytes) >= 0 || this.#isCountDue) return;
    this.#isCountDue = true;
    process.nextTick(() => this.#count());
  }

  sweep(nowMs: number): void {
    this.#count();
    this.#dismissIdle();
    if (this.#closed + this.#refused + this.#cut === 0 || nowMs - this.#warnedAt < WARNING_INTERVAL_MS) return;
    this.#warn(
      `short of memory: closed ${this.#closed} idle connections, refused ${this.#refused} new ones and cut the ` +
        `${this.#cut} that held the most; raise the memory limit or add replicas`,
    );
    this.#warnedAt = nowMs;
    this.#closed = this.#refused = this.#cut = 0;
  }

  #count(): void {
    let room = this.#bytes;
    this.#isCountDue = false;
    this.#usualBytes = this.#stayingBytes = 0;
    for (const account of this.#accounts.values()) {
      const { heldBytes, requestBytes = heldBytes } = account.holder;
      account.heldBytes = heldBytes;
      account.usualBytes = account.ownBytes + Math.min(requestBytes, USUAL_HELD_BYTES);
      room -= account.ownBytes + heldBytes;
      this.#usualBytes += account.usualBytes;
      if (heldBytes > 0 || !account.isLeaving) this.#stayingBytes += account.ownBytes + heldBytes;
    }
    if (room < 0) this.#free(-room);
    this.#room = Math.max(room, this.#bytes * MIN_STEP);
  }

  /** The oldest go first. */
  #dismissIdle(): void {
    let excess = this.#stayingBytes - (this.#bytes * IDLE_PERCENT) / 100;
    for (const account of this.#accounts.values()) {
      if (excess <= 0) return;
      if (account.heldBytes > 0 || account.isLeaving || !account.holder.drain) continue;
      excess -= account.ownBytes;
      account.isLeaving = true;
      account.holder.drain();
      this.#closed++;
    }
  }

  /** Of equals the newest goes, so that a flood does not push out the streams that were there before it. */
  #free(bytes: number): void {
    const heaviestLast = [...this.#accounts.values()].sort((a, b) => a.heldBytes - b.heldBytes);
    for (let freed = 0; freed < bytes; this.#cut++) {
      const { holder, ownBytes, heldBytes } = heaviestLast.pop()!;
      freed += ownBytes + heldBytes;
      this.#stayingBytes -= ownBytes + heldBytes;
      this.delete(holder);
      holder.destroy();
    }
  }
}
