// RE2 is loaded at first use, since it costs each worker megabytes.
import { createRequire } from 'node:module';
import type * as Re2 from 're2js';
import { outlastShortage } from '../../platform/shortage.ts';
import type { Delta } from '../../snapshot/delta.ts';
import type { Match } from '../../snapshot/types.ts';

const require = createRequire(import.meta.url);
/** Resolved at start. While descriptors are short, Node would report the package as missing. */
const PATH = require.resolve('re2js');

export function re2(): typeof Re2 {
  return require(PATH) as typeof Re2;
}

function hasPattern({ path, pathPattern, headers = [], queryParams = [] }: Match): boolean {
  return (
    pathPattern !== undefined || [path, ...headers, ...queryParams].some(({ type }) => type === 'RegularExpression')
  );
}

/** Loading needs a descriptor. Until there is one, these routes wait and the old ones keep serving. */
export async function loadRe2For({ routes = {}, routeFilters = {} }: Delta): Promise<void> {
  const isNeeded =
    Object.values(routes).some((route) => route?.rules.some(({ matches }) => matches.some(hasPattern))) ||
    Object.values(routeFilters).some((filter) => filter?.rewrite ?? filter?.redirect?.pattern);
  if (!isNeeded) return;
  await outlastShortage(re2);
}
