import type { SnapshotState } from '../../../snapshot/delta.ts';
import { titleOf } from './wording.ts';

const MAX_PROBLEMS = 50;

/** What of each rule is sure to answer 500. */
function* brokenReferences({ routes, routeFilters }: SnapshotState): Generator<[rule: string, problem: string]> {
  for (const route of routes.values()) {
    for (const [place, { index = place, backends, filters = [] }] of route.rules.entries()) {
      const rule = `${titleOf(route.name)}, rules[${index}]`;
      for (const { cluster, weight, problem = 'A backendRef is not valid; see the status of the route.' } of backends) {
        if (cluster === undefined && weight > 0) yield [rule, problem];
      }
      for (const filter of [...filters, ...backends.flatMap((backend) => backend.filters ?? [])]) {
        if (filter.type !== 'RouteFilter' || routeFilters.has(filter.name)) continue;
        yield [rule, `RouteFilter ${filter.name} is missing or not valid.`];
      }
    }
  }
}

/** `known` are those that the proxy or its manifest files have given. They may already name a broken reference. */
export function configProblems(state: SnapshotState, known: readonly string[]): string[] {
  const told = known.join('\n');
  const broken = [...brokenReferences(state)].filter(([, problem]) => !told.includes(problem));
  const all = [...new Set([...known, ...broken.map(([rule, problem]) => `${rule}: ${problem}`)])];
  return all.length > MAX_PROBLEMS ? [...all.slice(0, MAX_PROBLEMS), `And ${all.length - MAX_PROBLEMS} more.`] : all;
}
