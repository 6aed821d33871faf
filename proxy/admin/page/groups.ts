/** `Map.groupBy`, which Node 20 lacks. */
export function groupBy<T>(items: Iterable<T>, keyOf: (item: T) => string): Map<string, T[]> {
  const groups = new Map<string, T[]>();
  for (const item of items) {
    const key = keyOf(item);
    if (!groups.get(key)?.push(item)) groups.set(key, [item]);
  }
  return groups;
}

export const sumOf = <T>(items: readonly T[], count: (item: T) => number | undefined): number =>
  items.reduce((sum, item) => sum + (count(item) ?? 0), 0);

export function sumCounts(parts: readonly ReadonlyMap<string, number>[]): Map<string, number> {
  const sums = new Map<string, number>();
  for (const part of parts) part.forEach((count, key) => sums.set(key, (sums.get(key) ?? 0) + count));
  return sums;
}
