import type { Backlog } from '../telemetry/backlog.ts';
import type { FinishedRequest } from './finished.ts';
import { MAX_WAITING_SPANS } from './limits.ts';

/** About 70 requests. It is small, since the batches of all workers take room in one backlog. */
const BATCH_BYTES = 64 * 1024;
const BATCH_MS = 250;

/** A worker's end of the export. It posts batches of JSON lines, which the main thread passes on unread. */
export class SpanQueue {
  readonly backlog: Backlog;
  readonly #post: (batch: string) => void;
  /** Objects or strings would wait long enough to reach V8's old generation, and cause full collections. */
  readonly #batch = Buffer.allocUnsafeSlow(BATCH_BYTES);
  #length = 0;
  #timer: NodeJS.Timeout | undefined = undefined;

  constructor(backlog: Backlog, post: (batch: string) => void) {
    this.backlog = backlog;
    this.#post = post;
  }

  /** Takes room in the backlog for all of them, or drops all of them. */
  reserve(spans: number): boolean {
    const { backlog } = this;
    if (backlog.add(spans) <= MAX_WAITING_SPANS) return true;
    backlog.release(spans);
    backlog.drop(spans);
    return false;
  }

  /** Its spans have their room in the backlog. */
  add(request: FinishedRequest): void {
    const line = `${JSON.stringify(request)}\n`;
    const bytes = Buffer.byteLength(line);
    if (this.#length + bytes > BATCH_BYTES) this.flush();
    if (bytes > BATCH_BYTES) return this.#post(line);
    this.#length += this.#batch.write(line, this.#length);
    this.#timer ??= setTimeout(() => this.flush(), BATCH_MS);
  }

  flush(): void {
    clearTimeout(this.#timer);
    this.#timer = undefined;
    if (this.#length > 0) this.#post(this.#batch.toString('utf8', 0, this.#length));
    this.#length = 0;
  }
}
