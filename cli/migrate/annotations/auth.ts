// Passwords, and auth services.
import { RE2JS } from 're2js';
import type { RouteFilterSpec } from '../../../crds/routefilter.generated.ts';
import type { Context } from '../context.ts';
import { checked, type Filter } from '../filters.ts';
import { isHostname } from '../ingress.ts';
import { digest } from '../output.ts';
import { rewriteTargetOf, type PathMatch } from '../paths.ts';
import { backendOf, noteExternalName, resolvePort, serviceNamed, type Backend } from '../services.ts';
import type { Site } from '../sites.ts';
import { listOf, type Source } from '../source.ts';
import { templateOf } from './redirects.ts';

const URL_PARTS = /^(https?|\$scheme):\/\/([^/:?]+)(?::(\d{1,5}))?(\/[^$#\s]*)?$/;
const OWN_HOST = /^\$((best_)?http_)?host$/;

function basicAuth(source: Source): Filter[] {
  if (!source.has('auth-type') && !source.has('auth-secret')) return [];
  const close = (name: string, text: string): Filter[] => source.mark(name, 'closes', text) ?? [];
  if (source.text('auth-type') !== 'basic')
    return close(source.has('auth-type') ? 'auth-type' : 'auth-secret', 'Only auth-type `basic` is carried; use that.');
  const secret = source.reference('auth-secret');
  if (secret?.namespace !== source.ingress.namespace)
    return close('auth-secret', "It must name a Secret in the Ingress's namespace; copy the Secret there.");
  const type = source.text('auth-secret-type') ?? 'auth-file';
  if (type !== 'auth-file' && type !== 'auth-map') return close('auth-secret-type', 'Use auth-file or auth-map.');
  const realm = source.text('auth-realm');
  const settings = {
    secretRef: { name: secret.name },
    ...(type === 'auth-map' && { format: 'Map' as const }),
    ...(realm && { realm }),
  };
  return checked(source, 'auth-type', 'closes', { suffix: 'password', spec: { basicAuth: settings } });
}

function covers({ type, value }: PathMatch, path: string): boolean {
  if (type === 'RegularExpression') return RE2JS.matches(value, path);
  return path === value || (type === 'PathPrefix' && path.startsWith(value.replace(/\/?$/, '/')));
}

/** The Service that an Ingress sends this path to, if it passes the request on as it is. */
function servedBy(context: Context, site: Site | undefined, target: string): Backend | undefined {
  const [location] = [...(site?.matches ?? [])].find(([, match]) => covers(match, target.split('?')[0]!)) ?? [];
  if (!location || site!.passthrough || rewriteTargetOf(location)) return undefined;
  const changes = /^(auth-(url|type)|upstream-vhost|(permanent|temporal)-redirect)$/;
  return location.source.names().some((name) => changes.test(name)) ? undefined : backendOf(context, location);
}

/** Prints an ExternalName Service for a host outside the cluster. */
function outside({ output }: Context, source: Source, hostname: string, port: number, isTls: boolean): Backend {
  const { namespace, name: ingress, title } = source.ingress;
  const wish = { namespace, name: `auth-${digest(`${ingress} ${hostname}:${port}`)}` };
  const spec = { type: 'ExternalName', externalName: hostname, ports: [{ port }] };
  const service = { namespace, name: output.add('Service', wish, spec, title) };
  if (isTls) {
    const targetRefs = [{ group: '', kind: 'Service', name: service.name }];
    const validation = { hostname, wellKnownCACertificates: 'System' };
    output.add('BackendTLSPolicy', service, { targetRefs, validation }, title);
  }
  return { ...service, port, externalName: hostname };
}

/** A string says why there is none. */
function serviceFor(
  context: Context,
  sites: Sites,
  site: Site,
  source: Source,
  url: RegExpExecArray,
): Backend | string {
  const [, scheme, hostname = '', port, path = '/'] = url;
  const service = serviceNamed(context, hostname);
  if (service && scheme === 'http') return resolvePort(context, service, Number(port ?? 80));
  const served = port ? undefined : servedBy(context, OWN_HOST.test(hostname) ? site : sites.get(hostname), path);
  const number = Number(port ?? (scheme === 'https' ? 443 : 80));
  const isOutside = !service && !sites.has(hostname) && /^[^*]+\./.test(hostname) && isHostname(hostname);
  if (isOutside && scheme !== '$scheme' && number > 0 && number <= 65_535)
    return outside(context, source, hostname, number, scheme === 'https');
  return (
    served ??
    'Its URL leads to no Service in these files. Add the Ingress that serves it, or write http://SERVICE.NAMESPACE.svc/PATH.'
  );
}

/** As ingress-nginx does, it adds the request's URL as a parameter, unless the URL has that one. */
function signInUrl(source: Source, prefix: string): string | undefined {
  const url = source.text(`${prefix}-signin`);
  if (url === undefined) return undefined;
  const parameter = source.text(`${prefix}-signin-redirect-param`) ?? 'rd';
  const hasIt = new URLSearchParams(url.split('?')[1]).get(parameter);
  const whole = hasIt ? url : `${url}${url.includes('?') ? '&' : '?'}${parameter}=$scheme://$http_host$request_uri`;
  return templateOf(source, `${prefix}-signin`, whole);
}

function externalAuth(context: Context, sites: Sites, site: Site, source: Source): Filter[] {
  const isGlobal = !source.has('auth-url') && source.flag('enable-global-auth') !== false;
  const prefix = isGlobal && source.has('configmap/global-auth-url') ? 'configmap/global-auth' : 'auth';
  const name = `${prefix}-url`;
  if (!source.has(name)) {
    if (source.peek('auth-signin'))
      source.mark('auth-signin', 'closes', 'It has no auth-url; add one, or remove this.');
    return [];
  }
  const url = URL_PARTS.exec(source.text(name) ?? '');
  if (!url) return source.mark(name, 'closes', 'Only a URL with a fixed path and query is carried; write one.') ?? [];
  const service = serviceFor(context, sites, site, source, url);
  if (typeof service === 'string') return source.mark(name, 'closes', service) ?? [];
  noteExternalName(context, service, source, name);

  const [, , host = '', , path = '/'] = url;
  const [method, signIn] = [source.text(`${prefix}-method`), signInUrl(source, prefix)];
  const allowedResponseHeaders = listOf(source.text(`${prefix}-response-headers`)?.toLowerCase());
  const reference = context.output.refer('RouteFilter', source.ingress.namespace, 'Service', service);
  const http = {
    forwardAuth: { path, ...(!OWN_HOST.test(host) && { host }), ...(method && { method }) },
    ...(signIn && { signInUrl: signIn }),
    ...(allowedResponseHeaders.length > 0 && { allowedResponseHeaders }),
  };
  const spec = { externalAuth: { protocol: 'HTTP', backendRef: { ...reference, port: service.port }, http } };
  return checked(source, name, 'closes', { suffix: 'auth', spec: spec as RouteFilterSpec });
}

type Sites = ReadonlyMap<string, Site>;

export function authFilters(context: Context, sites: Sites, site: Site, source: Source): Filter[] {
  return [...basicAuth(source), ...externalAuth(context, sites, site, source)];
}
