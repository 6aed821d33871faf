import { mkdtempDisposableSync, mkdtempSync, readFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { freePort, LocalServer } from '../local-server.ts';
import { pathWith } from '../tool.ts';
import { loopbackEndpoints, startBackend } from './backend.ts';
import { ON_PROXY_CORE, type Contender } from './contender.ts';
import { wrk } from './wrk.ts';

export interface Workload {
  readonly contenders: readonly Contender[];
  readonly endpoints: number;
  readonly connections: number;
  readonly replyBytes: number;
  /** Called before each round. It throws if the proxy does not do the work that the scenario is about. */
  requestHeaders(url: string): Promise<Record<string, string>>;
}

export interface Schedule {
  readonly rounds: number;
  readonly seconds: number;
}

export interface Sample {
  readonly perCpuSecond: number;
  readonly perSecond: number;
  readonly p99Ms: number;
}

/** /proc counts in these, whatever the kernel's own tick. */
const TICKS_PER_SECOND = 100;

/** User and system time of all the process's threads. */
function cpuSeconds(pid: number): number {
  const stat = readFileSync(`/proc/${pid}/stat`, 'utf8');
  const fields = stat.slice(stat.lastIndexOf(')') + 2).split(' ');
  return (Number(fields[11]) + Number(fields[12])) / TICKS_PER_SECOND;
}

async function sample(name: string, proxy: LocalServer, workload: Workload, seconds: number): Promise<Sample> {
  const headers = await workload.requestHeaders(proxy.url).catch((cause: unknown) => {
    throw new Error(`${name} does not do the scenario's work`, { cause });
  });
  const before = cpuSeconds(proxy.pid);
  const result = await wrk({ url: proxy.url, headers, connections: workload.connections, seconds });
  const spent = cpuSeconds(proxy.pid) - before;
  const { requests, bytes, badStatuses, socketErrors, p99Ms } = result;
  if (requests === 0 || badStatuses > 0 || socketErrors > 0 || bytes < requests * workload.replyBytes) {
    throw new Error(`${name} gave bad responses: ${JSON.stringify(result)}\n${proxy.output}`);
  }
  return { perCpuSecond: requests / spent, perSecond: requests / result.seconds, p99Ms };
}

/** Each contender's samples, by its name. They take turns, so that a change in the machine's speed touches all. */
export async function measureEfficiency(workload: Workload, schedule: Schedule): Promise<Map<string, Sample[]>> {
  process.env.PATH = pathWith('wrk', 'haproxy', ...workload.contenders.flatMap(({ tools }) => tools));
  await using running = new AsyncDisposableStack();
  const scratch = running.use(mkdtempDisposableSync(join(tmpdir(), 'plimsoll-bench-')));
  const newFolder = (): string => mkdtempSync(`${scratch.path}/`);

  const endpoints = await loopbackEndpoints(workload.endpoints);
  running.use(await startBackend(newFolder(), endpoints, workload.replyBytes));

  const entrants = [];
  for (const contender of workload.contenders) {
    const port = await freePort();
    const command = [...ON_PROXY_CORE, ...contender.configure({ folder: newFolder(), port, endpoints })];
    const proxy = running.use(await LocalServer.start(`http://127.0.0.1:${port}/`, command));
    entrants.push({ name: contender.name, proxy, samples: [] as Sample[] });
  }

  for (let round = 0; round <= schedule.rounds; round++) {
    console.error(round === 0 ? 'Warming up' : `Round ${round} of ${schedule.rounds}`);
    const first = round % entrants.length;
    for (const { name, proxy, samples } of [...entrants.slice(first), ...entrants.slice(0, first)]) {
      const taken = await sample(name, proxy, workload, schedule.seconds);
      if (round > 0) samples.push(taken);
    }
  }
  return new Map(entrants.map(({ name, samples }) => [name, samples]));
}
