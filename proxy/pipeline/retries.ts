import type { Retry } from '../../snapshot/types.ts';
import type { UpstreamFailure } from '../exchange.ts';

const IDEMPOTENT = new Set(['GET', 'HEAD', 'OPTIONS', 'TRACE', 'PUT', 'DELETE']);

export type Failure = UpstreamFailure | 'timeout';

/** Whether sending the request again cannot make it take effect twice (RFC 9112, 9.3.1). */
export function isSafeToRepeat(method: string, failure: Failure): boolean {
  return failure === 'unsent' || IDEMPOTENT.has(method);
}

/** At least the backoff, and up to half as much again, so that requests that failed together spread out. */
export function retryDelayMs({ backoffMs }: Retry): number {
  return backoffMs * (1 + Math.random() / 2);
}
