import { DirectQueues } from './direct-queues.ts';
import * as epoll from './linux/epoll.ts';
import * as tcp from './linux/tcp.ts';
import { SEND_BUFFER } from './send-buffer.ts';
import type { TransportHandler } from './transport.ts';
import { UnsentQueue } from './unsent-queue.ts';

const { MORE_THAN_DATA, READABLE, WRITABLE } = epoll;
export const CLOSED = -1;
/** Text is encoded into this. */
const TEXT_BUFFER = Buffer.allocUnsafeSlow(64 * 1024);

/** The half of `DirectTransport` that sends, and that closes the descriptor. */
export abstract class DirectSender {
  readonly copiesUnsent = true;
  ended = false;
  bytesWritten = 0;
  protected fd = CLOSED;
  protected handler: TransportHandler | undefined = undefined;
  /** What epoll has reported. `READABLE` is cleared when a read has emptied the kernel's queue. */
  protected events = 0;
  protected unsent: UnsentQueue | undefined = undefined;
  protected isEnding = false;
  private closesWhenSent = false;
  private closeTimer: NodeJS.Timeout | undefined = undefined;
  protected error: Error | undefined = undefined;
  private mayHaveReply: (() => boolean) | undefined = undefined;
  protected isAdvancing = false;
  private isScheduled = false;
  private queues: DirectQueues | undefined = undefined;

  abstract close(): void;
  /** Does what the events and the state allow, and calls the handler. */
  protected abstract advance(): void;

  get writable(): boolean {
    return this.fd !== CLOSED && !this.isEnding && this.error === undefined;
  }

  /** While a write's error is held, nothing more can be sent. */
  get congested(): boolean {
    return this.unsent !== undefined || (this.error !== undefined && this.fd !== CLOSED);
  }

  get flushed(): boolean {
    return !this.congested;
  }

  get unsentBytes(): number {
    return this.unsent?.length ?? 0;
  }

  write(data: string | Buffer, more = false): boolean {
    const { length } = data;
    if (typeof data !== 'string') return this.writeBytes(data, 0, length, more);
    const bytes = length <= TEXT_BUFFER.length ? TEXT_BUFFER : Buffer.allocUnsafeSlow(length);
    return this.writeBytes(bytes, 0, bytes.write(data, 0, 'latin1'), more);
  }

  writeRange(start: number, end: number, more: boolean): boolean {
    return this.writeBytes(SEND_BUFFER, start, end, more);
  }

  end(): void {
    if (!this.writable) return;
    this.isEnding = true;
    if (this.unsent === undefined) this.onAllSent();
  }

  closeWhenSent(timeoutMs = 0): void {
    if (this.fd === CLOSED) return;
    this.isEnding = this.closesWhenSent = true;
    if (this.unsent === undefined) return this.onAllSent();
    if (timeoutMs > 0) this.closeTimer ??= setTimeout(() => this.close(), timeoutMs).unref();
  }

  reset(): void {
    if (this.fd !== CLOSED) tcp.resetOnClose(this.fd);
    this.close();
  }

  isPeerReading(): boolean {
    return this.fd !== CLOSED && (this.queues ??= new DirectQueues(this.fd)).hasMoved();
  }

  holdWriteErrors(mayHaveReply: () => boolean): void {
    this.mayHaveReply = mayHaveReply;
  }

  protected schedule(): void {
    if (this.isAdvancing || this.isScheduled) return;
    this.isScheduled = true;
    setImmediate(DirectSender.onTurn, this);
  }

  private static readonly onTurn = (transport: DirectSender): void => {
    transport.isScheduled = false;
    transport.advance();
  };

  private writeBytes(bytes: Buffer, start: number, end: number, more: boolean): boolean {
    if (!this.writable) return false;
    const sent = this.unsent === undefined ? this.send(bytes, start, end, more) : 0;
    if (sent < 0) return false;
    this.bytesWritten += end - start;
    if (start + sent < end) (this.unsent ??= new UnsentQueue()).append(bytes, start + sent, end);
    return true;
  }

  /** Returns how much the kernel took, which is negative if the connection has failed. */
  private send(bytes: Buffer, start: number, end: number, more: boolean): number {
    const count = tcp.send(this.fd, bytes, start, end, more);
    if (count === end - start) return count;
    this.events &= ~WRITABLE;
    if (count >= 0 || count === tcp.WOULD_BLOCK) return Math.max(count, 0);
    this.error = tcp.systemError(count, 'write');
    this.unsent = undefined;
    if (this.ended || !this.mayHaveReply?.()) this.finish(undefined);
    else {
      this.events |= READABLE | MORE_THAN_DATA;
      this.schedule();
    }
    return count;
  }

  protected sendUnsent(unsent: UnsentQueue): void {
    this.closeTimer?.refresh();
    while (unsent.length > 0) {
      const bytes = unsent.first;
      const count = this.send(bytes, 0, bytes.length, bytes.length < unsent.length);
      if (count > 0) unsent.consume(count);
      if (count < bytes.length) return;
    }
    this.unsent = undefined;
    if (this.isEnding) this.onAllSent();
    else this.handler?.onDrain();
  }

  private onAllSent(): void {
    if (!this.ended) tcp.sendFin(this.fd);
    if (this.ended || this.closesWhenSent) this.close();
  }

  protected fail(syscall: string): void {
    this.finish(tcp.systemError(tcp.takeError(this.fd), syscall));
  }

  protected finish(error: Error | undefined): void {
    epoll.close(this.fd);
    this.fd = CLOSED;
    this.error ??= error;
    this.unsent = undefined;
    clearTimeout(this.closeTimer);
    this.schedule();
  }
}
