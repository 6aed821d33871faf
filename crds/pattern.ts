// The RE2 patterns of routes and RouteFilters. The operator and every worker compile them, so their size is bounded.
import { RE2JS } from 're2js';

/** Above the longest pattern that a CRD admits, so only counted repeats can pass it. */
export const MAX_PATTERN_SIZE = 5000;

/** A quotation, an escape, a class, a group that only sets flags, a counted repeat, or any other character. */
const TOKEN =
  /\\Q.*?(?:\\E|$)|\\[pPx]\{[^}]*\}?|\\.|\[\^?\]?(?:\[:\^?[a-z]+:\]|\\.|[^\]])*\]?|\(\?[-a-zA-Z]*\)|\{(\d+)(?:,(\d*))?\}|./gsu;
/** A repeat after one of these applies to what came before it. */
const EMPTY = /^(?:\\Q\\E|\(\?[-a-zA-Z]*\))$/;

/** Its characters and classes once counted repeats are written out. Compiling it to find out could take seconds. */
export function sizeOfPattern(pattern: string): number {
  const groupStarts: number[] = [];
  let size = 0;
  let last = 0;
  for (const [token, least, most] of pattern.matchAll(TOKEN)) {
    if (EMPTY.test(token)) continue;
    if (token === '(') groupStarts.push(size);
    const start = size - (least === undefined ? 0 : last);
    if (least === undefined) size += token.startsWith('\\Q') ? token.length : 1;
    else size = start + last * Math.max(1, Number(least), Number(most ?? 0));
    if (size > MAX_PATTERN_SIZE) break;
    if (token === ')') last = size - (groupStarts.pop() ?? 0);
    else last = /^[*+?]$/.test(token) ? last + 1 : size - start;
  }
  return size;
}

/** Returns the number of its groups, or what is wrong with it and the fix. */
export function inspectPattern(pattern: string): number | string {
  if (sizeOfPattern(pattern) > MAX_PATTERN_SIZE) {
    return `is longer than ${MAX_PATTERN_SIZE} characters once its counted repeats are written out; use * or + in their place`;
  }
  try {
    return RE2JS.compile(pattern).groupCount();
  } catch (error) {
    return `is not an RE2 regular expression (${(error as Error).message}); correct it`;
  }
}
