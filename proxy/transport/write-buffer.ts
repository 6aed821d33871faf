import { NARROW_READ_BUFFER } from './read-buffer.ts';
import { SEND_BUFFER } from './send-buffer.ts';
import type { Transport } from './transport.ts';

/** Up to this size, bytes join the text around them, so that a head and a small body share one system call. */
const MAX_TEXT_BYTES = 16 * 1024;

let unflushed: WriteBuffer[] = [];
/**
 * Each holds the copy of a large chunk, and is reused if the kernel takes it whole: new buffers nearly double the cost.
 * There are two sizes, so that a small chunk that has to wait does not hold a large buffer.
 */
const scratches: (Buffer | undefined)[] = [undefined, undefined];
/**
 * A run of chunks of up to `MAX_TEXT_BYTES`, such as HTTP/2's frames, is gathered in `SEND_BUFFER` and sent as
 * one, if the transport copies. It belongs to one write buffer at a time, and comes before that one's text.
 */
let gatheredBytes = 0;
let gatherer: WriteBuffer | undefined = undefined;

function flushAll(): void {
  const writeBuffers = unflushed;
  unflushed = [];
  gatherer?.flush();
  // One call encodes all the texts, and system calls run faster back to back.
  let texts = '';
  for (const writeBuffer of writeBuffers) texts += writeBuffer.takeText(texts.length);
  if (texts !== '') SEND_BUFFER.write(texts, 0, 'latin1');
  for (const writeBuffer of writeBuffers) writeBuffer.flushQueued();
}

/**
 * Batches the writes to one transport. Text is held until the event loop has done all of this turn's reading, which
 * saves up to a fifth of the CPU time that writing after each read takes.
 */
export class WriteBuffer {
  /** Whether the kernel may have taken a byte since this was last cleared. */
  handedOver = false;
  private readonly transport: Transport;
  private text = '';
  private queued = false;
  /** Where its text is in `SEND_BUFFER`. Only inside `flushAll` is the end above 0. */
  private encodedStart = 0;
  private encodedEnd = 0;

  constructor(transport: Transport) {
    this.transport = transport;
  }

  /** While true, the transport's `onDrain` is still to come. */
  get congested(): boolean {
    return this.transport.congested;
  }

  get empty(): boolean {
    return this.text === '' && gatherer !== this && this.transport.flushed;
  }

  write(text: string): void {
    this.text += text;
    if (this.text.length > MAX_TEXT_BYTES) this.flush();
    else if (!this.queued) {
      this.queued = true;
      if (unflushed.push(this) === 1) setImmediate(flushAll);
    }
  }

  /** Copies a borrowed chunk. */
  writeBetween(before: string, chunk: Buffer, after: string): void {
    const { copiesUnsent } = this.transport;
    const isShort = chunk.length <= MAX_TEXT_BYTES;
    const isInRun = copiesUnsent && (gatherer === this || this.text.length + chunk.length >= MAX_TEXT_BYTES);
    if (isShort && !isInRun) return this.write(before + chunk.toString('latin1') + after);
    const text = this.text + before;
    this.text = '';
    if (isShort && text.length + chunk.length <= SEND_BUFFER.length) {
      this.gather(text, chunk);
      return this.write(after);
    }
    if (gatherer === this) this.sendGathered(true);
    if (copiesUnsent) {
      if (text !== '') this.send(text, true);
      this.send(chunk, after !== '');
      if (after !== '') this.send(after);
      return;
    }
    const length = text.length + chunk.length + after.length;
    const width = chunk.length > NARROW_READ_BUFFER.length ? 1 : 0;
    const scratch = scratches[width];
    const bytes = scratch !== undefined && scratch.length >= length ? scratch : Buffer.allocUnsafeSlow(length);
    bytes.write(text, 0, 'latin1');
    bytes.set(chunk, text.length);
    bytes.write(after, length - after.length, 'latin1');
    this.send(bytes.subarray(0, length));
    scratches[width] = this.transport.unsentBytes === 0 ? bytes : undefined;
  }

  /** Sends all that is held, then FIN. */
  end(): void {
    this.flush(true);
    this.transport.end();
  }

  /** Gives up its text, if that can be sent from this offset in `SEND_BUFFER`. */
  takeText(offset: number): string {
    const { text } = this;
    if (text === '' || !this.transport.copiesUnsent || offset + text.length > SEND_BUFFER.length) return '';
    this.text = '';
    this.encodedStart = offset;
    this.encodedEnd = offset + text.length;
    return text;
  }

  flushQueued(): void {
    const { encodedEnd } = this;
    this.queued = false;
    this.encodedEnd = 0;
    if (encodedEnd === 0) this.flush();
    else this.sendRange(this.encodedStart, encodedEnd, false);
  }

  flush(more = false): void {
    const { text } = this;
    this.text = '';
    if (gatherer === this) this.sendGathered(more || text !== '');
    if (text !== '') this.send(text, more);
  }

  private gather(text: string, chunk: Buffer): void {
    if (gatherer !== this || gatheredBytes + text.length + chunk.length > SEND_BUFFER.length)
      gatherer?.sendGathered(false);
    // oxlint-disable-next-line typescript/no-this-alias
    gatherer = this;
    gatheredBytes += SEND_BUFFER.write(text, gatheredBytes, 'latin1');
    gatheredBytes += chunk.copy(SEND_BUFFER, gatheredBytes);
  }

  private sendGathered(more: boolean): void {
    const end = gatheredBytes;
    gatherer = undefined;
    gatheredBytes = 0;
    this.sendRange(0, end, more);
  }

  private sendRange(start: number, end: number, more: boolean): void {
    if (this.transport.writeRange!(start, end, more)) this.handedOver = true;
  }

  private send(data: string | Buffer, more = false): void {
    if (this.transport.write(data, more)) this.handedOver = true;
  }
}
