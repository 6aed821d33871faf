import type { BackendCluster, HashKey } from '../../../snapshot/types.ts';
import { DOWN, EJECTED, FAILING_CHECKS, SUSPECT } from '../../balancing/shared-counters.ts';
import type { ErrorCause } from '../../telemetry/recent/types.ts';
import type { BreakerState } from './reading-types.ts';

const FAULTS = [
  [DOWN, 'Unreachable'],
  [SUSPECT, 'Connect timed out'],
  [EJECTED, 'Ejected for failures'],
  [FAILING_CHECKS, 'Failing checks'],
] as const;

export function faultsOf(health: number): string[] {
  return FAULTS.filter(([flag]) => health & flag).map(([, cause]) => cause);
}

function nameOf({ headerName, cookieName, queryParameterName, keyType }: HashKey): string | undefined {
  return headerName ?? cookieName ?? queryParameterName ?? keyType;
}

export function featuresOf(cluster: BackendCluster): string[] {
  const { loadBalancing, session_persistence: session, healthCheck, outlierDetection } = cluster;
  const key = loadBalancing?.consistentHash;
  const strategy = loadBalancing?.type ?? 'RoundRobin';
  const queue = cluster.circuitBreaker?.queue;
  return [
    key ? `${strategy} on ${nameOf(key)}` : strategy,
    cluster.prefersSameZone ? 'Prefers its zone' : undefined,
    session && `Sticky by ${session.type.toLowerCase()}`,
    loadBalancing?.slowStart && `Slow start ${loadBalancing.slowStart.window}`,
    healthCheck && `Checks ${healthCheck.grpc ? `gRPC ${healthCheck.grpc.service ?? ''}`.trim() : healthCheck.path}`,
    outlierDetection && `Ejects at failure ${outlierDetection.consecutive5xx} in a row`,
    queue && `Queues for ${queue.maxWait}${queue.fairBy ? `, fair by ${nameOf(queue.fairBy)}` : ''}`,
    cluster.retryConstraint && `Retry budget ${cluster.retryConstraint.budget.percent}%`,
  ].filter((feature) => feature !== undefined);
}

export function breakerWarnings({ limit, adaptive, queue }: BreakerState, inFlight: number): string[] {
  return [
    limit !== undefined && inFlight >= limit && (limit === 0 ? 'No share of the limit' : 'Breaker full'),
    adaptive !== undefined && adaptive.limit !== null && 'Overloaded',
    queue !== undefined && queue.length >= queue.maxLength && 'Queue full',
  ].filter((warning) => warning !== false);
}

export const CAUSE_TEXTS: Readonly<Record<ErrorCause, string>> = {
  bad_request: 'Malformed request',
  no_route: 'No route matches',
  misdirected: 'Sent on another host’s connection',
  invalid_backend: 'The rule has no valid backendRef',
  no_endpoint: 'No ready endpoint',
  breaker_open: 'Circuit breaker at its limit',
  no_share: 'No share of the Gateway’s limit',
  no_memory: 'The proxy is short of memory',
  no_socket: 'The proxy is short of sockets',
  drain_timeout: 'Still open when the drain ended',
  invalid_filter: 'A filter is missing or invalid',
  address_denied: 'Client address not allowed',
  body_too_large: 'Request body too large',
  unauthenticated: 'Not authenticated',
  auth_denied: 'Denied by auth',
  auth_unavailable: 'Auth is unavailable',
  rate_limited: 'Rate limit exceeded',
  tls_certificate: 'The listener’s certificate failed',
  tls_client_certificate: 'Client certificate missing or refused',
  tls_negotiation: 'No common TLS version, cipher or protocol',
  tls_handshake: 'TLS handshake not completed',
  unreachable: 'Could not connect to a pod',
  tls: 'TLS to the pod failed',
  unanswered: 'The pod closed without answering',
  cut: 'The pod cut its response short',
  malformed: 'Malformed response from the pod',
  timeout: 'The pod did not answer in time',
  backend: 'The pod’s own answer',
  direct_response: 'A filter’s direct response',
  client_left: 'The client gave up waiting',
  retried: 'Failed, and was retried',
};

/** Rounded, but never to 0% or 100% unless it is exactly that. */
export function percent(part: number, whole: number): string {
  if (part >= whole) return '100%';
  const value = (100 * part) / whole;
  return value > 0 && value < 1 ? '<1%' : `${Math.min(99, Math.round(value))}%`;
}

/** From `Kind/namespace/name`. The name of a Service stays as it is. */
export const titleOf = (name: string): string => name.replace(/^(\w+Route)\//, '$1 ');
