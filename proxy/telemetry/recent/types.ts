// The last few minutes of traffic. All figures are counts, so those of workers and of replicas add up exactly.
import type { Cause } from '../../stats/causes.ts';

/**
 * Besides the proxy's own causes: `backend` is a pod's 5xx, `direct_response` a filter's, and `client_left` a client that gave
 * up before any response. `retried` is an attempt whose failure the client did not get, and counts only for its pod.
 */
export type ErrorCause = Cause['name'] | 'backend' | 'direct_response' | 'client_left' | 'retried';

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
  /** The time to a response's head, of requests that went to a pod. A count for each of `LATENCY_BOUNDS_MS`. */
  readonly latency?: readonly number[];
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
  /** Only for a connection that failed before a request or stream. `host` is then its server name. */
  readonly listener?: { readonly name: string; readonly port: number };
  readonly method?: string;
  readonly host?: string;
  readonly path?: string;
  readonly requestId?: string;
  /** Only in a sum of replicas. */
  readonly replica?: string;
}

/** What is counted on its own. `elsewhere` is traffic without a Service: a route's, or with no name that of no route. */
export type Series =
  | readonly ['service' | 'elsewhere', name: string]
  | readonly ['endpoint', cluster: string, name: string, address: string, port: number]
  | readonly ['split', route: string, rule: number, cluster: string]
  // TLS handshakes in place of requests, and connections that failed before a request. No name: of no listener.
  | readonly ['listener', name: string, port: number]
  // Only for a sum of replicas, which have different zones.
  | readonly ['zone', cluster: string, endpointZone: 'same' | 'other'];

export interface KeyedSeries {
  /** The series in JSON. */
  readonly key: string;
  readonly series: Series;
}

/** What was counted in the `STEP_MS` from `at`. */
export interface Step {
  readonly at: number;
  readonly series: readonly KeyedSeries[];
  /** Their tallies, by `packTallies`. */
  readonly words: Uint32Array;
}

/** The history at one moment. Times are by `Date.now()`. */
export interface Recent {
  readonly at: number;
  /** Where the counts begin. */
  readonly since: number;
  /** The oldest is first. In a sum of replicas, several may begin together. */
  readonly steps: readonly Step[];
  /** The newest is first. */
  readonly failures: readonly Failure[];
}

/** What a worker has counted since its last batch. */
export interface Batch {
  /** Each is a `Series` in JSON. */
  readonly keys: readonly string[];
  /** Their tallies, by `packTallies`. */
  readonly words: Uint32Array;
  /** The oldest is first. */
  readonly failures: readonly Failure[];
}

/** A worker's answer when the page is read. */
export interface WorkerReading {
  readonly batch: Batch | undefined;
  /** The requests that have had no response for `LONG_WAIT_MS`, by the key of a series. The empty key has all of them. */
  readonly waiting: ReadonlyMap<string, number>;
}
