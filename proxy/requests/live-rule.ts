import type { MirrorFilter } from '../../snapshot/filters.ts';
import type { Rule } from '../../snapshot/types.ts';
import type { Clusters } from '../balancing/clusters.ts';
import { Split } from '../balancing/split.ts';
import { FilterChain } from '../filters/chain.ts';
import type { RouteFilters } from '../filters/route-filters.ts';

/** A mirror that hangs must not hold its permit and its connection for ever. */
export const MIRROR_TIMEOUT_MS = 30_000;

export interface LiveMirror {
  readonly fraction: number;
  readonly rule: LiveRule;
}

/** How a request is treated once its backendRef is known. `mirrors` includes the rule's own. */
export interface LiveBackend {
  readonly http2: boolean;
  readonly filters: FilterChain | undefined;
  readonly mirrors: readonly LiveMirror[];
}

export interface LiveRule {
  readonly spec: Rule;
  readonly split: Split;
  readonly filters: FilterChain | undefined;
  readonly backends: readonly LiveBackend[];
}

const NO_MIRRORS: readonly LiveMirror[] = [];
const PLAIN: LiveBackend = { http2: false, filters: undefined, mirrors: NO_MIRRORS };

/** The copy is an ordinary request to a rule with one backend. It starts from the head that the filters have left. */
function mirrorOf(
  { cluster, http2, fraction }: MirrorFilter,
  clusters: Clusters,
  routeFilters: RouteFilters,
): LiveMirror {
  const spec: Rule = {
    matches: [],
    backends: [{ cluster, http2, weight: 1 }],
    timeouts: { requestMs: MIRROR_TIMEOUT_MS },
  };
  return { fraction, rule: compileRule(spec, clusters, routeFilters) };
}

export function compileRule(
  spec: Rule,
  clusters: Clusters,
  routeFilters: RouteFilters,
  split: Split = new Split(spec.backends, clusters),
): LiveRule {
  const backends = spec.backends.map(({ http2 = false, filters: own = [] }) => {
    const filters = [...(spec.filters ?? []), ...own];
    if (filters.length === 0 && !http2) return PLAIN;
    const mirrors = filters.flatMap((filter) =>
      filter.type === 'RequestMirror' ? mirrorOf(filter, clusters, routeFilters) : [],
    );
    return { http2, filters: FilterChain.of(own, routeFilters), mirrors };
  });
  return { spec, split, filters: FilterChain.of(spec.filters, routeFilters), backends };
}
