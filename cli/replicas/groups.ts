/** For each value, the names that have it, with the largest group first. A name without a value is in no group. */
export function groupNames(values: Iterable<readonly [name: string, value: string | undefined]>): [string, string[]][] {
  const groups = new Map<string, string[]>();
  for (const [name, value] of values) if (value !== undefined) groups.set(value, [...(groups.get(value) ?? []), name]);
  return [...groups].toSorted(([, a], [, b]) => b.length - a.length);
}
