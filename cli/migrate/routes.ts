// Collects each Ingress's rules, and prints as few routes as Gateway API's bounds allow.
import type {
  IHTTPRouteMatch,
  IParentReference,
} from '@kubernetes-models/gateway-api/gateway.networking.k8s.io/v1/index';
import { isForRoutes } from './annotations/other.ts';
import { ownStatus, redirect } from './annotations/redirects.ts';
import type { Context } from './context.ts';
import { chunks, MAX_ITEMS } from './output.ts';
import type { Source } from './source.ts';

/** The rules of one path. They stay in one route, where their order decides between them. */
export interface RuleGroup {
  readonly rules: readonly object[];
  /** What to redirect to HTTPS. */
  readonly plainHttp?: readonly IHTTPRouteMatch[];
}

interface Route {
  readonly kind: 'HTTPRoute' | 'GRPCRoute' | 'TLSRoute';
  readonly source: Source;
  readonly suffix?: string;
  readonly parentRefs: readonly IParentReference[];
  /** The empty name is every host. */
  readonly hostnames: readonly string[];
}

function packed(source: Source, groups: readonly RuleGroup[]): object[][] {
  const routes: { rules: object[]; matches: IHTTPRouteMatch[] }[] = [];
  for (const { rules, plainHttp = [] } of groups) {
    if (rules.length + plainHttp.length === 0) continue;
    // One place is kept for the redirect.
    if ((routes.at(-1)?.rules.length ?? MAX_ITEMS) + rules.length >= MAX_ITEMS) routes.push({ rules: [], matches: [] });
    routes.at(-1)!.rules.push(...rules);
    routes.at(-1)!.matches.push(...plainHttp);
  }
  const filters = [redirect({ scheme: 'https', statusCode: ownStatus(source) })];
  return routes.map(({ rules, matches }) => (matches.length > 0 ? [{ matches, filters }, ...rules] : rules));
}

export class Routes {
  /** Hosts with the same rules share a route. */
  readonly #routes = new Map<string, Route & { hostnames: string[]; rules: object[] }>();

  add(route: Route, groups: readonly RuleGroup[]): void {
    for (const rules of packed(route.source, groups)) {
      const { kind, source, parentRefs, hostnames } = route;
      const key = JSON.stringify([kind, source.ingress.title, parentRefs, rules, hostnames.includes('')]);
      if (!this.#routes.has(key)) this.#routes.set(key, { ...route, hostnames: [], rules });
      this.#routes.get(key)!.hostnames.push(...hostnames);
    }
  }

  print({ output }: Context): void {
    for (const { kind, source, suffix, parentRefs, hostnames: all, rules } of this.#routes.values()) {
      const { namespace, name, title, annotations } = source.ingress;
      const copied = Object.fromEntries(Object.entries(annotations).filter(([key]) => isForRoutes(key)));
      for (const hostnames of chunks(all, MAX_ITEMS)) {
        const spec = { parentRefs, ...(hostnames[0] && { hostnames }), rules };
        output.add(kind, { namespace, name: suffix ? `${name}-${suffix}` : name }, spec, title, copied);
      }
    }
  }
}
