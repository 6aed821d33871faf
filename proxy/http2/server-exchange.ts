import { REQUEST_BYTES } from '../budget/memory-weights.ts';
import { FLUSHING, type CutReason, type Resource, type Usage } from '../budget/usage.ts';
import { ClientTimeouts, type Awaited } from '../http/client-timeouts.ts';
import {
  STREAMED,
  type BadRequest,
  type Downstream,
  type ExchangeFactory,
  type Headers,
  type Peer,
  type RequestHandler,
  type ResponseHead,
} from '../http/exchange.ts';
import { ProtocolError, errorResponseOf } from '../http/protocol-error.ts';
import { hasBody } from '../http/semantics.ts';
import { INTERNAL_ERROR, NO_ERROR, PROTOCOL_ERROR, StreamError } from './errors.ts';
import type { FieldSection } from './field-section.ts';
import { declaredLength, readRequestHead, writeResponseHead } from './heads.ts';
import { MAX_INTERIM_HEADS, RAPID_RESET_MS } from './limits.ts';
import { Stream, type StreamHost } from './stream.ts';

export interface ServerHost extends StreamHost {
  readonly peer: Peer;
  readonly createExchange: ExchangeFactory;
}

/** One stream of a client. It outlives its handler until the whole response has been written. */
export class ServerExchange extends Stream implements Downstream {
  readonly peer: Peer;
  declare protected readonly host: ServerHost;
  #handler: RequestHandler | undefined = undefined;
  /** Made by the first sweep that sees it. */
  #timeouts: ClientTimeouts | undefined = undefined;
  #hasHead = false;
  #isHeadRequest = false;
  #acceptsTrailers = false;
  /** The final head has been written. */
  #isResponding = false;
  #interimHeads = 0;
  /** A sweep has seen that the response ended before the request. */
  #isResetDue = false;

  constructor(host: ServerHost, id: number) {
    super(host, id);
    this.peer = host.peer;
  }

  get heldBytes(): number {
    return this.bufferedBytes + (this.#handler?.heldBytes ?? REQUEST_BYTES);
  }

  get usage(): Usage {
    return this.#handler?.usage ?? FLUSHING;
  }

  /** A reset now would be a rapid one: it would let the client start work faster than the backend answers. */
  get isJustBegun(): boolean {
    if (this.#handler === undefined || this.#isResponding) return false;
    const { since } = this.usage;
    return since === undefined || Date.now() - since < RAPID_RESET_MS;
  }

  // From the client.

  onHeaders(section: FieldSection, endStream: boolean): void {
    if (this.#hasHead) return this.onTrailers(section, endStream);
    this.#isHeadRequest = section.method?.value === 'HEAD';
    this.receiveEnded = endStream;
    const declared = declaredLength(section);
    const head = readRequestHead(section, declared, endStream);
    this.toReceive = declared;
    this.countReceived(0, endStream);
    this.#hasHead = true;
    this.#acceptsTrailers = head.acceptsTrailers;
    this.#handler = this.host.createExchange(this);
    this.#handler.onRequestHead(head);
    if (endStream) this.deliverEnd(undefined);
  }

  onFault(error: StreamError | ProtocolError): void {
    const badRequest: BadRequest = error instanceof StreamError ? { status: 400, message: error.message } : error;
    const handler = this.#release();
    const id = this.#hasHead ? handler?.requestId : this.host.createExchange.onBadRequest?.(this.peer, badRequest);
    this.#hasHead = true;
    if (error instanceof StreamError) this.reset(error.code);
    else if (this.#isResponding) this.reset(PROTOCOL_ERROR);
    else this.#refuse(error, id);
    handler?.onClientAbort(badRequest);
  }

  /** The client has reset the stream, or the connection has closed. */
  onLost(): void {
    const handler = this.#release();
    this.close();
    handler?.onClientAbort();
  }

  /** Without a handler, the response has ended early and the body is dropped. */
  protected deliver(chunk: Buffer): boolean {
    this.#timeouts?.noteProgress();
    return this.#handler?.onRequestData(chunk) !== false || this.#handler === undefined;
  }

  protected deliverEnd(trailers: Headers | undefined): void {
    this.#handler?.onRequestEnd(trailers);
    this.#closeIfDone();
  }

  protected deliverDrain(): void {
    this.#handler?.onClientDrain();
  }

  // To the client.

  head(head: ResponseHead): void {
    if (this.isClosed || this.#isResponding) return;
    const { status, bodyLength } = head;
    if (status >= 200) {
      this.#isResponding = true;
      this.toSend = bodyLength;
      this.sendEnded = bodyLength === 0 || !hasBody(status, this.#isHeadRequest);
    } else if (++this.#interimHeads > MAX_INTERIM_HEADS || (status !== 100 && this.host.writer.buffer.congested))
      return;
    this.host.writer.headers(this.id, writeResponseHead(this.host.encoder, head), this.sendEnded);
  }

  data(chunk: Buffer): boolean {
    if (!this.#isResponding || !this.isSending || chunk.length === 0) return true;
    // A client that asked for trailers may get them after a body of a declared length.
    if (!this.exceedsLength(chunk)) return this.sendBody(chunk, chunk.length === this.toSend && !this.#acceptsTrailers);
    this.reset(INTERNAL_ERROR);
    process.nextTick(() => this.onLost());
    return true;
  }

  end(trailers?: Headers): void {
    this.#release();
    if (this.isSending) {
      if (!this.#isResponding || this.toSend > 0) return this.reset(INTERNAL_ERROR);
      this.endBody(trailers);
    }
    this.#closeIfDone();
    this.resume();
  }

  abort(): void {
    if (this.#release() === undefined) return;
    this.#closeIfDone();
    this.reset(INTERNAL_ERROR);
  }

  protected onSent(): void {
    this.#timeouts?.noteProgress();
    this.#closeIfDone();
  }

  // From the connection.

  onShortage(short: Resource): void {
    this.#handler?.onShortage?.(short);
  }

  onCut(why: CutReason): void {
    this.#handler?.onCut?.(why);
  }

  /** `isClientReading` is asked only of a response that seems stalled, and is told whether its own window is open. */
  sweep(nowMs: number, isClientReading: (hasWindow: boolean) => boolean): void {
    // The rest of the request is not needed (RFC 9113, 8.1). Some clients lose a response that a reset follows at once.
    if (this.#handler === undefined && this.sendEnded) {
      if (this.#isResetDue) this.reset(NO_ERROR);
      this.#isResetDue = true;
      return;
    }
    const timeouts = (this.#timeouts ??= new ClientTimeouts());
    const awaited = this.#awaited();
    if (timeouts.seemsStalled(awaited, nowMs)) {
      const isMoving =
        awaited === 'reader'
          ? isClientReading(this.sendWindow > 0)
          : awaited === 'backend' && this.#handler?.isBackendReading?.(nowMs);
      if (isMoving) timeouts.noteProgress();
    }
    if (!timeouts.isOverdue(awaited, nowMs)) return;
    if (awaited === 'body') return this.onFault(new ProtocolError('the request body stalled', 408));
    if (awaited === 'backend') this.onCut('stalledBackend');
    this.reset(INTERNAL_ERROR);
    this.onLost();
  }

  #awaited(): Awaited {
    if (this.isBlocked) return 'reader';
    if (this.#isResponding || this.receiveEnded) return 'nothing';
    if (this.isPaused) return 'backend';
    // Many gRPC servers send no head before their first message.
    return this.#handler?.isGrpcCall ? 'nothing' : 'body';
  }

  #refuse(error: ProtocolError, requestId: string | undefined): void {
    const { head, body } = errorResponseOf(error, requestId);
    this.toReceive = STREAMED;
    this.head(head);
    this.data(body);
    this.end();
  }

  /** A stream with a handler stays, so that the handler hears of a lost connection. */
  #closeIfDone(): void {
    if (this.hasEnded && this.#handler === undefined) this.close();
  }

  /** Ends the exchange, and returns the handler that it had. */
  #release(): RequestHandler | undefined {
    const handler = this.#handler;
    this.#handler = undefined;
    return handler;
  }
}
