import type { RequestHead } from '../http/exchange.ts';
import { headerValue } from '../http/headers.ts';
import type { Client } from '../routing/client.ts';
import { RequestTrace } from './request-trace.ts';
import type { SpanQueue } from './span-queue.ts';
import {
  childOf,
  flagsOf,
  isTraceparent,
  newTraceparent,
  SAMPLED,
  setTraceparent,
  TRACEPARENT,
} from './trace-context.ts';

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
    const given = headerValue(head.headers, TRACEPARENT);
    const parent = given !== undefined && isTraceparent(given) ? given : undefined;
    // The SDK would derive it from the trace id, which a client can choose.
    const isSampled = parent && client.trusted ? (flagsOf(parent) & SAMPLED) !== 0 : Math.random() < this.#sampleRatio;
    const own = parent || isSampled ? childOf(parent ?? newTraceparent(), isSampled) : newTraceparent();
    setTraceparent(head.headers, own, parent !== undefined);
    return isSampled ? new RequestTrace(own, parent, this.#queue, client, head) : undefined;
  }
}
