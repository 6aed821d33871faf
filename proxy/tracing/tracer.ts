import type { RequestHead } from '../http/exchange.ts';
import { headerValue } from '../http/headers.ts';
import type { Client } from '../routing/client.ts';
import { RequestTrace } from './request-trace.ts';
import { SampledTrace } from './sampled-trace.ts';
import type { SpanQueue } from './span-queue.ts';
import { flagsOf, isTraceparent, SAMPLED, TRACEPARENT } from './trace-context.ts';

/** Decides which of a worker's requests are sampled. */
export class Tracer {
  readonly queue: SpanQueue;
  readonly #sampleRatio: number;

  constructor(sampleRatio: number, queue: SpanQueue) {
    this.#sampleRatio = sampleRatio;
    this.queue = queue;
  }

  /** The ratio is drawn, and not derived from the trace id as in the SDK, since a client chooses that id. */
  begin(client: Client, head: RequestHead): RequestTrace {
    const given = headerValue(head.headers, TRACEPARENT);
    const parent = given !== undefined && isTraceparent(given) ? given : undefined;
    const isSampled = parent && client.trusted ? (flagsOf(parent) & SAMPLED) !== 0 : Math.random() < this.#sampleRatio;
    return isSampled ? new SampledTrace(parent, this.queue, client, head) : new RequestTrace(parent, 0);
  }
}
