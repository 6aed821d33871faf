// What a `server-snippet` adds to its whole host.
import { RE2JS } from 're2js';
import { checkPattern } from '../../operator/translate/patterns.ts';
import { headerFilters } from './annotations/headers.ts';
import { closeFor, snippetOf, type Snippet, type SnippetLocation } from './annotations/snippets.ts';
import type { Filter } from './filters.ts';
import type { Host, Location } from './hosts.ts';
import { problemsWith } from './output.ts';
import { usesPatterns, type PathMatch } from './paths.ts';
import type { Source } from './source.ts';

const NAME = 'server-snippet';

export interface ServerSnippet extends Omit<Snippet, 'locations'> {
  readonly source: Source;
  /** One for each `location`. They outrank the paths of the host's Ingresses. */
  readonly rules: readonly { readonly match: PathMatch; readonly filters: readonly Filter[] }[];
}

const isPattern = ({ modifier }: SnippetLocation): boolean => modifier.startsWith('~');

/** `undefined`: some of the requests that it matches go elsewhere in nginx. */
function matchOf(host: Host, all: readonly SnippetLocation[], location: SnippetLocation): PathMatch | undefined {
  const { modifier, path } = location;
  const paths = [...host.locations.values()];
  const hasPatterns = paths.some(usesPatterns);
  if (!/^[!-~]+$/.test(path) || path.includes('%')) return undefined;
  if (modifier === '=') return paths.some((it) => it.path === path) ? undefined : { type: 'Exact', value: path };
  // Without patterns, ingress-nginx gives each prefix an exact location too.
  const prefixes = hasPatterns ? [] : paths.filter(({ isExact }) => !isExact).map((it) => it.path);
  if (isPattern(location)) {
    const value = `${modifier === '~*' ? '(?i)' : ''}.*(?:${path}).*`;
    if (checkPattern(path) || checkPattern(value)) return undefined;
    return prefixes.some((it) => it !== '/' && RE2JS.matches(value, it))
      ? undefined
      : { type: 'RegularExpression', value };
  }
  const isOutranked = modifier === '^~' ? all.some(isPattern) : hasPatterns;
  if (isOutranked || prefixes.some((it) => `${it}/`.startsWith(path))) return undefined;
  return { type: 'RegularExpression', value: `${RE2JS.quote(path)}.*` };
}

/** nginx tries patterns as they are written, and then the longest prefix. As in paths.ts, a final `$` ranks them so. */
function rulesOf(
  host: Host,
  source: Source,
  { locations, edits }: Snippet,
  others: readonly PathMatch[],
): ServerSnippet['rules'] | undefined {
  const prefixes = locations.filter((it) => !isPattern(it)).toSorted((a, b) => b.path.length - a.path.length);
  let length = Math.max(0, ...others.map(({ type, value }) => (type === 'RegularExpression' ? value.length : 0)));
  const rules = [];
  for (const location of [...locations.filter(isPattern), ...prefixes].toReversed()) {
    let match = matchOf(host, locations, location);
    if (match?.type === 'RegularExpression') {
      match = { ...match, value: match.value.padEnd(length + 1, '$') };
      length = match.value.length;
    }
    if (!match || problemsWith('HTTPRoute', { rules: [{ matches: [{ path: match }] }] })) return undefined;
    const { answers, alwaysAnswers, addresses = [], edits: own } = location.snippet;
    const headers = headerFilters(source, [...edits, ...own]);
    rules.unshift({ match, filters: [...headers, ...answers, ...(alwaysAnswers ? [] : addresses)] });
  }
  return rules;
}

export function decidesAccess({ answers, addresses }: Omit<Snippet, 'locations'>): boolean {
  return answers.length > 0 || addresses !== undefined;
}

/** What cannot be carried closes the host. */
export function serverSnippetOf(host: Host, matches: ReadonlyMap<Location, PathMatch>): ServerSnippet | undefined {
  const [source, ...others] = host.sources.filter((it) => it.peek(NAME));
  if (!source) return undefined;
  for (const other of others) {
    const unused = snippetOf(other, NAME);
    if (other.peek(NAME) === source.peek(NAME)) continue;
    const text = `nginx uses one for each host, and ${source.ingress.title} has another; join them.`;
    const matters = !unused || decidesAccess(unused) || unused.locations.length > 0;
    other.mark(NAME, matters ? 'closes' : 'differs', text);
    host.isClosed ||= matters;
  }
  const snippet = snippetOf(source, NAME);
  // A server's `return` comes before its locations.
  const rules = snippet && (snippet.alwaysAnswers ? [] : rulesOf(host, source, snippet, [...matches.values()]));
  if (snippet && rules) return { ...snippet, source, rules };
  host.isClosed = true;
  return snippet && closeFor(source, NAME, 'location');
}
