import type { Backlog } from '../telemetry/backlog.ts';
import type { FinishedRequest } from './finished.ts';
import { MAX_WAITING_SPANS } from './limits.ts';

/** Small, since the batches of all workers take room in one backlog. */
const BATCH_REQUESTS = 64;
const BATCH_MS = 250;

/** A worker's end of the export. It posts batches as JSON, which the main thread passes on unread. */
export class SpanQueue {
  readonly backlog: Backlog;
  readonly #post: (batch: string) => void;
  #batch: FinishedRequest[] = [];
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
    if (this.#batch.push(request) >= BATCH_REQUESTS) this.flush();
    else this.#timer ??= setTimeout(() => this.flush(), BATCH_MS);
  }

  flush(): void {
    clearTimeout(this.#timer);
    this.#timer = undefined;
    if (this.#batch.length > 0) this.#post(JSON.stringify(this.#batch));
    this.#batch = [];
  }
}
