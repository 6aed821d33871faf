import type { IHTTPRouteFilter } from '@kubernetes-models/gateway-api/gateway.networking.k8s.io/v1/index';
import type { RouteFilterSpec } from '../../../crds/routefilter.generated.ts';
import { checked, type Filter } from '../filters.ts';
import type { Source } from '../source.ts';

type Redirect = NonNullable<IHTTPRouteFilter['requestRedirect']>;

export const STATUSES = [301, 302, 303, 307, 308];
const VARIABLES = new Map([
  ['scheme', '{scheme}'],
  ['pass_access_scheme', '{scheme}'],
  ['host', '{hostname}'],
  ['http_host', '{host}'],
  ['best_http_host', '{host}'],
  ['request_uri', '{path}{query}'],
  ['escaped_request_uri', '{path}{query}'],
  ['uri', '{path}'],
  ['request_method', '{method}'],
]);

export function redirect(requestRedirect: Redirect): IHTTPRouteFilter {
  return { type: 'RequestRedirect', requestRedirect };
}

/** The status of the redirects to HTTPS, and to or from `www`. Only the controller's ConfigMap sets it. */
export function ownStatus(source: Source): Redirect['statusCode'] {
  const status = Number(source.peek('configmap/http-redirect-code'));
  return (STATUSES.includes(status) ? status : 308) as Redirect['statusCode'];
}

/** Writes a URL with nginx's variables as a RouteFilter's template. One that it lacks closes the rules. */
export function templateOf(source: Source, annotation: string, url: string): string | undefined {
  const template = url
    .replace('$is_args$args', '{query}')
    .replace(/\$(?:\{([a-z_]+)\}|([a-z_]+))/g, (all, braced, bare) => VARIABLES.get(braced ?? bare) ?? all);
  if (!/\$(?![1-9])/.test(template)) return template;
  return source.mark(annotation, 'closes', "Only the request's scheme, host, path and query can be variables in it.");
}

/** nginx's `rewrite` adds the request's query to a redirect, unless the URL ends with `?`. */
export function withQuery(url: string): string {
  return /\?|\$request_uri/.test(url) ? url.replace(/\?$/, '') : `${url}$is_args$args`;
}

/** The backend is not meant to get these requests, so a redirect that cannot be carried closes the rules. */
export function redirectTo(
  source: Source,
  annotation: string,
  url: string,
  statusCode: number,
  pattern?: string,
): Filter[] {
  const location = templateOf(source, annotation, url);
  if (location === undefined) return [];
  const spec = { redirect: { ...(pattern && { pattern }), location, statusCode } } as RouteFilterSpec;
  return checked(source, annotation, 'closes', { suffix: 'redirect', spec });
}

/** What answers every request of the Ingress. */
export function redirectFilters(source: Source): Filter[] | undefined {
  const [name, usual] = source.peek('temporal-redirect') ? ['temporal-redirect', 302] : ['permanent-redirect', 301];
  const url = source.text(name);
  if (url === undefined) return undefined;
  const status = source.number(`${name}-code`) ?? usual;
  if (!STATUSES.includes(status)) source.mark(`${name}-code`, 'lost', `Use one of ${STATUSES.join(', ')}.`);
  return redirectTo(source, name, url, STATUSES.includes(status) ? status : usual);
}

export function appRootFilters(source: Source): Filter[] {
  const path = source.text('app-root');
  if (path === undefined) return [];
  if (path.startsWith('/') && path !== '/') return redirectTo(source, 'app-root', `$scheme://$http_host${path}`, 302);
  return source.mark('app-root', 'lost', 'It must be a path other than /; correct it, or remove it.') ?? [];
}

export function redirectsToHttps(source: Source, hasCertificate: boolean): boolean {
  const [isForced, isWanted] = [source.flag('force-ssl-redirect'), source.flag('ssl-redirect') ?? true];
  return isForced === true || (isWanted && hasCertificate);
}
