import type { PatternRewrite } from '../../snapshot/route-filter.ts';
import type { RequestHead } from '../http/exchange.ts';
import { MAX_HEAD_BYTES } from '../http/limits.ts';
import { normalisePath } from '../routing/path.ts';
import type { Filter, FilterAnswer } from './filter.ts';
import { escapePath } from './path-change.ts';
import { pathSearch } from './path-pattern.ts';
import { REFUSALS } from './refusals.ts';

const GROUP = /\$([1-9])/;
const PARENT_SEGMENT = /(?<=^|\/)(?:\.|%2e){2}(?=\/|$)/gi;

function countParents(path: string): number {
  return path.match(PARENT_SEGMENT)?.length ?? 0;
}

/** Replaces the pattern's first match in the path, as earlier filters left it. */
export function patternRewrite({ pattern, replacement }: PatternRewrite): Filter {
  const find = pathSearch(pattern);
  // Text at even places, and the number of a group at odd ones.
  const pieces = escapePath(replacement).split(GROUP);
  const ownParents = countParents(pieces.join(''));
  const edit = (head: RequestHead): FilterAnswer | undefined => {
    const [path = ''] = head.target.split('?', 1);
    const match = find(path);
    if (!match || 'cause' in match) return match;
    const filled = pieces.map((piece, index) => (index % 2 === 0 ? piece : match.group(Number(piece))));
    const replaced = match.before + filled.join('') + match.after;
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
