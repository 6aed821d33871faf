// The routes of one host.
import type { IParentReference } from '@kubernetes-models/gateway-api/gateway.networking.k8s.io/v1/index';
import { appRootFilters, ownStatus, redirect } from './annotations/redirects.ts';
import { groupBy, type Context } from './context.ts';
import { CLOSED, isGuard, printFilter, type Filter } from './filters.ts';
import { HTTP_LISTENER, type Attachment } from './gateways.ts';
import type { Named } from './output.ts';
import { EVERY_PATH, type PathMatch } from './paths.ts';
import type { Plan } from './plan.ts';
import type { RuleGroup, Routes } from './routes.ts';
import { grpcRulesOf, httpRulesOf, plainHttpMatches } from './rules.ts';
import { decidesAccess } from './server-snippet.ts';
import type { Site } from './sites.ts';
import type { Source } from './source.ts';

const NOT_FOUND: Filter = { suffix: 'not-found', spec: { directResponse: { statusCode: 404 } } };
const ROOT_ONLY: PathMatch = { type: 'Exact', value: '/' };

export interface Edge {
  readonly context: Context;
  readonly routes: Routes;
  readonly main: Named;
  readonly attachments: ReadonlyMap<string, Attachment>;
  /** Of all hosts, with their aliases. */
  readonly names: ReadonlySet<string>;
}

function answering({ context }: Edge, source: Source, path: PathMatch, filters: readonly Filter[]): RuleGroup {
  return { rules: [{ matches: [{ path }], filters: filters.map((filter) => printFilter(context, source, filter)) }] };
}

/** nginx keeps a request to its own host. A Gateway goes on to a wildcard, and then to the routes without a host. */
function hasBroaderHost({ names }: Edge, name: string): boolean {
  const labels = name.split('.');
  const wildcards = labels.slice(1).map((_label, index) => `*.${labels.slice(index + 1).join('.')}`);
  return ['', ...wildcards].some((other) => other !== name && names.has(other));
}

function parentsOf({ main, attachments }: Edge, { clientCa }: Site, name: string): IParentReference[] {
  const own = attachments.get(name) ?? attachments.get('');
  if (!own) return [{ name: main.name, namespace: main.namespace }];
  if (clientCa) return [{ ...own.holder, sectionName: own.sectionName }];
  return own.holder === own.gateway ? [own.gateway] : [own.gateway, own.holder];
}

function isClosed({ host }: Site, { location }: Plan): boolean {
  const { source, at } = location;
  if (source.isClosed) return true;
  if (!host.isClosed && !location.isClosed) return false;
  source.mark(
    host.isClosed ? ['spec', 'rules'] : at,
    'lost',
    'It is closed, for what is said of another Ingress on its host.',
  );
  return true;
}

/** For a host whose requests must not be served in plain HTTP. */
function redirectPlainHttp(edge: Edge, source: Source, name: string): void {
  const own = edge.attachments.get(name);
  const toHttps = answering(edge, source, EVERY_PATH, [redirect({ scheme: 'https', statusCode: ownStatus(source) })]);
  const route = { kind: 'HTTPRoute', source, suffix: 'to-https', hostnames: [name] } as const;
  // On the main Gateway it also keeps a host of another Gateway from a broader rule.
  const gateways = new Set([own?.gateway ?? edge.main, ...(hasBroaderHost(edge, name) ? [edge.main] : [])]);
  const parentRefs = [...gateways].map((it) => (own ? { ...it, sectionName: HTTP_LISTENER } : it));
  edge.routes.add({ ...route, parentRefs }, [toHttps]);
}

function addPassthrough(edge: Edge, site: Site, all: readonly Plan[]): void {
  const plan = all.find(({ location }) => location === site.passthrough) ?? all.at(-1)!;
  const [{ source, at }, { name }] = [plan.location, site.host];
  redirectPlainHttp(edge, source, name);
  const isGuarded = all.some((it) => it.location.source.isClosed || it.answers || it.filters.some(isGuard));
  const { snippet } = site;
  const hasRules = snippet && (decidesAccess(snippet) || snippet.rules.length > 0);
  if (isGuarded || hasRules || site.host.sources.some((it) => it.has('auth-tls-secret'))) {
    const text = "The host's guards cannot apply to a connection that is passed through, in nginx either; remove one.";
    source.mark('ssl-passthrough', 'closes', text);
    source.mark(at, 'closes', 'No TLSRoute is printed.');
  }
  const service = plan.uses[0]?.service;
  if (!service || isClosed(site, plan)) return;
  const own = edge.attachments.get(name);
  const parentRefs = [own ? { ...own.holder, sectionName: own.sectionName } : edge.main];
  const rules = [{ backendRefs: [{ name: service.name, port: service.port }] }];
  edge.routes.add({ kind: 'TLSRoute', source, parentRefs, hostnames: [name] }, [{ rules }]);
}

function httpGroupOf(edge: Edge, site: Site, name: string, plan: Plan): RuleGroup {
  const { isImplied, backend, source } = plan.location;
  if (!isImplied || backend || plan.answers)
    return { rules: httpRulesOf(edge.context, plan, isClosed(site, plan)), plainHttp: plainHttpMatches(plan) };
  const { redirects = [] } = plan;
  if (redirects.length === 0 && !hasBroaderHost(edge, name)) return { rules: [] };
  return answering(edge, source, EVERY_PATH, [...redirects, NOT_FOUND]);
}

/** `app-root` is the whole host's, and nginx applies it before it looks at the locations. */
function appRootOf({ matches }: Site): { source: Source; filters: Filter[] } | undefined {
  const all = [...matches.keys()].map(({ source }) => ({ source, filters: appRootFilters(source) }));
  return all.find(({ filters }) => filters.length > 0);
}

export function addRoutes(edge: Edge, site: Site, all: readonly Plan[]): void {
  const { host, passthrough, snippet, www } = site;
  if (passthrough) return addPassthrough(edge, site, all);
  const appRoot = appRootOf(site);
  const plans = all.filter(({ match }) => !appRoot || match.type !== 'Exact' || match.value !== '/');
  const bySource = groupBy(plans, ({ location }) => location.source.ingress.title);
  for (const name of [host.name, ...host.aliases]) {
    const common = { parentRefs: parentsOf(edge, site, name), hostnames: [name] };
    for (const some of bySource.values()) {
      const { source } = some[0]!.location;
      const http = some.map((plan) => httpGroupOf(edge, site, name, plan));
      edge.routes.add({ ...common, source, kind: 'HTTPRoute' }, http);
      const grpc = some.map((plan) => ({
        rules: plan.isGrpc ? grpcRulesOf(edge.context, plan, isClosed(site, plan)) : [],
      }));
      edge.routes.add({ ...common, source, kind: 'GRPCRoute' }, grpc);
    }
    if (appRoot) {
      const { source, filters } = appRoot;
      const group = answering(
        edge,
        source,
        ROOT_ONLY,
        source.isClosed || host.isClosed ? [CLOSED, ...filters] : filters,
      );
      edge.routes.add({ ...common, source, kind: 'HTTPRoute', suffix: 'app-root' }, [group]);
    }
    if (snippet) {
      const groups = snippet.rules.map(({ match, filters }) => answering(edge, snippet.source, match, filters));
      edge.routes.add({ ...common, source: snippet.source, kind: 'HTTPRoute', suffix: 'locations' }, groups);
    }
    if (site.clientCa) redirectPlainHttp(edge, host.sources[0]!, name);
  }
  if (!www) return;
  const { source, name } = www;
  const group = answering(edge, source, EVERY_PATH, [redirect({ hostname: host.name, statusCode: ownStatus(source) })]);
  const parentRefs = parentsOf(edge, { ...site, clientCa: undefined }, name);
  edge.routes.add({ kind: 'HTTPRoute', source, suffix: 'www', parentRefs, hostnames: [name] }, [group]);
}
