import { connect, type Socket } from 'node:net';
import { setTimeout as sleep } from 'node:timers/promises';
import { MAX_ADMIN_CONNECTIONS } from '../../../proxy/admin/serve.ts';
import { range } from '../../batches.ts';
import { SeededRandom } from '../seeded-random.ts';
import { dial } from '../dial.ts';
import { comesTrue } from '../checks.ts';
import { ignore, Pod } from '../pod.ts';
import { HOST, ProxyProcess, type ProxyOptions } from '../proxy-process.ts';
import { Audit } from './audit.ts';
import type { Client } from './client.ts';
import { FaultInjector } from './fault-injector.ts';
import { Http1Client, Http2Client, PipeliningClient } from './http-clients.ts';
import { manifestsOf, SERVICES } from './services.ts';
import { StreamClient, UdpClient } from './stream-clients.ts';

const DESCRIPTORS = 600;
const PODS_PER_SERVICE = 3;

/** Each kind of client, how many there are, and the longest that one rests between visits. */
const CLIENTS = [
  ['HTTP/1.1', Http1Client, 8, 40],
  ['HTTPS', Http1Client, 4, 40],
  ['pipelining', PipeliningClient, 2, 100],
  ['HTTP/2', Http2Client, 4, 60],
  ['gRPC', Http2Client, 3, 40],
  ['WebSocket', StreamClient, 3, 40],
  ['TCP', StreamClient, 3, 40],
  ['UDP', UdpClient, 2, 60],
] as const;

export const VIAS = CLIENTS.map(([via]) => via);

/** A proxy with its pods and clients, and the faults that are injected. */
export class FaultRun {
  readonly audit = new Audit();
  readonly clients: Client[] = [];
  readonly pods: Pod[] = [];
  readonly addresses: Record<string, readonly string[]> = {};
  proxy!: ProxyProcess;
  readonly #seed: number;
  readonly #actors: Promise<void>[] = [];

  constructor(seed: number) {
    this.#seed = seed;
  }

  async prepare(running: AsyncDisposableStack, options: ProxyOptions): Promise<void> {
    for (const [name, { protocol }] of Object.entries(SERVICES)) {
      const handlers = new FaultInjector(name, this.audit, new SeededRandom(this.#seed, name));
      const pods = await Promise.all(range(PODS_PER_SERVICE, () => running.use(new Pod(protocol, handlers)).start()));
      this.pods.push(...pods);
      this.addresses[name] = pods.map(({ address }) => address);
    }
    const manifests = manifestsOf(this.addresses, 'first');
    this.proxy = await ProxyProcess.start(running, { ...options, descriptors: DESCRIPTORS }, manifests);
    running.defer(async () => {
      await this.end();
      for (const client of this.clients) client.close();
    });
  }

  begin(): void {
    this.audit.injectsFaults = true;
    for (const [via, Kind, count, restMs] of CLIENTS) {
      for (let index = 0; index < count; index++) {
        const client = new Kind(via, this.audit, new SeededRandom(this.#seed, `${via} ${index}`));
        this.clients.push(client);
        this.repeat(`rest of ${via} ${index}`, restMs, () => client.visit());
      }
    }
    for (const name of ['killer', 'other killer']) this.repeat(name, 800, (random) => this.#killPod(random));
    this.repeat('editor', 2000, (random) =>
      this.proxy.configure(manifestsOf(this.addresses, String(this.audit.now()), random)),
    );
    this.repeat('hog', 3000, () => this.#exhaustDescriptors());
  }

  /** Resolves when all clients have their answers, and all pods are back. */
  async end(): Promise<void> {
    this.audit.injectsFaults = false;
    await Promise.all(this.#actors.splice(0));
  }

  /** For as long as the run lasts. An actor that fails ends it, and `end` throws. */
  repeat(name: string, restMs: number, act: (random: SeededRandom) => unknown): void {
    const random = new SeededRandom(this.#seed, name);
    const actor = (async () => {
      while (await sleep(random.below(restMs)).then(() => this.audit.injectsFaults)) await act(random);
    })();
    actor.catch(() => (this.audit.injectsFaults = false));
    this.#actors.push(actor);
  }

  async #killPod(random: SeededRandom): Promise<void> {
    const pod = random.pick(this.pods);
    pod[Symbol.dispose]();
    this.audit.count('pod deaths');
    await sleep(random.below(1500));
    await pod.start();
  }

  /** The listeners leave some descriptors free, so the metrics port takes those. */
  async #exhaustDescriptors(): Promise<void> {
    let turnedAway = 0;
    const hogs: Socket[] = [];
    const open = (count: number, dialOne: () => Socket): void => {
      for (const hog of range(count, dialOne)) hogs.push(hog.resume().on('close', () => turnedAway++));
    };
    const dialMetrics = (): Socket => connect(this.proxy.metricsPort, HOST).on('error', ignore);
    open(DESCRIPTORS, () => dial('HTTP'));
    open(MAX_ADMIN_CONNECTIONS, dialMetrics);
    const isFull = (): boolean => {
      if (turnedAway > 0 && this.proxy.descriptors >= DESCRIPTORS - 5) return true;
      // The metrics port may have turned its own away before the listeners shed theirs.
      open(MAX_ADMIN_CONNECTIONS / 4, dialMetrics);
      return false;
    };
    try {
      if (await comesTrue(isFull, 2000)) this.audit.count('times out of descriptors');
      await sleep(1000);
    } finally {
      for (const hog of hogs) hog.destroy();
    }
    await comesTrue(() => !this.audit.injectsFaults, 10_000);
  }
}
