import { JsonLines } from './json-lines.ts';
import { LoggedHeaders } from './logged-headers.ts';

/** How much may wait for the reader, over all workers. */
export const MAX_BACKLOG_BYTES = 4 * 1024 * 1024;
/** Lines are made this many at a time, while their code is in the processor's cache. */
const GROUP_ENTRIES = 32;
/** Each batch wakes the main thread and one of the thread pool, which costs as much as a hundred lines. */
const BATCH_BYTES = 448 * 1024;
const SHARED_BYTES = 512 * 1024;
const BATCH_MS = 50;

const WAITING = 0;
const DROPPED = 1;

/** The size of the lines that wait to be written. Workers check it before they post, so no queue can grow. */
export class LogBacklog {
  readonly memory: SharedArrayBuffer;
  readonly #cells: BigInt64Array;

  constructor(memory: SharedArrayBuffer = new SharedArrayBuffer(2 * BigInt64Array.BYTES_PER_ELEMENT)) {
    this.memory = memory;
    this.#cells = new BigInt64Array(memory);
  }

  get isFull(): boolean {
    return Atomics.load(this.#cells, WAITING) >= MAX_BACKLOG_BYTES;
  }

  get droppedLines(): number {
    return Number(Atomics.load(this.#cells, DROPPED));
  }

  add(bytes: number): void {
    Atomics.add(this.#cells, WAITING, BigInt(bytes));
  }

  /** The batch has been written or dropped. Its worker may use the memory again, which it sees by the first byte. */
  release(batch: Uint8Array): void {
    Atomics.store(batch, 0, 0);
    this.add(-batch.length);
  }

  drop(lines: number): void {
    Atomics.add(this.#cells, DROPPED, BigInt(lines));
  }
}

/** Something that has ended. */
export interface Entry {
  /** Writes the fields of its line. */
  writeTo(line: JsonLines): void;
}

/** A worker's end of the access log. It posts whole lines in batches to the main thread, which alone writes. */
export class AccessLog {
  readonly requestHeaders: LoggedHeaders | undefined;
  readonly responseHeaders: LoggedHeaders | undefined;
  readonly #backlog: LogBacklog;
  readonly #post: (lines: Uint8Array) => void;
  #entries: Entry[] = [];
  readonly #batch = new JsonLines();
  /** Spares the main thread a new buffer for each batch, which would make it collect its whole heap again and again. */
  readonly #shared = new Uint8Array(new SharedArrayBuffer(SHARED_BYTES));
  #timer: NodeJS.Timeout | undefined = undefined;

  constructor(
    backlog: LogBacklog,
    post: (lines: Uint8Array) => void,
    { request, response }: Readonly<Record<'request' | 'response', readonly string[]>>,
  ) {
    this.requestHeaders = request.length > 0 ? new LoggedHeaders('requestHeaders', request) : undefined;
    this.responseHeaders = response.length > 0 ? new LoggedHeaders('responseHeaders', response) : undefined;
    this.#backlog = backlog;
    this.#post = post;
  }

  /** The line is made after this returns, so it can show the proxy's own response. One that would be dropped is never made. */
  add(entry: Entry): void {
    if (this.#backlog.isFull) return this.#backlog.drop(1);
    if (this.#entries.length >= GROUP_ENTRIES) this.#makeLines();
    if (this.#batch.length >= BATCH_BYTES) this.flush();
    this.#entries.push(entry);
    this.#timer ??= setTimeout(() => this.flush(), BATCH_MS);
  }

  /** Call it before the snapshot changes, since lines name parts of it. */
  flush(): void {
    clearTimeout(this.#timer);
    this.#timer = undefined;
    this.#makeLines();
    if (this.#batch.length === 0) return;
    const lines = this.#batch.take();
    this.#backlog.add(lines.length);
    if (lines.length > SHARED_BYTES || Atomics.load(this.#shared, 0) !== 0) return this.#post(lines.slice());
    this.#shared.set(lines);
    this.#post(this.#shared.subarray(0, lines.length));
  }

  #makeLines(): void {
    for (const entry of this.#entries) {
      this.#batch.beginLine();
      entry.writeTo(this.#batch);
      this.#batch.endLine();
    }
    this.#entries = [];
  }
}
