import type { PathChange } from '../../snapshot/filters.ts';
import { normalisePath } from '../routing/path.ts';

/** Escapes that the user wrote stay as they are. */
function asPath(text: string): string {
  const escaped = text.replace(/[^\w!$&'()*+,;=:@/.~%-]+|%(?![0-9A-Fa-f]{2})/g, (run) =>
    Buffer.from(run).toString('hex').toUpperCase().replace(/../g, '%$&'),
  );
  return escaped.startsWith('/') ? escaped : `/${escaped}`;
}

/** Returns what becomes of a normalised path that the rule has matched. */
export function pathChanger(change: PathChange | undefined): (path: string) => string {
  if (!change) return (path) => path;
  const replacement = asPath(change.replacement);
  if (change.prefix === undefined) return () => replacement;
  const matched = (normalisePath(change.prefix) ?? change.prefix).replace(/\/$/, '').length;
  const stem = replacement.replace(/\/$/, '');
  return (path) => stem + path.slice(matched) || '/';
}
