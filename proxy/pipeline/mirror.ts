import type { Downstream, Headers, Peer, RequestHandler } from '../exchange.ts';

/** How far a mirror may fall behind a request's body before it is dropped. */
const MAX_BACKLOG_BYTES = 1024 * 1024;
/** For each worker. Beyond it, requests go unmirrored. */
const MAX_IN_FLIGHT = 1024;

let inFlight = 0;

/** Stands in for the client of a mirrored request. It discards the response, and never holds up the original. */
export class Mirror implements Downstream {
  readonly peer: Peer;
  #handler: RequestHandler | undefined;
  #backlogBytes = 0;
  #requestEnded = false;

  static get hasRoom(): boolean {
    return inFlight < MAX_IN_FLIGHT;
  }

  constructor(peer: Peer, createHandler: (downstream: Downstream) => RequestHandler) {
    inFlight++;
    this.peer = peer;
    this.#handler = createHandler(this);
  }

  get handler(): RequestHandler | undefined {
    return this.#handler;
  }

  copyData(chunk: Buffer): void {
    if (this.#handler?.onRequestData(chunk) === false) this.#backlogBytes += chunk.length;
    if (this.#backlogBytes > MAX_BACKLOG_BYTES) this.cancelUnlessComplete();
  }

  copyEnd(trailers: Headers | undefined): void {
    this.#requestEnded = true;
    this.#handler?.onRequestEnd(trailers);
  }

  /** A copy that has its whole request outlives the original. */
  cancelUnlessComplete(): void {
    if (this.#requestEnded) return;
    this.#handler?.onClientAbort();
    this.end();
  }

  head(): void {}

  data(): boolean {
    return true;
  }

  end(): void {
    if (this.#handler) inFlight--;
    this.#handler = undefined;
  }

  abort(): void {
    this.end();
  }

  resume(): void {
    this.#backlogBytes = 0;
  }
}
