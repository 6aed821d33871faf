import type { PatternRewrite } from '../../snapshot/route-filter.ts';
import type { RequestHead } from '../http/exchange.ts';
import { MAX_HEAD_BYTES } from '../http/limits.ts';
import { mergeSlashes, normalisePath } from '../routing/path.ts';
import { re2 } from '../routing/re2.ts';
import type { Filter, FilterAnswer } from './filter.ts';
import { escapePath } from './path-change.ts';
import { REFUSALS } from './refusals.ts';

const GROUP = /\$([1-9])/;
const PARENT_SEGMENT = /(?<=^|\/)(?:\.|%2e){2}(?=\/|$)/gi;

function countParents(path: string): number {
  return path.match(PARENT_SEGMENT)?.length ?? 0;
}

/** Replaces the pattern's first match in the path, as earlier filters left it. */
export function patternRewrite({ pattern, replacement }: PatternRewrite): Filter {
  const expression = re2().RE2JS.compile(pattern);
  // Text at even places, and the number of a group at odd ones.
  const pieces = escapePath(replacement).split(GROUP);
  const ownParents = countParents(pieces.join(''));
  const replace = (path: string): string | undefined => {
    const match = expression.matcher(path);
    if (!match.find()) return undefined;
    const textOf = (group: number): string => (group <= match.groupCount() && match.group(group)) || '';
    const filled = pieces.map((piece, index) => (index % 2 === 0 ? piece : textOf(Number(piece))));
    return path.slice(0, match.start()) + filled.join('') + path.slice(match.end());
  };
  const edit = (head: RequestHead): FilterAnswer | undefined => {
    const [path = ''] = head.target.split('?', 1);
    // Repeated slashes count as one when a rule is matched, so they must not get a path past its rewrite.
    const replaced = replace(path) ?? (path.includes('//') ? replace(mergeSlashes(path)) : undefined);
    if (replaced === undefined) return undefined;
    // With `/files(.*)` and `/public/$1`, the path `/files../x` would leave `/public`.
    if (countParents(replaced) > ownParents) return REFUSALS.badRewrite;
    const normalised = normalisePath(replaced.startsWith('/') ? replaced : `/${replaced}`);
    const search = head.target.slice(path.length);
    if (normalised === undefined || normalised.length + search.length > MAX_HEAD_BYTES) return REFUSALS.badRewrite;
    head.target = normalised + search;
    return undefined;
  };
  return { onRequest: edit, preview: edit };
}
