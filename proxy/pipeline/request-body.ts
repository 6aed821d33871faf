import type { Headers, Upstream } from '../exchange.ts';

/** A larger body is streamed without a copy, so its request cannot be sent twice. */
const MAX_REPLAY_BYTES = 64 * 1024;

/** Carries a request's body to its backend. It holds what arrives before there is one, or a second try may need. */
export class RequestBody {
  ended = false;
  /** All that has arrived is still held. */
  replayable = true;
  #chunks: Buffer[] | undefined = undefined;
  #bytes = 0;
  #trailers: Headers | undefined = undefined;

  data(chunk: Buffer, upstream: Upstream | undefined): boolean {
    this.#bytes += chunk.length;
    if (upstream && this.#bytes > MAX_REPLAY_BYTES) this.forget();
    if (this.replayable) (this.#chunks ??= []).push(Buffer.from(chunk));
    return upstream ? upstream.data(chunk) : this.#bytes < MAX_REPLAY_BYTES;
  }

  end(trailers: Headers | undefined, upstream: Upstream | undefined): void {
    this.ended = true;
    this.#trailers = trailers;
    upstream?.end(trailers);
  }

  /** Returns whether the client may send more. */
  replay(upstream: Upstream): boolean {
    let flowing = true;
    if (this.#chunks) for (const chunk of this.#chunks) flowing = upstream.data(chunk);
    if (this.ended) upstream.end(this.#trailers);
    return flowing && !this.ended;
  }

  forget(): void {
    this.replayable = false;
    this.#chunks = undefined;
  }
}
