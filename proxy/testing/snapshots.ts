import { normalisePolicy } from '../../crds/policy.ts';
import { policyFields } from '../../operator/translate/cluster.ts';

export const LISTENER = 'ns/gateway/http';

/** `policy` is a BackendLBPolicy's spec without its targets. */
export function cluster(service, endpoints, policy = {}, { port = 80, rank = service } = {}) {
  const { features } = normalisePolicy({ targetRefs: [], ...policy });
  return {
    name: `ns/${service}:${port}`,
    endpoints: endpoints.map((endpoint) => endpoint.endpoint ?? endpoint),
    ...policyFields({ policy: { namespace: 'ns', name: rank }, features, targetIndex: 0 }),
  };
}

/** Endpoints for tests that connect to nothing. */
export function pods(prefix, count) {
  return Array.from({ length: count }, (_, index) => ({
    name: `ns/${prefix}-${index}`,
    address: '127.0.0.1',
    port: 1000 + index,
  }));
}

export const draining = (endpoint) => ({ ...(endpoint.endpoint ?? endpoint), draining: true });

/** `weights` is by Service, as `name` or `name:port`; `invalid` is a reference that did not resolve. */
export function rule(weights, match = {}, more = {}) {
  const backends = Object.entries(weights).map(([service, weight]) =>
    service === 'invalid' ? { weight } : { cluster: `ns/${service.includes(':') ? service : `${service}:80`}`, weight },
  );
  const { prefix = '/', ...rest } = match;
  return { matches: [{ path: { type: 'PathPrefix', value: prefix }, ...rest }], backends, ...more };
}

export function route(rules, { name = 'route', hostnames = ['*'], listener = LISTENER, createdAt } = {}) {
  return { name: `HTTPRoute/ns/${name}`, createdAt, attachments: [{ listener, hostnames }], rules: [rules].flat() };
}

/** `parts` are in the snapshot's form. A rule names it by `filters: [named(name)]`. */
export const routeFilter = (name, parts) => ({ routeFilter: { name: `ns/${name}`, ...parts } });
export const named = (name) => ({ type: 'RouteFilter', name: `ns/${name}` });

const byName = (entries) => Object.fromEntries(entries.map((entry) => [entry.name, entry]));

/** A full update. Each entry is a listener, a route, a RouteFilter or a cluster. */
export function fullUpdate(entries, secrets = {}) {
  const having = (field) => byName(entries.filter((entry) => field in entry));
  const delta = {
    listeners: having('protocol'),
    routes: having('rules'),
    routeFilters: byName(entries.flatMap((entry) => entry.routeFilter ?? [])),
    backendClusters: having('endpoints'),
    secrets,
  };
  return { version: String(Math.random()), full: true, delta };
}

export const hashBy = (keyType, headerName, options = {}) => ({
  loadBalancing: { type: 'ConsistentHash', consistentHash: { keyType, headerName, ...options } },
});
export const strategy = (type) => ({ loadBalancing: { type } });
export const sticky = (fields = {}) => ({ session_persistence: fields });
export const limit = (maxInflightRequests) => ({ circuitBreaker: { maxInflightRequests } });
