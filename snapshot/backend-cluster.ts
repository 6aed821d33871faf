import { droppable, Fallback, flag, informational, number, oneOf, optional, port, text, type Infer } from './shape.ts';

const onlyTrue = (value: unknown): value is true => value === true;

const ENDPOINT = {
  /** Its identity for consistent hashing and for sessions: `namespace/pod`, else `address:port`. */
  name: text,
  address: text,
  port,
  /** Terminating, but still serving. */
  draining: optional(flag),
  /** From its EndpointSlice. Only in a cluster with `prefersSameZone`. */
  zone: informational(text),
};

/** A DNS name or an IP address, in lower case and without a final dot. The proxy makes each address an endpoint. */
const EXTERNAL_NAME = {
  name: text,
  port,
  draining: optional(flag),
  zone: informational(text),
  /** The proxy adds these two. */
  addresses: informational([text]),
  /** Why it has no addresses, or not its current ones. */
  problem: informational(text),
};

const SESSION_PERSISTENCE = {
  type: oneOf('Cookie', 'Header'),
  sessionName: optional(text),
  absoluteTimeout: optional(text),
  idleTimeout: optional(text),
  /** Absent for the type `Header`. */
  cookie: optional({
    lifetimeType: optional(oneOf('Session', 'Permanent')),
    path: optional(text),
    domain: optional(text),
    sameSite: optional(oneOf('Strict', 'Lax', 'None')),
    secure: optional(flag),
  }),
};

const KEY_TYPE = oneOf('SourceIP', 'Header', 'Hostname', 'Cookie', 'QueryParameter', 'Path');
const KEY_NAMES = { headerName: optional(text), cookieName: optional(text), queryParameterName: optional(text) };
/** What tells clients apart, for a fair queue or a rate limit. */
export const REQUEST_KEY = { keyType: KEY_TYPE, ...KEY_NAMES };

const LOAD_BALANCING = {
  type: oneOf('RoundRobin', 'ConsistentHash', 'LeastRequest', 'Random', 'Adaptive'),
  /** As the policy states it. The proxy acts on the cluster's `prefersSameZone`. */
  preferSameZone: informational(flag),
  consistentHash: optional({
    keyType: optional(KEY_TYPE),
    ...KEY_NAMES,
    onMissingKey: droppable(oneOf('HashEmpty', 'RoundRobin')),
    weighted: optional(flag),
    maxLoadPercent: optional(number),
  }),
  slowStart: droppable({ window: text }),
};

// Make each new field `droppable`, so that an older proxy still applies the limit.
const CIRCUIT_BREAKER = {
  maxInflightRequests: optional(number),
  scope: droppable(oneOf('Replica', 'Gateway')),
  adaptive: droppable(flag),
  queue: droppable({ maxWait: text, maxLength: number, fairBy: droppable(REQUEST_KEY) }),
};

/** One port of one Service, with the features that its winning policy sets. */
export const BACKEND_CLUSTER = {
  /** `namespace/service:port`, followed by `/UDP` for a UDP port whose number is a TCP port's too. */
  name: text,
  /** Sorted by name. Endpoints that are neither ready nor serving are left out. */
  endpoints: [new Fallback(ENDPOINT, 'that endpoint is not used')],
  /** How many were left out because they are not ready, if any. Terminating ones do not count. For metrics only. */
  unreadyEndpoints: informational(number),
  /** Of an ExternalName Service, or of `FQDN` slices. An older proxy has only `endpoints`, which is often empty then. */
  externalNames: new Fallback([EXTERNAL_NAME], 'its names give it no endpoints'),
  /** `namespace/name` of the winning policy. */
  policy: informational(text),
  /** The policies that lost to it, in order of precedence. */
  outranked: informational([text]),
  session_persistence: droppable(SESSION_PERSISTENCE),
  /** What the operator derives from `session_persistence`. Older proxies read it by this key. */
  sessionTerms: droppable({
    /** If Services have the same cookie name, the lowest rank in string order keeps it: by policy, then target order. */
    rank: text,
    absoluteMs: optional(number),
    idleMs: optional(number),
  }),
  loadBalancing: new Fallback(LOAD_BALANCING, 'its endpoints are used in turn'),
  /** What the policy and the Service's `trafficDistribution` come to. Never with `ConsistentHash`. */
  prefersSameZone: droppable(onlyTrue),
  outlierDetection: droppable({ consecutive5xx: number, baseEjectionTime: text, maxEjectionPercent: number }),
  healthCheck: droppable({
    path: text,
    host: optional(text),
    grpc: optional({ service: optional(text) }),
    interval: text,
    timeout: text,
    unhealthyThreshold: number,
    healthyThreshold: number,
  }),
  circuitBreaker: droppable(CIRCUIT_BREAKER),
  /** In place of the config's `max_inflight_requests`. Only without a cluster, where one proxy serves several Gateways. */
  defaultLimit: droppable(number),
  retryConstraint: droppable({
    budget: { percent: number, interval: text },
    minRetryRate: { count: number, interval: text },
  }),
  /** The other durations of the features above, in milliseconds. The loss of a feature is reported there. */
  durations: droppable({
    slowStartMs: informational(number),
    baseEjectionMs: informational(number),
    checkIntervalMs: informational(number),
    checkTimeoutMs: informational(number),
    queueMaxWaitMs: informational(number),
    retryBudgetIntervalMs: informational(number),
    minRetryIntervalMs: informational(number),
  }),
  /** From a BackendTLSPolicy. It applies to HTTP and gRPC, and to TLS that a listener has terminated. */
  tls: optional({
    /** Sent as SNI. Without `subjectAltNames`, the certificate must be valid for it. */
    hostname: text,
    /** PEM. Absent: the system's. */
    caCertificates: optional(text),
    /** The certificate must have at least one of these. */
    subjectAltNames: optional([{ type: oneOf('Hostname', 'URI'), value: text }]),
    /** Any certificate is accepted. */
    insecureSkipVerify: optional(onlyTrue),
  }),
};

export type BackendCluster = Infer<typeof BACKEND_CLUSTER>;
export type Endpoint = Infer<typeof ENDPOINT>;
export type ExternalName = Infer<typeof EXTERNAL_NAME>;
export type SessionPersistence = Infer<typeof SESSION_PERSISTENCE>;
export type SessionParameters = NonNullable<BackendCluster['sessionTerms']>;
export type LoadBalancing = Infer<typeof LOAD_BALANCING>;
export type HashKey = NonNullable<LoadBalancing['consistentHash']>;
export type CircuitBreaker = Infer<typeof CIRCUIT_BREAKER>;
export type OutlierDetection = NonNullable<BackendCluster['outlierDetection']>;
export type HealthCheck = NonNullable<BackendCluster['healthCheck']>;
export type BackendTls = NonNullable<BackendCluster['tls']>;

export function closeCluster({ name }: BackendCluster): BackendCluster {
  return { name, endpoints: [] };
}
