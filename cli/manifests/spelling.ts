/** Insertions, deletions, replacements and swaps of neighbours. */
function editDistance(a: string, b: string): number {
  const rows = [Array.from({ length: b.length + 1 }, (_, column) => column)];
  for (let i = 1; i <= a.length; i++) {
    const [above, row] = [rows[i - 1]!, [i]];
    for (let j = 1; j <= b.length; j++) {
      const swapped = i > 1 && j > 1 && a[i - 1] === b[j - 2] && a[i - 2] === b[j - 1];
      const replace = above[j - 1]! + (a[i - 1] === b[j - 1] ? 0 : 1);
      row.push(Math.min(above[j]! + 1, row[j - 1]! + 1, replace, swapped ? rows[i - 2]![j - 2]! + 1 : Infinity));
    }
    rows.push(row);
  }
  return rows[a.length]![b.length]!;
}

function fold(name: string): string {
  return name.normalize('NFKC').toLowerCase().replace(/[-_]/g, '');
}

/** The known name that `written` most likely misspells. */
export function nearestName(written: string, known: readonly string[]): string | undefined {
  if (known.includes(written)) return written;
  const folded = fold(written);
  const tolerance = Math.min(3, 1 + Math.floor(folded.length / 6));
  return known
    .filter((name) => Math.abs(fold(name).length - folded.length) <= tolerance)
    .map((name) => ({ name, distance: editDistance(folded, fold(name)) }))
    .filter(({ distance }) => distance <= tolerance)
    .toSorted((a, b) => a.distance - b.distance)[0]?.name;
}
