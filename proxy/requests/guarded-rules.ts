import type { Rule } from '../../snapshot/types.ts';
import { isSameStep, type Step } from '../filters/step.ts';
import type { LiveRule } from './live-rule.ts';

/** It may have lost a guard that was invalid, or too new for this proxy. */
function isClosed({ backends, filters = [] }: Rule): boolean {
  return (
    backends.every(({ cluster }) => cluster === undefined) && !filters.some(({ type }) => type === 'RequestRedirect')
  );
}

export function mayBeGuarded(rule: Rule): boolean {
  const filters = [rule, ...rule.backends].flatMap((owner) => owner.filters ?? []);
  return isClosed(rule) || filters.some(({ type }) => type === 'RouteFilter' || type === 'ExternalAuth');
}

function isGuard({ type, routeFilter }: Step): boolean {
  return routeFilter === undefined ? type === 'ExternalAuth' : type !== 'rewrite';
}

/** Whether a request that `taken` serves is spared a guard that `other` has. */
export function skipsGuardOf(other: LiveRule, taken: LiveRule): boolean {
  if (other === taken || isClosed(taken.spec)) return false;
  if (isClosed(other.spec)) return true;
  const guards = [other, ...other.backends].flatMap(({ filters }) => filters?.steps.filter(isGuard) ?? []);
  const has = ({ filters }: Pick<LiveRule, 'filters'>, guard: Step): boolean =>
    filters?.steps.some((step) => isSameStep(step, guard)) ?? false;
  return guards.some((guard) => !has(taken, guard) && !taken.backends.every((backend) => has(backend, guard)));
}
