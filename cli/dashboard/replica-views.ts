import { sumOf } from '../../proxy/admin/page/groups.ts';
import type { ReplicaState, ReplicaView } from '../../proxy/admin/page/replica-types.ts';
import { isServing } from '../replicas/pods.ts';
import { excessErrors, healthDifferences } from './differences.ts';
import type { Condition, Received, Replica } from './replica.ts';

/** How the key of a Service's series begins. */
const SERVICE_KEY = '["service"';

/** One replica's part of a sum. */
export interface Part {
  readonly replica: Replica;
  readonly current?: Received;
}

function conditionOf({ replica, current }: Part, now: number): Condition {
  const obstacle = replica.obstacle(now);
  if (obstacle) return obstacle;
  if (!current) return { state: 'connecting' };
  if (current.state.shuttingDown || replica.pod!.metadata?.deletionTimestamp) return { state: 'terminating' };
  return { state: isServing(replica.pod!) ? 'serving' : 'unready' };
}

function trafficOf({ readers }: Replica, from: number): ReplicaView['traffic'] {
  const totals = readers
    .filter(({ reading }) => reading.at >= from && !reading.state.uncounted)
    .map((reader) => reader.trafficSince(from));
  if (totals.length === 0) return undefined;
  return { requests: sumOf(totals, ({ requests }) => requests), errors: sumOf(totals, ({ errors }) => errors) };
}

function inFlightOf({ readers }: Replica): number {
  const counts = [...readers[0]!.reading.inFlight];
  return sumOf(counts, ([key, count]) => (key.startsWith(SERVICE_KEY) ? count : 0));
}

/** Of many replicas, only the first few are in sight. */
function rankOf({ state, differences }: ReplicaView): number {
  if (state === 'unreachable' || differences.length > 0) return 0;
  return state === 'gone' ? 3 : state === 'serving' ? 2 : 1;
}

/** `laggards` has the newest snapshot's version, by the replicas that lack it. The window starts at `from`. */
export function replicaViews(
  parts: readonly Part[],
  laggards: ReadonlyMap<string, string>,
  from: number,
  now: number,
): ReplicaView[] {
  const health = healthDifferences(parts.flatMap(({ current }) => current?.state ?? []));
  const traffics = parts.map(({ replica }) => trafficOf(replica, from));
  const allTraffic = traffics.filter((traffic) => traffic !== undefined);
  const views = parts.map((part, index): ReplicaView => {
    const { replica, current } = part;
    const traffic = traffics[index];
    const newest = laggards.get(replica.name);
    const differences = [
      current?.state.version && newest && `Has an older snapshot than ${newest}`,
      traffic && excessErrors(traffic, allTraffic),
      ...(health.get(replica.name) ?? []),
    ];
    return {
      name: replica.name,
      ...conditionOf(part, now),
      zone: replica.readers[0]?.reading.state.zone,
      version: current?.state.version,
      inFlight: current && inFlightOf(replica),
      traffic,
      differences: differences.filter((line): line is string => Boolean(line)),
    };
  });
  return views.filter(({ state, traffic }) => state !== 'gone' || traffic).toSorted((a, b) => rankOf(a) - rankOf(b));
}

/** Says which replicas may have served requests that the sum lacks. */
export function gapsIn(views: readonly ReplicaView[], parts: readonly Part[], from: number, now: number): string[] {
  const present = views.filter(({ state }) => state !== 'gone').length;
  const gap = (count: number, one: string, many: string): string | [] => {
    if (count === 0) return [];
    return `${count} of ${present} ${present === 1 ? 'replica' : 'replicas'} ${count === 1 ? one : many}.`;
  };
  const inState = (wanted: ReplicaState): number => views.filter(({ state }) => state === wanted).length;
  const answering = parts.filter(({ current }) => current);
  const uncounted = answering.filter(({ current }) => current!.state.uncounted).length;
  const behind = answering.filter(({ replica }) => (replica.readers[0]!.unsentAt ?? 0) >= from).length;
  const lost = parts.filter(({ replica }) => replica.uncountedAt >= from && replica.obstacle(now)?.state === 'gone');
  const lostOnes = `${lost.length} ${lost.length === 1 ? 'replica that has' : 'replicas that have'} gone`;
  return [
    gap(
      inState('unreachable'),
      'cannot be reached, so its latest traffic is missing',
      'cannot be reached, so their latest traffic is missing',
    ),
    gap(
      inState('otherRelease'),
      'runs another release, so its traffic is missing',
      'run another release, so their traffic is missing',
    ),
    gap(inState('connecting'), 'has not answered yet', 'have not answered yet'),
    // If none counts, the verdict says so.
    gap(
      uncounted < answering.length ? uncounted : 0,
      'has request_metrics off, so its traffic is missing',
      'have request_metrics off, so their traffic is missing',
    ),
    gap(behind, 'is still sending its earlier traffic', 'are still sending their earlier traffic'),
    lost.length === 0 ? [] : `The traffic of ${lostOnes} is missing, since it could not be counted.`,
  ].flat();
}
