import type { Link } from '../budget/linked-list.ts';
import type { BadRequest, ResponseHead } from '../http/exchange.ts';
import { failureStatusOf } from '../http/grpc-status.ts';
import type { Request } from '../routing/request.ts';
import type { SessionStore } from '../sessions/affinity.ts';
import { BAD_REQUEST, type LocalError } from '../stats/causes.ts';
import { CLIENT_LEFT, MISSING_HASH_KEYS, SESSIONS } from '../stats/service-stats.ts';
import type { TalliedRequest } from './recent/tallies.ts';
import { sessionOutcome, type SessionOutcome } from './session-outcome.ts';
import { TrafficRecord, type Counting } from './traffic-record.ts';

const KEPT = SESSIONS.at.kept;

/** Follows one client's request, and counts it when it ends. The empty hooks are the access log's. */
export class RequestRecord extends TrafficRecord {
  /** 0 until there is one. */
  status = 0;
  /** The backend's. */
  grpcStatus: number | undefined = undefined;
  session: SessionOutcome | undefined = undefined;
  /** The RouteFilter that refused it, or the type of the route's own filter. */
  filter: string | undefined = undefined;
  /** Absent while ids are off. */
  requestId: string | undefined = undefined;
  /** Set only if its spans are sent. */
  traceId: string | undefined = undefined;
  readonly startedAt: number;
  /** 0 until there is a response, other than an error of the proxy's. */
  respondedAt = 0;
  readonly #pending: Link<TalliedRequest> | undefined;

  constructor(counting: Counting, now: number) {
    super(counting);
    this.startedAt = now;
    this.#pending = counting.recent?.pending.add(this);
  }

  onSent(): void {}

  /** The final head, as the client gets it. For the proxy's own response, this comes just after `end`. */
  onHeadSent(_head: ResponseHead): void {}

  onResponseData(_bytes: number): void {}

  onStatus(status: number): void {
    this.status ||= status;
    this.respondedAt = Date.now();
    this.recent?.pending.delete(this.#pending!);
  }

  /** A gRPC client is told 200 whatever happens, so a failed call counts under the HTTP status that means the same. */
  onGrpcStatus(grpcStatus: number): void {
    this.grpcStatus = grpcStatus;
    if (this.status === 200) this.status = failureStatusOf(grpcStatus) ?? 200;
  }

  /** `endsCall`: it ends a gRPC call whose 200 has been sent. */
  override onLocalError(reply: LocalError, endsCall = false): void {
    super.onLocalError(reply);
    if (this.status === 0 || endsCall) this.status = reply.status;
  }

  /** Before the pick, it counts under its rule's Service, if the rule has only one. */
  onRefusal(filter: string): void {
    this.filter = filter;
    const clusters = this.split?.clusters ?? [];
    if (clusters.every(({ service }) => service === clusters[0]!.service)) this.cluster ??= clusters[0];
  }

  onClientAbort(error: BadRequest | undefined): void {
    this.status ||= error?.status ?? CLIENT_LEFT;
    if (!error) return;
    this.cause = BAD_REQUEST;
    this.details = error.message;
  }

  /** Call it once. There is no `request` if its path was refused. */
  end(store: SessionStore, request: Request | undefined): void {
    const { stats, recent, endpoint } = this;
    stats.countStatus(this.status);
    // The life of a WebSocket is not latency.
    const endedAt = this.status === 101 ? this.respondedAt : Date.now();
    stats.countDuration(endedAt - this.startedAt);
    recent?.pending.delete(this.#pending!);
    recent?.onRequest(this, request, endedAt);
    if (this.cause) stats.countCause(this.cause);
    if (!request || !endpoint) return;
    if (request.withoutHashKey) stats.count(MISSING_HASH_KEYS);
    const session = (this.session = sessionOutcome(store, request, this.affinity, endpoint));
    if (session) stats.count(session === 'kept' ? KEPT : SESSIONS.at[session]);
  }
}
