// nginx's directives that edit headers.
import { TOKEN } from '../../../crds/validation.ts';

export interface HeaderEdit {
  readonly of: 'request' | 'response';
  readonly action: 'set' | 'add' | 'remove';
  readonly name: string;
  readonly value: string;
}

/** What the proxy sends anyway. */
const USUAL_HEADER =
  /^(upgrade (\$http_upgrade|websocket)|connection (upgrade|keep-alive|\$connection_upgrade|\$http_connection|)|(host|x-forwarded-host) \$((best_)?http_)?host|x-forwarded-for \$(proxy_add_x_forwarded_for|remote_addr)|x-forwarded-proto \$(pass_access_)?scheme)$/;

export function isUsable({ of, action, name, value }: HeaderEdit): boolean {
  if (!TOKEN.test(name) || /[$\p{Cc}]/u.test(value)) return false;
  if (name.toLowerCase() === 'host') return action === 'set' && /^[-\w.:[\]]+$/.test(value);
  return !(of === 'request' && name.toLowerCase() === 'upgrade');
}

function edit(of: HeaderEdit['of'], action: HeaderEdit['action'], name = '', value = ''): HeaderEdit {
  return { of, action: value === '' ? 'remove' : action, name, value };
}

function writtenEdits([directive, ...words]: readonly string[]): HeaderEdit[] | undefined {
  const [name = '', value = '', ...rest] = words;
  switch (directive) {
    case 'more_set_headers':
    case 'more_clear_headers':
    case 'proxy_hide_header':
      return words.map((line) => edit('response', 'set', ...(/^([^:]*):?\s*(.*)$/s.exec(line)?.slice(1) ?? [])));
    case 'add_header': {
      const action = name.toLowerCase() === 'content-type' ? 'set' : 'add';
      return value && /^(always)?$/.test(rest.join()) ? [edit('response', action, name, value)] : undefined;
    }
    case 'proxy_set_header':
    case 'grpc_set_header': {
      const isOwnValue = value.toLowerCase() === `$http_${name.toLowerCase().replaceAll('-', '_')}`;
      if (words.length !== 2) return undefined;
      return isOwnValue || USUAL_HEADER.test(words.join(' ').toLowerCase())
        ? []
        : [edit('request', 'set', name, value)];
    }
    default:
      return undefined;
  }
}

/** `undefined`: it is another directive, or has a variable, a wildcard or an option. */
export function editsOf(words: readonly string[]): HeaderEdit[] | undefined {
  const edits = writtenEdits(words);
  return edits?.every((it) => isUsable(it) && !/[$*]|^-/.test(it.name)) ? edits : undefined;
}
