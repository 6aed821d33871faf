import type { Jwt } from '../../../snapshot/route-filter.ts';
import type { Headers } from '../../http/exchange.ts';

/** Text that a header would change or cannot hold, or that could be taken for the quoted form of such text. */
const NEEDS_QUOTES = /^[ "]| $|[\p{Cc}\p{Cs}]/u;

function memberOf(value: unknown, name: string): unknown {
  const isObject = typeof value === 'object' && value !== null && !Array.isArray(value);
  return isObject && Object.hasOwn(value, name) ? (value as Record<string, unknown>)[name] : undefined;
}

/** Claims that are named by a URL have dots too, so the whole name comes before a path. */
function claimOf(claims: object, name: string): unknown {
  return memberOf(claims, name) ?? name.split('.').reduce(memberOf, claims);
}

/** Parsing has rounded such a number, so two users' IDs could give one value. */
function isRounded(value: unknown): boolean {
  if (typeof value === 'number') return Math.abs(value) > Number.MAX_SAFE_INTEGER;
  return typeof value === 'object' && value !== null && Object.values(value).some(isRounded);
}

/** Plain text is sent as it is, and all else as JSON. No two strings give the same value. */
function headerValueOf(value: unknown): string {
  const isPlain = typeof value === 'string' && !NEEDS_QUOTES.test(value);
  const text = isPlain ? value : JSON.stringify(value).replaceAll('\x7f', '\\u007f');
  return Buffer.from(text).toString('latin1');
}

/** A claim that is absent or null gives no header. `undefined`: a claim cannot be passed on exactly. */
export function claimHeaders(claims: object, wanted: Jwt['claimsToHeaders'] = []): Headers | undefined {
  const headers: Headers = [];
  for (const { claim, header } of wanted) {
    const value = claimOf(claims, claim);
    if (isRounded(value)) return undefined;
    if (value !== undefined && value !== null) headers.push(header, headerValueOf(value));
  }
  return headers;
}
