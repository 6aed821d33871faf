import type { X509Certificate } from 'node:crypto';
import type { Socket } from 'node:net';
import type { TLSSocket } from 'node:tls';
import { BackendSocket } from './late-write-errors.ts';
import { SendQueue, type KernelQueues } from './send-queue.ts';
import type { Transport, TransportHandler } from './transport.ts';

/** Before 1.52, libuv reports a reset that comes right behind data as a normal end. */
export const HIDES_RESETS = Number(process.versions.uv.split('.')[1]) < 52;

/** node:tls needs a real socket, whose reads, writes and errors it then handles. The transport must be open. */
export function takeForTls(transport: Transport): NodeTransport {
  return (transport as Transport & Pick<NodeTransport, 'takeForTls'>).takeForTls();
}

/** A transport on a socket of node:net or node:tls. */
export class NodeTransport implements Transport {
  readonly socket: Socket;
  readonly secure: boolean;
  handler: TransportHandler | undefined = undefined;
  onClosed: (() => void) | undefined = undefined;
  private taken = false;
  /** Only a TCP socket can send a reset. Node does not expose the one that it makes for a TLS socket. */
  private readonly tcp: Socket | undefined;
  private queues: KernelQueues | undefined;

  constructor(socket: Socket, tcp?: Socket, queues?: KernelQueues) {
    this.queues = queues;
    this.socket = socket;
    this.secure = 'encrypted' in socket;
    this.tcp = this.secure ? tcp : socket;
    socket.on('error', (error) => this.finish(error));
    const onClose = (): void => {
      this.finish();
      this.onClosed?.();
    };
    // A TLS socket emits this from within `destroy` if the socket under it is closed already.
    socket.on('close', tcp ? (): void => process.nextTick(onClose) : onClose);
  }

  get remoteAddress(): string | undefined {
    return this.socket.remoteAddress;
  }

  get verifiedCertificate(): X509Certificate | undefined {
    const socket = this.socket as TLSSocket;
    return this.secure && socket.authorized ? socket.getPeerX509Certificate() : undefined;
  }

  get writable(): boolean {
    return this.socket.writable;
  }

  get ended(): boolean {
    return this.socket.readableEnded;
  }

  get closed(): boolean {
    return this.socket.destroyed;
  }

  get congested(): boolean {
    return this.socket.writableLength > 0 && this.socket.writableNeedDrain;
  }

  /** TLS reports a write as done only in the next turn of the event loop. The reply to it may arrive before that. */
  get flushed(): boolean {
    if (this.tcp instanceof BackendSocket) return this.tcp.writableLength === 0;
    return this.socket.writableLength === 0 || (this.secure && !this.congested);
  }

  get unreadBytes(): number {
    return this.socket.readableLength;
  }

  get unsentBytes(): number {
    return this.socket.writableLength;
  }

  get kernelBytes(): number {
    return !this.closed && (this.congested || this.socket.isPaused()) ? (this.queues?.bytes ?? 0) : 0;
  }

  get bytesRead(): number {
    return this.socket.bytesRead;
  }

  get bytesWritten(): number {
    return this.socket.bytesWritten;
  }

  read(handler: TransportHandler): void {
    if (this.handler === undefined) {
      this.socket.on('data', (chunk: Buffer) => this.handler?.onData(chunk));
      this.socket.on('end', () => this.handler?.onEnd());
      this.socket.on('drain', () => this.handler?.onDrain());
    }
    this.handler = handler;
    this.socket.resume();
  }

  pause(): void {
    this.socket.pause();
  }

  resume(): void {
    this.socket.resume();
  }

  unread(bytes: Buffer): void {
    this.socket.unshift(bytes);
  }

  write(data: string | Buffer): boolean {
    if (!this.socket.writable) return false;
    this.socket.write(data, 'latin1');
    return !this.hasFailed;
  }

  end(): void {
    if (this.socket.writable) this.socket.end();
  }

  close(): void {
    this.socket.destroy();
  }

  closeWhenSent(timeoutMs = 0): void {
    this.socket.setTimeout(timeoutMs, () => this.close()).destroySoon();
  }

  reset(): void {
    const { socket } = this;
    // libuv refuses a reset while it is sending a FIN. By then the kernel has all the data.
    const isSendingFin = socket.writableEnded && !socket.writableFinished && socket.writableLength === 0;
    if (!socket.destroyed && !isSendingFin) this.tcp?.resetAndDestroy();
    socket.destroy();
  }

  confirmEnd(onConfirmed: () => void): void {
    if (!this.secure) this.probe();
    // node:tls drops the error of an empty write. But a connection that was reset has no peer any more.
    else if (HIDES_RESETS && !(this.tcp ?? this.socket).remoteAddress) this.socket.destroy(new Error('it was reset'));
    setImmediate(() => !this.hasFailed && onConfirmed());
  }

  probe(readAheadBytes = 0): void {
    const { socket } = this;
    // An empty write fails after a reset.
    if (socket.writableLength === 0) this.write('');
    // Asked for more than it holds, a stream reads up to that much, and returns nothing unless it has reached its end.
    if (socket.readableLength < readAheadBytes) socket.read(readAheadBytes);
  }

  isPeerReading(nowMs: number): boolean {
    return !this.closed && (this.queues ??= new SendQueue(this.socket)).hasMoved(nowMs);
  }

  holdWriteErrors(mayHaveReply: () => boolean): void {
    if (this.tcp instanceof BackendSocket) this.tcp.holdWriteErrors(this.socket, mayHaveReply);
  }

  takeForTls(): this {
    this.handler = undefined;
    this.taken = true;
    return this;
  }

  /** The transport of the TLS socket that has taken this one's. */
  securedBy(socket: Socket): NodeTransport {
    return new NodeTransport(socket, this.socket, this.queues);
  }

  /** Behind a `SocketStream`, the TCP socket knows first. */
  private get hasFailed(): boolean {
    return Boolean(this.socket.errored ?? this.tcp?.errored);
  }

  private finish(error?: Error): void {
    if (this.taken) return;
    const { handler } = this;
    this.handler = undefined;
    handler?.onClose(error);
    // Some TLS errors leave the socket open.
    this.socket.destroy();
  }
}
