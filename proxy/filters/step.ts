import { isDeepStrictEqual } from 'node:util';
import type { Filter } from './filter.ts';
import { REFUSALS } from './refusals.ts';

/** A filter, and what it was built from. */
export interface Step {
  /** The type of a route's filter, or the field of a RouteFilter's part. */
  readonly type: string;
  /** `namespace/name` */
  readonly routeFilter?: string;
  readonly settings?: unknown;
  readonly filter: Filter;
}

export function isSameStep(a: Omit<Step, 'filter'>, b: Omit<Step, 'filter'>): boolean {
  return a.type === b.type && a.routeFilter === b.routeFilter && isDeepStrictEqual(a.settings, b.settings);
}

export function areSameSteps(a: readonly Step[], b: readonly Step[]): boolean {
  return a === b || (a.length === b.length && a.every((step, index) => isSameStep(step, b[index]!)));
}

const refuse = (): typeof REFUSALS.invalidFilter => REFUSALS.invalidFilter;

/** Stands in for a RouteFilter that the snapshot lacks. */
export function closedStep(routeFilter: string): Step {
  return { type: 'RouteFilter', routeFilter, filter: { onRequest: refuse, preview: refuse } };
}
