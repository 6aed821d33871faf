// When a write fails, Node destroys the socket and loses a reply that has arrived but is not yet read, such as the 413
// of a backend that closed during an upload.
import { Socket, type SocketConstructorOpts } from 'node:net';
import { Duplex } from 'node:stream';
import { bytesJustRead, NARROW_READ_BUFFER } from './read-buffer.ts';

type WriteCallback = (error?: Error | null) => void;

/** A socket that can learn the result of a write before Node does. */
export class BackendSocket extends Socket {
  #intercept: ((callback: WriteCallback) => WriteCallback) | undefined = undefined;

  /**
   * Delays a write's error until `reader` has ended, which happens soon on a dead connection. Until then the socket
   * looks congested. `reader` is this socket, or the TLS socket above it.
   */
  holdWriteErrors(reader: Socket, mayHaveReply: () => boolean): void {
    // A stream has one write in progress at a time.
    let report: WriteCallback;
    const onWritten: WriteCallback = (error) => {
      if (error && !reader.readableEnded && mayHaveReply()) reader.once('end', () => report(error));
      else report(error);
    };
    this.#intercept = (callback): WriteCallback => {
      report = callback;
      return onWritten;
    };
  }

  override _write(chunk: unknown, encoding: BufferEncoding, callback: WriteCallback): void {
    super._write(chunk, encoding, this.#intercept?.(callback) ?? callback);
  }

  override _writev(chunks: { chunk: unknown; encoding: BufferEncoding }[], callback: WriteCallback): void {
    super._writev!(chunks, this.#intercept?.(callback) ?? callback);
  }
}

/**
 * Given a socket, node:tls writes to its descriptor itself. Given this stream, it writes through the socket, which can
 * then hold an error. That costs more, so it is only for connections that carry request bodies.
 */
export class SocketStream extends Duplex {
  readonly socket: BackendSocket;

  constructor(options: SocketConstructorOpts) {
    // If it closed by itself, node:tls would drop what it has not yet delivered.
    super({ autoDestroy: false, readableHighWaterMark: 0 });
    const callback = (length: number): boolean => this.push(Buffer.from(bytesJustRead(length)));
    this.socket = new BackendSocket({ ...options, onread: { buffer: NARROW_READ_BUFFER, callback } });
    this.socket.on('end', () => this.push(null)).on('error', (error) => this.destroy(error));
  }

  override _read(): void {
    this.socket.resume();
  }

  override _writev(chunks: { chunk: Buffer }[], callback: WriteCallback): void {
    this.socket.write(
      chunks.length === 1 ? chunks[0]!.chunk : Buffer.concat(chunks.map(({ chunk }) => chunk)),
      callback,
    );
  }

  override _final(callback: WriteCallback): void {
    this.socket.end(callback);
  }

  override _destroy(error: Error | null, callback: WriteCallback): void {
    this.socket.destroy();
    callback(error);
  }
}
