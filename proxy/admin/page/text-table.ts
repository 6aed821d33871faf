/** What one end knows of the texts of deltas. Both ends keep only those that the last delta used. */
export class TextTable<Key, Value> {
  readonly #entries = new Map<Key, { readonly value: Value; usedIn: number }>();
  #delta = 0;

  add(key: Key, value: Value): Value {
    this.#entries.set(key, { value, usedIn: this.#delta });
    return value;
  }

  use(key: Key): Value | undefined {
    const entry = this.#entries.get(key);
    if (entry) entry.usedIn = this.#delta;
    return entry?.value;
  }

  /** Visits what this delta has used, and drops the rest. */
  endDelta(visit?: (key: Key, value: Value) => void): void {
    this.#entries.forEach(({ value, usedIn }, key) => {
      if (usedIn === this.#delta) visit?.(key, value);
      else this.#entries.delete(key);
    });
    this.#delta++;
  }
}
