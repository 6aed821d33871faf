// The steps of a migration, in order. It does no I/O.
import type { Manifest } from '../manifests/manifest.ts';
import { clientSecretOf, protocolOf } from './annotations/backend-protocol.ts';
import { printCertificates } from './annotations/cert-manager.ts';
import { DNS_TARGET } from './annotations/other.ts';
import { groupBy, keyFor, type Context, type Options } from './context.ts';
import { readController } from './controller.ts';
import { byDnsTarget } from './dns-targets.ts';
import { printGateways, type GatewaySettings } from './gateways.ts';
import { checkGivenGateway } from './given-gateway.ts';
import { hostsOf } from './hosts.ts';
import type { Ingress } from './ingress.ts';
import { digest, Output, type Named, type Printed } from './output.ts';
import { planOf, type Plan } from './plan.ts';
import { printPolicies } from './policies.ts';
import { Report } from './report.ts';
import { Routes } from './routes.ts';
import { addRoutes, type Edge } from './site-routes.ts';
import { securedOf, sitesOf, type Site } from './sites.ts';
import { Source } from './source.ts';

const USUAL_CLASS = 'nginx';

const DEFAULTS = [
  'A request body has no size limit unless proxy-body-size sets one. nginx refuses more than 1 MB.',
  'A response has no timeout. nginx gives up after 60 s of silence.',
  'Backends get X-Forwarded-For, -Proto and -Host, but no X-Real-IP, X-Scheme or X-Forwarded-Port. X-Request-ID needs dataplane.config.request_id.',
  'A host without a certificate is not served on HTTPS. nginx serves it with a default certificate.',
];

/** Two classes are often a public and a private controller, so they never share a Gateway. */
function isSelected({ options, report }: Context, ingress: Ingress): boolean {
  const own = ingress.spec.ingressClassName || ingress.annotations['kubernetes.io/ingress.class'] || USUAL_CLASS;
  if (own === (options.ingressClass ?? USUAL_CLASS)) return true;
  report.skip(ingress, `If ingress-nginx serves it, migrate it with --ingress-class ${own}.`);
  return false;
}

/** A Gateway shows one certificate to all backends that ask for one. */
function commonClientSecret(context: Context, sources: readonly Source[]): Named | undefined {
  let chosen: Named | undefined;
  for (const source of sources.filter((it) => !it.isCanary && it.peek('proxy-ssl-secret') && protocolOf(it).isTls)) {
    const secret = clientSecretOf(context, source);
    if (!secret) continue;
    chosen ??= secret;
    if (context.options.gateway || keyFor(secret) !== keyFor(chosen)) {
      const text = 'A Gateway has one client certificate, in spec.tls.backend; make the backend accept that one.';
      source.mark('proxy-ssl-secret', 'lost', text);
    } else source.mark('proxy-ssl-secret', 'differs', 'The Gateway shows its certificate to every backend that asks.');
  }
  return chosen;
}

function gatewaysFor(
  context: Context,
  sites: readonly Site[],
  wish: Named,
  settings: GatewaySettings,
): Pick<Edge, 'main' | 'attachments'> {
  const { gateway, defaultSslCertificate: secret } = context.options;
  if (gateway) {
    for (const site of sites) checkGivenGateway(context, gateway, site);
    return { main: gateway, attachments: new Map() };
  }
  const secured = sites.flatMap((site) => securedOf(context, site));
  if (secret && !secured.some(({ hostname }) => hostname === '')) secured.unshift({ hostname: '', secret });
  if (secured.length > 0) context.report.note('Give `check` the Secrets that the listeners name, or it reports them.');
  const byClientCa = groupBy(secured, ({ clientCa }) => (clientCa ? keyFor(clientCa) : ''));
  return printGateways(context, wish, byClientCa, settings);
}

function gatewayName({ options: { ingressClass = USUAL_CLASS } }: Context, sources: readonly Source[]): Named {
  const namespaces = new Set(sources.map(({ ingress }) => ingress.namespace));
  // The name of the Gateway's Service starts with this, and must be a DNS label.
  const name = /[a-z]([-a-z0-9]{0,30}[a-z0-9])?/.exec(ingressClass.replaceAll('.', '-'))?.[0] ?? USUAL_CLASS;
  return { namespace: namespaces.size === 1 ? [...namespaces][0]! : 'default', name };
}

/** In nginx a canary belongs to the main Service's port, and so takes a share on all its paths. */
function noteWiderCanaries(plans: readonly Plan[]): void {
  const served = plans.filter(({ uses }) => uses.length > 0);
  for (const some of groupBy(served, ({ uses }) => `${keyFor(uses[0]!.service)}:${uses[0]!.service.port}`).values()) {
    if (some.every(({ uses }) => uses.length > 1)) continue;
    const text = "It applies to its own paths. nginx also applies it to the main Service's other paths.";
    for (const { uses } of some) uses[1]?.source.mark('canary', 'differs', text);
  }
}

/** `ingresses` are in order of precedence. */
export function migrateIngresses(
  ingresses: readonly Ingress[],
  manifests: ReadonlyMap<string, Manifest>,
  options: Options,
): { objects: Printed[]; report: Report } {
  const [output, report] = [new Output(manifests), new Report()];
  const context: Context = { options, manifests, output, report };
  const selected = ingresses.filter((ingress) => isSelected(context, ingress));
  if (selected.length === 0) return { objects: [], report };
  for (const text of DEFAULTS) report.note(text);

  const { defaults, config } = readController(context);
  const sources = selected.map((ingress) => new Source(ingress, defaults, report));
  const sites = new Map(sitesOf(context, hostsOf(sources)).map((site) => [site.host.name, site]));
  const plans = new Map(
    [...sites.values()].map((site) => [site, [...site.matches.keys()].map((it) => planOf(context, sites, site, it))]),
  );
  const [routes, usual] = [new Routes(), gatewayName(context, sources)];
  const [clientSecret, groups] = [commonClientSecret(context, sources), byDnsTarget(context, [...sites.values()])];
  const names = new Set([...sites.values()].flatMap(({ host }) => [host.name, ...host.aliases]));
  for (const [target, some] of groups) {
    const wish = target && groups.size > 1 ? { ...usual, name: `${usual.name}-${digest(target)}` } : usual;
    const settings = { config, clientSecret, annotations: { ...(target && { [DNS_TARGET]: target }) } };
    const edge = { context, names, routes, ...gatewaysFor(context, some, wish, settings) };
    for (const site of some) addRoutes(edge, site, plans.get(site)!);
  }
  routes.print(context);

  const all = [...plans.values()].flat();
  noteWiderCanaries(all);
  const ranks = new Map(sources.map((source, index) => [source, index]));
  const uses = all.flatMap((plan) => plan.uses).toSorted((a, b) => ranks.get(a.source)! - ranks.get(b.source)!);
  printPolicies(context, uses);

  const certificates = new Set<string>();
  for (const source of sources) {
    printCertificates(context, source, certificates);
    source.finish();
  }
  return { objects: output.finish(), report };
}
