import { RE2JS } from 're2js';
import { checkPattern } from '../../../operator/translate/patterns.ts';
import { checked, type Filter } from '../filters.ts';
import type { Location } from '../hosts.ts';
import { rewriteTargetOf, wholePattern } from '../paths.ts';
import { redirectTo, withQuery } from './redirects.ts';

const NAME = 'rewrite-target';

/** A rewrite may keep clients to a part of the backend, so one that cannot be carried closes the rules. */
export function rewriteFilters(location: Location): Filter[] {
  const { source, path } = location;
  source.text(NAME);
  const target = rewriteTargetOf(location);
  if (target === undefined || checkPattern(path)) return [];
  // As in nginx, a group that the path lacks is empty.
  const groups = RE2JS.compile(path).groupCount();
  const replacement = target.replace(/\$\{?([1-9])\}?/g, (_all, group) => (group <= groups ? `$${group}` : ''));
  const pattern = wholePattern(path).replace('(?i)', '(?i)^');
  if (/^(https?|\$scheme):\/\//.test(replacement)) {
    return redirectTo(source, NAME, withQuery(replacement), 302, pattern);
  }
  if (/[?#]|\$(?![1-9])/.test(replacement)) {
    const text = 'A rewrite makes a path from text and $1 to $9, with no query or variable; move it to the backend.';
    return source.mark(NAME, 'closes', text) ?? [];
  }
  if (!replacement.includes('$')) {
    const path = { type: 'ReplaceFullPath', replaceFullPath: replacement.replace(/^\/?/, '/') } as const;
    return checked(source, NAME, 'closes', { type: 'URLRewrite', urlRewrite: { path } });
  }
  return checked(source, NAME, 'closes', { suffix: 'rewrite', spec: { rewrite: { pattern, replacement } } });
}
