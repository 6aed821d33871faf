const NEWLINE = 10;

/** Cuts a byte stream into lines. Unlike `readline`, it refuses one that never ends. */
export class LineSplitter {
  readonly #maxBytes: number;
  #parts: Buffer[] = [];
  #bytes = 0;

  constructor(maxBytes: number) {
    this.#maxBytes = maxBytes;
  }

  /** Yields the lines that `chunk` completes, and throws at one that is too long. */
  *push(chunk: Buffer): Generator<string> {
    for (let start = 0; start < chunk.length;) {
      const newline = chunk.indexOf(NEWLINE, start);
      const end = newline < 0 ? chunk.length : newline;
      this.#bytes += end - start;
      if (this.#bytes > this.#maxBytes) throw new Error(`a line is longer than ${this.#maxBytes} bytes`);
      this.#parts.push(chunk.subarray(start, end));
      if (newline < 0) return;
      const line = Buffer.concat(this.#parts).toString();
      this.#parts = [];
      this.#bytes = 0;
      start = newline + 1;
      if (line !== '') yield line;
    }
  }
}
