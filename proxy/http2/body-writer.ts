import type { Http2Stream } from 'node:http2';
import { STREAMED, type Headers } from '../exchange.ts';
import { writeFields } from './fields.ts';

/** Writes a body and its trailers to a stream, and holds it to its declared length. */
export class BodyWriter {
  readonly #stream: Http2Stream;
  #remaining: number;

  constructor(stream: Http2Stream, length: number) {
    this.#stream = stream;
    this.#remaining = length;
  }

  /** While true, the stream's `drain` or `close` event is still to come. */
  get congested(): boolean {
    return this.#stream.writableNeedDrain;
  }

  /** Copies a borrowed chunk. False, with nothing written, if it exceeds the declared length. */
  write(chunk: Buffer): boolean {
    if (this.#remaining !== STREAMED) {
      if (chunk.length > this.#remaining) return false;
      this.#remaining -= chunk.length;
    }
    if (chunk.length > 0 && this.#stream.writable) this.#stream.write(Buffer.from(chunk));
    return true;
  }

  /** False if the body fell short. Trailers are sent only on a stream that was opened with `waitForTrailers`. */
  end(trailers: Headers | undefined): boolean {
    const stream = this.#stream;
    if (this.#remaining > 0) return false;
    if (!stream.writable) return true;
    if (trailers) stream.on('wantTrailers', () => stream.sendTrailers(writeFields(trailers)));
    stream.end();
    return true;
  }
}
