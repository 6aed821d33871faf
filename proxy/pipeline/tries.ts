import type { Retry } from '../../snapshot/types.ts';
import type { RequestHead, ResponseHandler, Upstream, UpstreamConnection } from '../exchange.ts';
import type { RequestRecord } from '../telemetry/request-record.ts';
import type { ConnectFailure, ConnectionUser, Pool } from '../upstream/endpoint-pool.ts';
import type { LiveRule } from './live-rule.ts';
import { CONNECT_BUDGET_MS, type Placement } from './placement.ts';
import { REPLIES, type Reply } from './replies.ts';
import type { RequestBody } from './request-body.ts';
import { isSafeToRepeat, maxResends, retryDelayMs, type Failure } from './retries.ts';
import { after } from './timer.ts';

/** What the tries need of their request. */
export interface Requester extends ResponseHandler {
  readonly method: string;
  readonly placement: Placement;
  readonly body: RequestBody;
  readonly record: RequestRecord | undefined;
  /** That of the placement's endpoint. */
  poolOf(http2: boolean): Pool;
  headToSend(): RequestHead;
  /** Routes and places it anew, which leads to `begin` or to an answer. */
  dispatch(now: number): void;
  fail(reply: Reply): void;
}

/** The tries of one request at its backends, one at a time. It decides whether a failure gets another. */
export class Tries implements ConnectionUser {
  /** Of the latest try. */
  pool: Pool | undefined = undefined;
  upstream: Upstream | undefined = undefined;
  /** When the search for a connection began. */
  since = 0;
  readonly #requester: Requester;
  #spec!: LiveRule['spec'];
  /** The timeout of the current try, or the wait before the next. */
  #timer: NodeJS.Timeout | undefined = undefined;
  #resends = 0;
  #retries = 0;
  #areOver = false;

  constructor(requester: Requester) {
    this.#requester = requester;
  }

  /** The request has been placed. */
  begin({ spec }: LiveRule, http2: boolean): void {
    this.#spec = spec;
    const pool = (this.pool = this.#requester.poolOf(http2));
    const idle = this.#resends > 0 ? undefined : pool.takeIdle();
    if (idle) this.onConnection(idle);
    else pool.connect(this);
  }

  onConnection(connection: UpstreamConnection): boolean {
    if (this.#areOver) return false;
    const requester = this.#requester;
    this.upstream = connection.send(requester.headToSend(), requester);
    requester.record?.onSent();
    const timeoutMs = this.#spec.timeouts?.backendRequestMs;
    if (timeoutMs) this.#timer = after(timeoutMs, () => this.onFailure('timeout'));
    if (requester.body.replay(this.upstream)) requester.onUpstreamDrain();
    return true;
  }

  onNoConnection(failure: ConnectFailure): void {
    if (this.#areOver) return;
    const requester = this.#requester;
    // A pod that is stopping drops what it has just accepted, which a second try tells from a fault of configuration.
    if (failure !== 'unreachable') return this.#resends === 0 ? this.#resend() : requester.fail(REPLIES[failure]);
    requester.placement.giveUpEndpoint();
    const now = Date.now();
    if (now - this.since > CONNECT_BUDGET_MS) requester.fail(REPLIES.unreachable);
    else requester.dispatch(now);
  }

  onFailure(failure: Failure): void {
    const requester = this.#requester;
    this.abort();
    if (requester.body.replayable && isSafeToRepeat(requester.method, failure)) {
      if (this.#resends < maxResends(failure)) return this.#resend();
      if (this.#retry(this.#spec.retry)) return;
    }
    requester.fail(REPLIES[failure === 'unsent' ? 'unanswered' : failure]);
  }

  /** If so, the response is dropped and another try follows. */
  retriesOn(status: number): boolean {
    const { retry } = this.#spec;
    return retry !== undefined && retry.codes.includes(status) && this.#retry(retry);
  }

  /** Gives up the current try. */
  abort(): void {
    this.upstream?.abort();
    this.upstream = undefined;
    clearTimeout(this.#timer);
  }

  /** There is no further try, and the current one has no timeout any more. */
  stop(): void {
    this.#areOver = true;
    if (this.#timer) clearTimeout(this.#timer);
  }

  /** The same endpoint keeps the session. If it has stopped, it refuses, and the request moves on as any would. */
  #resend(): void {
    const requester = this.#requester;
    this.#resends++;
    this.since = Date.now();
    if (requester.placement.endpoint!.gone) return this.onNoConnection('unreachable');
    requester.record?.onRetry('resend');
    this.pool = requester.poolOf(this.pool!.http2);
    this.pool.connect(this);
  }

  #retry(retry: Retry | undefined): boolean {
    const requester = this.#requester;
    if (!retry || this.#retries >= retry.attempts || !requester.body.replayable) return false;
    this.#retries++;
    requester.record?.onRetry('rule');
    this.abort();
    requester.placement.preferAnotherEndpoint();
    this.#timer = after(retryDelayMs(retry), () => requester.dispatch((this.since = Date.now())));
    return true;
  }
}
