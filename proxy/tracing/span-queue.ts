import type { FinishedRequest } from './finished.ts';
import { MAX_WAITING_SPANS } from './limits.ts';

/** Small, since the batches of all workers take room in one backlog. */
const BATCH_REQUESTS = 64;
const BATCH_MS = 250;

const WAITING = 0;
const DROPPED = 1;

/** Counts the spans that wait in any thread. Workers take their room here first, so no later queue can grow. */
export class SpanBacklog {
  readonly memory: SharedArrayBuffer;
  readonly #cells: BigInt64Array;

  constructor(memory: SharedArrayBuffer = new SharedArrayBuffer(2 * BigInt64Array.BYTES_PER_ELEMENT)) {
    this.memory = memory;
    this.#cells = new BigInt64Array(memory);
  }

  get waiting(): number {
    return Number(Atomics.load(this.#cells, WAITING));
  }

  get dropped(): number {
    return Number(Atomics.load(this.#cells, DROPPED));
  }

  /** Has room for all of them, or drops all of them. */
  take(spans: number): boolean {
    if (Number(Atomics.add(this.#cells, WAITING, BigInt(spans))) + spans <= MAX_WAITING_SPANS) return true;
    this.release(spans);
    this.drop(spans);
    return false;
  }

  release(spans: number): void {
    Atomics.sub(this.#cells, WAITING, BigInt(spans));
  }

  drop(spans: number): void {
    Atomics.add(this.#cells, DROPPED, BigInt(spans));
  }
}

/** A worker's end of the export. It posts batches as JSON, which the main thread passes on unread. */
export class SpanQueue {
  readonly backlog: SpanBacklog;
  readonly #post: (batch: string) => void;
  #batch: FinishedRequest[] = [];
  #timer: NodeJS.Timeout | undefined = undefined;

  constructor(backlog: SpanBacklog, post: (batch: string) => void) {
    this.backlog = backlog;
    this.#post = post;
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
