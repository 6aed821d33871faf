import { sumOf } from '../../proxy/admin/page/groups.ts';
import type { ReplicaView } from '../../proxy/admin/page/replica-types.ts';
import type { ProxyState } from '../../proxy/admin/page/reading-types.ts';
import { groupNames } from '../replicas/groups.ts';

const MAX_LISTED_ENDPOINTS = 3;

/** Fewer errors, or a smaller excess over the others' rate, can fall on one replica by chance. */
const MIN_ERRORS = 10;
const MIN_RATE_RATIO = 2;
const MIN_DEVIATIONS = 4;

type Counts = NonNullable<ReplicaView['traffic']>;

/** `all` includes `own`. */
export function excessErrors(own: Counts, all: readonly Counts[]): string | undefined {
  const requests = sumOf(all, (each) => each.requests);
  const errors = sumOf(all, (each) => each.errors);
  if (own.errors < MIN_ERRORS || own.requests === requests) return undefined;
  const share = own.requests / requests;
  const othersRate = (errors - own.errors) / (requests - own.requests);
  // If errors fell on requests at random, a replica's count would be hypergeometric.
  const deviation = Math.sqrt(errors * share * (1 - share) * Math.max(0, 1 - errors / requests));
  const isByChance = own.errors - errors * share < MIN_DEVIATIONS * deviation;
  if (isByChance || own.errors < MIN_RATE_RATIO * othersRate * own.requests) return undefined;
  return `Has ${Math.round((100 * own.errors) / errors)}% of the errors, and ${Math.round(100 * share)}% of the requests`;
}

/** For each replica, the pods whose health it sees otherwise than most do. In a tie, it is the one that sees a fault. */
export function healthDifferences(states: readonly ProxyState[]): Map<string, string[]> {
  const visit = (use: (replica: string, name: string, faults: readonly string[] | undefined) => void): void => {
    for (const { replica, services } of states)
      for (const { ports } of services)
        for (const { endpoints } of ports) for (const { name, faults } of endpoints) use(replica, name, faults);
  };
  const faulty = new Map<string, Map<string, string>>();
  visit((_replica, name, faults) => faults && faulty.set(name, new Map()));
  visit((replica, name, faults) => {
    const seen = faulty.get(name);
    // A pod is unhealthy if one of its ports is.
    if (seen && !seen.get(replica)) seen.set(replica, faults?.join(', ').toLowerCase() ?? '');
  });
  const differences = new Map(states.map(({ replica }) => [replica, [] as string[]]));
  for (const [endpoint, seen] of faulty) {
    const healthyFirst = [...seen].toSorted(([, a], [, b]) => a.length - b.length);
    const groups = groupNames(healthyFirst.map(([replica, faults]) => [replica, faults ? 'unhealthy' : 'healthy']));
    for (const replica of groups[1]?.[1] ?? []) {
      const faults = seen.get(replica);
      differences
        .get(replica)!
        .push(faults ? `Sees ${endpoint} as ${faults}` : `Sees no fault in ${endpoint}, though most do`);
    }
  }
  for (const lines of differences.values()) {
    const rest = lines.length - MAX_LISTED_ENDPOINTS;
    if (rest > 1) lines.splice(MAX_LISTED_ENDPOINTS, rest, `Differs on the health of ${rest} more pods`);
  }
  return differences;
}
