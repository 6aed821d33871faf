import type { RedisOptions } from 'iovalkey';
import { decodeText, plainMessage, readSettingsFile } from '../../../platform/text-file.ts';
import type { Secret } from '../../../snapshot/secret.ts';
import { passwordIn, storeCredentialsFor } from '../../../snapshot/store-credentials.ts';
import { isIP } from '../../transport/addresses.ts';

/** `dataplane.config.rate_limit`. */
export interface StoreSettings {
  readonly url: string;
  readonly passwordFile: string | undefined;
  readonly caFile: string | undefined;
  readonly keyPrefix: string;
  readonly timeoutMs: number;
}

export type StoreAccess = Pick<RedisOptions, 'host' | 'port' | 'db' | 'username' | 'password' | 'tls'>;

/** Its error does not quote the URL, which may hold a password. */
function parseUrl(text: string): StoreAccess {
  try {
    const { protocol, hostname, port, pathname, username, password, search, hash } = new URL(text);
    const host = hostname.replace(/^\[(.*)\]$/, '$1');
    if (/^(redis|valkey)s?:$/.test(protocol) && host && /^(\/\d*)?$/.test(pathname + search + hash)) {
      return {
        host,
        port: Number(port || 6379),
        db: Number(pathname.slice(1)),
        username: decodeURIComponent(username) || undefined,
        password: decodeURIComponent(password) || undefined,
        tls: /^(redis|valkey)s:/.test(protocol) ? { servername: isIP(host) ? '' : host } : undefined,
      };
    }
  } catch {
    // Reported below.
  }
  throw new Error('dataplane.config.rate_limit.url must be redis://[USER@]HOST[:PORT][/DB], or rediss://… for TLS');
}

function readFile(setting: string, path: string): string {
  try {
    return decodeText(readSettingsFile(path));
  } catch (cause) {
    throw new Error(`cannot read dataplane.config.rate_limit.${setting}, ${path}: ${plainMessage(cause)}`, { cause });
  }
}

/** Reads the files each time, so that a new connection has the current password. Throws if the settings are unusable. */
export function storeAccess({ url, passwordFile, caFile }: StoreSettings, fromOperator?: Secret): StoreAccess {
  const access = parseUrl(url);
  if (caFile && !access.tls) throw new Error('dataplane.config.rate_limit.ca_file needs a url that begins rediss://');
  const sent = storeCredentialsFor(url, fromOperator);
  const password = passwordFile ? passwordIn(readFile('password_file', passwordFile)) : sent.password;
  const ca = caFile ? readFile('ca_file', caFile) : sent.ca;
  if (ca !== undefined && !ca.includes('-----BEGIN ')) {
    throw new Error(`${caFile ?? 'The entry "ca.crt" of the store\'s Secret'} holds no PEM certificate`);
  }
  return { ...access, password: password ?? access.password, tls: access.tls && { ...access.tls, ca } };
}
