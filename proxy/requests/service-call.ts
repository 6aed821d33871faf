import type { KeySource } from '../balancing/key-reader.ts';
import type { CallResponse } from '../filters/filter.ts';
import type { Downstream, Headers, Peer, RequestHandler, RequestHead, ResponseHead } from '../http/exchange.ts';
import type { LiveRule } from './live-rule.ts';
import type { LocalReply } from './local-replies.ts';

const NO_BODY = Buffer.alloc(0);

/** A request that the proxy makes itself, such as a mirror's. It is not routed, filtered, counted or logged. */
export interface Subrequest {
  readonly rule: LiveRule;
  /** What the backend gets. */
  readonly head: RequestHead;
  readonly keys?: KeySource;
  readonly requestId: string | undefined;
  /** It hears of a failure in place of a local reply, which it could take for the backend's response. */
  readonly call?: ServiceCall;
}

/** Stands in for the client of a request that a filter makes, and gathers the response. */
export class ServiceCall implements Downstream {
  readonly peer: Peer;
  readonly #maxBodyBytes: number;
  /** Absent once the call is over. */
  #done: ((response: CallResponse | string) => void) | undefined;
  #handler!: RequestHandler;
  #head!: ResponseHead;
  #chunks: Buffer[] | undefined = undefined;
  #bodyBytes = 0;

  constructor(peer: Peer, maxBodyBytes: number, done: (response: CallResponse | string) => void) {
    this.peer = peer;
    this.#maxBodyBytes = maxBodyBytes;
    this.#done = done;
  }

  /** `handler` has been given the head to send. `original` is the client's, which decides the listener. */
  start(handler: RequestHandler, original: RequestHead, body: Buffer | undefined): void {
    this.#handler = handler;
    handler.onRequestHead(original);
    if (body && this.#done) handler.onRequestData(body);
    if (this.#done) handler.onRequestEnd(undefined);
  }

  cancel(): void {
    if (!this.#done) return;
    this.#done = undefined;
    this.#handler.onClientAbort();
  }

  onFailure({ details }: LocalReply): void {
    this.#conclude(details);
  }

  head(head: ResponseHead): void {
    if (head.status >= 200) this.#head = head;
  }

  data(chunk: Buffer): boolean {
    this.#bodyBytes += chunk.length;
    if (this.#bodyBytes <= this.#maxBodyBytes) {
      (this.#chunks ??= []).push(Buffer.from(chunk));
    } else if (this.#done) {
      this.#handler.onClientAbort();
      this.#conclude({ status: this.#head.status, headers: this.#head.headers, trailers: undefined, body: undefined });
    }
    return true;
  }

  end(trailers?: Headers): void {
    const chunks = this.#chunks;
    const body = chunks === undefined ? NO_BODY : chunks.length === 1 ? chunks[0] : Buffer.concat(chunks);
    this.#conclude({ status: this.#head.status, headers: this.#head.headers, trailers, body });
  }

  abort(): void {
    this.#conclude('the response was cut');
  }

  resume(): void {}

  #conclude(response: CallResponse | string): void {
    const done = this.#done;
    this.#done = undefined;
    done?.(response);
  }
}
