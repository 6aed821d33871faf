import type { RequestHead } from '../http/exchange.ts';
import type { Client } from '../routing/client.ts';
import { RequestTrace } from './request-trace.ts';
import type { SpanQueue } from './span-queue.ts';
import { isSampled, newTraceparent, ownTraceparent, parentIn, setTraceparent } from './trace-context.ts';

/** Decides which of a worker's requests are sampled. */
export class Tracer {
  readonly #queue: SpanQueue;
  readonly #sampleRatio: number;

  constructor(sampleRatio: number, queue: SpanQueue) {
    this.#sampleRatio = sampleRatio;
    this.#queue = queue;
  }

  /**
   * Puts the decision in `head`, so that no backend, auth service or mirror gets the client's own. Returns nothing
   * unless the request is sampled.
   */
  begin(client: Client, head: RequestHead): RequestTrace | undefined {
    const parent = parentIn(head.headers);
    // The SDK would derive the draw from the trace id, which a client can choose.
    const own = ownTraceparent(parent, client.trusted, Math.random() < this.#sampleRatio, newTraceparent());
    setTraceparent(head.headers, own, parent !== undefined);
    return isSampled(own) ? new RequestTrace(own, parent, this.#queue, client, head) : undefined;
  }
}
