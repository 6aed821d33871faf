import { OPENING } from '../budget/usage.ts';
import { DRAIN_GRACE_MS } from './limits.ts';
import type { PrereadParser } from './preread-parser.ts';
import type { Transport, TransportHandler } from './transport.ts';

/** The memory that a buffer takes besides its contents. */
const BUFFER_BYTES = 256;

/** A connection whose first bytes must be read before we know how to serve it. */
export class Preread implements TransportHandler {
  usage = OPENING;
  heldBytes = 0;
  /** The proxy has closed the connection. */
  isDestroyed = false;
  readonly #transport: Transport;
  /** Set while it reads. */
  #parse: ((bytes: Buffer) => void) | undefined = undefined;
  #chunks: Buffer[] = [];
  #missing = 0;
  #deadline = Infinity;
  #graceEnds = Infinity;

  constructor(transport: Transport) {
    this.#transport = transport;
  }

  /**
   * Calls `next` with the transport paused. The bytes that the parser did not consume are still to be read from it.
   * Closes the connection instead if the bytes are malformed, late or incomplete.
   */
  read<T>(parse: PrereadParser<T>, timeoutMs: number, next: (value: T) => void, onMalformed?: () => void): void {
    this.#parse = (bytes): void => {
      const result = parse(bytes);
      if (result === 'malformed') {
        this.#parse = undefined;
        onMalformed?.();
        return this.destroy();
      }
      if ('needs' in result) {
        this.#chunks = [Buffer.from(bytes)];
        this.heldBytes = bytes.length;
        this.#missing = result.needs - bytes.length;
        return;
      }
      this.#parse = undefined;
      this.#chunks = [];
      this.#transport.pause();
      if (result.consumed < bytes.length) this.#transport.unread(bytes.subarray(result.consumed));
      next(result.value);
    };
    this.#deadline = performance.now() + timeoutMs;
    this.#transport.read(this);
  }

  onData(chunk: Buffer): void {
    this.heldBytes += chunk.length + BUFFER_BYTES;
    if ((this.#missing -= chunk.length) > 0) this.#chunks.push(Buffer.from(chunk));
    else this.#parse?.(this.#chunks.length === 0 ? chunk : Buffer.concat([...this.#chunks, chunk]));
  }

  onEnd(): void {
    if (this.#parse) this.destroy();
  }

  onDrain(): void {}

  onClose(): void {}

  drain(): void {
    this.#graceEnds = Math.min(this.#graceEnds, performance.now() + DRAIN_GRACE_MS);
  }

  sweep(nowMs: number): void {
    if (this.#parse && nowMs >= Math.min(this.#deadline, this.#graceEnds)) this.destroy();
  }

  destroy(): void {
    this.isDestroyed = true;
    this.#transport.close();
  }
}
