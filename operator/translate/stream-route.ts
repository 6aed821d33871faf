import { Refusal } from './conditions.ts';
import type { StreamRouteSpec } from './resources.ts';
import type { RouteKind } from './route.ts';
import { compileRule, type CompiledRule, type Resolver } from './rule.ts';

/** Only the alpha versions allow more than one rule, and have nothing to choose between them by. */
function compileRules({ rules }: StreamRouteSpec, resolve: Resolver): CompiledRule[] {
  const surplus = new Refusal('UnsupportedValue', 'Only the first rule is served; move these backendRefs there.');
  return rules.map((rule, index) =>
    index === 0 ? compileRule(rule, [], resolve) : { unsupported: [surplus], unresolved: [] },
  );
}

export const TCP_ROUTE: RouteKind<StreamRouteSpec> = { kind: 'TCPRoute', transport: () => 'TCP', compileRules };

export const UDP_ROUTE: RouteKind<StreamRouteSpec> = { kind: 'UDPRoute', transport: () => 'UDP', compileRules };

export const TLS_ROUTE: RouteKind<StreamRouteSpec> = {
  kind: 'TLSRoute',
  transport: (sections) => (sections.some(({ terminatesTls }) => terminatesTls) ? 'TerminatedTLS' : 'TCP'),
  compileRules,
};
