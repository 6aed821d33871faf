import { sumOf } from '../../proxy/admin/page/groups.ts';
import type { ReplicaState, ReplicaView } from '../../proxy/admin/page/replica-types.ts';
import type { Report } from '../../proxy/admin/page/report-types.ts';
import { errorsIn } from '../../proxy/telemetry/recent/traffic.ts';
import { isServing } from '../replicas/pods.ts';
import { excessErrors, healthDifferences } from './differences.ts';
import type { Condition, Replica } from './replica.ts';

/** One replica's part of a sum. */
export interface Part {
  readonly replica: Replica;
  readonly current?: Report;
  readonly past: readonly Report[];
}

function conditionOf({ replica, current }: Part, now: number): Condition {
  const obstacle = replica.obstacle(now);
  if (obstacle) return obstacle;
  if (!current) return { state: 'connecting' };
  if (current.shuttingDown || replica.pod!.metadata?.deletionTimestamp) return { state: 'terminating' };
  return { state: isServing(replica.pod!) ? 'serving' : 'unready' };
}

function trafficOf({ current, past }: Part): ReplicaView['traffic'] {
  const reports = [...past, ...(current ? [current] : [])].filter(({ uncounted }) => !uncounted);
  if (reports.length === 0) return undefined;
  return {
    requests: sumOf(reports, ({ traffic }) => traffic.requests),
    errors: sumOf(reports, ({ traffic }) => errorsIn(traffic)),
  };
}

/** Of many replicas, only the first few are in sight. */
function rankOf({ state, differences }: ReplicaView): number {
  if (state === 'unreachable' || differences.length > 0) return 0;
  return state === 'gone' ? 3 : state === 'serving' ? 2 : 1;
}

/** `laggards` has the newest snapshot's version, by the replicas that lack it. */
export function replicaViews(
  parts: readonly Part[],
  laggards: ReadonlyMap<string, string>,
  now: number,
): ReplicaView[] {
  const health = healthDifferences(parts.flatMap(({ current }) => current ?? []));
  const allTraffic = parts.flatMap((part) => trafficOf(part) ?? []);
  const views = parts.map((part): ReplicaView => {
    const { replica, current, past } = part;
    const traffic = trafficOf(part);
    const newest = laggards.get(replica.name);
    const differences = [
      current?.version && newest && `Has an older snapshot than ${newest}`,
      traffic && excessErrors(traffic, allTraffic),
      ...(health.get(replica.name) ?? []),
    ];
    return {
      name: replica.name,
      ...conditionOf(part, now),
      zone: (current ?? past[0])?.zone,
      version: current?.version,
      inFlight: current && sumOf(current.services, ({ breaker }) => breaker.inFlight),
      traffic,
      differences: differences.filter((line): line is string => Boolean(line)),
    };
  });
  return views.filter(({ state, traffic }) => state !== 'gone' || traffic).toSorted((a, b) => rankOf(a) - rankOf(b));
}

/** Says which replicas may be serving requests that the sum lacks. */
export function gapsIn(views: readonly ReplicaView[]): string[] {
  const present = views.filter(({ state }) => state !== 'gone').length;
  const gap = (wanted: ReplicaState, one: string, many: string): string | [] => {
    const count = views.filter(({ state }) => state === wanted).length;
    if (count === 0) return [];
    return `${count} of ${present} ${present === 1 ? 'replica' : 'replicas'} ${count === 1 ? one : many}.`;
  };
  if (present === 0) return ['The Gateway has no proxy pod.'];
  return [
    gap(
      'unreachable',
      'cannot be reached, so its latest traffic is missing',
      'cannot be reached, so their latest traffic is missing',
    ),
    gap(
      'otherRelease',
      'runs another release, so its traffic is missing',
      'run another release, so their traffic is missing',
    ),
    gap('connecting', 'has not answered yet', 'have not answered yet'),
  ].flat();
}
