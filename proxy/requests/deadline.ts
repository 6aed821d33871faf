import type { RequestHead } from '../http/exchange.ts';
import { grpcTimeoutMs } from '../http/grpc-status.ts';
import { after } from './timer.ts';

export interface Timed {
  onDeadline(isClients: boolean): void;
}

/** When a whole request runs out of time: the earlier of its rule's timeout and a gRPC client's own. */
export class Deadline {
  readonly #timer: NodeJS.Timeout;
  /** By `Date.now()`. Infinite if the rule's comes first. */
  readonly #clientsAt: number;

  /** `undefined`: it has neither. */
  static start(head: RequestHead, ruleMs: number | undefined, now: number, timed: Timed): Deadline | undefined {
    const grpcMs = grpcTimeoutMs(head);
    if (grpcMs !== undefined && !(ruleMs && ruleMs <= grpcMs)) {
      return new Deadline(Math.ceil(grpcMs), now + Math.floor(grpcMs), timed);
    }
    return ruleMs ? new Deadline(ruleMs, Infinity, timed) : undefined;
  }

  private constructor(ms: number, clientsAt: number, timed: Timed) {
    this.#clientsAt = clientsAt;
    this.#timer = after(ms, () => timed.onDeadline(clientsAt !== Infinity));
  }

  /** It may be so before the timer has fired. */
  get isPastClients(): boolean {
    return Date.now() >= this.#clientsAt;
  }

  cancel(): void {
    clearTimeout(this.#timer);
  }
}
