// Reads the annotations for one path. No rule is written until all are read, since any of them may close an Ingress.
import { addressFilters, bodySizeFilters, checkSatisfy, rateFilters } from './annotations/access.ts';
import { authFilters } from './annotations/auth.ts';
import { backendTlsOf, protocolOf } from './annotations/backend-protocol.ts';
import { keepsOwnSessions, sessionOf, strategyOf } from './annotations/balancing.ts';
import { splitsOf, type Split } from './annotations/canary.ts';
import { certificateHeaderFilters } from './annotations/client-certificates.ts';
import { corsFilters } from './annotations/cors.ts';
import { headerFilters, hstsEdits, ownEdits, requestHeader } from './annotations/headers.ts';
import { mirrorFilters } from './annotations/mirror.ts';
import { redirectFilters, redirectsToHttps } from './annotations/redirects.ts';
import { retriesOf, type Retries } from './annotations/retries.ts';
import { rewriteFilters } from './annotations/rewrite.ts';
import type { Context } from './context.ts';
import { isGuard, type Filter } from './filters.ts';
import type { Location } from './hosts.ts';
import { rewriteTargetOf, type PathMatch } from './paths.ts';
import type { Use } from './policies.ts';
import { backendOf } from './services.ts';
import type { Site } from './sites.ts';

export interface Plan extends Retries {
  readonly location: Location;
  readonly match: PathMatch;
  readonly filters: readonly Filter[];
  /** The main Service, and then any canary. None if it redirects, or has no usable backend. */
  readonly uses: readonly Use[];
  readonly splits: readonly Split[];
  readonly redirects?: boolean;
  readonly redirectsToHttps?: boolean;
  readonly isGrpc?: boolean;
}

const UNSPLIT: readonly Split[] = [{ weights: [1, 0] }];

function usesOf(context: Context, location: Location): Pick<Plan, 'uses' | 'splits'> {
  const { source, canary } = location;
  const service = backendOf(context, location);
  if (!service) return { uses: [], splits: UNSPLIT };
  const { isTls } = protocolOf(source);
  const session = sessionOf(source);
  const [strategy, tls] = [session ? undefined : strategyOf(source), isTls ? backendTlsOf(source, service) : undefined];
  const main: Use = { source, at: location.at, service, session, strategy, tls, isWeighted: false };
  const other = canary && !canary.source.isClosed ? backendOf(context, canary) : undefined;
  if (!canary || !other) return { uses: [main], splits: UNSPLIT };

  const splits = splitsOf(canary.source);
  const isWeighted = !splits.at(-1)!.weights.includes(0);
  const itsSession = keepsOwnSessions(canary.source) ? sessionOf(canary.source) : session;
  const use: Use = {
    ...canary,
    service: other,
    session: itsSession,
    strategy: itsSession ? undefined : strategyOf(canary.source),
    tls: isTls ? backendTlsOf(source, other) : undefined,
    isWeighted,
  };
  return { uses: [{ ...main, isWeighted }, use], splits };
}

/** In nginx's order: a preflight needs no credentials, and a rate limit also counts the requests that a guard refuses. */
function guardsOf(context: Context, sites: ReadonlyMap<string, Site>, site: Site, { source }: Location): Filter[] {
  const [addresses, auth] = [addressFilters(source), authFilters(context, sites, site, source)];
  checkSatisfy(source, Math.min(1, addresses.length) + auth.length);
  if (addresses.length > 0 && source.has('configmap/unknown-client'))
    source.mark('configmap/unknown-client', 'closes', "Address lists are closed until clients' addresses are known.");
  const certificate = site.clientCa ? certificateHeaderFilters(site.host) : [];
  return [
    ...bodySizeFilters(source),
    ...certificate,
    ...corsFilters(source),
    ...rateFilters(source),
    ...addresses,
    ...auth,
  ];
}

export function planOf(context: Context, sites: ReadonlyMap<string, Site>, site: Site, location: Location): Plan {
  const { source } = location;
  const base = { location, match: site.matches.get(location)!, uses: [], splits: UNSPLIT };
  const guards = guardsOf(context, sites, site, location);
  if (site.passthrough) {
    const service = location === site.passthrough ? backendOf(context, location) : undefined;
    const uses = service ? [{ source, at: location.at, service, isWeighted: false, isPassedThrough: true }] : [];
    location.canary?.source.mark(
      'canary',
      'differs',
      'The host passes TLS through, so it gets nothing, in nginx either.',
    );
    return { ...base, filters: guards, uses };
  }
  const rewrite = rewriteFilters(location);
  const redirect = redirectFilters(source) ?? rewrite.filter((it) => 'spec' in it && it.spec.redirect);
  const hasCertificate = site.certificate !== undefined && site.host.name !== '';
  const toHttps = (): boolean => redirectsToHttps(source, hasCertificate) && !site.clientCa;
  if (redirect.length > 0) {
    const isGuarded = guards.some(isGuard);
    if (isGuarded) source.mark(location.at, 'differs', 'Its guards apply before the redirect. nginx skips them.');
    return { ...base, filters: [...guards, ...redirect], redirects: true, redirectsToHttps: isGuarded && toHttps() };
  }

  const edits = [
    ...(hasCertificate ? hstsEdits(source) : []),
    ...site.edits,
    ...(rewriteTargetOf(location) ? requestHeader(source, 'x-forwarded-prefix', 'X-Forwarded-Prefix') : []),
    ...ownEdits(context, source),
  ];
  source.text('proxy-read-timeout');
  return {
    ...base,
    ...usesOf(context, location),
    ...retriesOf(source),
    filters: [...guards, ...rewrite, ...headerFilters(source, edits), ...mirrorFilters(context, source)],
    redirectsToHttps: toHttps(),
    isGrpc: protocolOf(source).isGrpc,
  };
}
