import type {
  Downstream,
  Headers,
  RequestHandler,
  RequestHead,
  ResponseHandler,
  ResponseHead,
  Upstream,
  UpstreamFailure,
} from '../exchange.ts';
import type { ClientConnection } from '../http1/client-connection.ts';
import type { Client } from '../routing/client.ts';
import { Request } from '../routing/request.ts';
import { readAffinity } from '../sessions/affinity.ts';
import { withSessionCookies } from '../sessions/issue.ts';
import type { ConnectionUser, Pools } from '../upstream/pool.ts';
import { forwardedHead } from './forwarding.ts';
import type { LiveRule, LiveSnapshot } from './live-snapshot.ts';
import { Placement } from './placement.ts';
import { REPLIES, replyHead, type Reply } from './replies.ts';
import { RequestBody } from './request-body.ts';

/** How long a request waits to hear of the endpoint that its young session names. */
const SNAPSHOT_WAIT_MS = 500;
/** After this long, a request that is still failing to connect tries no further endpoint. */
const CONNECT_BUDGET_MS = 10_000;
/** The longest delay that a timer can hold. */
const MAX_TIMER_MS = 2 ** 31 - 1;

const IDEMPOTENT = new Set(['GET', 'HEAD', 'OPTIONS', 'TRACE', 'PUT', 'DELETE']);

/** One request, from its head to the end of its response. */
export class Flow implements RequestHandler, ResponseHandler, ConnectionUser {
  readonly #snapshot: LiveSnapshot;
  readonly #pools: Pools;
  readonly #client: Client;
  readonly #downstream: Downstream;
  readonly #placement = new Placement();
  readonly #body = new RequestBody();
  #request!: Request;
  #rule: LiveRule | undefined = undefined;
  #upstream: Upstream | undefined = undefined;
  #startedAt = 0;
  #deadline: NodeJS.Timeout | undefined = undefined;
  #phase: 'requesting' | 'responding' | 'tunnel' | 'halfClosed' | 'finished' = 'requesting';
  #resent = false;

  constructor(snapshot: LiveSnapshot, pools: Pools, client: Client, downstream: Downstream) {
    this.#snapshot = snapshot;
    this.#pools = pools;
    this.#client = client;
    this.#downstream = downstream;
  }

  onRequestHead(head: RequestHead): void {
    const request = Request.from(head, this.#client);
    if (!request) return this.#reply(REPLIES.badPath);
    this.#request = request;
    this.#startedAt = Date.now();
    this.#dispatch(this.#startedAt);
  }

  onRequestData(chunk: Buffer): boolean {
    return this.#body.data(chunk, this.#upstream);
  }

  onRequestEnd(trailers: Headers | undefined): void {
    this.#body.end(trailers, this.#upstream);
    if (this.#phase === 'halfClosed') this.#finish();
  }

  onClientAbort(): void {
    this.#upstream?.abort();
    this.#finish();
  }

  onClientDrain(): void {
    this.#upstream?.resume();
  }

  onConnection(connection: ClientConnection): boolean {
    if (this.#phase === 'finished') return false;
    this.#upstream = connection.send(forwardedHead(this.#request), this);
    if (this.#body.replay(this.#upstream)) this.#downstream.resume();
    return true;
  }

  onNoConnection(): void {
    if (this.#phase === 'finished') return;
    this.#placement.giveUpEndpoint();
    const now = Date.now();
    if (now - this.#startedAt > CONNECT_BUDGET_MS) this.#reply(REPLIES.unreachable);
    else this.#dispatch(now);
  }

  onResponseHead(head: ResponseHead): void {
    if (head.status >= 200 || head.status === 101) {
      this.#phase = head.status === 101 ? 'tunnel' : 'responding';
      this.#body.forget();
      if (head.status === 101) clearTimeout(this.#deadline);
      const { affinity, endpoint } = this.#placement;
      head.headers = withSessionCookies(head.headers, this.#snapshot, this.#request, affinity, endpoint, Date.now());
    }
    this.#downstream.head(head);
  }

  onResponseData(chunk: Buffer): boolean {
    return this.#downstream.data(chunk);
  }

  onResponseEnd(trailers: Headers | undefined): void {
    if (this.#phase === 'tunnel' && !this.#body.ended) this.#phase = 'halfClosed';
    else this.#finish();
    this.#downstream.end(trailers);
  }

  /** A backend may close a pooled connection just as it is used. RFC 9112, 9.3.1 says what may then be sent again. */
  onUpstreamAbort(failure: UpstreamFailure): void {
    this.#upstream = undefined;
    const harmless = failure === 'unsent' || (failure === 'unanswered' && IDEMPOTENT.has(this.#request.head.method));
    if (!harmless || this.#resent || !this.#body.replayable) {
      return this.#fail(REPLIES[failure === 'unsent' ? 'unanswered' : failure]);
    }
    this.#resent = true;
    // The same endpoint keeps the session. If it has stopped, it refuses, and the request moves on as any would.
    if (this.#placement.endpoint!.gone) this.onNoConnection();
    else this.#pools.of(this.#placement.endpoint!).connect(this);
  }

  onUpstreamDrain(): void {
    this.#downstream.resume();
  }

  /** Each try starts from the route, since the snapshot may have changed since the last. */
  #dispatch(now: number): void {
    const placement = this.#placement;
    const rule = this.#snapshot.match(this.#request);
    if (typeof rule === 'string') return this.#reply(REPLIES[rule]);
    if (!this.#rule && rule.spec.timeouts) this.#setDeadline(rule.spec.timeouts);
    this.#rule = rule;

    placement.affinity = readAffinity(this.#snapshot, this.#request, rule.split.clusters, placement.tried, now);
    const patience = this.#startedAt + SNAPSHOT_WAIT_MS - now;
    if (placement.affinity.awaitsSnapshot && patience > 0) return this.#awaitSnapshot(patience);

    const refusal = placement.place(this.#request, rule.split);
    if (refusal) return this.#reply(refusal);
    const pool = this.#pools.of(placement.endpoint!);
    const idle = this.#resent ? undefined : pool.takeIdle();
    if (idle) this.onConnection(idle);
    else pool.connect(this);
  }

  #awaitSnapshot(timeoutMs: number): void {
    this.#snapshot.onceChanged(timeoutMs, () => {
      if (this.#phase !== 'finished') this.#dispatch(Date.now());
    });
  }

  #setDeadline({ requestMs = Infinity, backendRequestMs = Infinity }: NonNullable<LiveRule['spec']['timeouts']>): void {
    this.#deadline = setTimeout(() => this.#fail(REPLIES.timeout), Math.min(requestMs, backendRequestMs, MAX_TIMER_MS));
  }

  #fail(reply: Reply): void {
    this.#upstream?.abort();
    if (this.#phase === 'requesting') return this.#reply(reply);
    this.#finish();
    this.#downstream.abort();
  }

  #reply(reply: Reply): void {
    const head = replyHead(reply);
    const { affinity } = this.#placement;
    if (affinity.honoured) {
      head.headers = withSessionCookies(head.headers, this.#snapshot, this.#request, affinity, undefined, Date.now());
    }
    this.#finish();
    this.#downstream.head(head);
    this.#downstream.data(reply.body);
    this.#downstream.end();
  }

  /** Every way that a request can end leads here. */
  #finish(): void {
    this.#phase = 'finished';
    this.#placement.release();
    if (this.#deadline) clearTimeout(this.#deadline);
  }
}
