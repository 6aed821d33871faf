import { durationMs } from './duration.ts';
import { inspectPattern } from './pattern.ts';
import { quantityValue } from './quantity.ts';
import { partsOf } from './route-filter.ts';
import { schema } from './routefilter-schema.generated.ts';
import type { RouteFilterSpec } from './routefilter.generated.ts';
import { checkCidrs, checkClientAddresses } from './validate-addresses.ts';
import { checkBasicAuth, checkCertificateHeaders, checkExternalAuth, checkJwt } from './validate-auth.ts';
import { checkFields } from './validate-fields.ts';
import { checkKey } from './validate-key.ts';
import { checkGroups, checkUrlTemplate } from './validate-url-template.ts';
import { checkAboveZero, ValidationResult } from './validation.ts';

type Part<K extends keyof RouteFilterSpec> = NonNullable<RouteFilterSpec[K]>;

const MAX_PERIOD_MS = 86_400_000;
/** A later release's CRD can admit a guard that this one would skip. */
const OTHER_FIELD = 'is not a field of this release, so it cannot be enforced; upgrade Plimsoll first';

function checkBodySize(size: Part<'maxRequestBodySize'>, result: ValidationResult): void {
  const path = ['spec', 'maxRequestBodySize'];
  const bytes = quantityValue(size);
  const written = JSON.stringify(size);
  if (bytes === undefined || bytes < 0) {
    result.error(path, `${written} is not a size; write a quantity such as 512Ki, 10Mi or 1G`);
  } else if (/[num]$/.test(String(size))) {
    result.error(path, `${written} counts fractions of a byte; for megabytes, write M or Mi`);
  } else if (bytes > Number.MAX_SAFE_INTEGER) {
    result.error(path, 'must be below 8Pi; lower it, or remove it for no limit');
  } else if (bytes === 0) {
    result.warn(path, 'is 0, so every request with a body gets 413; remove it for no limit');
  }
}

function checkCounted({ by, exempt = [] }: Part<'concurrencyLimit'>, part: string, result: ValidationResult): void {
  if (by) checkKey(by, ['spec', part, 'by'], {}, result);
  checkCidrs(exempt, ['spec', part, 'exempt'], result);
}

function checkRateLimit({ per, ...counted }: Part<'rateLimit'>, result: ValidationResult): void {
  const path = ['spec', 'rateLimit'];
  checkAboveZero(per, [...path, 'per'], 'set one such as 1s or 1m', result);
  if (durationMs(per) > MAX_PERIOD_MS)
    result.error([...path, 'per'], 'must be at most 24h; lower it, and requests with it');
  checkCounted(counted, 'rateLimit', result);
}

/** Returns the number of its groups. */
function checkPattern(pattern: string, part: string, result: ValidationResult): number {
  const groups = inspectPattern(pattern);
  if (typeof groups === 'number') return groups;
  result.error(['spec', part, 'pattern'], groups);
  return Infinity;
}

function checkRedirect({ location, pattern }: Part<'redirect'>, result: ValidationResult): void {
  const groups = pattern === undefined ? undefined : checkPattern(pattern, 'redirect', result);
  checkUrlTemplate(location, ['spec', 'redirect', 'location'], result, groups);
}

function checkDirectResponse({ statusCode, body }: Part<'directResponse'>, result: ValidationResult): void {
  if (body && [204, 205, 304].includes(statusCode)) {
    result.error(['spec', 'directResponse', 'body'], `cannot be sent with a ${statusCode}; remove it`);
  }
}

function checkRewrite({ pattern, replacement }: Part<'rewrite'>, result: ValidationResult): void {
  const path = ['spec', 'rewrite', 'replacement'];
  checkGroups(replacement, checkPattern(pattern, 'rewrite', result), path, result);
  const [odd] = /[^-\w/.~!$&'()*+,;=:@%]|%(?![0-9A-Fa-f]{2})/u.exec(replacement) ?? [];
  if (odd === '\\') result.error(path, 'has a backslash; write a group as $1 to $9');
  else if (odd) result.error(path, `has ${JSON.stringify(odd)}, which a path cannot hold; write it as %XX`);
}

/** Checks all that the CRD's schema does not, in a spec that has passed that schema. */
export function validateRouteFilter(spec: RouteFilterSpec): ValidationResult {
  const result = new ValidationResult();
  checkFields(spec, schema.properties.spec, ['spec'], OTHER_FIELD, result);
  if (spec.clientAddresses) checkClientAddresses(spec.clientAddresses, result);
  if (spec.maxRequestBodySize !== undefined) checkBodySize(spec.maxRequestBodySize, result);
  if (spec.clientCertificateHeaders) checkCertificateHeaders(spec.clientCertificateHeaders, result);
  if (spec.basicAuth) checkBasicAuth(spec.basicAuth, result);
  if (spec.jwt) checkJwt(spec.jwt, result);
  if (spec.externalAuth) checkExternalAuth(spec.externalAuth, ['spec', 'externalAuth'], result);
  if (spec.rateLimit) checkRateLimit(spec.rateLimit, result);
  if (spec.concurrencyLimit) checkCounted(spec.concurrencyLimit, 'concurrencyLimit', result);
  if (spec.rewrite) checkRewrite(spec.rewrite, result);
  if (spec.redirect) checkRedirect(spec.redirect, result);
  if (spec.directResponse) checkDirectResponse(spec.directResponse, result);
  // The API server drops a misspelt field unless the client asks it not to. That must not leave a route open.
  if (partsOf(spec).length === 0) result.error(['spec'], 'sets no part; add one, such as clientAddresses or jwt');
  return result;
}
