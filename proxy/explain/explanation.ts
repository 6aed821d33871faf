// What `explain -o json` prints. Users' scripts read it: docs/cli.md lists the fields.
import type { ExternalName, HashKey, LoadBalancing, Match } from '../../snapshot/types.ts';
import type { AdaptiveLimitReading, EstimateReading } from '../telemetry/load-readings.ts';

export type Verdict =
  | 'none'
  | 'valid'
  | 'outranked'
  | 'idle'
  | 'expired'
  | 'wrongKey'
  | 'foreign'
  | 'malformed'
  | 'unjudged'
  | 'podGone'
  | 'podUnhealthy'
  | 'podInDoubt'
  | 'podUnknown';

/** One token that the request carries for a Service, or the lack of any. Never its value. */
export interface SessionReport {
  /** Of the cookie or header. */
  readonly name: string;
  readonly verdict: Verdict;
  readonly createdAt?: string;
  readonly endpoint?: string;
}

export interface EndpointReport {
  readonly name: string;
  readonly address: string;
  readonly port: number;
  /** Only if its Service prefers the proxy's zone. */
  readonly zone?: string;
}

export type Impairment = 'terminating' | 'notConnecting' | 'down' | 'ejected' | 'failingChecks' | 'slowStart';

export interface ReplyReport {
  /** `null`: the connection is closed, or the datagram dropped. */
  readonly status: number | null;
  readonly cause: string;
  readonly location?: string;
}

/** One way that the request can go: to an endpoint, to the proxy's own reply, or into its Service's queue. */
export interface PossibleResult {
  readonly probability: number;
  /** `namespace/service:port` */
  readonly backend?: string;
  readonly endpoint?: EndpointReport;
  readonly reply?: ReplyReport;
  /** Its endpoint is chosen only when it leaves the queue. */
  readonly queued?: true;
  /** Its endpoint depends on a header that an undecided filter sets, or that the proxy generates. */
  readonly undecided?: true;
}

export interface KeyReport {
  readonly type: NonNullable<HashKey['keyType']>;
  readonly name?: string;
  /** `null`: the request lacks it, or it is `unknown`. */
  readonly value: string | null;
  /** If not, the request is served in turn. */
  readonly hashed: boolean;
  /** An undecided filter sets it, or the proxy generates it. */
  readonly unknown?: true;
}

export interface FairKeyReport extends Pick<KeyReport, 'type' | 'name'> {
  /** Never that of a header, cookie or query parameter, which may be a credential. */
  readonly value?: string;
  /** All requests that lack it have the same key. */
  readonly missing: boolean;
  /** An undecided filter sets it, or the proxy generates it. */
  readonly unknown?: true;
}

export interface QueueReport {
  /** In this replica, under all keys. */
  readonly length: number;
  readonly maxLength: number;
  readonly maxWait: string;
  /** With `fairBy`. */
  readonly key?: FairKeyReport;
}

export interface BreakerReport {
  readonly inFlight: number;
  /** This replica's, and the ceiling of an adaptive limit. `null`: none. */
  readonly limit: number | null;
  /** With `scope: Gateway`, the whole that `limit` is a share of. */
  readonly gatewayLimit?: number;
  readonly adaptive?: AdaptiveLimitReading;
  readonly queue?: QueueReport;
  /** The request would get no permit at once. */
  readonly open: boolean;
}

export interface EstimateReport extends EstimateReading {
  readonly name: string;
  /** The requests that count against it. */
  readonly load: number;
  /** The least wins. It is `load` plus 1, times a penalty for being slow or failing, unless a sample is due. */
  readonly cost: number;
  readonly sampleDue: boolean;
}

/** Of a Service that prefers the proxy's zone. */
export interface ZoneReport {
  /** The proxy's. `null`: it has none, and prefers none. */
  readonly name: string | null;
  /** The ready endpoints in it. */
  readonly endpointCount: number;
  /** How likely the request is to stay in it, if it reaches this Service. Absent if it reaches no endpoint now. */
  readonly probability?: number;
}

/** With `retryConstraint`. The counts are this replica's, over `interval`. */
export interface RetryBudgetReport {
  readonly percent: number;
  readonly interval: string;
  readonly requests: number;
  readonly retries: number;
  /** No retry would be allowed now. */
  readonly spent: boolean;
}

/** One Service port of the matched rule. */
export interface BackendReport {
  readonly name: string;
  readonly weight: number;
  readonly policy: string | null;
  readonly outranked: readonly string[];
  /** Empty if the Service has no sessions. */
  readonly sessions: readonly SessionReport[];
  readonly strategy: LoadBalancing['type'];
  readonly hashKey?: KeyReport;
  /** With `Adaptive`: the ready endpoints, those that are slow or failing first. */
  readonly estimates?: readonly EstimateReport[];
  readonly zone?: ZoneReport;
  readonly breaker: BreakerReport;
  readonly retryBudget?: RetryBudgetReport;
  /** The DNS names that give it endpoints, each with its `addresses` and any `problem`. */
  readonly externalNames?: readonly ExternalName[];
  readonly endpointCount: number;
  /** The endpoints that get less traffic than the others, or none. */
  readonly impaired: readonly { readonly name: string; readonly ailments: readonly Impairment[] }[];
}

/** A filter of the rule, or one part of a RouteFilter. */
export interface FilterReport {
  /** Such as `CORS` or `jwt`. It is `RouteFilter` for one that is missing or invalid. */
  readonly type: string;
  /** `namespace/name` */
  readonly routeFilter?: string;
  /** The index of the backendRef that has it, unless the rule does. */
  readonly backendRef?: number;
  /** The rest of the explanation assumes that an `undecided` filter lets the request pass. */
  readonly verdict: 'passes' | 'answers' | 'undecided' | 'notReached';
  readonly reply?: ReplyReport;
  /** Why it is undecided. */
  readonly reason?: string;
}

/** What one replica said, or why it gave no explanation. */
export interface ReplicaAnswer {
  readonly name: string;
  readonly explanation?: Explanation;
  readonly error?: string;
}

export interface Disagreement {
  readonly subject: string;
  /** The commonest first. */
  readonly answers: readonly { readonly answer: string; readonly replicas: readonly string[] }[];
}

export interface Explanation {
  /** Where the request is sure to go, or else `null`. */
  readonly endpoint: EndpointReport | null;
  /** The reply that the proxy is sure to give itself, or else `null`. */
  readonly reply: ReplyReport | null;
  /** The policy of the Services that the request can reach, if they have the same. */
  readonly policy: string | null;
  /** Likeliest first. */
  readonly outcomes: readonly PossibleResult[];
  readonly listener: string | null;
  /** `Kind/namespace/name` */
  readonly route: string | null;
  readonly rule: { readonly index: number; readonly name?: string; readonly match?: Match } | null;
  /** In the order in which they run. */
  readonly filters: readonly FilterReport[];
  readonly backends: readonly BackendReport[];
  readonly notes: readonly string[];
  /** These two are present only if a Gateway's replicas were asked. */
  readonly disagreements?: readonly Disagreement[];
  readonly replicas?: readonly ReplicaAnswer[];
}
