import { percentEncoded } from '../../platform/http-syntax.ts';
import type { PathChange } from '../../snapshot/filters.ts';
import { normalisePath } from '../routing/path.ts';

/** Escapes that the user wrote stay as they are. */
export function escapePath(text: string): string {
  return text.replace(/[^\w!$&'()*+,;=:@/.~%-]+|%(?![0-9A-Fa-f]{2})/g, percentEncoded);
}

/** Returns what becomes of a normalised path that the rule has matched. */
export function pathChanger(change: PathChange | undefined): (path: string) => string {
  if (!change) return (path) => path;
  const replacement = escapePath(change.replacement).replace(/^\/?/, '/');
  if (change.prefix === undefined) return () => replacement;
  // The path may repeat a slash inside the prefix, so the prefix is counted in segments.
  const segments = (normalisePath(change.prefix) ?? change.prefix).split('/').filter(Boolean);
  const matched = new RegExp(`^(?:/+[^/]+){${segments.length}}`);
  const stem = replacement.replace(/\/$/, '');
  // A path that starts with two slashes would read as a host, in a redirect above all.
  return (path) => (stem + path.replace(matched, '')).replace(/^\/*/, '/');
}
