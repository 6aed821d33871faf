import assert from 'node:assert/strict';
import { mkdirSync, renameSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { stringify } from 'yaml';
import { freePort } from '../../../platform/testing/free-port.ts';
import { range } from '../../batches.ts';
import { writeOrdersSite, type Endpoints } from '../../orders-site.ts';
import { pathWith } from '../../tool.ts';
import { loopbackEndpoints, startBackend, startServer } from '../backend.ts';
import { get } from '../client.ts';
import { runCommand } from '../contenders/plimsoll.ts';
import { cpuSeconds, type Schedule } from '../efficiency.ts';
import { scratchFolder } from '../load.ts';
import { addressOf, numberedRoute, ORDERS, type Manifest } from '../objects.ts';
import { markdownTable, whole } from '../report.ts';

const IDLE_SECONDS = 10;

interface Layout {
  readonly spell: (route: Manifest) => string;
  /** Absent: a file for each route. */
  readonly join?: (routes: readonly string[]) => string;
}

const LAYOUTS: Record<string, Layout> = {
  Documents: { spell: (route) => stringify(route), join: (routes) => routes.join('---\n') },
  List: {
    spell: (route) => stringify([route]),
    join: (routes) => `apiVersion: v1\nitems:\n${routes.join('')}kind: List\n`,
  },
  JSON: {
    spell: (route) => JSON.stringify(route),
    join: (routes) => `{"apiVersion":"v1","kind":"List","items":[${routes.join(',')}]}`,
  },
  Files: { spell: (route) => stringify(route) },
};

async function measure(
  layout: Layout,
  endpoints: Endpoints,
  options: Schedule & { routes: number },
): Promise<string[]> {
  using scratch = scratchFolder();
  const folder = join(scratch.path, 'routes');
  const texts = range(options.routes, (n) => layout.spell(numberedRoute(n, ORDERS)));
  const save = (n: number): void => {
    writeFileSync(join(folder, '.saving'), layout.join?.(texts) ?? texts[n]!);
    renameSync(join(folder, '.saving'), join(folder, `${layout.join ? 'all' : n}.yaml`));
  };
  mkdirSync(folder);
  range(layout.join ? 1 : options.routes, save);
  const port = await freePort();
  const command = runCommand([...writeOrdersSite(scratch.path, port, endpoints), folder]);
  if (options.baseline) command[1] = join(options.baseline, 'dist/cli/main.js');
  await using proxy = await startServer(`http://127.0.0.1:${port}/`, command);

  const [cpuMs, waitMs]: [number[], number[]] = [[], []];
  for (let round = 0; round <= options.rounds; round++) {
    const n = Math.floor(options.routes * ((0.5 + round * 0.618) % 1));
    texts[n] = layout.spell(numberedRoute(n, ORDERS, `edit-${round}`));
    save(n);
    const [cpuBefore, start] = [cpuSeconds(proxy.pid), performance.now()];
    while (proxy.output.split('"reloaded"').length < round + 2) {
      assert(proxy.running && performance.now() - start < 60_000, `the edit was not applied:\n${proxy.output}`);
      await sleep(10);
    }
    cpuMs.push((cpuSeconds(proxy.pid) - cpuBefore) * 1000);
    waitMs.push(performance.now() - start);
    assert.equal((await get(proxy.url, addressOf(n))).headers['x-revision'], `edit-${round}`);
  }
  const cpuBefore = cpuSeconds(proxy.pid);
  await sleep(IDLE_SECONDS * 1000);
  const idle = `${whole(((cpuSeconds(proxy.pid) - cpuBefore) / IDLE_SECONDS) * 100)}%`;
  // Means, since only some edits bring on a full garbage collection.
  const means = [cpuMs, waitMs].map((all) => whole(all.slice(1).reduce((sum, ms) => sum + ms) / options.rounds));
  return [...means, idle, whole(proxy.memoryBytes('VmRSS') / 1e6)];
}

/** What `plimsoll run` spends on an edit of one route, for each way to lay out the files. */
export async function edits(options: Schedule & { readonly routes: number }): Promise<string> {
  process.env.PATH = pathWith('haproxy');
  using folder = scratchFolder();
  const endpoints = await loopbackEndpoints(4);
  await using _backend = await startBackend(folder.path, endpoints, { replyBytes: 100 });
  const rows: string[][] = [];
  for (const [name, layout] of Object.entries(LAYOUTS)) {
    if (options.only?.includes(name.toLowerCase()) === false) continue;
    rows.push([name, ...(await measure(layout, endpoints, options))]);
  }
  return markdownTable([`${whole(options.routes)} routes`, 'CPU ms', 'Ms until served', 'CPU at rest', 'MB'], rows);
}
