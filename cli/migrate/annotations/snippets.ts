// Reads the few nginx directives that have a counterpart. Any other may guard the backend.
import { TOKEN } from '../../../crds/validation.ts';

export interface HeaderEdit {
  readonly of: 'request' | 'response';
  readonly action: 'set' | 'add' | 'remove';
  readonly name: string;
  readonly value: string;
}

const WORD = /#.*|"((?:\\.|[^"\\])*)"|'((?:\\.|[^'\\])*)'|[;{}]|[^\s;{}]+/g;

/** They tune nginx, and decide nothing about who gets what. */
const TUNING =
  /^(proxy_(http_version|(request_)?buffering|buffers|buffer_size|busy_buffers_size|max_temp_file_size|cache_bypass|no_cache)|(proxy|grpc)_(read|send|connect)_timeout|(send|keepalive|client_body|client_header)_timeout|client_(body|header)_buffer_size|large_client_header_buffers|chunked_transfer_encoding|tcp_no(delay|push)|server_tokens|(proxy_(cache|redirect)|access_log) off)( |$)/;

/** What the proxy sends anyway. */
const USUAL_HEADER =
  /^(upgrade (\$http_upgrade|websocket)|connection (upgrade|keep-alive|\$connection_upgrade|\$http_connection|)|(host|x-forwarded-host) \$(http_)?host|x-forwarded-for \$(proxy_add_x_forwarded_for|remote_addr)|x-forwarded-proto \$scheme)$/;

/** Each directive as its words. A block, or text that nginx could not read, comes out as a directive that is not known. */
function directivesOf(snippet: string): string[][] {
  const directives: string[][] = [[]];
  for (const [word, double, single] of snippet.matchAll(WORD)) {
    if (word === '{' || word === '}') return [[directives.at(-1)![0] ?? word, '{']];
    if (word === ';') directives.push([]);
    else if (!word.startsWith('#')) directives.at(-1)!.push((double ?? single ?? word).replace(/\\(["'\\])/g, '$1'));
  }
  return directives.filter((words) => words.length > 0);
}

function edit(of: HeaderEdit['of'], action: HeaderEdit['action'], name = '', value = ''): HeaderEdit | undefined {
  const isFixed = TOKEN.test(name) && !/[$*]|^-/.test(name) && !/[$\p{Cc}]/u.test(value);
  return isFixed ? { of, action: value === '' ? 'remove' : action, name, value } : undefined;
}

function editsOf([directive, ...words]: readonly string[]): (HeaderEdit | undefined)[] {
  const [name = '', value = '', ...rest] = words;
  switch (directive) {
    case 'more_set_headers':
    case 'more_clear_headers':
    case 'proxy_hide_header':
      return words.map((line) => edit('response', 'set', ...(/^([^:]*):?\s*(.*)$/s.exec(line)?.slice(1) ?? [])));
    case 'add_header':
      return [value && /^(always)?$/.test(rest.join()) ? edit('response', 'add', name, value) : undefined];
    case 'proxy_set_header':
    case 'grpc_set_header': {
      const isOwnValue = value.toLowerCase() === `$http_${name.toLowerCase().replaceAll('-', '_')}`;
      if (words.length !== 2) return [undefined];
      return isOwnValue || USUAL_HEADER.test(words.join(' ').toLowerCase())
        ? []
        : [edit('request', 'set', name, value)];
    }
    default:
      return !words.includes('{') && TUNING.test([directive, ...words].join(' ')) ? [] : [undefined];
  }
}

/** A string names the first directive that cannot be carried. */
export function readSnippet(snippet: string): HeaderEdit[] | string {
  const edits: HeaderEdit[] = [];
  for (const words of directivesOf(snippet)) {
    for (const found of editsOf(words)) {
      if (!found) return words[0]!.slice(0, 40);
      edits.push(found);
    }
  }
  return edits;
}
