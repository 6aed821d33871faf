import type { Delta } from '../../snapshot/delta.ts';
import type { RouteFilter } from '../../snapshot/route-filter.ts';
import type { Secret } from '../../snapshot/secret.ts';
import { basicAuth } from './basic-auth/basic-auth.ts';
import { maxRequestBodySize } from './body-size.ts';
import { clientCertificateHeaders } from './certificate-headers.ts';
import { clientAddresses } from './client-addresses.ts';
import { directResponse } from './direct-response.ts';
import { externalAuth } from './external-auth/external-auth.ts';
import type { Filter, FilterContext, FilterServices } from './filter.ts';
import { jwt } from './jwt/jwt.ts';
import { patternRewrite } from './pattern-rewrite.ts';
import { concurrencyLimit } from './rate-limit/concurrency-limit.ts';
import { rateLimit } from './rate-limit/rate-limit.ts';
import { isSameStep, type Step } from './step.ts';
import { templateRedirect } from './template-redirect.ts';

type Part = Exclude<keyof RouteFilter, 'name'>;
type Factory<Settings> = (settings: Settings, context: FilterContext) => Filter;

/** In the order in which they run. A factory that throws closes the rules that name its RouteFilter. */
const PARTS: { readonly [P in Part]: Factory<NonNullable<RouteFilter[P]>> } = {
  clientAddresses,
  maxRequestBodySize,
  clientCertificateHeaders,
  basicAuth,
  jwt,
  externalAuth,
  rateLimit,
  concurrencyLimit,
  rewrite: patternRewrite,
  redirect: templateRedirect,
  directResponse,
};

/** A worker's RouteFilters. Each is built once, however many rules name it. */
export class RouteFilters {
  /** Grows with each change. A `FilterChain` then looks its RouteFilters up again. */
  epoch = 0;
  readonly #services: FilterServices;
  readonly #steps = new Map<string, readonly Step[]>();
  readonly #secrets = new Map<string, Secret>();
  readonly #problems = new Map<string, string>();

  constructor(services: FilterServices = {}) {
    this.#services = services;
  }

  /** What it could not apply, as sentences. */
  get problems(): string[] {
    return [...this.#problems.values()];
  }

  get(name: string): readonly Step[] | undefined {
    return this.#steps.get(name);
  }

  contextOf(name: string): FilterContext {
    return { name, services: this.#services, secret: (key) => this.#secrets.get(key) };
  }

  apply({ routeFilters = {}, secrets = {} }: Delta): void {
    for (const [name, secret] of Object.entries(secrets)) {
      if (secret) this.#secrets.set(name, secret);
      else this.#secrets.delete(name);
    }
    for (const [name, spec] of Object.entries(routeFilters)) this.#set(name, spec);
  }

  #set(name: string, spec: RouteFilter | null): void {
    const previous = this.#steps.get(name) ?? [];
    const steps: Step[] = [];
    this.epoch++;
    this.#steps.delete(name);
    this.#problems.delete(name);
    try {
      for (const [type, build] of Object.entries(PARTS) as [Part, Factory<unknown>][]) {
        const source = { type, routeFilter: name, settings: spec?.[type] };
        if (source.settings === undefined) continue;
        const kept = previous.find((step) => isSameStep(step, source));
        steps.push(kept ?? { ...source, filter: build(source.settings, this.contextOf(name)) });
      }
      if (spec) this.#steps.set(name, steps);
    } catch (error) {
      const { message } = error as Error;
      this.#problems.set(name, `RouteFilter ${name} does not compile, so its rules are closed: ${message}.`);
    }
    for (const step of new Set([...previous, ...steps])) if (!this.get(name)?.includes(step)) step.filter.close?.();
  }
}
