// What holds for a whole host, whichever of its Ingresses says so.
import { clientCaOf } from './annotations/client-certificates.ts';
import { certificateIn, certificateOf, wildcardOf, type Certificate } from './certificates.ts';
import type { Context } from './context.ts';
import type { Secured } from './gateways.ts';
import { ROOT, type Host, type Location } from './hosts.ts';
import type { Named } from './output.ts';
import { matchesOf, type PathMatch } from './paths.ts';
import { serverSnippetOf, type ServerSnippet } from './server-snippet.ts';
import type { Source } from './source.ts';

export interface Site {
  readonly host: Host;
  readonly matches: ReadonlyMap<Location, PathMatch>;
  /** Its own, or that of the wildcard host above it. */
  readonly certificate?: Certificate;
  readonly clientCa?: Named;
  /** The location that gets its TLS connections. */
  readonly passthrough?: Location;
  readonly snippet?: ServerSnippet;
  /** Its name with or without `www.`, which is redirected to it. */
  readonly www?: { readonly name: string; readonly source: Source };
}

function passthroughOf(host: Host): Location | undefined {
  const source = host.sources.find((it) => it.flag('ssl-passthrough'));
  if (!source) return undefined;
  const root = host.locations.get(ROOT);
  if (!host.name || !root?.backend)
    return source.mark('ssl-passthrough', 'lost', 'It needs a host with the path /, in ingress-nginx too; add one.');
  for (const location of host.locations.values()) {
    if (location !== root)
      location.source.mark(location.at, 'differs', 'The host passes TLS through, so only / is used.');
  }
  return root;
}

function wwwOf(host: Host, taken: ReadonlySet<string>): Site['www'] {
  const source = host.sources.find((it) => it.flag('from-to-www-redirect'));
  const name = host.name.startsWith('www.') ? host.name.slice(4) : `www.${host.name}`;
  if (!source || /^(\*|$)/.test(host.name) || taken.has(name)) return undefined;
  return { name, source };
}

export function sitesOf(context: Context, hosts: ReadonlyMap<string, Host>): Site[] {
  const taken = new Set([...hosts.values()].flatMap(({ name, aliases }) => [name, ...aliases]));
  return [...hosts.values()].map((host) => {
    const above = host.name ? hosts.get(wildcardOf(host.name)) : undefined;
    const certificate = certificateOf(context, host) ?? (above && certificateOf(context, above));
    const secret = certificate && (certificate.secret ?? context.options.defaultSslCertificate);
    const passthrough = passthroughOf(host);
    const clientCa = clientCaOf(context, host, Boolean(host.name && secret && !passthrough));
    const matches = matchesOf(host);
    const snippet = serverSnippetOf(host, matches);
    if (host.name.startsWith('*'))
      context.report.note(
        'A wildcard host matches several labels too, as in a.b.example.com. In nginx it matches one.',
      );
    return { host, matches, certificate, clientCa, passthrough, snippet, www: wwwOf(host, taken) };
  });
}

/** The listeners that a site needs on port 443. */
export function securedOf(context: Context, { host, certificate, clientCa, passthrough, www }: Site): Secured[] {
  if (passthrough) return [{ hostname: host.name }];
  if (!certificate) return [];
  const { source } = certificate;
  const secret = certificate.secret ?? context.options.defaultSslCertificate;
  if (!secret) {
    const text = `It names no Secret for ${host.name || 'other hosts'}, so HTTPS is not served; add a secretName, or give --default-ssl-certificate.`;
    return source.mark(['spec', 'tls'], 'lost', text) ?? [];
  }
  const names = [host.name, ...host.aliases].map((hostname) => ({ hostname, secret, clientCa }));
  if (!www) return names;
  return [
    ...names,
    { hostname: www.name, secret: certificateIn(context, source, www.name).secret ?? secret, clientCa },
  ];
}
