import type {
  IGRPCMethodMatch,
  IGRPCRouteMatch,
} from '@kubernetes-models/gateway-api/gateway.networking.k8s.io/v1/index';
import { RE2JS } from 're2js';
import type { Match } from '../../snapshot/types.ts';
import type { Refusal } from './conditions.ts';
import { ANY_TEXT, checkPattern, compileHeaders, widenPattern, type CompiledMatch } from './patterns.ts';
import type { Resources } from './resources.ts';
import type { RouteKind } from './route.ts';
import { compileRule } from './rule.ts';

type PathMatch = Pick<Match, 'path' | 'pathPattern'>;

const EVERY_PATH: Match['path'] = { type: 'PathPrefix', value: '/' };

/** A call's path is `/service/method`, so path precedence gives gRPC's order: both, service, method, neither. */
function exactPath({ service, method }: IGRPCMethodMatch): PathMatch {
  if (!service) return { path: EVERY_PATH, ...(method && { pathPattern: `/[^/]+/${RE2JS.quote(method)}` }) };
  // Protocol Buffers writes a full name with a leading dot, which no path has.
  const prefix = `/${service.replace(/^\./, '')}`;
  return { path: method ? { type: 'Exact', value: `${prefix}/${method}` } : { type: 'PathPrefix', value: prefix } };
}

function patternPath({ service, method }: IGRPCMethodMatch, refusals: Refusal[]): Required<PathMatch> {
  const segments = [service, method].map((pattern) => {
    if (!pattern) return ANY_TEXT;
    // A pattern must match its whole segment anyway, and an anchor would not match in the middle of the path.
    const bare = pattern.replace(/(?<=^|\||^\(\?[a-zA-Z]+\))\^|(?<!\\)\$(?=$|\|)/g, '');
    const refusal = checkPattern(pattern) ?? checkPattern(`(?:${bare})`);
    if (refusal) refusals.push(refusal);
    return refusal ? widenPattern(pattern) : bare;
  });
  return { path: EVERY_PATH, pathPattern: segments.map((segment) => `/(?:${segment})`).join('') };
}

function compileMatch({ method = {}, headers }: IGRPCRouteMatch): CompiledMatch {
  const refusals: Refusal[] = [];
  const path = method.type === 'RegularExpression' ? patternPath(method, refusals) : exactPath(method);
  const isEveryPath = refusals.length > 0 && path.pathPattern === `/(?:${ANY_TEXT})`.repeat(2);
  const match: Match = { ...path, grpc: true, ...compileHeaders(headers, refusals) };
  return { match, refusals, catchesAll: isEveryPath && !match.headers };
}

export const GRPC_ROUTE: RouteKind<Resources['GRPCRoute']['spec']> = {
  kind: 'GRPCRoute',
  protocol: () => 'gRPC',
  compileRules: ({ rules }, resolve) =>
    (rules ?? []).map((rule) => {
      const matches = (rule.matches?.length ? rule.matches : [{}]).map(compileMatch);
      return compileRule(rule, matches, resolve, rule.backendRefs?.length ? {} : { unimplemented: true });
    }),
};
