import type { IHTTPRouteFilter } from '@kubernetes-models/gateway-api/gateway.networking.k8s.io/v1/HTTPRouteFilter';
import type { IHTTPRouteMatch } from '@kubernetes-models/gateway-api/gateway.networking.k8s.io/v1/HTTPRouteMatch';
import type { IHTTPRouteRule } from '@kubernetes-models/gateway-api/gateway.networking.k8s.io/v1/HTTPRouteRule';
import { RE2JS } from 're2js';
import { durationMs } from '../../crds/duration.ts';
import type { Match, Rule, ValueMatch } from '../../snapshot/types.ts';
import { combine, qualifiedKind, Refusal, refusalsAt } from './conditions.ts';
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

function checkPatterns({ path, headers = [], queryParams = [] }: Match): Refusal | undefined {
  const refusals = [path, ...headers, ...queryParams].flatMap(({ type, value }) => {
    try {
      if (type === 'RegularExpression') RE2JS.compile(value);
      return [];
    } catch (error) {
      const message = `${JSON.stringify(value)} is no RE2 regular expression (${(error as Error).message}); correct it.`;
      return [new Refusal('UnsupportedValue', message)];
    }
  });
  return combine(refusals);
}

function checkFilters(rule: IHTTPRouteRule, check: (filter: IHTTPRouteFilter) => Refusal | undefined): Refusal[] {
  return [
    ...refusalsAt(['filters'], rule.filters?.map(check) ?? []),
    ...(rule.backendRefs ?? []).flatMap(({ filters }, index) =>
      refusalsAt(['backendRefs', index, 'filters'], filters?.map(check) ?? []),
    ),
  ];
}

function checkFeatures(rule: IHTTPRouteRule): Refusal[] {
  const lacking = (message: string): Refusal => new Refusal('UnsupportedValue', message);
  return [
    ...checkFilters(rule, ({ type }) => lacking(`The filter ${type} is not supported; remove it.`)),
    ...(rule.retry ? [lacking('Retries are not supported; remove retry.').at('retry')] : []),
    ...(rule.sessionPersistence
      ? [lacking("A rule's sessionPersistence is not supported; set it in a BackendLBPolicy.").at('sessionPersistence')]
      : []),
  ];
}

function resolveExtension({ extensionRef: ref }: IHTTPRouteFilter): Refusal | undefined {
  return ref && new Refusal('InvalidKind', `${qualifiedKind(ref.group, ref.kind)} is no known filter; remove it.`);
}

/** A timeout of zero means none. */
function compileTimeouts({ timeouts }: IHTTPRouteRule): Pick<Rule, 'timeouts'> {
  const requestMs = durationMs(timeouts?.request ?? '0s');
  const backendRequestMs = durationMs(timeouts?.backendRequest ?? '0s');
  if (!requestMs && !backendRequestMs) return {};
  return { timeouts: { ...(requestMs && { requestMs }), ...(backendRequestMs && { backendRequestMs }) } };
}

function compileRule(model: Model, from: Referrer, rule: IHTTPRouteRule): CompiledRule {
  const written = (rule.matches?.length ? rule.matches : [{}]).map(compileMatch);
  const badPatterns = written.map(checkPatterns);
  const unsupported = [...refusalsAt(['matches'], badPatterns), ...checkFeatures(rule)];

  const backendRefs = rule.backendRefs ?? [];
  const clusters = backendRefs.map((ref) => resolveBackend(model, from, ref, CLEAR_HTTP1));
  const unresolved = [...refusalsAt(['backendRefs'], clusters), ...checkFilters(rule, resolveExtension)];

  const matches = written.filter((_, index) => !badPatterns[index]);
  if (matches.length === 0) return { unsupported, unresolved };
  if (unsupported.length > 0) return { rule: { matches, backends: [] }, unsupported, unresolved };
  const backends = backendRefs.map(({ weight = 1 }, index) => {
    const cluster = clusters[index];
    return typeof cluster === 'string' ? { cluster, weight } : { weight };
  });
  return { rule: { matches, backends, ...compileTimeouts(rule) }, unsupported, unresolved };
}

export const HTTP_ROUTE: RouteKind<Resources['HTTPRoute']['spec']> = {
  kind: 'HTTPRoute',
  compileRules: (model, from, { rules }) => (rules ?? [{}]).map((rule) => compileRule(model, from, rule)),
};
