import type { Headers, Upstream } from '../http/exchange.ts';
import { withoutHeaders } from '../http/headers.ts';
import type { Mirror } from './mirror.ts';

/** A larger body is streamed without a copy, so its request cannot be sent twice. */
export const MAX_REPLAY_BYTES = 64 * 1024;

/** Passes a request's body to its backend. It keeps a copy until there is a connection, and for another attempt. */
export class RequestBody {
  /** How many have arrived. */
  bytes = 0;
  ended = false;
  /** By `Date.now()`. 0 if it is empty, or has not ended. */
  endedAt = 0;
  /** The client was told to stop sending it. */
  isPaused = false;
  /** All that has arrived is still held. */
  replayable = true;
  /** One buffer, since a body may come a byte at a time, and a buffer for each would cost a hundred times as much. */
  #held: Buffer | undefined = undefined;
  #mirrors: Mirror[] | undefined = undefined;
  /** Without a backend, the client is paused at this length. */
  #pauseAt = MAX_REPLAY_BYTES;
  #isDropped: ((name: string) => boolean) | undefined = undefined;
  #trailers: Headers | undefined = undefined;

  get heldBytes(): number {
    return this.#held?.length ?? 0;
  }

  /** Only while it is `replayable`. */
  get held(): Buffer {
    return this.#held?.subarray(0, this.bytes) ?? Buffer.alloc(0);
  }

  /** Lets this much arrive before there is a backend. Returns whether a paused client may now send more. */
  holdUpTo(maxBytes: number): boolean {
    this.#pauseAt = Math.max(this.#pauseAt, maxBytes + 1);
    if (!this.isPaused || this.bytes >= this.#pauseAt) return false;
    this.isPaused = false;
    return true;
  }

  /** Some servers merge trailers into the headers. These may have arrived already, while a filter had paused. */
  dropTrailers(isDropped: (name: string) => boolean): void {
    const earlier = this.#isDropped;
    this.#isDropped = earlier ? (name) => earlier(name) || isDropped(name) : isDropped;
    this.#trailers &&= withoutHeaders(this.#trailers, isDropped);
  }

  data(chunk: Buffer, upstream: Upstream | undefined): boolean {
    this.bytes += chunk.length;
    if (this.#mirrors) for (const mirror of this.#mirrors) mirror.copyData(chunk);
    if (upstream && this.bytes > MAX_REPLAY_BYTES) this.forget();
    if (this.replayable) this.#hold(chunk);
    this.isPaused = upstream ? !upstream.data(chunk) : this.bytes >= this.#pauseAt;
    return !this.isPaused;
  }

  end(sent: Headers | undefined, upstream: Upstream | undefined): void {
    const trailers = sent && this.#isDropped ? withoutHeaders(sent, this.#isDropped) : sent;
    this.ended = true;
    if (this.bytes > 0) this.endedAt = Date.now();
    this.#trailers = trailers;
    upstream?.end(trailers);
    if (this.#mirrors) for (const mirror of this.#mirrors) mirror.copyEnd(trailers);
  }

  /** Only before the first backend has it, while all of it is still held. */
  copyTo(mirror: Mirror): void {
    (this.#mirrors ??= []).push(mirror);
    if (this.#held) mirror.copyData(this.held);
    if (this.ended) mirror.copyEnd(this.#trailers);
  }

  /** No more of it will arrive. */
  abandon(): void {
    if (this.#mirrors) for (const mirror of this.#mirrors) mirror.cancelUnlessComplete();
  }

  /** Returns whether the client may send more. */
  replay(upstream: Upstream): boolean {
    const flowing = !this.#held || upstream.data(this.held);
    if (this.ended) upstream.end(this.#trailers);
    return flowing && !this.ended;
  }

  forget(): void {
    this.replayable = false;
    this.#held = undefined;
  }

  #hold(chunk: Buffer): void {
    const start = this.bytes - chunk.length;
    if (!this.#held || this.#held.length < this.bytes) {
      const larger = Buffer.allocUnsafe(Math.max(this.bytes, Math.min(2 * start, this.#pauseAt)));
      this.#held?.copy(larger, 0, 0, start);
      this.#held = larger;
    }
    this.#held.set(chunk, start);
  }
}
