/** A seeded source of choices (splitmix32). fast-check's generators cost more than the parsers under test. */
export class Random {
  /** A generator was told to break a rule, so its input need not be accepted. */
  flawed = false;
  readonly #flawChance: number;
  #state: number;

  constructor(seed: number, flawChance = 0) {
    this.#state = seed | 0;
    this.#flawChance = flawChance;
  }

  below(bound: number): number {
    let bits = (this.#state = (this.#state + 0x9e3779b9) | 0);
    bits = Math.imul(bits ^ (bits >>> 16), 0x21f0aaad);
    bits = Math.imul(bits ^ (bits >>> 15), 0x735a2d97);
    return Math.floor((((bits ^ (bits >>> 15)) >>> 0) / 2 ** 32) * bound);
  }

  oneIn(count: number): boolean {
    return this.below(count) === 0;
  }

  pick<T>(choices: ArrayLike<T>): T {
    return choices[this.below(choices.length)]!;
  }

  /** Whether to break a rule at this place. */
  flaw(): boolean {
    const breaks = this.#flawChance > 0 && this.below(1000) < 1000 * this.#flawChance;
    this.flawed ||= breaks;
    return breaks;
  }

  /** `sound`, or now and then one of the others. */
  unlessFlawed<T>(sound: T, flawed: readonly T[]): T {
    return this.flaw() ? this.pick(flawed) : sound;
  }

  repeat(min: number, max: number, part: () => string): string {
    let text = '';
    for (let left = min + this.below(max - min + 1); left > 0; left--) text += part();
    return text;
  }

  text(pieces: ArrayLike<string>, min: number, max: number): string {
    return this.repeat(min, max, () => this.pick(pieces));
  }

  bytes(min: number, max: number): string {
    return this.repeat(min, max, () => String.fromCharCode(this.below(256)));
  }

  /** Ascending places at which to cut an input: a few, or now and then all. */
  cuts(length: number): number[] {
    if (length < 2) return [];
    if (this.oneIn(64)) return Array.from({ length: length - 1 }, (_, index) => index + 1);
    const cuts = [];
    for (let at = 1 + this.below(length - 1); at < length; at += 1 + this.below(length)) cuts.push(at);
    return cuts;
  }
}
