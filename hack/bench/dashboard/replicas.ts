// A process with the admin ports of many replicas. Their traffic is made up, and the code that reports it is the proxy's.
import { loadAdminApp } from '../../../proxy/admin/admin-app.ts';
import type { Reading } from '../../../proxy/admin/page/reading-types.ts';
import { takeReading } from '../../../proxy/admin/page/take-reading.ts';
import { serve } from '../../../proxy/admin/serve.ts';
import { SharedCounters } from '../../../proxy/balancing/shared-counters.ts';
import { SlotRegistry } from '../../../proxy/balancing/slots.ts';
import { History } from '../../../proxy/telemetry/recent/history.ts';
import { HISTORY_MS, STEP_MS } from '../../../proxy/telemetry/recent/limits.ts';
import { errorCell, packTallies, REQUESTS_CELL, Tally } from '../../../proxy/telemetry/recent/tally.ts';
import { seriesKey } from '../../../proxy/telemetry/recent/traffic.ts';
import type { Batch } from '../../../proxy/telemetry/recent/types.ts';
import { SnapshotState } from '../../../snapshot/delta.ts';
import type { BackendCluster } from '../../../snapshot/types.ts';
import { range } from '../../batches.ts';
import { SeededRandom } from '../../soak/seeded-random.ts';

export interface Usage {
  readonly adminPorts: readonly number[];
  /** As many again, each of which starts with its first request. */
  readonly newPorts: readonly number[];
  /** Without what it took to make up the traffic. */
  readonly cpuSeconds: number;
}

const [controlPort, replicas, services] = process.argv.slice(2).map(Number) as [number, number, number];
const PODS = 3;
/** Of each Service on each replica, in a second. */
const REQUESTS = 5;
/** Replicas share this many, since each takes half a second to fill. */
const HISTORIES = 4;

const random = new SeededRandom(1, 'traffic');
const clusters = range(services, (n): BackendCluster => {
  const address = (pod: number): string => `10.${pod}.${n >> 8}.${n & 255}`;
  const endpoints = range(PODS, (pod) => ({
    name: `shop/service-${n}-7d4b9c6f58-pod${pod}x`,
    address: address(pod),
    port: 8080,
  }));
  return { name: `shop/service-${n}:80`, endpoints };
});

/** One Service in 50 fails a tenth of its requests. Latencies are from 10 to 160 ms. */
function batchOf(seconds: number): Batch {
  const counted = clusters.flatMap(({ name: cluster, endpoints }, n) => {
    const own = { key: seriesKey('service', `shop/service-${n}`), tally: new Tally() };
    const pods = endpoints.map(({ name, address, port }) => ({
      key: seriesKey('endpoint', cluster, name, address, port),
      tally: new Tally(),
    }));
    for (let sent = 0; sent < seconds * REQUESTS; sent++) {
      const [ms, fails] = [10 * 2 ** ((random.below(20) + random.below(20)) / 10), n % 50 === 0 && random.oneIn(10)];
      for (const { tally } of [own, pods[sent % PODS]!]) {
        tally.add(REQUESTS_CELL);
        tally.addLatency(ms);
        if (fails) tally.add(errorCell(503, 'backend'));
      }
    }
    return [own, ...pods];
  });
  return { keys: counted.map(({ key }) => key), words: packTallies(counted.map(({ tally }) => tally)), failures: [] };
}

const state = new SnapshotState();
const counters = new SharedCounters();
const slots = new SlotRegistry(counters);
const backendClusters = Object.fromEntries(clusters.map((cluster) => [cluster.name, cluster]));
state.apply({ version: '1', full: true, delta: { backendClusters } });
const assigned = Object.values(slots.assign(backendClusters));

const [steps, seconds] = [range(5, () => batchOf(STEP_MS / 1000)), range(10, () => batchOf(1))];
const histories = range(HISTORIES, () => {
  const history = new History(Date.now() - HISTORY_MS);
  for (let at = Date.now() - HISTORY_MS; at < Date.now(); at += STEP_MS) history.add(random.pick(steps), at);
  return history;
});

function cpuSeconds(): number {
  const { user, system } = process.cpuUsage();
  return (user + system) / 1e6;
}

let trafficSeconds = 0;
let inFlight: number[] = [];
setInterval(() => {
  const before = cpuSeconds();
  for (const history of histories) history.add(random.pick(seconds), Date.now());
  for (const slot of inFlight) counters.leave(slot);
  inFlight = assigned.flatMap(({ service, endpoints }) => (random.oneIn(4) ? [service, random.pick(endpoints)] : []));
  for (const slot of inFlight) counters.enter(slot);
  trafficSeconds += cpuSeconds() - before;
}, 1000);

function newHistory(): History {
  histories.push(new History(Date.now()));
  return histories.at(-1)!;
}

async function startReplica(history?: History): Promise<number> {
  const sources = { state, slots, counters, defaultLimit: 0, controllerOf: () => undefined, problems: [] };
  const unused = (): Promise<never> => Promise.reject(new Error('not mocked'));
  const reading = async (): Promise<Reading> =>
    takeReading({ ...sources, history: (history ??= newHistory()), waiting: [] }, Date.now());
  const app = await loadAdminApp({ reading, snapshot: unused, explain: unused }, '127.0.0.1');
  return (await serve(async (request, response) => app(request, response), 'admin', 0, '127.0.0.1')).port;
}

const adminPorts = await Promise.all(range(replicas, (n) => startReplica(histories[n % HISTORIES])));
const newPorts = await Promise.all(range(replicas, () => startReplica()));
const usage = (): Usage => ({ adminPorts, newPorts, cpuSeconds: cpuSeconds() - trafficSeconds });
await serve(async (_request, response) => response.end(JSON.stringify(usage())), 'control', controlPort, '127.0.0.1');
