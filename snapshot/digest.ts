import { hash } from 'node:crypto';
import type { SnapshotState } from './delta.ts';
import type { BackendCluster } from './types.ts';

/** An entry is replaced and never changed, so each is hashed once. */
const hashes = new WeakMap<object, bigint>();

/** Each replica resolves external names by itself. */
function withoutResolved(entry: object): object {
  const { externalNames } = entry as Partial<BackendCluster>;
  if (!externalNames) return entry;
  return { ...entry, endpoints: [], externalNames: externalNames.map(({ name, port }) => [name, port]) };
}

/** Equal for snapshots with the same content, whatever their versions. Secrets are left out, since it is shown. */
export function digestOf({ listeners, routes, routeFilters, backendClusters }: SnapshotState): string {
  let digest = 0n;
  for (const collection of [listeners, routes, routeFilters, backendClusters]) {
    for (const entry of collection.values()) {
      if (!hashes.has(entry))
        hashes.set(entry, hash('sha256', JSON.stringify(withoutResolved(entry)), 'buffer').readBigUInt64BE());
      digest ^= hashes.get(entry)!;
    }
  }
  return digest.toString(16);
}
