import type { Headers } from './exchange.ts';

const DIRECTIVE = /(?:[^,"]|"[^"]*")+/g;
const FOR_SHARED_CACHES = /^(?:public|private|s-maxage)(?:=|$)/i;

/** CDNs obey these in place of `Cache-Control` (RFC 9213). */
function overridesCacheControl(name: string): boolean {
  return name.endsWith('cdn-cache-control') || name === 'surrogate-control';
}

/** Keeps shared caches from storing a response, and leaves the browser's own caching as the backend set it. */
export function markPrivate(headers: Headers): Headers {
  const kept: Headers = [];
  const directives = ['private'];
  for (let i = 0; i < headers.length; i += 2) {
    const name = headers[i]!;
    const value = headers[i + 1]!;
    if (name === 'cache-control') {
      const given = (value.match(DIRECTIVE) ?? []).map((directive) => directive.trim());
      directives.push(...given.filter((directive) => directive !== '' && !FOR_SHARED_CACHES.test(directive)));
    } else if (!overridesCacheControl(name)) {
      kept.push(name, value);
    }
  }
  kept.push('cache-control', directives.join(', '));
  return kept;
}
