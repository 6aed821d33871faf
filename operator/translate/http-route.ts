import type {
  IHTTPRouteMatch,
  IHTTPRouteRule,
} from '@kubernetes-models/gateway-api/gateway.networking.k8s.io/v1/index';
import { durationMs } from '../../crds/duration.ts';
import type { Match, Rule } from '../../snapshot/types.ts';
import { ANY_TEXT, checkPattern, compileHeaders, compileValues, widenPattern, type CompiledMatch } from './patterns.ts';
import type { Resources } from './resources.ts';
import type { RouteKind } from './route.ts';
import { compileRule } from './rule.ts';

const DEFAULT_BACKOFF = '25ms';

function compileMatch({ path, method, headers, queryParams }: IHTTPRouteMatch): CompiledMatch {
  const { type = 'PathPrefix', value = '/' } = path ?? {};
  const badPath = type === 'RegularExpression' ? checkPattern(value) : undefined;
  const refusals = badPath ? [badPath] : [];
  const match: Match = {
    path: { type, value: badPath ? widenPattern(value) : value },
    ...(method && { method }),
    ...compileHeaders(headers, refusals),
    ...(queryParams?.length && { queryParams: compileValues(queryParams, refusals) }),
  };
  const isEveryPath = badPath !== undefined && [ANY_TEXT, `/${ANY_TEXT}`].includes(match.path.value);
  return { match, refusals, catchesAll: isEveryPath && !match.headers && !match.queryParams };
}

/** A timeout of zero means none. */
function compileTimeouts({ timeouts }: IHTTPRouteRule): Pick<Rule, 'timeouts'> {
  const requestMs = durationMs(timeouts?.request ?? '0s');
  const backendRequestMs = durationMs(timeouts?.backendRequest ?? '0s');
  if (!requestMs && !backendRequestMs) return {};
  return { timeouts: { ...(requestMs && { requestMs }), ...(backendRequestMs && { backendRequestMs }) } };
}

/** `attempts: 0` is kept: it also turns off the resend that a rule without `retry` gets. */
function compileRetry({ retry }: IHTTPRouteRule): Pick<Rule, 'retry'> {
  const { attempts = 1, codes = [], backoff = DEFAULT_BACKOFF } = retry ?? {};
  return retry ? { retry: { attempts: Math.max(attempts, 0), codes, backoffMs: durationMs(backoff) } } : {};
}

export const HTTP_ROUTE: RouteKind<Resources['HTTPRoute']['spec']> = {
  kind: 'HTTPRoute',
  protocol: () => 'HTTP',
  compileRules: ({ rules }, resolve) =>
    (rules ?? [{}]).map((rule) => {
      const matches = (rule.matches?.length ? rule.matches : [{}]).map(compileMatch);
      return compileRule(rule, matches, resolve, { ...compileTimeouts(rule), ...compileRetry(rule) });
    }),
};
