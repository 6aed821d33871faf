// Reads the few nginx directives that have a counterpart. Any other may guard the backend.
import { CLOSED, checked, type Filter } from '../filters.ts';
import type { Source } from '../source.ts';
import { directivesOf, type Directive } from './directives.ts';
import { editsOf, type HeaderEdit } from './header-directives.ts';
import { redirectTo, STATUSES, withQuery } from './redirects.ts';

type Name = 'configuration-snippet' | 'server-snippet';

export interface Snippet {
  readonly edits: HeaderEdit[];
  /** What `return` and `rewrite` answer, in order. */
  readonly answers: Filter[];
  /** The last of them answers every request. */
  alwaysAnswers?: boolean;
  /** Absent if it has no `allow` or `deny`. */
  addresses?: Filter[];
  /** Each answers all its requests by itself. */
  readonly locations: SnippetLocation[];
}

export interface SnippetLocation {
  readonly modifier: string;
  readonly path: string;
  readonly snippet: Snippet;
}

/** They tune nginx or say what holds anyway, and decide nothing about who gets what. */
const TUNING =
  /^(proxy_(http_version|(request_)?buffering|buffers|buffer_size|busy_buffers_size|max_temp_file_size|cache_bypass|no_cache)|(proxy|grpc)_(read|send|connect)_timeout|(send|keepalive|client_body|client_header)_timeout|client_(body|header)_buffer_size|large_client_header_buffers|chunked_transfer_encoding|tcp_no(delay|push)|server_tokens|log_not_found|(proxy_(cache|redirect|ssl_verify)|access_log|ssl_verify_client) off)( |$)/;

/** Each of ingress-nginx's locations has these itself, and so does not inherit the server's. */
const NOT_INHERITED = /^((proxy|grpc)_set_header|client_max_body_size) /;
/** nginx answers before it asks for a password, and a direct response is plain text. */
const NO_EFFECT_ON_ANSWER = /^(auth_(basic|request) off|default_type text\/plain)$/;

/** nginx takes the first rule that matches, and a filter lets `deny` win. They agree if the denials come first. */
function addressesOf(source: Source, name: Name, rules: readonly string[][]): Filter[] | undefined {
  const end = rules.findIndex(([, address]) => address === 'all');
  const listed = end < 0 ? rules : rules.slice(0, end);
  if (rules.some(({ length }) => length !== 2) || /allow,deny/.test(listed.map(([word]) => word).join()))
    return undefined;
  const [allow, deny] = ['allow', 'deny'].map((word) => [
    ...new Set(listed.filter((rule) => rule[0] === word).map((rule) => rule[1]!)),
  ]) as [string[], string[]];
  const deniesRest = rules[end]?.[0] === 'deny';
  if (deniesRest && allow.length === 0) return [{ ...CLOSED, suffix: 'deny' }];
  if (!deniesRest && deny.length === 0) return [];
  const clientAddresses = { ...(deniesRest && { allow }), ...(deny.length > 0 && { deny }) };
  const filters = checked(source, name, 'closes', { suffix: 'addresses', spec: { clientAddresses } });
  return filters.length > 0 ? filters : undefined;
}

function returned(source: Source, name: Name, words: readonly string[]): Filter[] {
  const [code = '', text, ...rest] = /^(https?|\$scheme):/.test(words[0] ?? '') ? ['302', ...words] : words;
  const statusCode = Number(code);
  // With 444, nginx closes the connection.
  if (rest.length > 0 || !/^[2-5]\d\d$/.test(code) || statusCode === 444) return [];
  if (STATUSES.includes(statusCode)) return text ? redirectTo(source, name, text, statusCode) : [];
  if (text?.includes('$')) return [];
  const directResponse = { statusCode, ...(text && { body: text }) };
  return checked(source, name, 'closes', { suffix: 'response', spec: { directResponse } });
}

function rewritten(source: Source, name: Name, [pattern, url = '', flag, ...rest]: readonly string[]): Filter[] {
  if (rest.length > 0 || (flag !== 'permanent' && flag !== 'redirect') || /\?./.test(url)) return [];
  return redirectTo(source, name, withQuery(url), flag === 'permanent' ? 301 : 302, pattern);
}

function locationOf(source: Source, { words, block = [] }: Directive): SnippetLocation | undefined {
  const [, modifier = '', path] = /^location (=|\^~|~\*?)? ?(\S+)$/.exec(words.join(' ')) ?? [];
  const own = block.filter((it) => !NO_EFFECT_ON_ANSWER.test(it.words.join(' ')));
  if (!path || own.some((it) => it.block)) return undefined;
  const snippet = read(source, 'server-snippet', own);
  if (typeof snippet === 'string') return undefined;
  const deniesAll = snippet.addresses?.some((filter) => 'spec' in filter && filter.suffix === 'deny');
  return snippet.alwaysAnswers || deniesAll ? { modifier, path, snippet } : undefined;
}

/** Returns whether it is carried. */
function add(snippet: Snippet, source: Source, name: Name, directive: Directive): boolean {
  const [word, ...words] = directive.words;
  const isServer = name === 'server-snippet';
  if (directive.block) {
    const location = isServer && locationOf(source, directive);
    if (location) snippet.locations.push(location);
    return Boolean(location);
  }
  if (word === 'return' || word === 'rewrite') {
    if (snippet.alwaysAnswers) return true;
    const filters = (word === 'return' ? returned : rewritten)(source, name, words);
    snippet.answers.push(...filters);
    snippet.alwaysAnswers = word === 'return';
    return filters.length > 0;
  }
  const line = directive.words.join(' ');
  if (TUNING.test(line) || (isServer && NOT_INHERITED.test(line))) return true;
  const edits = editsOf(directive.words);
  snippet.edits.push(...(edits ?? []));
  return edits !== undefined;
}

/** A string names a directive that cannot be carried. */
function read(source: Source, name: Name, directives: readonly Directive[]): Snippet | string {
  const snippet: Snippet = { edits: [], answers: [], locations: [] };
  const rules: string[][] = [];
  for (const directive of directives) {
    const [word = '{'] = directive.words;
    if (!directive.block && (word === 'allow' || word === 'deny')) rules.push(directive.words);
    else if (!add(snippet, source, name, directive)) return word.slice(0, 40);
  }
  if (rules.length === 0) return snippet;
  const addresses = addressesOf(source, name, rules);
  return addresses ? { ...snippet, addresses } : 'deny';
}

export function closeFor(source: Source, name: Name, directive: string): undefined {
  const scope = name === 'server-snippet' ? ', on any path of the host' : '';
  const text = `Its directive ${directive} has no counterpart as written, and may guard the backend${scope}. Write it as filters, or move it to the backend.`;
  return source.mark(name, 'closes', text);
}

/** `undefined`: it closes the rules. */
export function snippetOf(source: Source, name: Name): Snippet | undefined {
  const directives = directivesOf(source.text(name) ?? '');
  const snippet = directives ? read(source, name, directives) : '{';
  return typeof snippet === 'string' ? closeFor(source, name, snippet) : snippet;
}
