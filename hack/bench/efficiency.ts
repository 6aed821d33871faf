import { mkdtempSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { freePort } from '../../platform/testing/free-port.ts';
import { type LocalServer } from '../local-server.ts';
import { pathWith } from '../tool.ts';
import { loopbackEndpoints, startBackend, startServer, type Replies } from './backend.ts';
import type { RequestHeaders } from './client.ts';
import { ON_PROXY_CORE, usesTls, type Contender, type SiteOptions } from './contender.ts';
import { PLIMSOLL } from './dist.ts';
import { applyLoad, loadToolFor, scratchFolder, type Load } from './load.ts';
import { profile, profileFile, profilingEnv } from './profile.ts';
import type { Sample } from './report.ts';
import { takeTurns } from './turns.ts';

export interface Workload extends SiteOptions, Replies, Pick<Load, 'connections' | 'handshakes'> {
  readonly contenders: readonly Contender[];
  readonly endpoints: number;
  /** For a Plimsoll, if it needs more than the usual. */
  readonly warmUpSeconds?: number;
  /** What a request needs to pass the `guard`. */
  readonly credentials?: RequestHeaders;
  /**
   * Called before each round, for the request or the requests to send in turn.
   * It throws if the proxy does not do the work that the scenario is about.
   */
  requestHeaders(url: string): Promise<RequestHeaders | RequestHeaders[]>;
}

/** The requests a second to hold, given each contender's top rate. Without one, each runs at its top rate. */
export type Pace = (top: ReadonlyMap<string, number>) => number;

export interface Schedule {
  readonly rounds: number;
  readonly seconds: number;
  /** Adds a round for a CPU profile of each Plimsoll, in a file whose name starts with this. */
  readonly profileAs?: string;
  /** The names of the contenders to run, in lower case. Default: all. */
  readonly only?: readonly string[];
  /** Another checkout, compiled. Its Plimsoll runs beside the first contender, with the same configuration. */
  readonly baseline?: string;
}

interface Entrant {
  readonly name: string;
  readonly proxy: LocalServer;
  readonly workload: Workload;
  readonly eventSource: string | undefined;
  readonly isNode: boolean;
  readonly profileFile: string | undefined;
}

/** /proc counts in these, whatever the kernel's own tick. */
const TICKS_PER_SECOND = 100;
/** Only Node has code to compile, which takes some seconds on the core that it also serves from. */
const NODE_WARM_UP_SECONDS = 5;

/** User and system time of all the process's threads. */
export function cpuSeconds(pid: number): number {
  const stat = readFileSync(`/proc/${pid}/stat`, 'utf8');
  const fields = stat.slice(stat.lastIndexOf(')') + 2).split(' ');
  return (Number(fields[11]) + Number(fields[12])) / TICKS_PER_SECOND;
}

/** Checks the proxy's work, and returns the function that takes the sample. It has `share` of the time to itself. */
async function prepare(entrant: Entrant, seconds: number, rate?: number, share = 1): Promise<() => Promise<Sample>> {
  const { name, proxy, workload, eventSource } = entrant;
  const fail = (cause: unknown): never => {
    throw new Error(`${name} does not do the scenario's work\n${proxy.output}`, { cause });
  };
  const requests = [await workload.requestHeaders(proxy.url).catch(fail)].flat();
  return async () => {
    const before = cpuSeconds(proxy.pid);
    const result = await applyLoad({ ...workload, url: proxy.url, requests, seconds, rate, eventSource }).catch(fail);
    const spent = cpuSeconds(proxy.pid) - before;
    const ran = result.seconds * share;
    return {
      perCpuSecond: result.requests / spent,
      perSecond: result.requests / ran,
      busy: spent / ran,
      p99Ms: result.p99Ms,
    };
  };
}

async function sample(entrant: Entrant, seconds: number, rate?: number): Promise<Sample> {
  return (await prepare(entrant, seconds, rate))();
}

/** A round at top rate, in which all are under load and run in short turns. The samples' latency means nothing. */
async function sampleTogether(entrants: readonly Entrant[], seconds: number): Promise<Sample[]> {
  const loads = [];
  for (const entrant of entrants) {
    loads.push(await prepare(entrant, seconds * entrants.length, undefined, 1 / entrants.length));
  }
  using _ = takeTurns(entrants.map(({ proxy }) => proxy.pid));
  return await Promise.all(loads.map((load) => load()));
}

function builtIn(checkout: string, contender: Contender): Contender {
  const main = join(checkout, 'dist/cli/main.js');
  const configure: Contender['configure'] = (site) =>
    contender.configure(site).map((word) => (word === PLIMSOLL[1] ? main : word));
  return { ...contender, name: 'Baseline', configure };
}

function chosen(workloads: readonly Workload[], { only, baseline }: Schedule): Workload[] {
  const left = workloads
    .map((workload, index) => {
      const contenders = workload.contenders.filter(({ name }) => only?.includes(name.toLowerCase()) ?? true);
      if (baseline && index === 0) contenders.push(builtIn(baseline, workload.contenders[0]!));
      return { ...workload, contenders };
    })
    .filter(({ contenders }) => contenders.length > 0);
  if (left.length === 0) throw new Error('--only names no contender of this scenario');
  return left;
}

async function enter(workload: Workload, { profileAs }: Schedule, running: AsyncDisposableStack): Promise<Entrant[]> {
  const { contenders, protocol } = workload;
  process.env.PATH = pathWith(loadToolFor(protocol), 'haproxy', ...contenders.flatMap(({ tools }) => tools));
  const scratch = running.use(scratchFolder());
  const newFolder = (): string => mkdtempSync(`${scratch.path}/`);
  const endpoints = await loopbackEndpoints(workload.endpoints);
  const backend = running.use(await startBackend(newFolder(), endpoints, workload));
  const eventSource = workload.events ? backend.url : undefined;

  const entrants = [];
  for (const contender of contenders) {
    const { name, pinning = ON_PROXY_CORE } = contender;
    const port = await freePort();
    const url = `${usesTls(protocol) ? 'https' : 'http'}://127.0.0.1:${port}/`;
    const command = contender.configure({ ...workload, folder: newFolder(), port, endpoints });
    const isNode = command.includes(process.execPath);
    const file = profileAs && command.includes(PLIMSOLL[1]!) ? profileFile(profileAs, name) : undefined;
    const env = file ? profilingEnv(file) : process.env;
    const proxy = running.use(await startServer(url, [...pinning, ...command], protocol, env, workload.credentials));
    entrants.push({ name, proxy, workload, eventSource, isNode, profileFile: file });
  }
  return entrants;
}

/** A round at a set rate, for latency: one after the other, and in an order that rotates. */
async function sampleApart(
  entrants: readonly Entrant[],
  seconds: number,
  rate: number,
  round: number,
): Promise<Sample[]> {
  const samples: Sample[] = [];
  for (let turn = round; turn < round + entrants.length; turn++) {
    const index = turn % entrants.length;
    samples[index] = await sample(entrants[index]!, seconds, rate);
  }
  return samples;
}

/** Each contender's samples, by its name. */
export async function measureEfficiency(
  workloads: Workload | readonly Workload[],
  schedule: Schedule,
  rateOf?: Pace,
): Promise<Map<string, Sample[]>> {
  const { rounds, seconds } = schedule;
  await using running = new AsyncDisposableStack();
  const entrants: Entrant[] = [];
  for (const workload of chosen([workloads].flat(), schedule))
    entrants.push(...(await enter(workload, schedule, running)));

  console.error('Warming up');
  const top = new Map<string, number>();
  for (const entrant of entrants) {
    await sample(entrant, entrant.isNode ? (entrant.workload.warmUpSeconds ?? NODE_WARM_UP_SECONDS) : 1);
    if (rateOf) top.set(entrant.name, (await sample(entrant, seconds)).perSecond);
  }
  const rate = rateOf?.(top);

  const samples = new Map(entrants.map(({ name }) => [name, [] as Sample[]]));
  for (let round = 1; round <= rounds; round++) {
    console.error(`Round ${round} of ${rounds}`);
    const taken = await (rate ? sampleApart(entrants, seconds, rate, round) : sampleTogether(entrants, seconds));
    entrants.forEach(({ name }, index) => samples.get(name)!.push(taken[index]!));
  }

  for (const entrant of entrants) {
    if (!entrant.profileFile) continue;
    const load = await prepare(entrant, seconds, rate);
    console.log(`\n${await profile(entrant.proxy.pid, entrant.profileFile, load)}`);
  }
  return samples;
}
