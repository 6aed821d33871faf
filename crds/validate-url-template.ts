// The rules of a URL that is filled in from a request. proxy/filters/url-template.ts fills it in.
import type { Path, ValidationResult } from './validation.ts';

const VARIABLE = /\{(?:scheme|host|hostname|path|query|method)\}/g;
/** The host ends before any text of the client's path or query, so that a link cannot choose where it leads. */
const ORIGIN = /^(?:https?|\{scheme\}):\/\/(?:[-\w.:[\]]|\{host(?:name)?\})+(?:$|[/?#]|\{path\})/;
const OWN_PATH = /^(?:\/(?!\/)|\{path\})/;
const NOT_IN_URL = /[^-\w/.~!$&'()*+,;=:@%?#[\]]|%(?![0-9A-Fa-f]{2})/u;

export function checkGroups(template: string, groups: number, path: Path, result: ValidationResult): void {
  if (/\$(?![1-9])/.test(template)) {
    result.error(path, 'has a $ that names no group; use $1 to $9, or %24 for the character itself');
  }
  for (const reference of new Set(template.match(/\$[1-9]/g))) {
    if (Number(reference[1]) <= groups) continue;
    const has = `${groups} group${groups === 1 ? '' : 's'}`;
    result.error(path, `uses ${reference}, but the pattern has ${has}; put the part to keep in parentheses`);
  }
}

/** `groups` counts those of its pattern, if it has one. */
export function checkUrlTemplate(template: string, path: Path, result: ValidationResult, groups?: number): void {
  const [odd] = NOT_IN_URL.exec(template.replace(VARIABLE, '/')) ?? [];
  if (odd === '{' || odd === '}' || (groups === undefined && template.includes('$'))) {
    result.error(path, 'has an unknown variable; use {scheme}, {host}, {hostname}, {path}, {query} or {method}');
  } else if (odd) {
    result.error(path, `has ${JSON.stringify(odd)}, which a URL cannot hold; write it as %XX`);
  } else if (!ORIGIN.test(template) && !OWN_PATH.test(template)) {
    result.error(
      path,
      'must start with one slash, or with a scheme and a host; write one such as https://example.com/',
    );
  } else if (groups !== undefined) checkGroups(template, groups, path, result);
}
