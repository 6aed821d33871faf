// The rules for one path.
import type {
  IGRPCRouteMatch,
  IGRPCRouteRule,
  IHTTPBackendRef,
  IHTTPHeaderMatch,
  IHTTPRouteMatch,
  IHTTPRouteRule,
} from '@kubernetes-models/gateway-api/gateway.networking.k8s.io/v1/index';
import { parseAppProtocol } from '../../operator/translate/app-protocol.ts';
import type { Split } from './annotations/canary.ts';
import type { Context } from './context.ts';
import { CLOSED, printFilter } from './filters.ts';
import type { PathMatch } from './paths.ts';
import type { Plan } from './plan.ts';

const WRITES = ['POST', 'PATCH'] as const;
const GRPC_PATH = /^\/(?:([a-z_]\w*(?:\.[a-z_]\w*)*)(?:\/([a-z_]\w*))?)?$/i;
const GRPC_FILTERS = ['ExtensionRef', 'RequestHeaderModifier', 'ResponseHeaderModifier'];

/** The proxy sets this header before it routes, unless a trusted proxy has. So TLS may end in front of the Gateway. */
function scheme(value: string): IHTTPHeaderMatch {
  return { name: 'X-Forwarded-Proto', value };
}

function backendRefsOf(
  { output }: Context,
  kind: 'HTTPRoute' | 'GRPCRoute',
  plan: Plan,
  split: Split,
): IHTTPBackendRef[] {
  return plan.uses.flatMap(({ service, session }, index) => {
    const weight = split.weights[index]!;
    // A session outranks a canary's header and cookie in nginx. It does here too, on a backendRef of weight 0.
    if (split.header && weight === 0 && !session) return [];
    const reference = output.refer(kind, plan.location.source.ingress.namespace, 'Service', service);
    return [{ ...reference, port: service.port, ...(plan.uses.length > 1 && { weight }) }];
  });
}

function filtersOf(
  context: Context,
  { location: { source }, filters }: Plan,
  isClosed: boolean,
): IHTTPRouteRule['filters'] & {} {
  return [...(isClosed ? [CLOSED] : []), ...filters].map((filter) => printFilter(context, source, filter));
}

/** They outrank the path's other matches, by having a header and coming first. */
export function plainHttpMatches({ match: path, redirectsToHttps, sparesWrites }: Plan): IHTTPRouteMatch[] {
  if (!redirectsToHttps) return [];
  const match = { path, headers: [scheme('http')] };
  return [match, ...(sparesWrites ? WRITES.map((method) => ({ ...match, method })) : [])];
}

export function httpRulesOf(context: Context, plan: Plan, isClosed: boolean): IHTTPRouteRule[] {
  const filters = filtersOf(context, plan, isClosed);
  return plan.splits.flatMap((split) => {
    const match = { path: plan.match, ...(split.header && { headers: [split.header] }) };
    const backendRefs = backendRefsOf(context, 'HTTPRoute', plan, split);
    const rule = { ...(filters.length > 0 && { filters }), ...(backendRefs.length > 0 && { backendRefs }) };
    const usual = { matches: [match], ...rule, ...(plan.retry && { retry: plan.retry }) };
    return plan.sparesWrites ? [usual, { matches: WRITES.map((method) => ({ ...match, method })), ...rule }] : [usual];
  });
}

function methodOf({ type, value }: PathMatch): Pick<IGRPCRouteMatch, 'method'> | undefined {
  const [isValid, service, method] = (type !== 'RegularExpression' && GRPC_PATH.exec(value)) || [];
  if (!isValid || (type === 'Exact' && !method)) return undefined;
  return service ? { method: { service, ...(method && { method }) } } : {};
}

/**
 * A GRPCRoute speaks HTTP/2 to a port that does not ask for it. The path keeps its HTTPRoute rules too, so that a
 * request that is not gRPC does not go to a broader rule.
 */
export function grpcRulesOf(context: Context, plan: Plan, isClosed: boolean): IGRPCRouteRule[] {
  const speaks = plan.uses.map(({ service }) => parseAppProtocol(service.servicePort?.appProtocol).speaks);
  if (!plan.isGrpc || speaks.every((protocol) => protocol === 'http2')) return [];
  const method = methodOf(plan.match);
  const filters = filtersOf(context, plan, isClosed).filter(({ type }) => type !== 'CORS');
  if (!method || speaks.includes('http1') || !filters.every(({ type }) => GRPC_FILTERS.includes(type))) {
    const text = "A GRPCRoute cannot express this path; set appProtocol: kubernetes.io/h2c on the Service's port.";
    return plan.location.source.mark('backend-protocol', 'lost', text) ?? [];
  }
  return plan.splits.map((split) => {
    const headers = [...(plan.redirectsToHttps ? [scheme('https')] : []), ...(split.header ? [split.header] : [])];
    const match = { ...method, ...(headers.length > 0 && { headers }) };
    return {
      ...(Object.keys(match).length > 0 && { matches: [match] }),
      ...(filters.length > 0 && { filters }),
      backendRefs: backendRefsOf(context, 'GRPCRoute', plan, split),
    };
  });
}
