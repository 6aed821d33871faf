import type { Delta, Update } from './delta.ts';
import { SCHEMA } from './schema.ts';
import { compile, type Fit, type Supports } from './shape.ts';

type Collection = keyof typeof SCHEMA;

const TITLES: Record<Collection, string> = {
  listeners: 'Listener ',
  routes: '',
  routeFilters: 'RouteFilter ',
  backendClusters: 'Backend ',
};

export function compileSchema(supports: Supports): (readonly [Collection, Fit])[] {
  return (Object.keys(SCHEMA) as Collection[]).map((name) => [name, compile(SCHEMA[name], '', name, supports)]);
}

function listCapabilities(): string[] {
  const all = new Set<string>();
  compileSchema((capability) => all.add(capability).size > 0);
  return [...all];
}

/** All that a proxy of this release can apply. */
export const CAPABILITIES: readonly string[] = listCapabilities();

/**
 * Reduces a sequence of updates to what one proxy can apply. The operator does it for a proxy of an earlier release,
 * and each proxy does it for itself.
 */
export class CapabilityFilter {
  readonly #fits: ReturnType<typeof compileSchema>;
  /** By entry. */
  readonly #problems = new Map<string, string[]>();

  constructor(capabilities: readonly string[] = CAPABILITIES) {
    const supported = new Set(capabilities);
    this.#fits = compileSchema((capability) => supported.has(capability));
  }

  /** What the proxy cannot apply of the current state, as sentences. */
  get problems(): string[] {
    return [...this.#problems].flatMap(([entry, problems]) => problems.map((problem) => `${entry}: ${problem}.`));
  }

  /** Returns the same delta if all of it can be applied. */
  reduce({ full, delta }: Pick<Update, 'full' | 'delta'>): Delta {
    if (full) this.#problems.clear();
    let reduced = delta;
    for (const [collection, fit] of this.#fits) {
      const replaced: Record<string, unknown> = {};
      for (const [name, entry] of Object.entries(delta[collection] ?? {})) {
        const problems: string[] = [];
        const fitted = entry === null ? null : fit(entry, problems);
        if (fitted !== entry) replaced[name] = fitted ?? null;
        if (problems.length > 0) this.#problems.set(TITLES[collection] + name, [...new Set(problems)]);
        else this.#problems.delete(TITLES[collection] + name);
      }
      if (Object.keys(replaced).length > 0)
        reduced = { ...reduced, [collection]: { ...delta[collection], ...replaced } };
    }
    return reduced;
  }
}
