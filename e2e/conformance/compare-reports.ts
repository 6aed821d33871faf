// Fails, showing the difference, unless two of the suite's reports hold the same results.
import { deepStrictEqual } from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { parse } from 'yaml';

/** Each run has its own date, and lists the profiles in a random order. */
function resultsIn(file: string): object {
  const report: { profiles: { name: string }[] } = parse(readFileSync(file, 'utf8'));
  return { ...report, date: undefined, profiles: report.profiles.toSorted((a, b) => a.name.localeCompare(b.name)) };
}

const [committed, fresh] = process.argv.slice(2).map(resultsIn);
deepStrictEqual(fresh, committed);
