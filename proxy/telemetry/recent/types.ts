// The last few minutes of traffic. All figures are counts, so those of workers and of replicas add up exactly.
import type { Cause } from '../../stats/causes.ts';

/**
 * Besides the proxy's own causes: `backend` is a pod's 5xx, `client_left` a client that gave up before any response, and
 * `retried` an attempt that failed and was followed by another, which counts only for its pod.
 */
export type ErrorCause = Cause['name'] | 'backend' | 'client_left' | 'retried';

export interface ErrorCount {
  /** 0 for a TCP, TLS or UDP stream, and for `retried`. */
  readonly status: number;
  readonly cause: ErrorCause;
  readonly count: number;
  /** The start of the step that had the last one, by `Date.now()`. */
  readonly lastAt: number;
}

/** Requests and errors, by the start of a column in seconds since 1970. Empty columns are left out. */
export type Timeline = Readonly<Record<number, readonly [requests: number, errors: number]>>;

export interface Traffic {
  /** A stream counts as one. For a pod, each attempt does. */
  readonly requests: number;
  readonly errors?: readonly ErrorCount[];
  /** The time to a response's head, of requests that went to a pod. Counts, by each bucket's upper bound in ms. */
  readonly latency?: Readonly<Record<number, number>>;
  /** Not for a pod. */
  readonly timeline?: Timeline;
}

/** It holds nothing that the access log would not. */
export interface Failure {
  /** By `Date.now()`. */
  readonly at: number;
  readonly status: number;
  readonly cause: ErrorCause;
  readonly details?: string;
  /** Why its last attempt failed. */
  readonly reason?: string;
  readonly filter?: string;
  readonly route?: string;
  readonly service?: string;
  readonly endpoint?: string;
  readonly method?: string;
  readonly host?: string;
  readonly path?: string;
  readonly requestId?: string;
  /** Only in a sum of replicas. */
  readonly replica?: string;
}
