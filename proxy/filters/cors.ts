import type { CorsFilter } from '../../snapshot/filters.ts';
import type { Headers } from '../http/exchange.ts';
import { headerValue, withoutHeaders } from '../http/headers.ts';
import type { Request } from '../routing/request.ts';
import type { Filter, FilterAnswer } from './filter.ts';

const ORIGIN = /^(https?):\/\/([\w*.-]+|\[[\da-f:]+\])(?::(\d+))?$/;

interface Origin {
  /** Scheme and port, which must be equal. */
  readonly access: string;
  readonly host: string;
}

function parseOrigin(text: string): Origin | undefined {
  const [, scheme, host, port] = ORIGIN.exec(text.toLowerCase()) ?? [];
  return host === undefined ? undefined : { access: `${scheme} ${port ?? (scheme === 'https' ? 443 : 80)}`, host };
}

function originTest(patterns: readonly string[]): (origin: string) => boolean {
  if (patterns.includes('*')) return () => true;
  const allowed = patterns.flatMap((pattern) => parseOrigin(pattern) ?? []);
  return (text) => {
    const origin = parseOrigin(text);
    return allowed.some(
      ({ access, host }) =>
        access === origin?.access &&
        (host.startsWith('*') ? origin.host.endsWith(host.slice(1)) : host === origin.host),
    );
  };
}

/** Browsers ignore `*` on a request with credentials, so a wildcard is answered by naming what was asked for. */
function listed(name: string, configured: readonly string[] = [], wildcard: string | undefined): Headers {
  const value = configured.includes('*') ? wildcard : configured.join(', ');
  return value ? [name, value] : [];
}

function isPreflight(request: Request): boolean {
  const asks = request.head.method === 'OPTIONS' && request.header('access-control-request-method') !== undefined;
  return asks && request.header('origin') !== undefined;
}

function answerPreflight(request: Request): FilterAnswer | undefined {
  return isPreflight(request) ? { status: 204, headers: [], reason: 'a filter answers the CORS preflight' } : undefined;
}

/** The route's policy replaces the backend's: an origin that it does not allow gets no permission from either. */
export function cors(spec: CorsFilter): Filter {
  const isAllowed = originTest(spec.allowOrigins ?? []);
  const preflightHeaders = (request: Request): Headers => [
    ...listed('access-control-allow-methods', spec.allowMethods, request.header('access-control-request-method')),
    ...listed('access-control-allow-headers', spec.allowHeaders, request.header('access-control-request-headers')),
    'access-control-max-age',
    String(spec.maxAge),
  ];
  return {
    onRequest: (_head, request) => answerPreflight(request),
    preview: (_head, request) => answerPreflight(request),
    onResponse(given, request) {
      const headers = withoutHeaders(given, (name) => name.startsWith('access-control-'));
      const names = spec.allowCredentials
        ? [...new Set(headers.filter((_, index) => index % 2 === 0))].join(', ')
        : '*';
      if (!/(?:^|,)\s*(?:origin|\*)\s*(?:,|$)/i.test(headerValue(headers, 'vary') ?? ''))
        headers.push('vary', 'Origin');
      const origin = request.header('origin');
      if (origin === undefined || !isAllowed(origin)) return headers;
      headers.push(
        'access-control-allow-origin',
        origin,
        ...listed('access-control-expose-headers', spec.exposeHeaders, names),
      );
      if (spec.allowCredentials) headers.push('access-control-allow-credentials', 'true');
      return isPreflight(request) ? headers.concat(preflightHeaders(request)) : headers;
    },
  };
}
