import type { Sample } from './efficiency.ts';

function median(samples: readonly Sample[], figure: keyof Sample): number {
  const sorted = samples.map((sample) => sample[figure]).sort((a, b) => a - b);
  const middle = (sorted.length - 1) / 2;
  return (sorted[Math.floor(middle)]! + sorted[Math.ceil(middle)]!) / 2;
}

function whole(value: number): string {
  return Math.round(value).toLocaleString('en');
}

export function markdownTable(head: readonly string[], rows: readonly string[][]): string {
  const widths = head.map((title, column) => Math.max(title.length, ...rows.map((row) => row[column]!.length)));
  return [head, widths.map((width) => '-'.repeat(width)), ...rows]
    .map((cells) => `| ${cells.map((cell, column) => cell.padEnd(widths[column]!)).join(' | ')} |`)
    .join('\n');
}

/** Medians, with a column of ratios for each contender but the first. */
export function efficiencyTable(results: ReadonlyMap<string, readonly Sample[]>): string {
  const rivals = [...results].slice(1);
  const head = ['Proxy', ...rivals.map(([name]) => `× ${name}`), 'Requests/CPU-s', 'Range', 'Requests/s', 'p99 ms'];
  const rows = [...results].map(([name, samples]) => {
    const efficiency = median(samples, 'perCpuSecond');
    const rounds = samples.map((sample) => sample.perCpuSecond);
    return [
      name,
      ...rivals.map(([, theirs]) => (efficiency / median(theirs, 'perCpuSecond')).toFixed(2)),
      whole(efficiency),
      `${whole(Math.min(...rounds))}–${whole(Math.max(...rounds))}`,
      whole(median(samples, 'perSecond')),
      median(samples, 'p99Ms').toFixed(1),
    ];
  });
  return markdownTable(head, rows);
}
