import type { ReplicaReport } from '../../proxy/admin/page/report-types.ts';
import type { Received } from './replica.ts';

type Snapshot = Pick<ReplicaReport, 'version' | 'digest'>;

/** An update does not reach all replicas at the same moment. */
const GRACE_MS = 2000;

/** A version is a resource version, and then a count if that repeats. */
const byVersion = new Intl.Collator('en', { numeric: true }).compare;

/** Two operators give the same snapshot different versions, so only other content makes a version newer. */
function isBehind(report: Snapshot, other: Snapshot): boolean {
  return report.digest !== other.digest && byVersion(report.version, other.version) < 0;
}

/** Finds the replicas that keep an old snapshot. While snapshots change all the time, a difference alone says nothing. */
export class SnapshotLag {
  /** For each replica that is behind, the first newer snapshot that it has not reached. */
  #awaited = new Map<string, Snapshot & { readonly seenAt: number }>();

  /** Takes the current report of each replica. Returns the newest version, by the replicas that lack it. */
  laggards(current: readonly Received[]): Map<string, string> {
    const newest = current.toSorted((a, b) => byVersion(b.report.version, a.report.version))[0];
    const behind = current.filter(({ report }) => isBehind(report, newest!.report));
    this.#awaited = new Map(
      behind.map(({ report }) => {
        const awaited = this.#awaited.get(report.replica);
        const { version, digest } = newest!.report;
        return [
          report.replica,
          awaited && isBehind(report, awaited) ? awaited : { version, digest, seenAt: newest!.receivedAt },
        ];
      }),
    );
    const late = behind.filter(({ report, askedAt }) => askedAt > this.#awaited.get(report.replica)!.seenAt + GRACE_MS);
    return new Map(late.map(({ report }) => [report.replica, newest!.report.version]));
  }
}
