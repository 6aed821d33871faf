import { execFileSync } from 'node:child_process';
import { mkdtempSync } from 'node:fs';
import { cpus } from 'node:os';
import { setTimeout as sleep } from 'node:timers/promises';
import { freePort } from '../../../platform/testing/free-port.ts';
import { inParallel, range } from '../../batches.ts';
import { LocalServer } from '../../local-server.ts';
import { pathWith } from '../../tool.ts';
import { loopbackEndpoints } from '../backend.ts';
import { ON_LOAD_CORE, ON_PROXY_CORE } from '../contender.ts';
import { scratchFolder } from '../load.ts';
import { MEAN_WORK_MS, planArrivals, REPLICAS } from './arrivals.ts';
import { offer, type Outcome } from './clients.ts';
import { POD_CAPACITY, Pods } from './pods.ts';
import type { Replica, Service } from './proxies/proxy.ts';
import type { Contender, Row } from './table.ts';

/** Time to prepare a run before its first request is due. */
const START_MS = 50;

/** Node compiles its code while it serves. Other proxies need no warm-up, since each row has a lead-in. */
const WARM_UP: Row = {
  name: 'warm-up',
  title: 'Warming up',
  pods: 20,
  traffic: [{ perSecond: 15 * POD_CAPACITY }],
  leadIn: 3,
  seconds: 0,
  figures: [],
};

export interface Run {
  /** Also those of the lead-in. */
  readonly outcomes: readonly Outcome[];
  /** How much of the time the proxies' core was in use, by any program. */
  readonly busyPercent: number;
}

interface Started extends Replica {
  readonly server: LocalServer;
  /** One for each row. */
  readonly services: readonly Service[];
}

/** Keeps this process, which is both the clients and the pods, off the proxies' core. */
function moveToLoadCore(): Disposable {
  const taskset = (...cores: string[]): string =>
    execFileSync('taskset', ['--all-tasks', '--cpu-list', '--pid', ...cores, String(process.pid)], {
      encoding: 'utf8',
    });
  const before = taskset().trim().split(' ').at(-1)!;
  taskset(ON_LOAD_CORE.at(-1)!);
  return { [Symbol.dispose]: () => void taskset(before) };
}

function proxyCoreIdleMs(): number {
  return cpus()[Number(ON_PROXY_CORE.at(-1))]!.times.idle;
}

async function runRow(row: Row, index: number, pods: Pods, replicas: readonly Started[]): Promise<Run> {
  const arrivals = planArrivals(row.traffic, row.leadIn + row.seconds);
  const ports = replicas.map(({ services }) => services[index]!.port);
  const idleBefore = proxyCoreIdleMs();
  const start = performance.now();
  pods.origin = start + START_MS;
  const scaling = (row.scaling ?? []).map(async ({ second, pods: count }) => {
    await sleep(START_MS + second * 1000);
    await Promise.all(replicas.map(async (replica) => replica.scale!(replica.services[index]!, count)));
  });
  const [outcomes] = await Promise.all([offer(arrivals, ports, pods.origin), ...scaling]);
  const dead = replicas.find(({ server }) => !server.running);
  if (dead) throw new Error(`${dead.command.join(' ')} has exited:\n${dead.server.output}`);
  return { outcomes, busyPercent: 100 * (1 - (proxyCoreIdleMs() - idleBefore) / (performance.now() - start)) };
}

/** Starts the contender's replicas, and runs the rows through them, one after the other. */
export async function runRows({ name, proxy }: Contender, rows: readonly Row[], cold = false): Promise<Map<Row, Run>> {
  await using running = new AsyncDisposableStack();
  if (proxy.tools.length > 0) process.env.PATH = pathWith(...proxy.tools);
  const scratch = running.use(scratchFolder());
  const all = cold || proxy.tools.length > 0 ? rows : [WARM_UP, ...rows];
  const backends = await inParallel(all, 1, async (row) => {
    const [pods, endpoints] = [running.use(new Pods(row.faults)), await loopbackEndpoints(row.pods)];
    await pods.listen(endpoints);
    return { name: row.name, pods, endpoints };
  });

  const replicas = await inParallel(range(REPLICAS, Number), 1, async (): Promise<Started> => {
    const services = await Promise.all(backends.map(async (backend) => ({ ...backend, port: await freePort() })));
    const replica = proxy.configure(mkdtempSync(`${scratch.path}/`), services);
    const url = `http://127.0.0.1:${services.at(-1)!.port}/${MEAN_WORK_MS}`;
    const server = running.use(await LocalServer.start(url, [...ON_PROXY_CORE, ...replica.command]));
    return { ...replica, services, server };
  });

  running.use(moveToLoadCore());
  const runs = new Map<Row, Run>();
  for (const [index, row] of all.entries()) {
    console.error(`${name}: ${row.name}`);
    runs.set(row, await runRow(row, index, backends[index]!.pods, replicas));
  }
  return runs;
}
