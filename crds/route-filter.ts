import type { RouteFilterSpec } from './routefilter.generated.ts';

/** In the order in which they run. */
const PARTS = [
  'clientAddresses',
  'maxRequestBodySize',
  'clientCertificateHeaders',
  'basicAuth',
  'jwt',
  'externalAuth',
  'rateLimit',
  'concurrencyLimit',
  'rewrite',
  'redirect',
  'directResponse',
] as const;

export function partsOf(spec: RouteFilterSpec): (keyof RouteFilterSpec)[] {
  return PARTS.filter((part) => spec[part] !== undefined);
}
