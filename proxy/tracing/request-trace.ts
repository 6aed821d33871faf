import type { Outcome } from '../balancing/strategy.ts';
import type { RequestHead } from '../http/exchange.ts';
import { isGrpcCall } from '../http/grpc-status.ts';
import type { Client } from '../routing/client.ts';
import type { Request } from '../routing/request.ts';
import { CLIENT_LEFT } from '../stats/service-stats.ts';
import { strategyName } from '../telemetry/access-entry.ts';
import { rounded } from '../telemetry/load-readings.ts';
import type { RequestRecord } from '../telemetry/request-record.ts';
import { clipped, withoutParameters } from '../telemetry/shown-text.ts';
import type { FinishedAttempt } from './finished.ts';
import { MAX_ATTEMPT_SPANS } from './limits.ts';
import type { SpanQueue } from './span-queue.ts';
import { flagsOf, formatTraceparent, newSpanId, parentIdOf, traceIdOf } from './trace-context.ts';

const PORT = /:(\d{1,5})$/;

/** Gathers what the spans of one sampled request will say. */
export class RequestTrace {
  /** It names the request's own span. */
  readonly #traceparent: string;
  /** The valid `traceparent` that it came with. */
  readonly #parent: string | undefined;
  readonly #queue: SpanQueue;
  readonly #client: Client;
  readonly #head: RequestHead;
  readonly #start = Date.now();
  readonly #origin = this.#start - performance.now();
  readonly #attempts: FinishedAttempt[] = [];
  /** The latest, until it has its outcome. */
  #open: FinishedAttempt | undefined = undefined;
  #earlierQueuedMs = 0;
  #localGrpcStatus: number | undefined = undefined;
  #clientLeft: true | undefined = undefined;

  constructor(traceparent: string, parent: string | undefined, queue: SpanQueue, client: Client, head: RequestHead) {
    this.#traceparent = traceparent;
    this.#parent = parent;
    this.#queue = queue;
    this.#client = client;
    this.#head = head;
  }

  /** Steps of the wall clock change no duration. */
  get #now(): number {
    return this.#origin + performance.now();
  }

  onAttempt(head: RequestHead, record: RequestRecord, request: Request): void {
    const { name, address, port, cluster } = record.endpoint!;
    const { queuedMs = 0 } = record;
    const start = this.#now;
    this.#open = {
      spanId: newSpanId(),
      start,
      end: start,
      status: undefined,
      grpcStatus: undefined,
      service: cluster.service.name,
      queuedMs: rounded(queuedMs - this.#earlierQueuedMs),
      index: (this.#attempts.at(-1)?.index ?? -1) + 1,
      endpoint: name,
      address,
      port,
      scheme: cluster.spec.tls ? 'https' : 'http',
      isRewritten: head.target !== request.path + request.search,
      chosenBy: record.pinnedBy ?? strategyName(record, request.withoutHashKey === 'inTurn'),
      policy: cluster.spec.policy,
      connectedMs: undefined,
      outcome: 'neither',
      reason: undefined,
    };
    this.#earlierQueuedMs = queuedMs;
    // The last attempt is the one that answers, so it is always kept.
    if (this.#attempts.length === MAX_ATTEMPT_SPANS) {
      this.#attempts.pop();
      this.#queue.backlog.drop(1);
    }
    this.#attempts.push(this.#open);
  }

  /** Returns the head to send, which names the attempt's span. */
  onConnection(head: RequestHead): RequestHead {
    const attempt = this.#open!;
    attempt.connectedMs = rounded(this.#now - attempt.start);
    // A filter may have removed or replaced the header, and that stands.
    const traceparent = this.#traceparent;
    const at = head.headers.indexOf(traceparent);
    if (at < 0) return head;
    const own = formatTraceparent(traceIdOf(traceparent), attempt.spanId, flagsOf(traceparent));
    return { ...head, headers: head.headers.with(at, own) };
  }

  /** From the backend's final head, or from its trailers. */
  onResponse(status: number | undefined, grpcStatus: number | undefined): void {
    if (!this.#open) return;
    this.#open.status ??= status;
    this.#open.grpcStatus = grpcStatus;
  }

  onOutcome(outcome: Outcome, reason: string | undefined): void {
    const attempt = this.#open!;
    this.#open = undefined;
    attempt.end = this.#now;
    attempt.outcome = outcome;
    attempt.reason = clipped(reason);
  }

  /** The proxy ends the request. A gRPC client is told this status. */
  onLocalReply(grpcStatus: number): void {
    this.#localGrpcStatus = grpcStatus;
  }

  onClientLeft(): void {
    this.#clientLeft = true;
  }

  /** Call it once, after the record's own end. */
  end(record: RequestRecord, request: Request | undefined): void {
    if (!this.#queue.reserve(1 + this.#attempts.length)) return;
    const client = this.#client;
    const { secure } = request ?? client;
    record.traceId = traceIdOf(this.#traceparent);
    this.#queue.add({
      traceId: record.traceId,
      parentId: this.#parent && parentIdOf(this.#parent),
      spanId: parentIdOf(this.#traceparent),
      start: this.#start,
      end: this.#now,
      status: this.#clientLeft && record.status === CLIENT_LEFT ? undefined : record.status,
      grpcStatus: this.#localGrpcStatus ?? record.grpcStatus,
      service: record.cluster?.service.name,
      queuedMs: record.queuedMs && rounded(record.queuedMs),
      requestId: record.requestId,
      isGrpc: isGrpcCall(this.#head),
      method: clipped(this.#head.method)!,
      scheme: secure ? 'https' : 'http',
      host: clipped(request?.host),
      port: Number(PORT.exec(this.#head.authority)?.[1] ?? (secure ? 443 : 80)),
      path: clipped(request && withoutParameters(request.path)),
      listenerPort: client.localPort,
      client: client.sourceAddress(this.#head.headers),
      route: record.split?.route,
      rule: record.split?.ruleIndex,
      session: record.session,
      hashKeyMissing: request?.withoutHashKey && true,
      filter: record.filter,
      cause: record.cause?.name,
      details: record.details,
      clientLeft: this.#clientLeft,
      attempts: this.#attempts,
    });
  }
}
