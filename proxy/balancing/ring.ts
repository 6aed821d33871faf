// Consistent hashing by highest score (rendezvous hashing). Each key ranks all endpoints, and that order is its way
// round the ring. Unlike points on a circle, this needs no table to build or to keep, and shares are even at any size.
//
// The mapping is a stored format: users' caches and shards depend on it. Pinned vectors hold it still.

/** An endpoint's place on the ring: 64 bits of the digest of its identity. */
export interface RingSeeds {
  readonly seedA: number;
  readonly seedB: number;
}

function avalanche(value: number): number {
  let x = Math.imul(value ^ (value >>> 16), 0x85ebca6b);
  x = Math.imul(x ^ (x >>> 13), 0xc2b2ae35);
  return x ^ (x >>> 16);
}

/** FNV-1a, then MurmurHash3's final mix. */
export function hashKey(key: string): number {
  let hash = 0x811c9dc5;
  for (let i = 0; i < key.length; i++) hash = Math.imul(hash ^ key.charCodeAt(i), 0x01000193);
  return avalanche(hash);
}

/** A signed 32-bit number. The endpoint with the highest owns the key; of equals, the first by name. */
export function score(keyHash: number, { seedA, seedB }: RingSeeds): number {
  return avalanche(Math.imul(keyHash ^ seedA, 0x9e3779b1) + seedB);
}
