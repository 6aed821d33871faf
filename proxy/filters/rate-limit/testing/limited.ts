import { cluster, named, route, routeFilter, rule } from '../../../testing/snapshots.ts';

export const BY_TENANT = { keyType: 'Header', headerName: 'X-Tenant' };
export const tenant = (name) => ({ headers: { 'x-tenant': name } });

/** So slow that nothing drains during a test. */
export const hourly = (requests, more = {}) => ({
  requests,
  perMs: 3_600_000,
  burst: requests,
  scope: 'Replica',
  ...more,
});

/** One rule with the rate limit, after the `earlier` filters. */
export const limited = (pod, rateLimit, earlier = []) => [
  cluster('a', [pod]),
  route(rule({ a: 1 }, {}, { filters: [...earlier, named('limit')] })),
  routeFilter('limit', { rateLimit }),
];

/** Of `count` requests, one after another. */
export async function statuses(gateway, count, options?) {
  const seen = [];
  while (seen.length < count) seen.push((await gateway.send('/', options)).status);
  return seen;
}
