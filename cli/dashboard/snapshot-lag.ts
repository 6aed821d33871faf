import type { ProxyState } from '../../proxy/admin/page/reading-types.ts';
import type { Received } from './replica.ts';

type Snapshot = Pick<ProxyState, 'version' | 'digest'>;

/** An update does not reach all replicas at the same moment. */
const GRACE_MS = 2000;

/** A version is a resource version, and then a count if that repeats. */
const byVersion = new Intl.Collator('en', { numeric: true }).compare;

/** Two operators give the same snapshot different versions, so only other content makes a version newer. */
function isBehind(state: Snapshot, other: Snapshot): boolean {
  return state.digest !== other.digest && byVersion(state.version, other.version) < 0;
}

/** Finds the replicas that keep an old snapshot. While snapshots change all the time, a difference alone says nothing. */
export class SnapshotLag {
  /** For each replica that is behind, the first newer snapshot that it has not reached. */
  #awaited = new Map<string, Snapshot & { readonly seenAt: number }>();

  /** Takes the current answer of each replica. Returns the newest version, by the replicas that lack it. */
  laggards(current: readonly Received[]): Map<string, string> {
    const newest = current.toSorted((a, b) => byVersion(b.state.version, a.state.version))[0];
    const behind = current.filter(({ state }) => isBehind(state, newest!.state));
    this.#awaited = new Map(
      behind.map(({ state }) => {
        const awaited = this.#awaited.get(state.replica);
        const { version, digest } = newest!.state;
        return [
          state.replica,
          awaited && isBehind(state, awaited) ? awaited : { version, digest, seenAt: newest!.receivedAt },
        ];
      }),
    );
    const late = behind.filter(({ state, askedAt }) => askedAt > this.#awaited.get(state.replica)!.seenAt + GRACE_MS);
    return new Map(late.map(({ state }) => [state.replica, newest!.state.version]));
  }
}
