import { existsSync, mkdirSync, readFileSync, rmSync } from 'node:fs';
import type { Profiler } from 'node:inspector';
import { dirname, join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { ROOT } from './dist.ts';
import { markdownTable } from './report.ts';

export function profileFile(scenario: string, contender: string): string {
  return join(ROOT, 'hack/.state/profiles', `${scenario}-${contender.replaceAll(/\W+/g, '-')}.cpuprofile`);
}

/** The environment in which Plimsoll can be profiled, once. */
export function profilingEnv(file: string): NodeJS.ProcessEnv {
  const hook = `--import=${new URL('profile-hook.js', import.meta.url).href}`;
  return { ...process.env, NODE_OPTIONS: `${process.env.NODE_OPTIONS ?? ''} ${hook}`, PLIMSOLL_PROFILE: file };
}

function costliest({ nodes }: Profiler.Profile): string {
  const hits = new Map<string, number>();
  let total = 0;
  for (const { callFrame, hitCount = 0 } of nodes) {
    const place = callFrame.url && ` ${callFrame.url.replace(/.*\/dist\//, '')}:${callFrame.lineNumber + 1}`;
    const name = `${callFrame.functionName || '(anonymous)'}${place}`;
    hits.set(name, (hits.get(name) ?? 0) + hitCount);
    total += hitCount;
  }
  const top = [...hits].toSorted((a, b) => b[1] - a[1]).slice(0, 30);
  return markdownTable(
    ['Self %', 'Function'],
    top.map(([name, count]) => [((100 * count) / total).toFixed(1), name]),
  );
}

/** Writes the file, and returns a table of where the time went. */
export async function profile(pid: number, file: string, during: () => Promise<unknown>): Promise<string> {
  mkdirSync(dirname(file), { recursive: true });
  rmSync(file, { force: true });
  process.kill(pid, 'SIGUSR2');
  await during();
  process.kill(pid, 'SIGUSR2');
  for (let waits = 0; waits < 300 && !existsSync(file); waits++) await sleep(100);
  return `${file}\n\n${costliest(JSON.parse(readFileSync(file, 'utf8')) as Profiler.Profile)}`;
}
