// The rules of lists of CIDRs, and of a RouteFilter's `clientAddresses`.
import { isIP, SocketAddress } from 'node:net';
import type { RouteFilterSpec } from './routefilter.generated.ts';
import type { Path, ValidationResult } from './validation.ts';

/** A list in the wrong format would otherwise give thousands of errors. */
const MAX_ERRORS = 20;

function cidrProblem(cidr: string): string | undefined {
  const [, address = '', prefix = '0'] = /^([^/%]+)(?:\/(0|[1-9]\d*))?$/.exec(cidr) ?? [];
  const family = isIP(address);
  if (family === 0) return 'is not a CIDR or an address; write one for each item, such as 10.0.0.0/8 or 2001:db8::/32';
  const bits = family === 4 ? 32 : 128;
  if (Number(prefix) > bits) return `has a prefix longer than an IPv${family} address; use at most /${bits}`;
  // A client's address never has this form, so the item would match nobody.
  const isMapped = family === 6 && /^::ffff:\d+\./.test(new SocketAddress({ address, family: 'ipv6' }).address);
  return isMapped ? 'is an IPv4-mapped address; write it as IPv4, such as 10.0.0.0/8' : undefined;
}

export function checkCidrs(cidrs: readonly string[], path: Path, result: ValidationResult): void {
  let errors = 0;
  for (const [index, cidr] of cidrs.entries()) {
    const problem = cidrProblem(cidr);
    if (problem && ++errors <= MAX_ERRORS) result.error([...path, index], `${JSON.stringify(cidr)} ${problem}`);
  }
  if (errors > MAX_ERRORS) result.error(path, `has ${errors - MAX_ERRORS} more such items; correct them too`);
}

export function checkClientAddresses(
  lists: NonNullable<RouteFilterSpec['clientAddresses']>,
  result: ValidationResult,
): void {
  const path = ['spec', 'clientAddresses'];
  if (!lists.allow && !lists.deny) result.error(path, 'has no list; set allow, deny or both');
  if (lists.allow?.length === 0) {
    result.error([...path, 'allow'], 'is empty, so no client could pass; list the addresses that may');
  }
  for (const list of ['allow', 'deny'] as const) checkCidrs(lists[list] ?? [], [...path, list], result);
}
