import type { Backlog } from './backlog.ts';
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

/** The batch has been written or dropped. Its worker may use the memory again, which it sees by the first byte. */
export function releaseBatch(backlog: Backlog, batch: Uint8Array): void {
  Atomics.store(batch, 0, 0);
  backlog.release(batch.length);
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
  readonly #backlog: Backlog;
  readonly #post: (lines: Uint8Array) => void;
  #entries: Entry[] = [];
  readonly #batch = new JsonLines();
  /** Spares the main thread a new buffer for each batch, which would make it collect its whole heap again and again. */
  readonly #shared = new Uint8Array(new SharedArrayBuffer(SHARED_BYTES));
  #timer: NodeJS.Timeout | undefined = undefined;

  constructor(
    backlog: Backlog,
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
    if (this.#backlog.waiting >= MAX_BACKLOG_BYTES) return this.#backlog.drop(1);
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
