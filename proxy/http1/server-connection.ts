import { FLUSHING, IDLE, OPENING, type CutReason, type Resource, type Usage } from '../budget/usage.ts';
import { ClientTimeouts, type Awaited } from '../http/client-timeouts.ts';
import type { ExchangeFactory, Peer, RequestHandler } from '../http/exchange.ts';
import { MAX_DISCARDED_BYTES, MAX_PIPELINED_BYTES } from '../http/limits.ts';
import { ProtocolError } from '../http/protocol-error.ts';
import type { Transport, TransportHandler } from '../transport/transport.ts';
import { WriteBuffer } from '../transport/write-buffer.ts';
import { BodyReader } from './body-reader.ts';
import { BodyWriter } from './body-writer.ts';
import { UNTIL_CLOSE } from './framing.ts';
import { parseRequestHead } from './request-head.ts';
import { formatErrorResponse } from './response-head.ts';
import { SectionReader } from './section-reader.ts';
import { ServerExchange, type ExchangeHost } from './server-exchange.ts';

/** How far a paused connection is read to see if its client has left. An HTTP/2 stream may leave as much unread. */
export const READ_AHEAD_BYTES = 256 * 1024;

/** What happens to the client's next bytes. In `held` they wait for the response; in `closing` they are dropped. */
type Phase = 'head' | 'body' | 'held' | 'tunnel' | 'closing';

/** Serves the HTTP/1.x requests of one client connection, one at a time. */
export class ServerConnection implements ExchangeHost, TransportHandler {
  readonly peer: Peer;
  readonly writeBuffer: WriteBuffer;
  readonly writer: BodyWriter;
  private readonly transport: Transport;
  private readonly createExchange: ExchangeFactory;
  private readonly heads = new SectionReader();
  private readonly body = new BodyReader();
  private readonly timeouts = new ClientTimeouts();
  private phase: Phase = 'head';
  private exchange: ServerExchange | undefined = undefined;
  private handler: RequestHandler | undefined = undefined;
  /** Read, but not yet parsed. */
  private backlog: Buffer | undefined = undefined;
  private bodyPaused = false;
  private readPaused = false;
  private keepsAlive = true;
  private draining = false;
  private used = false;

  constructor(transport: Transport, peer: Peer, createExchange: ExchangeFactory) {
    this.peer = peer;
    this.writeBuffer = new WriteBuffer(transport);
    this.writer = new BodyWriter(this.writeBuffer);
    this.transport = transport;
    this.createExchange = createExchange;
    transport.read(this);
  }

  get heldBytes(): number {
    const { transport, heads, body, backlog } = this;
    const unparsed = transport.unreadBytes + heads.heldBytes + body.heldBytes + (backlog?.length ?? 0);
    return unparsed + transport.unsentBytes + transport.kernelBytes + (this.handler?.heldBytes ?? 0);
  }

  get usage(): Usage {
    if (this.handler !== undefined) return this.handler.usage;
    if (this.transport.unsentBytes > 0) return FLUSHING;
    return this.used && !this.heads.started ? IDLE : OPENING;
  }

  /** It closes as soon as the 503 is written, without lingering. */
  refuseWaiting(short: Resource): boolean {
    this.keepsAlive = false;
    this.handler?.onShortage?.(short);
    setImmediate(() => this.destroy());
    return false;
  }

  /** Closes after the next response head, or after a short grace if no request comes. WebSockets stay open. */
  drain(): void {
    this.keepsAlive = false;
    this.draining = true;
  }

  /** Closes after the next response head. Unlike closing an idle connection, that cannot race with a request. */
  endKeepAlive(): void {
    this.keepsAlive = false;
  }

  /** Closes now. An exchange in progress is cut, and its handler hears `onClientAbort`. */
  destroy(why?: CutReason): void {
    const handler = this.release();
    this.reset();
    if (why) handler?.onCut?.(why);
    handler?.onClientAbort();
  }

  /** Enforces the timeouts. To be called about once a second. */
  sweep(nowMs: number): void {
    if (this.timeouts.hasStoppedReading(this.transport, nowMs)) return this.destroy();
    if (this.readPaused) this.transport.probe(READ_AHEAD_BYTES);
    const awaited = this.awaited();
    if (awaited === 'backend' && this.timeouts.seemsStalled(awaited, nowMs)) {
      if (this.handler?.isBackendReading?.(nowMs)) this.timeouts.noteProgress();
    }
    if (!this.timeouts.isOverdue(awaited, nowMs)) return;
    if (awaited === 'head') this.refuse(new ProtocolError('the request head took too long', 408));
    else if (awaited === 'body') this.refuse(new ProtocolError('the request body stalled', 408));
    else if (awaited === 'request' || awaited === 'lastRequest') this.close();
    else this.destroy(awaited === 'backend' ? 'stalledBackend' : undefined);
  }

  canPersist(bodyWithheld: boolean): boolean {
    return this.keepsAlive && this.body.endsWithin(bodyWithheld ? 0 : MAX_DISCARDED_BYTES);
  }

  startTunnel(): void {
    this.phase = 'tunnel';
    this.body.start(UNTIL_CLOSE);
    this.continueSoon();
  }

  resumeRequest(): void {
    this.bodyPaused = false;
    this.regulate();
  }

  endResponse(persists: boolean): void {
    this.timeouts.noteProgress();
    if (this.phase === 'tunnel' && !this.transport.ended) return;
    this.release();
    if (!persists) return this.close();
    if (this.phase === 'held') this.phase = 'head';
    this.continueSoon();
  }

  cutResponse(tell: boolean): void {
    const handler = this.release();
    // After FIN, a body without framing would look complete. With framing, the client sees that it is short.
    if (this.writer.endsAtClose) this.reset();
    else this.close();
    if (tell && handler !== undefined) process.nextTick(() => handler.onClientAbort());
  }

  onData(chunk: Buffer): void {
    if (this.phase !== 'head' || !this.heads.started) this.timeouts.noteProgress();
    if (this.backlog !== undefined) return this.parse(Buffer.concat([this.backlog, chunk]));
    this.parse(chunk);
    // The chunk is borrowed, so pipelined bytes are copied.
    if (this.backlog !== undefined) this.backlog = Buffer.from(this.backlog);
  }

  onClose(): void {
    this.destroy();
  }

  private parse(chunk: Buffer | undefined): void {
    if (chunk === undefined) return;
    this.backlog = undefined;
    let offset = 0;
    try {
      while (offset < chunk.length) {
        if (this.phase === 'body' || this.phase === 'tunnel') offset = this.readBody(chunk, offset);
        // Stop if a client pipelines without reading, or its responses would pile up.
        else if (this.phase === 'head' && !this.writeBuffer.congested) offset = this.readHead(chunk, offset);
        else break;
      }
    } catch (error) {
      if (!(error instanceof ProtocolError)) throw error;
      this.refuse(error);
    }
    if (offset < chunk.length && this.phase !== 'closing') this.backlog = chunk.subarray(offset);
    this.regulate();
  }

  private readHead(chunk: Buffer, offset: number): number {
    const section = this.heads.read(chunk, offset);
    // Some clients send an empty line after a body (RFC 9112, 2.2).
    if (section === undefined || section === '\r\n') return this.heads.offset;
    const request = parseRequestHead(section);
    const { bodyLength = 0, upgrade } = request.head;
    this.timeouts.noteProgress();
    this.body.start(bodyLength, request.hopByHop);
    this.used = true;
    this.phase = bodyLength === 0 ? 'held' : 'body';
    this.exchange = new ServerExchange(this, request);
    this.handler = this.createExchange(this.exchange);
    this.handler.onRequestHead(request.head);
    if (bodyLength === 0 && upgrade === undefined) this.handler?.onRequestEnd(undefined);
    return this.heads.offset;
  }

  /** Without a handler, the response has ended early and the body is dropped. */
  private readBody(chunk: Buffer, offset: number): number {
    const data = this.body.read(chunk, offset);
    if (this.exchange !== undefined) this.exchange.bodyWithheld = false;
    if (data !== undefined && this.handler?.onRequestData(data) === false) this.bodyPaused = this.handler !== undefined;
    if (this.body.done && this.phase === 'body') {
      this.phase = this.handler === undefined ? 'head' : 'held';
      // Reading goes on, so that a client that leaves is noticed.
      this.bodyPaused = false;
      if (!this.exchange?.asksUpgrade) this.handler?.onRequestEnd(this.body.trailers);
    }
    return this.body.offset;
  }

  onEnd(): void {
    this.parse(this.backlog);
    const { handler } = this;
    if (this.phase !== 'tunnel') {
      // A half-close looks the same as a client that has left, so the request is aborted.
      this.cutResponse(false);
      handler?.onClientAbort();
      return;
    }
    if (this.writer.done) this.endResponse(false);
    handler?.onRequestEnd(undefined);
  }

  onDrain(): void {
    if (this.exchange?.needsDrain) {
      this.exchange.needsDrain = false;
      this.handler?.onClientDrain();
    }
    this.parse(this.backlog);
  }

  /** The backlog is parsed later, because a handler is calling us and must not be called back. */
  private continueSoon(): void {
    if (this.backlog === undefined) this.regulate();
    else process.nextTick(ServerConnection.parseBacklog, this);
  }

  private static readonly parseBacklog = (connection: ServerConnection): void => connection.parse(connection.backlog);

  private regulate(): void {
    const pause = this.bodyPaused || (this.backlog !== undefined && this.backlog.length >= MAX_PIPELINED_BYTES);
    if (pause === this.readPaused) return;
    this.readPaused = pause;
    if (pause) this.transport.pause();
    else this.transport.resume();
  }

  private awaited(): Awaited {
    if (this.transport.unsentBytes > 0 || this.phase === 'held') return 'nothing';
    if (this.bodyPaused) return this.exchange?.responding ? 'nothing' : 'backend';
    if (this.phase === 'closing') return 'close';
    if (this.phase === 'body') return this.exchange?.responding ? 'nothing' : 'body';
    if (this.phase === 'tunnel') {
      if (this.writeBuffer.handedOver) this.timeouts.noteProgress();
      this.writeBuffer.handedOver = false;
      return this.writer.done || this.transport.ended ? 'otherHalf' : 'nothing';
    }
    if (this.heads.started) return 'head';
    return this.draining ? 'lastRequest' : 'request';
  }

  private refuse(error: ProtocolError): void {
    const { exchange, handler } = this;
    const unanswered = exchange === undefined ? this.phase === 'head' : !exchange.responding;
    if (unanswered) {
      const id = exchange ? handler?.requestId : this.createExchange.onBadRequest?.(this.peer, error);
      this.writeBuffer.write(formatErrorResponse(error, exchange?.isHeadRequest !== true, id));
    }
    this.cutResponse(false);
    handler?.onClientAbort(error);
  }

  /** Ends the exchange, and returns the handler that it had. */
  private release(): RequestHandler | undefined {
    const { handler } = this;
    this.exchange?.detach();
    this.exchange = undefined;
    this.handler = undefined;
    this.bodyPaused = false;
    return handler;
  }

  /** Sends what is written and FIN, and keeps reading until the client closes too. */
  private close(): void {
    this.phase = 'closing';
    this.backlog = undefined;
    this.writeBuffer.end();
    this.regulate();
  }

  private reset(): void {
    this.phase = 'closing';
    this.backlog = undefined;
    const { transport } = this;
    const sentWhole = !transport.writable && transport.unsentBytes === 0;
    if (sentWhole) transport.close();
    else transport.reset();
  }
}
