export const SHARE_WAIT_MS = 250;
/** For each Service and worker. */
export const MAX_SHARE_WAITERS = 512;
/** The share is written by another thread. */
const POLL_MS = 5;

/** The requests that wait for their replica to get any share of a Service's limit. */
export class ShareQueue {
  readonly #hasShare: () => boolean;
  readonly #waiters: { readonly until: number; readonly wake: () => void }[] = [];

  constructor(hasShare: () => boolean) {
    this.#hasShare = hasShare;
  }

  /** Calls back once, in order of arrival: when there is a share, or the time is up. `false`: the queue is full. */
  join(wake: () => void): boolean {
    if (this.#waiters.length >= MAX_SHARE_WAITERS) return false;
    if (this.#waiters.push({ until: performance.now() + SHARE_WAIT_MS - POLL_MS, wake }) === 1) this.#pollSoon();
    return true;
  }

  #pollSoon(): void {
    setTimeout(() => {
      const now = this.#hasShare() ? Infinity : performance.now();
      const due = this.#waiters.splice(0, this.#waiters.findLastIndex(({ until }) => until <= now) + 1);
      if (this.#waiters.length > 0) this.#pollSoon();
      for (const { wake } of due) wake();
    }, POLL_MS);
  }
}
