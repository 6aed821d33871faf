import type { SnapshotState } from '../../../snapshot/delta.ts';
import { keyIdentity } from '../../balancing/strategies/consistent-hash.ts';
import type { EndpointState } from './reading-types.ts';

/** The endpoint's place in the order of balancing/priorities.ts. */
function priorityOf({ faults, draining }: EndpointState): number {
  return (faults ? 2 : 0) + (draining ? 1 : 0);
}

/** With rendezvous hashing, each endpoint of the first priority owns an equal part of all keys. */
export function withRingShares(endpoints: readonly EndpointState[]): EndpointState[] {
  const first = endpoints.reduce((best, endpoint) => Math.min(best, priorityOf(endpoint)), Infinity);
  const owners = endpoints.filter((endpoint) => priorityOf(endpoint) === first).length;
  return endpoints.map((endpoint) => ({ ...endpoint, ringShare: priorityOf(endpoint) === first ? 1 / owners : 0 }));
}

/** By cluster, the others that hash the same key in one of its rules. */
export function hashPeers({ routes, backendClusters }: SnapshotState): Map<string, Set<string>> {
  const mates = new Map<string, Set<string>>();
  for (const { backends } of [...routes.values()].flatMap(({ rules }) => rules)) {
    const hashing = backends.flatMap(({ cluster = '', weight }) => {
      const key = backendClusters.get(cluster)?.loadBalancing?.consistentHash;
      return key && weight > 0 ? { cluster, key: keyIdentity(key) } : [];
    });
    for (const one of hashing) {
      for (const other of hashing) {
        if (other.key !== one.key || other.cluster === one.cluster) continue;
        mates.set(one.cluster, (mates.get(one.cluster) ?? new Set<string>()).add(other.cluster));
      }
    }
  }
  return mates;
}
