// The matches that send each path where nginx's locations do.
import { checkPattern } from '../../operator/translate/patterns.ts';
import { percentEncoded } from '../../platform/http-syntax.ts';
import { NOT_NORMALISED } from '../manifests/admission.ts';
import { lose, type Host, type Location } from './hosts.ts';

export interface PathMatch {
  readonly type: 'Exact' | 'PathPrefix' | 'RegularExpression';
  readonly value: string;
}

export const EVERY_PATH: PathMatch = { type: 'PathPrefix', value: '/' };

/** A target that equals the path is no rewrite. */
export function rewriteTargetOf({ source, path }: Location): string | undefined {
  const target = source.peek('rewrite-target');
  return target === path ? undefined : target;
}

/** One such location makes all paths of its host regular expressions. */
export function usesPatterns(location: Location): boolean {
  return location.source.flag('use-regex') === true || rewriteTargetOf(location) !== undefined;
}

function hasAlternatives(pattern: string): boolean {
  let rest = pattern.replace(/\\.|\[(?:\\.|[^\]\\])*\]/g, '');
  while (/\([^()]*\)/.test(rest)) rest = rest.replace(/\([^()]*\)/g, '');
  return rest.includes('|');
}

/** What every path that the pattern matches starts with, in lower case. */
function literalPrefix(pattern: string): string {
  return hasAlternatives(pattern) ? '' : /^(?:[\w/-](?![?*{]))*/.exec(pattern)![0].toLowerCase();
}

/** An expression for the whole path, from one of nginx's, which matches a prefix in any letter case. */
export function wholePattern(pattern: string): string {
  // nginx anchors only the first alternative.
  if (hasAlternatives(pattern)) return `(?i).*?(?:^${pattern}).*`;
  return `(?i)${pattern}${/(?<!\\)(\.\*|\(\.\*\))$/.test(pattern) ? '' : '.*'}`;
}

function patternOf(location: Location): string {
  const { path, source, at } = location;
  // nginx matches the decoded path, in which such a character is not escaped.
  const isPlain = /^[!-~]*$/.test(path) && !path.includes('%');
  if (isPlain && !checkPattern(path) && !checkPattern(wholePattern(path))) return wholePattern(path);
  const prefix = literalPrefix(path);
  const fix = 'Write it in RE2, which has no lookaround or backreferences, or as several paths.';
  source.mark(at, 'closes', `It cannot be matched, so the paths that start with ${prefix || '/'} are closed. ${fix}`);
  return `(?i)${prefix}.*`;
}

/** nginx tries the longest path first, and Plimsoll the longest expression. A final `$` lengthens one and changes nothing. */
function patternMatches(locations: readonly Location[]): [Location, PathMatch][] {
  const later: { prefix: string; length: number }[] = [];
  const exact = new Set(locations.filter(({ isExact }) => isExact).map(({ path }) => path));
  const matches = locations.toReversed().map((location): [Location, PathMatch] => {
    if (location.path === '/') return [location, EVERY_PATH];
    const prefix = literalPrefix(location.path);
    // ingress-nginx leaves the path itself to an exact location, and ends the prefix with a slash.
    const hasTwin = !location.isExact && exact.has(location.path) && !usesPatterns(location);
    let value = patternOf(hasTwin ? { ...location, path: location.path.replace(/\/?$/, '/') } : location);
    for (const other of later) {
      if (other.length < value.length || !(prefix.startsWith(other.prefix) || other.prefix.startsWith(prefix)))
        continue;
      value = value.padEnd(other.length + 1, '$');
    }
    later.push({ prefix, length: value.length });
    return [location, { type: 'RegularExpression', value }];
  });
  return matches.toReversed();
}

function literalMatch({ path, isExact, source, at }: Location): PathMatch | undefined {
  const value = path.replace(/[^-\w/.~!$&'()*+,;=:@]+/g, percentEncoded);
  if (NOT_NORMALISED.test(value))
    return source.mark(at, 'differs', 'No request matches it in nginx, so it is dropped.');
  if (/[*(|]/.test(path)) {
    source.mark(at, 'differs', 'It looks like a pattern. Without use-regex it is literal text, as it is in nginx.');
  } else if (!isExact && /.\/$/.test(path)) {
    source.mark(at, 'differs', 'The path without its final slash is served too, where nginx adds the slash by a 301.');
  }
  return isExact ? { type: 'Exact', value } : { type: 'PathPrefix', value: value.replace(/(?<=.)\/$/, '') };
}

function inNginxOrder(a: Location, b: Location): number {
  const byText = a.path === b.path ? 0 : a.path > b.path ? -1 : 1;
  return b.path.length - a.path.length || byText || Number(a.isImplied ?? false) - Number(b.isImplied ?? false);
}

/** Each location that can get a request, with its match, in the order in which nginx tries them. */
export function matchesOf(host: Host): Map<Location, PathMatch> {
  const locations = [...host.locations.values()].toSorted(inNginxOrder);
  const cause = locations.filter(usesPatterns);
  const causes = new Set(cause.map(({ source }) => source));
  for (const { source, at, path } of cause.length > 0 ? locations : []) {
    if (causes.has(source) || path === '/') continue;
    const by = cause[0]!.source.ingress.title;
    source.mark(at, 'carried', `It matches as a prefix in any letter case, since ${by} uses patterns on this host.`);
  }
  const all = cause.length > 0 ? patternMatches(locations) : locations.map((it) => [it, literalMatch(it)] as const);
  const [matches, winners] = [new Map<Location, PathMatch>(), new Map<string, Location>()];
  for (const [location, match] of all) {
    if (!match) continue;
    const winner = winners.get(match.type + match.value);
    if (winner && !location.isImplied) lose(location, winner);
    if (winner) continue;
    winners.set(match.type + match.value, location);
    matches.set(location, match);
  }
  return matches;
}
