import { writeSync } from 'node:fs';
import { nonBlocking } from './non-blocking.ts';

/** The buffer for a slow reader. Above it the oldest lines are dropped, since the last tell why a process ended. */
export const MAX_LOG_BACKLOG_BYTES = 2 ** 20;
/** How long a process that is ending waits for the reader. */
const LOG_EXIT_WAIT_MS = 1000;
const RETRY_MS = 10;

/**
 * Writes each line at once if the reader has room, so that even a crash loses none, and else keeps it for later.
 * `process.stderr` would not do: its queue has no bound, keeps the process from ending, and is lost by `process.exit`.
 */
class StandardError {
  readonly #fd = nonBlocking(process.stderr.fd);
  readonly #lines: Buffer[] = [];
  #bytes = 0;
  #dropped = 0;
  /** What is left of the line that is being written. */
  #rest: Buffer = Buffer.alloc(0);
  #retry: NodeJS.Timeout | undefined;

  constructor() {
    process.on('exit', () => this.#finish());
  }

  write(line: string): void {
    this.#lines.push(Buffer.from(line));
    this.#bytes += this.#lines.at(-1)!.length;
    for (; this.#bytes > MAX_LOG_BACKLOG_BYTES && this.#lines.length > 1; this.#dropped++) this.#takeOldest();
    if (!this.#retry) this.#keepWriting();
  }

  #keepWriting(): void {
    this.#retry = this.#flush() ? undefined : setTimeout(() => this.#keepWriting(), RETRY_MS).unref();
  }

  #finish(): void {
    const deadline = performance.now() + LOG_EXIT_WAIT_MS;
    const never = new Int32Array(new SharedArrayBuffer(4));
    while (!this.#flush() && performance.now() < deadline) Atomics.wait(never, 0, 0, 1);
  }

  /** False if the reader has no room for all. */
  #flush(): boolean {
    while (this.#rest.length > 0 || this.#lines.length > 0) {
      if (this.#rest.length === 0) this.#rest = this.#dropped > 0 ? this.#droppedNotice() : this.#takeOldest();
      try {
        this.#rest = this.#rest.subarray(writeSync(this.#fd, this.#rest));
      } catch (error) {
        if ((error as NodeJS.ErrnoException).code === 'EAGAIN') return false;
        // The reader has gone or the disk is full, and there is nowhere to say so.
        this.#rest = Buffer.alloc(0);
      }
    }
    return true;
  }

  #takeOldest(): Buffer {
    const line = this.#lines.shift()!;
    this.#bytes -= line.length;
    return line;
  }

  #droppedNotice(): Buffer {
    const entry = { level: 'warn', time: new Date(), lines: this.#dropped, msg: 'lines of this log were dropped' };
    this.#dropped = 0;
    return Buffer.from(`${JSON.stringify(entry)}\n`);
  }
}

let shared: StandardError | undefined;

/** One for the process, so that lines stay whole and in order. */
export function standardError(): StandardError {
  return (shared ??= new StandardError());
}
