import { durationMs } from '../../crds/duration.ts';
import type { PolicyFeatures } from '../../crds/policy.ts';
import { precedenceKey } from '../../crds/precedence.ts';
import { serviceOf } from '../../snapshot/shares.ts';
import type { BackendCluster } from '../../snapshot/types.ts';
import { tlsPolicyFor } from './backend-tls.ts';
import { collectEndpoints } from './endpoints.ts';
import { collectNames } from './external-names.ts';
import type { Model } from './model.ts';
import { rankPolicies } from './policy.ts';
import type { PolicyCandidate, ServicePorts } from './rows.ts';
import { portOfCluster, type ServicePort } from './service.ts';
import { prefersSameZone } from './zones.ts';

/** `true` sends a field to the proxies, and `false` does not. Only a field that `Wire` has can be sent. */
type FieldTable<Policy, Wire> = {
  readonly [K in keyof Policy]-?:
    | false
    | (K extends keyof Wire ? Sent<NonNullable<Policy[K]>, NonNullable<Wire[K]>> : never);
};
type Sent<Policy, Wire> = Policy extends string | number | boolean | readonly string[]
  ? true
  : FieldTable<Policy, Wire>;

/** A new field of the CRD does not compile until it is listed here. */
const WIRE_FIELDS: FieldTable<PolicyFeatures, BackendCluster> = {
  session_persistence: {
    type: true,
    sessionName: true,
    absoluteTimeout: true,
    idleTimeout: true,
    cookie: { lifetimeType: true, path: true, domain: true, sameSite: true, secure: true },
  },
  loadBalancing: {
    type: true,
    preferSameZone: true,
    consistentHash: {
      keyType: true,
      headerName: true,
      cookieName: true,
      queryParameterName: true,
      onMissingKey: true,
      weighted: true,
      maxLoadPercent: true,
    },
    slowStart: { window: true },
  },
  outlierDetection: { consecutive5xx: true, baseEjectionTime: true, maxEjectionPercent: true },
  healthCheck: {
    path: true,
    host: true,
    grpc: { service: true },
    interval: true,
    timeout: true,
    unhealthyThreshold: true,
    healthyThreshold: true,
  },
  circuitBreaker: {
    maxInflightRequests: true,
    scope: true,
    adaptive: true,
    queue: {
      maxWait: true,
      maxLength: true,
      fairBy: { keyType: true, headerName: true, cookieName: true, queryParameterName: true },
    },
  },
  retryConstraint: { budget: { percent: true, interval: true }, minRetryRate: { count: true, interval: true } },
};

function copyFields<T extends object>(from: T, table: object): T {
  const fields = new Map<string, boolean | object>(Object.entries(table));
  const copied = Object.entries(from).flatMap(([name, value]) => {
    const field = fields.get(name);
    return field ? [[name, field === true ? value : copyFields(value, field)]] : [];
  });
  return Object.fromEntries(copied) as T;
}

function durationsOf(features: PolicyFeatures): Partial<BackendCluster> {
  const { loadBalancing, outlierDetection, healthCheck, circuitBreaker, retryConstraint } = features;
  const durations = {
    ...(loadBalancing?.slowStart && { slowStartMs: durationMs(loadBalancing.slowStart.window) }),
    ...(outlierDetection && { baseEjectionMs: durationMs(outlierDetection.baseEjectionTime) }),
    ...(healthCheck && {
      checkIntervalMs: durationMs(healthCheck.interval),
      checkTimeoutMs: durationMs(healthCheck.timeout),
    }),
    ...(circuitBreaker?.queue && { queueMaxWaitMs: durationMs(circuitBreaker.queue.maxWait) }),
    ...(retryConstraint && {
      retryBudgetIntervalMs: durationMs(retryConstraint.budget.interval),
      minRetryIntervalMs: durationMs(retryConstraint.minRetryRate.interval),
    }),
  };
  return Object.keys(durations).length > 0 ? { durations } : {};
}

export function policyFields({ policy, features, targetIndex }: PolicyCandidate): Partial<BackendCluster> {
  const fields = {
    policy: `${policy.namespace}/${policy.name}`,
    ...copyFields(features, WIRE_FIELDS),
    ...durationsOf(features),
  };
  if (!features.session_persistence) return fields;
  const { absoluteTimeout, idleTimeout } = features.session_persistence;
  const sessionTerms = {
    rank: `${precedenceKey(policy)} ${String(targetIndex).padStart(2, '0')}`,
    ...(absoluteTimeout && { absoluteMs: durationMs(absoluteTimeout) }),
    ...(idleTimeout && { idleMs: durationMs(idleTimeout) }),
  };
  return { ...fields, sessionTerms };
}

function outrankedFor(model: Model, service: string): Partial<BackendCluster> {
  const outranked = rankPolicies(model, service)
    .slice(1)
    .map(({ policy }) => `${policy.namespace}/${policy.name}`);
  return outranked.length > 0 ? { outranked } : {};
}

function endpointsOf(
  model: Model,
  key: string,
  service: ServicePorts,
  { name, port, targetPort = port }: ServicePort,
  withZones: boolean,
): Pick<BackendCluster, 'endpoints' | 'unreadyEndpoints' | 'externalNames'> {
  if (service.externalName !== undefined)
    return { endpoints: [], externalNames: [{ name: service.externalName, port: targetPort }] };
  const slices = model.slices.members(key);
  return { ...collectEndpoints(slices, service, name, withZones), ...collectNames(slices, name, withZones) };
}

/** Builds a cluster that some Gateway needs, once for all of them. */
export function buildCluster(model: Model, name: string): void {
  const key = serviceOf(name);
  const service = model.services.get(key);
  const servicePort = service && portOfCluster(name, service);
  if (!service || !servicePort) return;
  const winner = model.winners.get(key);
  const tls = servicePort.protocol === 'TCP' && tlsPolicyFor(model, key, servicePort.name)?.tls;
  const byZone = prefersSameZone(service, winner?.features);
  model.clusters.put(name, {
    name,
    ...endpointsOf(model, key, service, servicePort, byZone),
    ...(byZone && { prefersSameZone: true }),
    ...(winner && policyFields(winner)),
    ...outrankedFor(model, key),
    ...(tls && { tls }),
  });
}
