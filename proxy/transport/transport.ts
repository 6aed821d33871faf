// The contract between the proxy and its TCP connections. `network.ts` chooses the implementation.
//
// - A call into a transport never calls its handler before it returns, and is ignored once the transport has closed.
// - A chunk is borrowed: a handler that needs it after `onData` returns copies it.
// - The two directions end separately. A transport closes by itself when both have ended and all is sent.
import type { X509Certificate } from 'node:crypto';
import type { TlsProfile } from './tls-profile.ts';

export interface TransportHandler {
  onData(chunk: Buffer): void;
  /** The peer has ended its direction. This can be a reset in disguise: see `confirmEnd`. */
  onEnd(): void;
  /** The transport is no longer congested. */
  onDrain(): void;
  /** Called once, last, also after `close` and `reset`. */
  onClose(error?: NodeJS.ErrnoException): void;
}

/** One connection, as a stream of bytes in each direction. */
export interface Transport {
  /** `undefined` if the peer reset the connection before it was accepted. */
  readonly remoteAddress: string | undefined;
  /** It uses TLS. */
  readonly secure: boolean;
  /** The peer's, if the handshake has verified one. */
  readonly verifiedCertificate?: X509Certificate | undefined;
  /** It copies what the kernel does not take, so a buffer is free when `write` returns. */
  readonly copiesUnsent?: boolean;
  readonly writable: boolean;
  /** The peer has ended its direction, and all of its bytes were delivered. */
  readonly ended: boolean;
  readonly closed: boolean;
  /** The writer should wait for `onDrain`. */
  readonly congested: boolean;
  /** As far as can be known, the kernel has taken all that was written. */
  readonly flushed: boolean;
  /** Bytes held in this process: read but not delivered, and written but not taken by the kernel. */
  readonly unreadBytes: number;
  readonly unsentBytes: number;
  /** The memory of the kernel's queues while it is paused or congested. 0 at other times, and where it is not known. */
  readonly kernelBytes: number;
  readonly bytesRead: number;
  readonly bytesWritten: number;
  /** For whoever counts connections. Called after `onClose`, even if there is no handler. */
  onClosed: (() => void) | undefined;

  /** Starts or resumes reading, and sends all further events to this handler. */
  read(handler: TransportHandler): void;
  /** Bytes that were already read may still be delivered. */
  pause(): void;
  resume(): void;
  /** Puts bytes back into a paused transport, for its next handler. */
  unread(bytes: Buffer): void;
  /**
   * Text is latin1. A buffer is in use until `unsentBytes` is 0. `false`: it failed at once, and nothing was sent.
   * `more` promises another write or `end` at once, with which the bytes may share a packet.
   */
  write(data: string | Buffer, more?: boolean): boolean;
  /** Like `write`, for a part of `SEND_BUFFER`. A transport has it if it `copiesUnsent`. */
  writeRange?(start: number, end: number, more: boolean): boolean;
  /** Sends FIN after what was written. */
  end(): void;
  /** Closes now. Unsent bytes are lost. */
  close(): void;
  /** Ends, and closes when all is sent, or when the peer has taken nothing for `timeoutMs`. */
  closeWhenSent(timeoutMs?: number): void;
  /** Closes with a TCP reset where that is possible, so that the peer cannot take what it got for complete. */
  reset(): void;

  /** After `onEnd`: calls back later, unless the end was really a reset. Then `onClose` is called instead. */
  confirmEnd(onConfirmed: () => void): void;
  /** Finds a reset while nothing is being read. It also finds a FIN that is within `readAheadBytes` of unread data. */
  probe(readAheadBytes?: number): void;
  /** Whether the peer has taken some of the waiting bytes since the last call. Costly: ask only if it seems stalled. */
  isPeerReading(nowMs: number): boolean;
  /**
   * From now on, if a write fails while `mayHaveReply()`, what has arrived is delivered before `onClose`. Only for a
   * dialled transport, which with TLS needs the option `uploads`.
   */
  holdWriteErrors(mayHaveReply: () => boolean): void;
}

export interface ListenOptions {
  readonly port: number;
  /** `undefined`: all interfaces. */
  readonly host: string | undefined;
  readonly reusePort: boolean;
}

export interface DialOptions {
  readonly host: string;
  readonly port: number;
  readonly tls?: TlsProfile | undefined;
  readonly alpn?: 'h2' | 'http/1.1' | undefined;
  /** Read into `NARROW_READ_BUFFER`. */
  readonly narrow?: boolean;
  /** `holdWriteErrors` may be called. With TLS this makes every read and write cost more. */
  readonly uploads?: boolean;
  /** The connection does not keep the process running. */
  readonly unref?: boolean;
  /** TCP has connected, and the TLS handshake begins. */
  readonly onHandshake?: () => void;
}

export interface Network {
  /** Resolves with a function that stops listening. `onError` hears of connections that could not be accepted. */
  listen(
    options: ListenOptions,
    onAccept: (transport: Transport) => void,
    onError: (error: Error) => void,
  ): Promise<() => void>;
  /**
   * Calls `done` once, later, unless the transport is closed first. Without an error the transport is ready, and `done`
   * must read it or close it. There is no timeout.
   */
  dial(options: DialOptions, done: (error?: Error) => void): Transport;
}
