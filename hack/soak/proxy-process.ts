import { randomInt } from 'node:crypto';
import { readdirSync, renameSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { freePort } from '../../platform/testing/free-port.ts';
import type { Overview } from '../../proxy/admin/page/overview-types.ts';
import type { TransportName } from '../../proxy/transport/network.ts';
import { get } from 'node:http';
import { once } from 'node:events';
import { text } from 'node:stream/consumers';
import type { Readable } from 'node:stream';
import { scratchFolder } from '../bench/load.ts';
import type { Manifest } from '../bench/objects.ts';
import { LocalServer } from '../local-server.ts';

export const MB = 2 ** 20;
const WORKERS = 2;
/** The chart's default limit, and the fraction of it that a pod's settings give to each heap with two workers. */
export const POD_BYTES = 1024 * MB;
const HEAP_FRACTION = 0.7 / (WORKERS + 1);

export interface ProxyOptions {
  /** The program, without a subcommand. */
  readonly command: readonly string[];
  readonly transport?: TransportName;
  readonly descriptors?: number;
  readonly memoryBytes?: number;
}

/** A loopback network for one run. No outgoing socket can take a port there, not even that of a pod which is down. */
export const NETWORK = `127.${randomInt(100, 250)}.${randomInt(250)}`;
export const HOST = `${NETWORK}.1`;

/** Stands in for a container's limit, which only root could set: Node is told of it, and its size is watched. */
function asInPod(bytes: number): string {
  const heapMb = Math.max(128, Math.floor((bytes * HEAP_FRACTION) / MB));
  // The workers' cap. On a large machine, the main thread's young generation would grow in steps that look like a leak.
  const heap = `--max-old-space-size=${heapMb} --max-semi-space-size=8`;
  return `${heap} --import=data:text/javascript,process.constrainedMemory=()=>${bytes}`;
}

async function read(url: string): Promise<string> {
  const [response] = (await once(get(url, { agent: false, signal: AbortSignal.timeout(20_000) }), 'response')) as [
    Readable,
  ];
  return text(response);
}

/** `plimsoll run`, as a process of its own, and what can be seen of it from outside. */
export class ProxyProcess {
  readonly #folder: string;
  #server!: LocalServer;
  metricsPort = 0;

  static async start(
    running: AsyncDisposableStack,
    options: ProxyOptions,
    manifests: readonly Manifest[],
  ): Promise<ProxyProcess> {
    const { command, transport, descriptors = '$(ulimit -Hn)', memoryBytes = POD_BYTES } = options;
    const proxy = new ProxyProcess(running.use(scratchFolder()).path);
    proxy.configure(manifests);
    const port = await freePort();
    const limited = ['sh', '-c', `ulimit -n ${descriptors} && exec "$@"`, 'sh', ...command];
    const flags = [`--workers=${WORKERS}`, `--address=${HOST}`, '--admin-port=0', `--metrics-port=${port}`];
    const config = join(proxy.#folder, '.config');
    writeFileSync(config, JSON.stringify({ dataplane: { config: { transport } } }));
    const env = { ...process.env, NODE_OPTIONS: asInPod(memoryBytes) };
    proxy.metricsPort = port;
    const run = [...limited, 'run', proxy.#folder, `--config=${config}`, ...flags];
    proxy.#server = running.use(await LocalServer.start(`http://${HOST}:${port}/readyz`, run, env));
    const watch = setInterval(() => proxy.#enforce(Math.max(memoryBytes, POD_BYTES)), 100);
    running.defer(() => clearInterval(watch));
    return proxy;
  }

  private constructor(folder: string) {
    this.#folder = folder;
  }

  configure(items: readonly Manifest[]): void {
    const draft = join(this.#folder, '.draft');
    writeFileSync(draft, JSON.stringify({ apiVersion: 'v1', kind: 'List', items }));
    renameSync(draft, join(this.#folder, 'objects.json'));
  }

  get log(): string {
    return this.#server.output;
  }

  /** Like the other readings, it throws with the end of the log if the process has died. */
  get descriptors(): number {
    return readdirSync(`/proc/${this.#living.pid}/fd`).length;
  }

  /** Without the few devices that each thread opens at first need, and keeps. Only for a process at rest. */
  get socketsAndFiles(): number {
    const folder = `/proc/${this.#living.pid}/fd`;
    const stats = readdirSync(folder).map((fd) => statSync(join(folder, fd), { throwIfNoEntry: false }));
    return stats.filter((stat) => stat?.isSocket() || stat?.isFile()).length;
  }

  get residentBytes(): number {
    return this.#living.memoryBytes('VmRSS');
  }

  get peakResidentBytes(): number {
    return this.#living.memoryBytes('VmHWM');
  }

  /** Gives the values of the series that match a pattern, in one scrape. */
  async metrics(): Promise<(series: string) => number[]> {
    const exposition = await read(`http://${HOST}:${this.metricsPort}/metrics`);
    return (series) =>
      [...exposition.matchAll(new RegExp(`^plimsoll_${series}.* (\\S+)$`, 'gm'))].map(([, n]) => Number(n));
  }

  /** Each Service's count and each endpoint's. */
  async inFlight(): Promise<number[]> {
    const adminPort = /adminPort\D+(\d+)/.exec(this.log)![1];
    const { services } = JSON.parse(await read(`http://127.0.0.1:${adminPort}/overview`)) as Overview;
    const counted = services.flatMap(({ breaker, ports }) => [breaker, ...ports.flatMap((port) => port.endpoints)]);
    return [...counted.map(({ inFlight }) => inFlight), ...(await this.metrics())('requests_in_flight{')];
  }

  /** As the kernel would. */
  #enforce(limitBytes: number): void {
    if (!this.#server.running || this.residentBytes <= limitBytes) return;
    this.#server.output += `killed at ${this.residentBytes} resident bytes\n`;
    process.kill(this.#server.pid, 'SIGKILL');
  }

  get #living(): LocalServer {
    if (!this.#server.running) throw new Error(`the proxy has died:\n${this.log.slice(-3000)}`);
    return this.#server;
  }
}
