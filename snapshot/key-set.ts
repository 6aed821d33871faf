// What is kept of a JSON Web Key Set (RFC 7517). A route's author chooses it, and the operator and the proxies are shared.
import { isRecord } from './shape.ts';

export const MAX_KEYS = 256;
/** The largest RSA modulus that OpenSSL accepts takes 2,731. */
export const MAX_MEMBER_LENGTH = 4096;

/** Those that verifying reads, and `d`, by which a private key is known and refused. */
const MEMBERS = new Set(['kty', 'kid', 'alg', 'use', 'key_ops', 'crv', 'x', 'y', 'n', 'e', 'k', 'pub', 'd']);

function isWellFormed([name, value]: [string, unknown]): boolean {
  const texts: unknown[] = name === 'key_ops' && Array.isArray(value) ? value : [value];
  return texts.every((text) => typeof text === 'string') && texts.join().length <= MAX_MEMBER_LENGTH;
}

/** Each key with only the members that matter. One that has a malformed member is left out, as RFC 7517 advises. */
export function wellFormedKeys(keys: readonly unknown[]): Record<string, unknown>[] {
  return keys
    .filter(isRecord)
    .map((key) => Object.entries(key).filter(([name, value]) => MEMBERS.has(name) && value !== null))
    .filter((members) => members.every(isWellFormed))
    .map((members) => Object.fromEntries(members));
}
