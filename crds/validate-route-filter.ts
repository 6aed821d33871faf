import { RE2JS } from 're2js';
import { durationMs } from './duration.ts';
import { quantityValue } from './quantity.ts';
import { partsOf } from './route-filter.ts';
import type { RouteFilterSpec } from './routefilter.generated.ts';
import { checkClientAddresses } from './validate-addresses.ts';
import { checkExternalAuth, checkJwt } from './validate-auth.ts';
import { checkKey } from './validate-key.ts';
import { checkAboveZero, ValidationResult } from './validation.ts';

type Part<K extends keyof RouteFilterSpec> = NonNullable<RouteFilterSpec[K]>;

const MAX_PERIOD_MS = 86_400_000;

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

function checkRateLimit({ per, by }: Part<'rateLimit'>, result: ValidationResult): void {
  const path = ['spec', 'rateLimit'];
  checkAboveZero(per, [...path, 'per'], 'set one such as 1s or 1m', result);
  if (durationMs(per) > MAX_PERIOD_MS)
    result.error([...path, 'per'], 'must be at most 24h; lower it, and requests with it');
  if (by) checkKey(by, [...path, 'by'], {}, result);
}

function checkRewrite({ pattern, replacement }: Part<'rewrite'>, result: ValidationResult): void {
  let groups = Infinity;
  try {
    groups = RE2JS.compile(pattern).groupCount();
  } catch (error) {
    const message = `is not an RE2 regular expression (${(error as Error).message}); correct it`;
    result.error(['spec', 'rewrite', 'pattern'], message);
  }
  const path = ['spec', 'rewrite', 'replacement'];
  if (/\$(?![1-9])/.test(replacement)) {
    result.error(path, 'has a $ that names no group; use $1 to $9, or %24 for the character itself');
  }
  for (const reference of new Set(replacement.match(/\$[1-9]/g))) {
    if (Number(reference[1]) <= groups) continue;
    const has = `${groups} group${groups === 1 ? '' : 's'}`;
    result.error(path, `uses ${reference}, but the pattern has ${has}; put the part to keep in parentheses`);
  }
  const [odd] = /[^-\w/.~!$&'()*+,;=:@%]|%(?![0-9A-Fa-f]{2})/u.exec(replacement) ?? [];
  if (odd === '\\') result.error(path, 'has a backslash; write a group as $1 to $9');
  else if (odd) result.error(path, `has ${JSON.stringify(odd)}, which a path cannot hold; write it as %XX`);
}

/** Checks all that the CRD's schema does not, in a spec that has passed that schema. */
export function validateRouteFilter(spec: RouteFilterSpec): ValidationResult {
  const result = new ValidationResult();
  if (spec.clientAddresses) checkClientAddresses(spec.clientAddresses, result);
  if (spec.maxRequestBodySize !== undefined) checkBodySize(spec.maxRequestBodySize, result);
  if (spec.jwt) checkJwt(spec.jwt, result);
  if (spec.externalAuth) checkExternalAuth(spec.externalAuth, ['spec', 'externalAuth'], result);
  if (spec.rateLimit) checkRateLimit(spec.rateLimit, result);
  if (spec.rewrite) checkRewrite(spec.rewrite, result);
  // The API server drops a misspelt field unless the client asks it not to. That must not leave a route open.
  if (partsOf(spec).length === 0) result.error(['spec'], 'sets no part; add one, such as clientAddresses or jwt');
  return result;
}
