import type { IHTTPRouteFilter } from '@kubernetes-models/gateway-api/gateway.networking.k8s.io/v1/index';
import { checked, type Filter } from '../filters.ts';
import { listOf, type Source } from '../source.ts';

const METHODS = 'GET, PUT, POST, DELETE, PATCH, OPTIONS';
const HEADERS =
  'DNT,Keep-Alive,User-Agent,X-Requested-With,If-Modified-Since,Cache-Control,Content-Type,Range,Authorization';
const MAX_AGE_SECONDS = 1_728_000;
const ORIGIN = /^https?:\/\/(\*\.)?[a-z0-9-]+(\.[a-z0-9-]+)*(:\d{1,5})?$/;
const WITHOUT_SCHEME = /^(\*\.)?[-a-z0-9.]+(:\d+)?$/;

function orWildcard(items: string[]): string[] {
  return items.includes('*') ? ['*'] : items;
}

function originsOf(source: Source): string[] {
  const all = listOf(source.text('cors-allow-origin')?.toLowerCase() ?? '*');
  if (all.includes('*')) return ['*'];
  const written = all.filter((origin) => origin === 'null' || !WITHOUT_SCHEME.test(origin));
  if (written.length < all.length)
    source.mark('cors-allow-origin', 'differs', 'An origin without a scheme is dropped. ingress-nginx skips it too.');
  const origins = written.filter((origin) => ORIGIN.test(origin));
  if (origins.length < written.length) {
    source.mark(
      'cors-allow-origin',
      'lost',
      'Only origins such as https://app.example.com are carried; correct the rest.',
    );
  } else if (origins.some((origin) => origin.includes('*'))) {
    source.mark('cors-allow-origin', 'differs', 'A wildcard matches several labels too.');
  }
  return origins;
}

export function corsFilters(source: Source): Filter[] {
  if (source.peek('enable-cors') === undefined || !source.flag('enable-cors')) return [];
  const allowOrigins = originsOf(source);
  if (allowOrigins.length === 0) return [];
  // nginx answers `*`, which browsers refuse with credentials. The filter names the origin, which they would accept.
  const isForAll = allowOrigins[0] === '*';
  const wantsCredentials = source.flag('cors-allow-credentials') ?? true;
  if (isForAll && wantsCredentials) {
    source.mark('cors-allow-credentials', 'differs', 'It is left out: browsers refused it beside the origin `*`.');
  }
  const exposeHeaders = orWildcard(listOf(source.text('cors-expose-headers')));
  const cors = {
    allowOrigins,
    allowMethods: orWildcard(listOf((source.text('cors-allow-methods') ?? METHODS).toUpperCase())),
    allowHeaders: orWildcard(listOf(source.text('cors-allow-headers') ?? HEADERS)),
    ...(exposeHeaders.length > 0 && { exposeHeaders }),
    ...(wantsCredentials && !isForAll && { allowCredentials: true }),
    maxAge: Math.max(1, source.number('cors-max-age') ?? MAX_AGE_SECONDS),
  } as IHTTPRouteFilter['cors'];
  return checked(source, 'enable-cors', 'lost', { type: 'CORS', cors });
}
