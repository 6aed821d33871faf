// Decides whether a request is sent again, and where. After an attempt that got no connection,
// `Dispatcher.failOver` decides instead.
import type { Retry } from '../../snapshot/types.ts';
import type { Endpoint } from '../balancing/cluster.ts';
import { STREAMED, type RequestHead, type UpstreamFailure } from '../http/exchange.ts';
import type { EndpointPicker } from './pick.ts';
import { MAX_REPLAY_BYTES } from './request-body.ts';

/** Sending one of these twice has the effect of sending it once (RFC 9112, 9.3.1). */
const IDEMPOTENT = new Set(['GET', 'HEAD', 'OPTIONS', 'TRACE', 'PUT', 'DELETE']);
/** For a request that no backend has read. A backend that often replaces its HTTP/2 connections may refuse several. */
const MAX_UNSENT_RESENDS = 3;

/** `resendHere` and `resendElsewhere` follow at once, on a new connection. `retryByRule` waits for the backoff. */
export type NextAttempt = 'resendHere' | 'resendElsewhere' | 'retryByRule' | undefined;

export interface FailedAttempt {
  readonly failure: UpstreamFailure | 'timeout';
  /** It was lost on a reused connection that the backend had just closed. */
  readonly isCloseRace: boolean;
  readonly method: string;
  readonly retry: Retry | undefined;
  readonly picker: EndpointPicker;
}

/** Whether the request could be sent again if its first attempt were lost. */
export function isRepeatable({ method, bodyLength = 0 }: RequestHead, retry: Retry | undefined): boolean {
  return IDEMPOTENT.has(method) && bodyLength !== STREAMED && bodyLength <= MAX_REPLAY_BYTES && retry?.attempts !== 0;
}

/** At least the backoff, and up to half as much again, so that requests that failed together spread out. */
export function retryDelayMs({ backoffMs }: Retry): number {
  return backoffMs * (1 + Math.random() / 2);
}

/** Counts the further attempts of one request. It is asked only while the whole body is still held. */
export class RetryState {
  #unsent = 0;
  /** Attempts that were written, and followed by another. */
  #repeats = 0;
  /** Where the first of those went. */
  #firstReached: Endpoint | undefined = undefined;

  /** A pod that is stopping drops what it has just accepted. A second attempt tells that from a fault of configuration. */
  afterFailedHandshake({ isPinned }: EndpointPicker): NextAttempt {
    if (this.#unsent++ > 0) return undefined;
    return isPinned ? 'resendHere' : 'resendElsewhere';
  }

  /** A status that the rule lists is retried whatever the method. */
  afterStatus(status: number, retry: Retry): NextAttempt {
    return retry.codes.includes(status) ? this.#byRule(retry) : undefined;
  }

  /**
   * An unsent request is sent again, unless its rule turns retries off. A sent one must be idempotent, and then follows
   * the rule's `retry`, if any.
   */
  afterFailure({ failure, isCloseRace, method, retry, picker }: FailedAttempt): NextAttempt {
    if (retry?.attempts === 0) return undefined;
    if (failure === 'unsent') {
      if (this.#unsent >= MAX_UNSENT_RESENDS) return this.#byRule(retry);
      return (++this.#unsent === 1 && picker.isPinned) || isCloseRace ? 'resendHere' : 'resendElsewhere';
    }
    if (!IDEMPOTENT.has(method)) return undefined;
    if (retry) return this.#byRule(retry);
    return failure === 'unanswered' || failure === 'reset' ? this.#afterDrop(picker, isCloseRace) : undefined;
  }

  /**
   * The request itself may be what crashed the pod, so it reaches two endpoints at most. A pod that stops can drop it
   * twice: on a pooled connection, and from its accept queue.
   */
  #afterDrop(picker: EndpointPicker, isCloseRace: boolean): NextAttempt {
    if (++this.#repeats === 1) {
      this.#firstReached = picker.endpoint;
      return picker.isPinned || (isCloseRace && picker.isHashed) ? 'resendHere' : 'resendElsewhere';
    }
    return this.#repeats === 2 && picker.endpoint === this.#firstReached && picker.canMove
      ? 'resendElsewhere'
      : undefined;
  }

  #byRule(retry: Retry | undefined): NextAttempt {
    return this.#repeats++ < (retry?.attempts ?? 0) ? 'retryByRule' : undefined;
  }
}
