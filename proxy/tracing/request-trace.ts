import type { Outcome } from '../balancing/strategy.ts';
import type { RequestHead } from '../http/exchange.ts';
import type { Request } from '../routing/request.ts';
import type { RequestRecord } from '../telemetry/request-record.ts';
import {
  flagsOf,
  formatTraceparent,
  newSpanId,
  newTraceId,
  RANDOM,
  traceIdOf,
  withTraceparent,
} from './trace-context.ts';

/** A request's place in its trace, which backends are told even if it is not sampled. The empty hooks are `SampledTrace`'s. */
export class RequestTrace {
  /** It names the request's own span as the parent. */
  readonly traceparent: string;
  /** The valid `traceparent` that it came with. */
  readonly parent: string | undefined;

  constructor(parent: string | undefined, sampled: number) {
    this.parent = parent;
    this.traceparent = parent
      ? formatTraceparent(traceIdOf(parent), newSpanId(), (flagsOf(parent) & RANDOM) | sampled)
      : formatTraceparent(newTraceId(), newSpanId(), sampled);
  }

  /** Call it before the filters, so that no auth service or mirror gets the client's own sampling decision. */
  propagate(head: RequestHead): void {
    head.headers = withTraceparent(head.headers, this.traceparent, this.parent !== undefined);
  }

  onAttempt(_head: RequestHead, _record: RequestRecord, _request: Request): void {}

  /** The attempt has a connection. Returns the head to send on it. */
  onConnection(head: RequestHead): RequestHead {
    return head;
  }

  /** From the backend's final head, or from its trailers. */
  onResponse(_status: number | undefined, _grpcStatus: number | undefined): void {}

  onOutcome(_outcome: Outcome, _reason: string | undefined): void {}

  /** The proxy ends the request. A gRPC client is told this status. */
  onLocalReply(_grpcStatus: number): void {}

  onClientLeft(): void {}

  /** Call it once, after the record's own end. */
  end(_record: RequestRecord, _request: Request | undefined): void {}
}
