// A URL that is filled in from a request. crds/validate-url-template.ts keeps the client's path and query out of its host.
import { percentEncoded } from '../../platform/http-syntax.ts';
import type { Request } from '../routing/request.ts';
import { escapePath } from './path-change.ts';

/** `group` gives the text of a group of the pattern that matched the path. */
export type UrlTemplate = (request: Request, group?: (index: number) => string) => string;

const PLACEHOLDER = /(\{[a-z]+\}|\$[1-9])/;

/** Text from the wire has one character for each byte. */
function escaped(text: string, unsafe: RegExp): string {
  return text.replace(unsafe, (byte) => `%${Buffer.from(byte, 'latin1').toString('hex').toUpperCase()}`);
}

const NOT_IN_HOST = /[^-\w.:[\]]/g;

const VARIABLES: ReadonlyMap<string, (request: Request) => string> = new Map([
  ['{scheme}', ({ secure }: Request): string => (secure ? 'https' : 'http')],
  ['{host}', ({ head }): string => escaped(head.authority, NOT_IN_HOST)],
  ['{hostname}', ({ host }): string => escaped(host, NOT_IN_HOST)],
  ['{path}', ({ path }): string => escapePath(path)],
  ['{query}', ({ search }): string => escaped(search, /[^!-~]|#/g)],
  ['{method}', ({ head }): string => escapePath(head.method)],
]);

function placeholder(name: string, isInQuery: boolean): UrlTemplate {
  if (name.startsWith('$')) {
    return (_request, group) => {
      const text = escapePath(group?.(Number(name[1])) ?? '');
      // A group becomes a parameter's value, so its escapes stay single.
      return isInQuery ? text.replace(/[&+;=]/g, percentEncoded) : text;
    };
  }
  const read = VARIABLES.get(name);
  if (!read) throw new Error(`its URL has the unknown variable ${name}`);
  return isInQuery ? (request): string => encodeURIComponent(read(request)) : read;
}

export function urlTemplate(template: string): UrlTemplate {
  const pieces = template.split(PLACEHOLDER);
  const query = pieces.findIndex((piece) => piece.includes('?'));
  const parts = pieces.map((piece, index): UrlTemplate =>
    index % 2 === 0 ? (): string => piece : placeholder(piece, query >= 0 && index > query),
  );
  // Two slashes at the start would read as a host.
  return (request, group) =>
    parts
      .map((part) => part(request, group))
      .join('')
      .replace(/^\/+/, '/');
}
