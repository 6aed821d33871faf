import type { Filter as FilterSpec, FilterOf } from '../../snapshot/filters.ts';
import type { Headers } from '../http/exchange.ts';
import type { Request } from '../routing/request.ts';
import { cors } from './cors.ts';
import { externalAuth } from './external-auth/external-auth.ts';
import type { Filter, FilterContext } from './filter.ts';
import { requestHeaderModifier, responseHeaderModifier } from './header-modifier.ts';
import { redirect } from './redirect.ts';
import { rewrite } from './rewrite.ts';
import type { RouteFilters } from './route-filters.ts';
import { closedStep, type Step } from './step.ts';

/** A mirror is not here: it is a request of its own, which requests/mirror.ts makes. */
type Spec = Exclude<FilterSpec, FilterOf<'RequestMirror' | 'RouteFilter'>>;
type Factory<S> = (spec: S, context: FilterContext) => Filter;

const FILTERS: { readonly [Type in Spec['type']]: Factory<Spec & { type: Type }> } = {
  CORS: cors,
  ExternalAuth: externalAuth,
  RequestHeaderModifier: requestHeaderModifier,
  RequestRedirect: redirect,
  ResponseHeaderModifier: responseHeaderModifier,
  URLRewrite: rewrite,
};

/** The filters of one rule or of one backendRef, in order. */
export class FilterChain {
  /** A string names a RouteFilter. */
  readonly #entries: readonly (Step | string)[];
  readonly #routeFilters: RouteFilters;
  #steps: readonly Step[] = [];
  #epoch = -1;

  /** `undefined` when there is nothing to do. */
  static of(specs: readonly FilterSpec[] | undefined, routeFilters: RouteFilters): FilterChain | undefined {
    const entries = (specs ?? []).flatMap((spec): (Step | string)[] => {
      if (spec.type === 'RequestMirror') return [];
      if (spec.type === 'RouteFilter') return [spec.name];
      const filter = (FILTERS[spec.type] as Factory<Spec>)(spec, routeFilters.contextOf(''));
      return [{ type: spec.type, settings: spec, filter }];
    });
    return entries.length > 0 ? new FilterChain(entries, routeFilters) : undefined;
  }

  constructor(entries: readonly (Step | string)[], routeFilters: RouteFilters) {
    this.#entries = entries;
    this.#routeFilters = routeFilters;
  }

  /** With each RouteFilter's parts as they are now. If one is missing, its refusal comes before any other filter. */
  get steps(): readonly Step[] {
    const routeFilters = this.#routeFilters;
    if (this.#epoch === routeFilters.epoch) return this.#steps;
    this.#epoch = routeFilters.epoch;
    const missing = this.#entries.filter((entry) => typeof entry === 'string').filter((it) => !routeFilters.get(it));
    const found = this.#entries.flatMap((entry) =>
      typeof entry === 'string' ? (routeFilters.get(entry) ?? []) : entry,
    );
    return (this.#steps = [...missing.map(closedStep), ...found]);
  }

  onResponse(headers: Headers, request: Request): Headers {
    let edited = headers;
    for (const { filter } of this.steps) if (filter.onResponse) edited = filter.onResponse(edited, request);
    return edited;
  }
}
