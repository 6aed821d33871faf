import type { Retry } from '../../snapshot/types.ts';
import type { UpstreamFailure } from '../exchange.ts';

const IDEMPOTENT = new Set(['GET', 'HEAD', 'OPTIONS', 'TRACE', 'PUT', 'DELETE']);

export type Failure = UpstreamFailure | 'timeout';

/** Whether sending the request again cannot make it take effect twice (RFC 9112, 9.3.1). */
export function isSafeToRepeat(method: string, failure: Failure): boolean {
  return failure === 'unsent' || IDEMPOTENT.has(method);
}

/**
 * A connection that is lost before any answer needs no rule to allow another. A pod that stops can cost a request two,
 * the pooled one and one from its accept queue, and a backend that replaces HTTP/2 connections often may refuse more.
 */
export function maxResends(failure: Failure): number {
  if (failure === 'unsent') return 3;
  return failure === 'unanswered' ? 2 : 0;
}

/** At least the backoff, and up to half as much again, so that requests that failed together spread out. */
export function retryDelayMs({ backoffMs }: Retry): number {
  return backoffMs * (1 + Math.random() / 2);
}
