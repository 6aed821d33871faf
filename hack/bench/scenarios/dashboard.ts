import assert from 'node:assert/strict';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { freePort } from '../../../platform/testing/free-port.ts';
import type { Overview } from '../../../proxy/admin/page/overview-types.ts';
import { LocalServer } from '../../local-server.ts';
import type { Usage } from '../dashboard/replicas.ts';
import { PLIMSOLL, ROOT } from '../dist.ts';
import { cpuSeconds, type Schedule } from '../efficiency.ts';
import { scratchFolder } from '../load.ts';
import { markdownTable, whole } from '../report.ts';

const REPLICAS = 20;
const SERVICES = 1000;
/** As in the page. */
const POLL_MS = 1000;
/** A round has one whole step of the history. */
const ROUND_MS = 5000;
const MAX_START_MS = 120_000;

interface ApiServer {
  /** From all admin ports. */
  readonly bytes: number;
  set(name: string, pod: { adminPort?: number; terminating?: boolean }): void;
  remove(name: string): void;
  stop(): void;
}

/** The tests' API server, which has no types. It writes its kubeconfig into `folder`. */
async function startApiServer(folder: string, adminPorts: readonly number[]): Promise<ApiServer> {
  const { startProxyPods } = await import(join(ROOT, 'cli/testing/proxy-pods.ts'));
  const write = (files: { kubeconfig: string }): void => writeFileSync(join(folder, 'kubeconfig'), files.kubeconfig);
  return startProxyPods({ write }, Object.fromEntries(adminPorts.map((adminPort, n) => [`edge-${n}`, { adminPort }])));
}

const getJson = async <T>(url: string): Promise<T> => (await fetch(url)).json() as Promise<T>;

/** What `plimsoll dashboard` costs its own process, the replicas and the API server, for a large and busy Gateway. */
export async function dashboard({ rounds }: Schedule): Promise<string> {
  await using running = new AsyncDisposableStack();
  const { path: folder } = running.use(scratchFolder());
  const start = async (command: (port: string) => string[], env = process.env): Promise<LocalServer> => {
    const port = String(await freePort());
    return running.use(await LocalServer.start(`http://127.0.0.1:${port}/`, command(port), env));
  };
  const mock = join(ROOT, 'hack/bench/dashboard/replicas.ts');
  const replicas = await start((port) => [process.execPath, mock, port, String(REPLICAS), String(SERVICES)]);
  const { adminPorts, newPorts } = await getJson<Usage>(replicas.url);
  const api = await startApiServer(folder, adminPorts);
  running.defer(() => api.stop());
  const server = await start((port) => [...PLIMSOLL, 'dashboard', '--gateway', 'shop/edge', '--port', port], {
    ...process.env,
    KUBECONFIG: join(folder, 'kubeconfig'),
  });

  const startedAt = performance.now();
  while ((await getJson<Overview>(`${server.url}overview`)).replicas!.gaps.length > 0) {
    assert(performance.now() - startedAt < MAX_START_MS, 'the sums stay incomplete');
    await sleep(POLL_MS);
  }
  const startSeconds = (performance.now() - startedAt) / 1000;

  const usage = async (): Promise<number[]> => [
    performance.now() / 1000,
    cpuSeconds(server.pid),
    (await getJson<Usage>(replicas.url)).cpuSeconds / REPLICAS,
    api.bytes,
  ];
  /** Without a filter, no page is open. */
  async function row(name: string, filter?: string): Promise<string[]> {
    const [before, readAt] = [await usage(), new Set<number>()];
    for (const end = performance.now() + rounds * ROUND_MS; performance.now() < end; await sleep(POLL_MS)) {
      if (filter === undefined) continue;
      const { at, services, totals } = await getJson<Overview>(`${server.url}overview?filter=${filter}`);
      assert(services.length === 50 && totals.services === SERVICES, 'Services are missing');
      readAt.add(at);
    }
    const [seconds, ...spent] = (await usage()).map((value, index) => value - before[index]!) as [number, ...number[]];
    const [own, ofReplica, bytes] = spent.map((value) => value / seconds) as [number, number, number];
    const refresh = readAt.size > 0 ? (seconds / readAt.size).toFixed(1) : '';
    const memory = ['VmRSS', 'VmHWM'].map((field) => whole(server.memoryBytes(field) / 1e6));
    return [name, refresh, whole(1000 * own), ...memory, (1000 * ofReplica).toFixed(1), whole(bytes / 1000)];
  }
  async function rollOut(): Promise<void> {
    for (const [n, adminPort] of newPorts.entries()) {
      api.set(`new-${n}`, { adminPort });
      api.set(`edge-${n}`, { terminating: true });
      await sleep((rounds * ROUND_MS) / REPLICAS);
      api.remove(`edge-${n}`);
    }
  }
  const rows = [await row('A page is open', ''), await row('… filtered by health', 'healthy'), await row('No page')];
  rows.push((await Promise.all([row('A page, while all replicas are replaced', ''), rollOut()]))[0]);
  const head = ['', 'New figures every, s', 'CPU ms/s', 'Resident MB', 'Peak MB', 'CPU ms/s of a replica', 'kB/s'];
  return `${markdownTable(head, rows)}\n\nThe sums were complete after ${whole(startSeconds)} s.`;
}
