import type { IHTTPRouteMatch } from '@kubernetes-models/gateway-api/gateway.networking.k8s.io/v1/HTTPRouteMatch';
import type { IHTTPRouteRule } from '@kubernetes-models/gateway-api/gateway.networking.k8s.io/v1/HTTPRouteRule';
import { RE2JS } from 're2js';
import { durationMs } from '../../crds/duration.ts';
import type { Match, Rule, ValueMatch } from '../../snapshot/types.ts';
import { qualifiedKind, Refusal } from './conditions.ts';
import type { Referrer } from './grants.ts';
import type { Model } from './model.ts';
import type { Resources } from './resources.ts';
import type { CompiledRule, RouteKind } from './route.ts';
import { resolveBackend, type Transport } from './service.ts';

const CLEAR_HTTP1: Transport = {
  protocol: 'TCP',
  refusedAppProtocols: ['kubernetes.io/h2c', 'kubernetes.io/wss', 'https'],
};

/** Of several entries with one name, Gateway API counts only the first. */
function compileValues(entries: readonly (Omit<ValueMatch, 'type'> & Partial<ValueMatch>)[]): ValueMatch[] {
  return entries
    .filter(({ name }, index) => entries.findIndex((other) => other.name === name) === index)
    .map(({ type = 'Exact', name, value }) => ({ type, name, value }));
}

function compileMatch({ path, method, headers, queryParams }: IHTTPRouteMatch): Match {
  const lowered = headers?.map(({ type, name, value }) => ({ type, name: name.toLowerCase(), value }));
  return {
    path: { type: path?.type ?? 'PathPrefix', value: path?.value ?? '/' },
    ...(method && { method }),
    ...(lowered?.length && { headers: compileValues(lowered) }),
    ...(queryParams?.length && { queryParams: compileValues(queryParams) }),
  };
}

function checkPatterns({ path, headers = [], queryParams = [] }: Match): string[] {
  return [path, ...headers, ...queryParams].flatMap(({ type, value }) => {
    try {
      if (type === 'RegularExpression') RE2JS.compile(value);
      return [];
    } catch (error) {
      return [`${JSON.stringify(value)} is no RE2 regular expression (${(error as Error).message}); correct it.`];
    }
  });
}

/** A timeout of zero means none. */
function compileTimeouts({ timeouts }: IHTTPRouteRule): Pick<Rule, 'timeouts'> {
  const requestMs = durationMs(timeouts?.request ?? '0s');
  const backendRequestMs = durationMs(timeouts?.backendRequest ?? '0s');
  if (!requestMs && !backendRequestMs) return {};
  return { timeouts: { ...(requestMs && { requestMs }), ...(backendRequestMs && { backendRequestMs }) } };
}

function compileRule(model: Model, from: Referrer, rule: IHTTPRouteRule): CompiledRule {
  const backendRefs = rule.backendRefs ?? [];
  const filters = [rule, ...backendRefs].flatMap((holder) => holder.filters ?? []);
  const checked = (rule.matches?.length ? rule.matches : [{}])
    .map(compileMatch)
    .map((match) => ({ match, problems: checkPatterns(match) }));
  const unsupported = [
    ...checked.flatMap(({ problems }) => problems),
    ...new Set(filters.map(({ type }) => `The filter ${type} is not supported; remove it.`)),
    ...(rule.retry ? ['Retries are not supported; remove retry.'] : []),
    ...(rule.sessionPersistence ? ["A rule's sessionPersistence is not supported; set it in a BackendLBPolicy."] : []),
  ];

  const resolved = backendRefs.map((ref) => ({
    outcome: resolveBackend(model, from, ref, CLEAR_HTTP1),
    weight: ref.weight ?? 1,
  }));
  const unresolved = [
    ...resolved.map(({ outcome }) => outcome).filter((outcome) => outcome instanceof Refusal),
    ...filters
      .flatMap(({ extensionRef }) => extensionRef ?? [])
      .map(({ group, kind }) => new Refusal('InvalidKind', `${qualifiedKind(group, kind)} is no known filter.`)),
  ];

  const matches = checked.filter(({ problems }) => problems.length === 0).map(({ match }) => match);
  if (matches.length === 0) return { unsupported, unresolved };
  if (unsupported.length > 0) return { rule: { matches, backends: [] }, unsupported, unresolved };
  const backends = resolved.map(({ outcome, weight }) =>
    outcome instanceof Refusal ? { weight } : { cluster: outcome, weight },
  );
  return { rule: { matches, backends, ...compileTimeouts(rule) }, unsupported, unresolved };
}

export const HTTP_ROUTE: RouteKind<Resources['HTTPRoute']['spec']> = {
  kind: 'HTTPRoute',
  compileRules: (model, from, { rules }) => (rules ?? [{}]).map((rule) => compileRule(model, from, rule)),
};
