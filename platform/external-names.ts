import { isIP } from 'node:net';

const DNS_NAME = /^(?=.{1,253}$)[a-z\d_-]{1,63}(\.[a-z\d_-]{1,63})*$/;

/** In lower case, without a final dot. */
export function canonicalName(name: string): string {
  return name.toLowerCase().replace(/\.$/, '');
}

/** Whether a canonical name is a DNS name or an IP address. */
export function isHostName(name: string): boolean {
  return DNS_NAME.test(name) || isIP(name) !== 0;
}

/** `patterns` are those of `external_names`: a name, an IP address, `*.suffix` for one or more labels, or `*`. */
export function isAllowedName(patterns: readonly string[], written: string): boolean {
  const name = canonicalName(written);
  const matches = (pattern: string): boolean =>
    pattern === '*' || pattern === name || (pattern.startsWith('*.') && !isIP(name) && name.endsWith(pattern.slice(1)));
  return isHostName(name) && patterns.map(canonicalName).some(matches);
}
