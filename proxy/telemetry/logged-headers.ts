// The headers that `access_log_headers` names. The config has refused the names that are known to carry secrets.
import { STREAMED, type Headers } from '../http/exchange.ts';
import { headerValue } from '../http/headers.ts';
import type { SessionDirectory } from '../sessions/directory.ts';
import { looksLikeTokens } from '../sessions/token.ts';
import { keyOf, type Encoded, type JsonLines } from './json-lines.ts';
import { withoutParameters } from './shown-text.ts';

export const MAX_LOGGED_HEADER_BYTES = 512;

/** A header holds a URL if its name says so, or if its value starts like one. */
const URL_NAME = /refer|location|link|refresh|redirect|origin|destination|path|ur[il](?![a-z])/;
const URL_START = /^<?(?:\/|[a-z][\w+.-]*:\/\/)/i;
const LINK_TARGET = /(?:^|,\s*)<([^>]*)/g;
/** A value of `Authorization`, or a JWT. */
const CREDENTIAL = /(?:^|,)\s*(?:bearer|basic|negotiate|ntlm) |(?<![\w-])eyJ[\w-]{8}/i;
const NON_ASCII = /[\x80-\xff]/;

/** Clients send a token long after its policy has gone, so the name does not always tell. */
function holdsToken(value: string): boolean {
  return value.includes('A') && value.split(/[^\w.-]+/).some(looksLikeTokens);
}

const bareUrl = (url: string): string => withoutParameters(url.replace(/\/\/[^/?#]*@/g, '//'));

/** Of a list such as `Link`, only the targets stay, since their parameters may hold URLs too. */
function bareUrls(value: string): string {
  if (!value.startsWith('<')) return bareUrl(value);
  return Array.from(value.matchAll(LINK_TARGET), ([, url]) => `<${bareUrl(url!)}>`).join(', ');
}

/** `undefined`: it holds a secret. */
function shown(value: string, isUrl: boolean): string | undefined {
  if (holdsToken(value)) return undefined;
  const whole = isUrl || URL_START.test(value) ? bareUrls(value) : value;
  const bytes = whole.slice(0, MAX_LOGGED_HEADER_BYTES);
  if (CREDENTIAL.test(bytes)) return undefined;
  return NON_ASCII.test(bytes) ? Buffer.from(bytes, 'latin1').toString() : bytes;
}

/** One field of the line, such as `requestHeaders`. It is left out if it has no header to show. */
export class LoggedHeaders {
  readonly #key: Encoded;
  readonly #headers: readonly { readonly name: string; readonly key: Encoded; readonly isUrl: boolean }[];

  /** `names` are in lower case. */
  constructor(field: string, names: readonly string[]) {
    this.#key = keyOf(field);
    this.#headers = names.map((name) => ({ name, key: keyOf(name), isUrl: URL_NAME.test(name) }));
  }

  /** A head keeps its length and host apart from its `headers`. */
  writeTo(line: JsonLines, sessions: SessionDirectory, headers: Headers, bodyLength = STREAMED, host?: string): void {
    let hasBegun = false;
    for (const { name, key, isUrl } of this.#headers) {
      let value = name === 'host' ? host : headerValue(headers, name);
      if (name === 'content-length' && bodyLength !== STREAMED) value = `${bodyLength}`;
      const text = value === undefined || sessions.isSessionHeader(name) ? undefined : shown(value, isUrl);
      if (text === undefined) continue;
      if (!hasBegun) line.beginObject(this.#key);
      hasBegun = true;
      line.text(key, text);
    }
    if (hasBegun) line.endObject();
  }
}
