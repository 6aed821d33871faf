/** Doubling delays with jitter, so that peers that failed together do not retry together. */
export class Backoff {
  readonly #firstMs: number;
  readonly #maxMs: number;
  #failures = 0;

  constructor(firstMs: number, maxMs: number) {
    this.#firstMs = firstMs;
    this.#maxMs = maxMs;
  }

  nextMs(): number {
    const ceiling = Math.min(this.#maxMs, this.#firstMs * 2 ** this.#failures++);
    return (ceiling * (1 + Math.random())) / 2;
  }

  reset(): void {
    this.#failures = 0;
  }
}
