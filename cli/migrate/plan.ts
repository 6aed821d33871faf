// Reads the annotations for one path. No rule is written until all are read, since any of them may close an Ingress.
import {
  addressFilters,
  bodySizeFilters,
  checkSatisfy,
  concurrencyFilters,
  rateFilters,
} from './annotations/access.ts';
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
import { snippetOf, type Snippet } from './annotations/snippets.ts';
import type { Context } from './context.ts';
import { isGuard, type Filter } from './filters.ts';
import type { Location } from './hosts.ts';
import { rewriteTargetOf, type PathMatch } from './paths.ts';
import type { Use } from './policies.ts';
import { backendOf } from './services.ts';
import type { Site } from './sites.ts';
import type { Source } from './source.ts';

export interface Plan extends Retries {
  readonly location: Location;
  readonly match: PathMatch;
  readonly filters: readonly Filter[];
  /** The main Service, and then any canary. None if it redirects, or has no usable backend. */
  readonly uses: readonly Use[];
  readonly splits: readonly Split[];
  /** Its filters answer every request. */
  readonly answers?: boolean;
  /** The snippets' redirects of some paths. They are among its filters. */
  readonly redirects?: readonly Filter[];
  readonly redirectsToHttps?: boolean;
  readonly isGrpc?: boolean;
}

const UNSPLIT: readonly Split[] = [{ weights: [1, 0] }];

function usesOf(context: Context, { host }: Site, location: Location): Pick<Plan, 'uses' | 'splits'> {
  const { source, canary } = location;
  const service = backendOf(context, location);
  if (!service) return { uses: [], splits: UNSPLIT };
  const { isTls } = protocolOf(source);
  const session = sessionOf(source);
  const [strategy, tls] = [
    session ? undefined : strategyOf(source),
    isTls ? backendTlsOf(host, source, service) : undefined,
  ];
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
    tls: isTls ? backendTlsOf(host, source, other) : undefined,
    isWeighted,
  };
  return { uses: [{ ...main, isWeighted }, use], splits };
}

/** In nginx's order: a preflight needs no credentials, and a rate limit also counts the requests that a guard refuses. */
function guardsOf(
  context: Context,
  sites: ReadonlyMap<string, Site>,
  site: Site,
  source: Source,
  snippet?: Snippet,
): Filter[] {
  const [addresses, auth] = [addressFilters(source, snippet, site.snippet), authFilters(context, sites, site, source)];
  checkSatisfy(source, Number(addresses !== undefined) + auth.length);
  if (addresses && source.has('configmap/unknown-client'))
    source.mark('configmap/unknown-client', 'closes', "Address lists are closed until clients' addresses are known.");
  const certificate = site.clientCa ? certificateHeaderFilters(site.host) : [];
  return [
    ...bodySizeFilters(source),
    ...certificate,
    ...corsFilters(source),
    ...concurrencyFilters(source),
    ...rateFilters(source),
    ...(addresses ?? []),
    ...auth,
  ];
}

function passedThrough(context: Context, site: Site, location: Location): Use[] {
  const { source, at, canary } = location;
  const service = location === site.passthrough ? backendOf(context, location) : undefined;
  canary?.source.mark('canary', 'differs', 'The host passes TLS through, so it gets nothing, in nginx either.');
  return service ? [{ source, at, service, isWeighted: false, isPassedThrough: true }] : [];
}

/** What nginx answers by itself, in its order. `always`: no request gets past them. */
function answersOf(
  source: Source,
  snippets: readonly (Omit<Snippet, 'locations'> | undefined)[],
  rewrite: readonly Filter[],
): { filters: Filter[]; always: boolean } {
  const filters: Filter[] = [];
  for (const snippet of snippets) {
    filters.push(...(snippet?.answers ?? []));
    if (snippet?.alwaysAnswers) return { filters, always: true };
  }
  const redirect = redirectFilters(source) ?? rewrite.filter((it) => 'spec' in it && it.spec.redirect);
  return { filters: [...filters, ...redirect], always: redirect.length > 0 };
}

export function planOf(context: Context, sites: ReadonlyMap<string, Site>, site: Site, location: Location): Plan {
  const { source } = location;
  const base = { location, match: site.matches.get(location)!, uses: [], splits: UNSPLIT };
  const snippet = snippetOf(source, 'configuration-snippet');
  const guards = guardsOf(context, sites, site, source, snippet);
  if (site.passthrough)
    return { ...base, filters: guards, answers: snippet?.alwaysAnswers, uses: passedThrough(context, site, location) };
  const rewrite = rewriteFilters(location);
  const { filters: answers, always } = answersOf(source, [site.snippet, snippet], rewrite);
  const hasCertificate = site.certificate !== undefined && site.host.name !== '';
  const toHttps = (): boolean => redirectsToHttps(source, hasCertificate) && !site.clientCa;
  const isGuarded = guards.some(isGuard);
  if (isGuarded && answers.length > 0)
    source.mark(location.at, 'differs', 'Its guards apply before a redirect or a fixed answer. nginx skips them.');
  const [ofServer, own] = [site.snippet?.edits ?? [], snippet?.edits ?? []];
  if (always) {
    const filters = [...guards, ...headerFilters(source, [...ofServer, ...own]), ...answers];
    return { ...base, filters, answers: true, redirectsToHttps: isGuarded && toHttps() };
  }

  const edits = [
    ...(hasCertificate ? hstsEdits(source) : []),
    ...ofServer,
    ...(rewriteTargetOf(location) ? requestHeader(source, 'x-forwarded-prefix', 'X-Forwarded-Prefix') : []),
    ...ownEdits(context, source, own),
  ];
  source.text('proxy-read-timeout');
  return {
    ...base,
    ...usesOf(context, site, location),
    ...retriesOf(source),
    filters: [...guards, ...answers, ...rewrite, ...headerFilters(source, edits), ...mirrorFilters(context, source)],
    redirects: answers,
    redirectsToHttps: toHttps(),
    isGrpc: protocolOf(source).isGrpc,
  };
}
