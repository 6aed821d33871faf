// One filter's leaky buckets, in memory of a fixed size that all workers share. It is a set-associative cache: a seeded
// hash of the key chooses a set, and more bits of it are the tag that finds the key's slot there.
//
// A new key takes the slot with the lowest level, so a flood of keys forgets only buckets that are about as empty as its
// own. A key that has been refused keeps its slot while it is over its limit. If all of a set's keys are, new keys share
// the set's overflow bucket.
//
// Each set has a lock, which is held for a few loads and stores.
import { randomFillSync } from 'node:crypto';
import { halfSipHash } from './half-siphash.ts';
import { drained, waitMs, type Rate } from './leaky-bucket.ts';

/** A set's first slot holds its lock in place of a tag, and its overflow bucket. */
const SLOTS = 8;
export const KEYS_PER_SET = SLOTS - 1;
/** A tag, a level, and the time of that level. */
export const SET_BYTES = SLOTS * (4 + 8 + 8);
const SEED_BYTES = 8;

/** The lowest bit of a tag. */
const REFUSED = 1;
const [FREE, HELD, AWAITED] = [0, 1, 2];

const digest = new Int32Array(2);

/** `sets` is a power of two. The system gives it pages only as they are written. */
export function allocateTable(sets: number): SharedArrayBuffer {
  const memory = new SharedArrayBuffer(SEED_BYTES + sets * SET_BYTES);
  randomFillSync(new Uint8Array(memory, 0, SEED_BYTES));
  return memory;
}

/** One thread's view of a table. Times are those of `performance.now()`, which threads share. */
export class BucketTable {
  readonly #seed: Int32Array;
  readonly #tags: Int32Array;
  readonly #buckets: Float64Array;
  readonly #mask: number;
  /** Of the key that is being looked up: the first slot of its set, and its tag. */
  #set = 0;
  #tag = 0;

  constructor(memory: SharedArrayBuffer) {
    const sets = (memory.byteLength - SEED_BYTES) / SET_BYTES;
    this.#seed = new Int32Array(memory, 0, 2);
    this.#tags = new Int32Array(memory, SEED_BYTES, sets * SLOTS);
    this.#buckets = new Float64Array(memory, SEED_BYTES + this.#tags.byteLength);
    this.#mask = sets - 1;
  }

  /** Counts a request and returns 0, or refuses it and returns the time until there is room. */
  take(key: string, rate: Rate, now: number): number {
    const slot = this.#lockAndFind(key) ?? this.#insert(rate, now);
    const level = this.#levelOf(slot, rate, now);
    const wait = waitMs(level, rate);
    if (wait > 0) this.#markRefused(slot);
    else this.#write(slot, level + 1, Math.max(now, this.#buckets[2 * slot + 1]!));
    this.#unlock();
    return wait;
  }

  /** For a rate of 0. Counts a request and returns what takes it out again, or refuses it. */
  hold(key: string, rate: Rate): (() => void) | undefined {
    const slot = this.#lockAndFind(key) ?? this.#insert(rate, 0);
    const level = this.#buckets[2 * slot]!;
    if (level >= rate.burst) this.#markRefused(slot);
    else this.#write(slot, level + 1, 0);
    this.#unlock();
    if (level >= rate.burst) return undefined;
    return () => {
      // Another key may have taken the slot.
      if (this.#lockAndFind(key) === slot || slot === this.#set)
        this.#write(slot, Math.max(0, this.#buckets[2 * slot]! - 1), 0);
      this.#unlock();
    };
  }

  /** What `take` would return. It changes nothing. */
  peek(key: string, rate: Rate, now: number): number {
    const slot = this.#lockAndFind(key) ?? this.#victim(rate, now);
    const isNew = slot !== this.#set && !this.#holdsKey(slot);
    const wait = isNew ? 0 : waitMs(this.#levelOf(slot, rate, now), rate);
    this.#unlock();
    return wait;
  }

  /** For a count that is kept elsewhere. Refuses as `take` does if the key is known to be over its limit, else returns 0. */
  check(key: string, rate: Rate, now: number): number {
    const slot = this.#lockAndFind(key);
    const wait = slot === undefined ? 0 : waitMs(this.#levelOf(slot, rate, now), rate);
    if (wait > 0) this.#markRefused(slot!);
    this.#unlock();
    return wait;
  }

  /** For a count that is kept elsewhere. Copies what came of a request that met `level` there, and returns as `take` does. */
  copy(key: string, rate: Rate, time: number, level: number): number {
    const slot = this.#lockAndFind(key) ?? this.#insert(rate, time);
    const wait = waitMs(level, rate);
    if (slot !== this.#set) this.#write(slot, wait > 0 ? level : level + 1, time);
    if (wait > 0) this.#markRefused(slot);
    this.#unlock();
    return wait;
  }

  #lockAndFind(key: string): number | undefined {
    halfSipHash(this.#seed, key, digest);
    const tags = this.#tags;
    const set = (this.#set = (digest[0]! & this.#mask) * SLOTS);
    // An unused slot's tag is 0.
    this.#tag = digest[1]! & ~REFUSED || 2;
    if (Atomics.compareExchange(tags, set, FREE, HELD) !== FREE) {
      while (Atomics.exchange(tags, set, AWAITED) !== FREE) Atomics.wait(tags, set, AWAITED);
    }
    for (let slot = set + 1; slot < set + SLOTS; slot++) if (this.#holdsKey(slot)) return slot;
    return undefined;
  }

  #unlock(): void {
    if (Atomics.exchange(this.#tags, this.#set, FREE) === AWAITED) Atomics.notify(this.#tags, this.#set, 1);
  }

  #holdsKey(slot: number): boolean {
    return (this.#tags[slot]! & ~REFUSED) === this.#tag;
  }

  /** The slot that a new key would get. */
  #victim(rate: Rate, now: number): number {
    let victim = this.#set;
    let lowest = Infinity;
    for (let slot = this.#set + 1; slot < this.#set + SLOTS && lowest > 0; slot++) {
      const level = this.#levelOf(slot, rate, now);
      if (level >= lowest || (this.#tags[slot]! & REFUSED && waitMs(level, rate) > 0)) continue;
      victim = slot;
      lowest = level;
    }
    return victim;
  }

  #insert(rate: Rate, now: number): number {
    const slot = this.#victim(rate, now);
    if (slot === this.#set) return slot;
    this.#tags[slot] = this.#tag;
    this.#write(slot, 0, now);
    return slot;
  }

  #markRefused(slot: number): void {
    if (slot !== this.#set) this.#tags[slot] = this.#tag | REFUSED;
  }

  #levelOf(slot: number, rate: Rate, now: number): number {
    return drained(this.#buckets[2 * slot]!, now - this.#buckets[2 * slot + 1]!, rate);
  }

  #write(slot: number, level: number, time: number): void {
    this.#buckets[2 * slot] = level;
    this.#buckets[2 * slot + 1] = time;
  }
}
