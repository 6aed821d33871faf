import type { IHTTPRouteRule } from '@kubernetes-models/gateway-api/gateway.networking.k8s.io/v1/HTTPRouteRule';
import type { Filter } from '../../snapshot/filters.ts';
import type { Backend, Rule } from '../../snapshot/types.ts';
import { Refusal, refusalsAt } from './conditions.ts';
import { compileFilters } from './filters.ts';
import { noteUnknownFields, type Note } from './notes.ts';
import type { CompiledMatch } from './patterns.ts';
import type { Resolver } from './resolver.ts';

export interface CompiledRule {
  /** Absent: none of its matches can be sent to a proxy. */
  readonly rule?: Rule;
  /** Why it is not served as written. */
  readonly unsupported: readonly Refusal[];
  readonly unresolved: readonly Refusal[];
  readonly notes?: readonly Note[];
}

export type { Resolver };

const RULE_FIELDS = ['name', 'matches', 'filters', 'backendRefs', 'timeouts', 'retry', 'sessionPersistence'];

function mayGuard({ filters = [], backendRefs = [] }: Pick<IHTTPRouteRule, 'filters' | 'backendRefs'>): boolean {
  const all = [...filters, ...backendRefs.flatMap((ref) => ref.filters ?? [])];
  return all.some(({ type }) => type === 'ExtensionRef' || type === 'ExternalAuth');
}

/** Compiles a rule of any route kind. `written` is empty for a kind without matches. */
export function compileRule(
  spec: Pick<IHTTPRouteRule, 'name' | 'filters' | 'backendRefs' | 'sessionPersistence'>,
  written: readonly CompiledMatch[],
  resolve: Resolver,
  settings: Pick<Rule, 'retry' | 'timeouts' | 'unimplemented'> = {},
): CompiledRule {
  // A bad pattern does not close the whole host, unless another rule would then serve what this one guards.
  const matches = written.flatMap(({ match, catchesAll }) => (catchesAll && !mayGuard(spec) ? [] : match));
  const own = compileFilters(spec.filters, { matches, resolve });
  const refs = (spec.backendRefs ?? []).map((ref) => ({
    weight: ref.weight ?? 1,
    backend: resolve.backend(ref),
    ...compileFilters(ref.filters, { matches, resolve }),
  }));
  const ofFilters = (kind: 'unsupported' | 'unresolved' | 'notes'): Refusal[] => [
    ...own[kind],
    ...refs.flatMap((ref, index) => ref[kind].map((refusal) => refusal.at('backendRefs', index))),
  ];

  const resolved = refs.map(({ backend }) => backend);
  const unresolved = [...refusalsAt(['backendRefs'], resolved), ...ofFilters('unresolved')];
  const unsupported = [
    ...written.flatMap(({ refusals }, index) => refusals.map((refusal) => refusal.at('matches', index))),
    ...ofFilters('unsupported'),
  ];
  if (spec.sessionPersistence) {
    const message = "A rule's sessionPersistence is not supported; set it in a BackendLBPolicy.";
    unsupported.push(new Refusal('UnsupportedValue', message, ['sessionPersistence']));
  }

  if (written.length > 0 && matches.length === 0) return { unsupported, unresolved };
  const named = spec.name ? { name: spec.name } : {};
  if (unsupported.length > 0 || own.isClosed)
    return { rule: { ...named, matches, backends: [] }, unsupported, unresolved };
  const backends = refs.map(({ weight, backend, filters, isClosed }): Backend =>
    backend instanceof Refusal || isClosed
      ? { weight, ...(backend instanceof Refusal && { problem: backend.message }) }
      : { ...backend.target, weight, ...(filters.length > 0 && { filters }) },
  );
  const rule = { ...named, matches, backends, ...(own.filters.length > 0 && { filters: own.filters }), ...settings };
  const notes = [
    ...noteUnknownFields(spec, RULE_FIELDS),
    ...refs.flatMap(({ backend }, index) =>
      backend instanceof Refusal ? [] : backend.notes.map((note) => note.at('backendRefs', index)),
    ),
    ...ofFilters('notes'),
  ];
  return { rule, unsupported, unresolved, notes };
}

function everyFilter({ backends, filters = [] }: Rule): Filter[] {
  return [...filters, ...backends.flatMap((backend) => backend.filters ?? [])];
}

/** The clusters of a rule's backends, mirrors and `ExternalAuth` filters. */
export function clustersOf(rule: Rule): string[] {
  return [
    ...rule.backends.flatMap(({ cluster }) => cluster ?? []),
    ...everyFilter(rule).flatMap((filter) => ('cluster' in filter ? filter.cluster : [])),
  ];
}

export function routeFiltersOf(rule: Rule): string[] {
  return everyFilter(rule).flatMap((filter) => (filter.type === 'RouteFilter' ? filter.name : []));
}
