import { FLUSHING, IDLE, OPENING, type CutReason, type Resource, type Usage } from '../budget/usage.ts';
import { ClientTimeouts, type Awaited } from '../http/client-timeouts.ts';
import type { ExchangeFactory, Peer } from '../http/exchange.ts';
import { LINGER_TIMEOUT_MS } from '../http/limits.ts';
import type { Transport } from '../transport/transport.ts';
import { Connection, type Role } from './connection.ts';
import { ConnectionError, ENHANCE_YOUR_CALM, NO_ERROR, REFUSED_STREAM, STREAM_CLOSED } from './errors.ts';
import type { FieldSection } from './field-section.ts';
import { MAX_STREAM_ID, PING, PREFACE } from './frames.ts';
import * as limits from './limits.ts';
import { ServerExchange, type ServerHost } from './server-exchange.ts';
import { SERVER_SETTINGS } from './settings.ts';
import type { Stream } from './stream.ts';
import { TokenBucket } from './token-bucket.ts';

const SERVER: Role = {
  sentPreface: '',
  expectedPreface: PREFACE,
  settings: SERVER_SETTINGS,
  maxBlockBytes: limits.MAX_CLIENT_BLOCK_BYTES,
};
const RESET_LIMIT = { burst: limits.RESET_BURST, perSecond: limits.RESETS_PER_SECOND, details: 'too many resets' };
const GOAWAY_PING = 'shutdown';

/** Serves the HTTP/2 streams of one client connection. */
export class Http2ServerConnection extends Connection<ServerExchange> implements ServerHost {
  readonly peer: Peer;
  readonly createExchange: ExchangeFactory;
  readonly #timeouts = new ClientTimeouts();
  readonly #resets = new TokenBucket(RESET_LIMIT);
  /** The latest streams that we reset. Frames that were already on their way to them are ignored. */
  #resetIds: number[] | undefined = undefined;
  /** `due`: after its first request. `announced`: the first GOAWAY is sent. `final`: the second is. */
  #goaway: 'none' | 'due' | 'announced' | 'final' = 'none';
  #announcedAt: number | undefined = undefined;
  /** The highest stream that was taken up. */
  #lastServedId = 0;
  #hasEndedStream = false;
  #streamEndedAt = -Infinity;

  constructor(transport: Transport, peer: Peer, createExchange: ExchangeFactory) {
    super(transport, SERVER);
    this.peer = peer;
    this.createExchange = createExchange;
    transport.read(this);
  }

  // What the budget and the port ask.

  get heldBytes(): number {
    const { unreadBytes, unsentBytes, kernelBytes } = this.transport;
    let bytes = unreadBytes + unsentBytes + kernelBytes + this.reader.heldBytes;
    for (const exchange of this.streams.all()) bytes += exchange.heldBytes;
    return bytes;
  }

  /** Groups the streams by stage and Service, and gives the usage of the group that holds the most memory. */
  get usage(): Usage {
    const groups = new Map<string, number>();
    const isIdle = this.lastStreamId > 0 && this.reader.heldBytes === 0;
    let usage = this.transport.unsentBytes > 0 ? FLUSHING : isIdle ? IDLE : OPENING;
    let [most, backendSockets] = [0, 0];
    for (const { usage: own, heldBytes } of this.streams.all()) {
      const key = `${own.stage} ${own.service}`;
      const total = (groups.get(key) ?? 0) + heldBytes;
      groups.set(key, total);
      backendSockets += own.backendSockets;
      if (total > most) [usage, most] = [own, total];
    }
    return { ...usage, backendSockets };
  }

  /** Its streams to other Services go on. */
  refuseWaiting(short: Resource): boolean {
    const { service } = this.usage;
    const waiting = this.streams.all().filter(({ usage }) => usage.stage === 'waiting' && usage.service === service);
    if (waiting.length === this.streams.size) this.drain();
    for (const exchange of waiting) exchange.onShortage(short);
    return true;
  }

  /**
   * Closes after the last response, in the two steps of RFC 9113, 6.8. The first GOAWAY stops new requests and refuses
   * none. When its PING is answered, all that were on their way have arrived, and the second names the last.
   * A new connection first gets a short grace for the request that it was opened for.
   */
  drain(): void {
    if (this.lastStreamId > 0) this.#announceGoaway();
    else if (this.#goaway === 'none') this.#goaway = 'due';
  }

  /** Closes now. The exchanges in progress are cut, and their handlers hear `onClientAbort`. */
  destroy(why?: CutReason): void {
    const { transport } = this;
    if (why) for (const exchange of this.streams.all()) exchange.onCut(why);
    // It tells an idle client that a request which is on its way can be sent again.
    if (!this.isClosed && this.streams.size === 0) this.writer.goaway(this.#lastServedId, NO_ERROR);
    this.writer.buffer.flush();
    if (this.streams.size > 0 || transport.congested) transport.reset();
    else transport.close();
    this.onClose();
  }

  /** Enforces the timeouts. To be called about once a second. */
  sweep(nowMs: number): void {
    // The transport tells of progress only once, and several may ask.
    let isReading: boolean | undefined;
    const isPeerReading = (): boolean => (isReading ??= this.transport.isPeerReading(nowMs));
    if (this.#timeouts.hasStoppedReading(this.transport, nowMs, isPeerReading)) return this.destroy();
    // A stream that has a window of its own only waits for its turn.
    const isClientReading = (hasWindow: boolean): boolean => (hasWindow && this.hasSentData) || isPeerReading();
    for (const exchange of this.streams.all()) exchange.sweep(nowMs, isClientReading);
    this.hasSentData = false;
    this.controls.refill(nowMs);
    this.#resets.refill(nowMs);
    if (this.#goaway === 'announced' && nowMs - (this.#announcedAt ??= nowMs) >= limits.GOAWAY_WAIT_MS) {
      this.#sendFinalGoaway();
    }
    this.#enforceTimeout(nowMs);
  }

  // From the transport.

  override onData(chunk: Buffer): void {
    if (this.isClosed) this.#timeouts.noteProgress();
    else super.onData(chunk);
  }

  /** A half-close looks the same as a client that has left, so its requests are aborted. */
  onEnd(): void {
    this.#close();
  }

  onClose(): void {
    this.isClosed = true;
    for (const exchange of this.streams.all()) exchange.onLost();
  }

  // Frames.

  /** We open no streams, and the client closes when it has its responses. */
  onGoaway(): void {}

  protected onHeadersWithoutStream(id: number, section: FieldSection, endStream: boolean): void {
    if (id % 2 === 0) throw new ConnectionError('a stream identifier is even');
    if (id <= this.lastStreamId) {
      if (this.#isIgnored(id)) return this.controls.take();
      throw new ConnectionError(
        'a stream identifier is used again',
        id === this.lastStreamId ? STREAM_CLOSED : undefined,
      );
    }
    this.lastStreamId = id;
    this.#timeouts.noteProgress();
    if (this.#goaway === 'final') return this.controls.take();
    this.controls.add(limits.CONTROLS_PER_MESSAGE_FRAME);
    if (this.#isFull || this.hasTooMuchUnsent) return this.#resetWithoutStream(id, REFUSED_STREAM);
    this.#lastServedId = id;
    const exchange = new ServerExchange(this, id);
    this.streams.add(exchange);
    try {
      exchange.onHeaders(section, endStream);
    } catch (error) {
      this.onStreamError(exchange, error);
    }
    if (this.#goaway === 'due') this.#announceGoaway();
  }

  protected override onDataOnClosedStream(id: number): void {
    if (!this.#isIgnored(id)) this.#resetWithoutStream(id, STREAM_CLOSED);
  }

  protected onStreamReset(exchange: ServerExchange): void {
    if (exchange.isJustBegun) this.#resets.take();
    exchange.onLost();
  }

  /** A reset that the client provokes frees its stream just as one that it sends does, so it counts the same. */
  protected override onStreamError(exchange: ServerExchange, error: unknown): void {
    super.onStreamError(exchange, error);
    this.#resets.take();
  }

  protected override onPingAck(payload: string): void {
    if (payload === GOAWAY_PING && this.#goaway === 'announced') this.#sendFinalGoaway();
  }

  protected onConnectionError({ code, message }: ConnectionError): void {
    this.createExchange.onBadRequest?.(this.peer, { status: 400, message });
    this.writer.goaway(this.#lastServedId, code, message);
    this.#close();
    // A flood is not read while the connection lingers.
    if (code === ENHANCE_YOUR_CALM) this.transport.pause();
  }

  override onStreamClosed(stream: Stream, wasReset: boolean): void {
    super.onStreamClosed(stream, wasReset);
    if (wasReset) this.#noteReset(stream.id);
    if (this.isClosed) return;
    this.#hasEndedStream = true;
    if (this.#goaway === 'final' && this.streams.size === 0) this.#close();
  }

  /** A response of a declared length ends with its last byte, which can be before its handler does. */
  get #isFull(): boolean {
    const { size } = this.streams;
    if (size < limits.MAX_CONCURRENT_STREAMS) return false;
    if (size >= limits.MAX_HELD_STREAMS) return true;
    return this.streams.all().filter(({ hasEnded }) => !hasEnded).length >= limits.MAX_CONCURRENT_STREAMS;
  }

  #resetWithoutStream(id: number, code: number): void {
    this.#resets.take();
    this.writer.reset(id, code);
    this.#noteReset(id);
  }

  #noteReset(id: number): void {
    if ((this.#resetIds ??= []).push(id) > limits.MAX_CONCURRENT_STREAMS) this.#resetIds.shift();
  }

  #isIgnored(id: number): boolean {
    return (this.#goaway === 'final' && id > this.#lastServedId) || this.#resetIds?.includes(id) === true;
  }

  // Closing.

  #announceGoaway(): void {
    if (this.isClosed || this.#goaway === 'announced' || this.#goaway === 'final') return;
    this.#goaway = 'announced';
    this.writer.goaway(MAX_STREAM_ID, NO_ERROR);
    this.writer.frame(PING, 0, 0, GOAWAY_PING);
  }

  #sendFinalGoaway(): void {
    this.#goaway = 'final';
    if (this.isClosed) return;
    this.writer.goaway(this.#lastServedId, NO_ERROR);
    if (this.streams.size === 0) this.#close();
  }

  /** Sends what is written and FIN, and keeps reading until the client closes too. */
  #close(): void {
    this.writer.buffer.end();
    this.onClose();
  }

  #enforceTimeout(nowMs: number): void {
    const awaited = this.#awaited();
    if (this.#hasEndedStream) this.#streamEndedAt = nowMs;
    this.#hasEndedStream = false;
    // The kernel may still hold a response. A closed socket would answer the reader's next WINDOW_UPDATE with a reset.
    if (awaited === 'close' && nowMs - this.#streamEndedAt < LINGER_TIMEOUT_MS) this.#timeouts.noteProgress();
    if (!this.#timeouts.isOverdue(awaited, nowMs)) return;
    if (awaited === 'close') this.destroy();
    else if (awaited === 'head') this.onConnectionError(new ConnectionError('a header block took too long'));
    else this.#announceGoaway();
  }

  #awaited(): Awaited {
    if (this.isClosed) return this.transport.unsentBytes > 0 ? 'nothing' : 'close';
    if (this.reader.isInHeaderBlock) return 'head';
    if (this.streams.size > 0) return 'nothing';
    return this.#goaway === 'due' ? 'lastRequest' : 'request';
  }
}
