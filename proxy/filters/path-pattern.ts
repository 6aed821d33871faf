import type { Matcher } from 're2js';
import { mergeSlashes } from '../routing/path.ts';
import { re2 } from '../routing/re2.ts';
import type { LocalReply } from '../stats/local-reply.ts';
import { REFUSALS } from './refusals.ts';

/** A search for groups can take a step for each character and instruction, and its worker serves nobody meanwhile. */
export const MAX_SEARCH_STEPS = 4_000_000;

export interface PathMatch {
  readonly before: string;
  readonly after: string;
  /** Empty for a group that the pattern lacks, or that took no part. */
  readonly group: (index: number) => string;
}

function matchOf(matcher: Matcher, path: string): PathMatch {
  return {
    before: path.slice(0, matcher.start()),
    after: path.slice(matcher.end()),
    group: (index) => (index <= matcher.groupCount() && matcher.group(index)) || '',
  };
}

/** Finds the first match of a filter's pattern in a path. */
export function pathSearch(pattern: string): (path: string) => PathMatch | LocalReply | undefined {
  const expression = re2().RE2JS.compile(pattern);
  const maxLength = MAX_SEARCH_STEPS / expression.programSize();
  const search = (path: string): PathMatch | undefined => {
    const matcher = expression.matcher(path);
    return matcher.find() ? matchOf(matcher, path) : undefined;
  };
  return (path) => {
    if (path.length > maxLength) return REFUSALS.pathTooLong;
    // Repeated slashes count as one when a rule is matched, so they must not get a path past its filter.
    return search(path) ?? (path.includes('//') ? search(mergeSlashes(path)) : undefined);
  };
}
