import type { FilterReport } from './explanation.ts';

function titleOf({ type, routeFilter, backendRef }: FilterReport): string {
  const part = routeFilter === undefined ? type : `${type} ${type === 'RouteFilter' ? '' : 'of '}${routeFilter}`;
  return backendRef === undefined ? part : `${part}, at backendRefs[${backendRef}]`;
}

export function describeFilter(report: FilterReport): string {
  const { verdict, reply, reason } = report;
  const words = { passes: 'passes', answers: `answers ${reply?.status}`, undecided: reason, notReached: 'not reached' };
  return `${titleOf(report)}: ${words[verdict]}`;
}

/** Follows the headline, which holds only if these let the request pass. */
export function describeUndecided(filters: readonly FilterReport[]): string[] {
  const titles = filters.filter(({ verdict }) => verdict === 'undecided').map(titleOf);
  return titles.length > 0 ? [`unless a filter refuses it first: ${titles.join('; ')}`] : [];
}
