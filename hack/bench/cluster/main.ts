// Runs in the network namespace of a new cluster's node, and prints the report.
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { freePort } from '../../../platform/testing/free-port.ts';
import { LocalServer } from '../../local-server.ts';
import { startBackend } from '../backend.ts';
import { TRAEFIK } from '../contenders/traefik.ts';
import { scratchFolder } from '../load.ts';
import { fleet, gateway, gatewayClass, type Manifest } from '../objects.ts';
import { markdownTable, whole } from '../report.ts';
import type { ClusterOptions } from '../scenarios/cluster.ts';
import { install, operatorRows, readyPod } from './operator.ts';
import { burst, PODS, writeToTraffic, type Burst, type Target, type Write } from './propagation.ts';
import { api, orOverdue, Overdue, Tenant } from './tenant.ts';

const { rounds, routes, churn, patience } = JSON.parse(process.argv[2]!) as ClusterOptions;
const FEW = 50;
const BURST = Math.floor(routes / 5);
const WRITES_PER_ROUND = 34;
const PLIMSOLL_PATIENCE = 180;

const latencies: string[][] = [];
const bursts: string[][] = [];
const fewMs = new Map<string, number>();

async function timeWrites(name: string, target: Target, size: number, writes: readonly Write[]): Promise<void> {
  for (const write of writes) {
    console.error(`${name}: ${write} writes at ${size} routes`);
    const took = await orOverdue(writeToTraffic(target, write, rounds * WRITES_PER_ROUND));
    const row = [name, write, whole(size)];
    if (took instanceof Overdue) return void latencies.push([...row, '0', took.message, '', '', '']);
    if (size === FEW) fewMs.set(name + write, took.medianMs);
    const growth = took.medianMs / fewMs.get(name + write)!;
    latencies.push([
      ...row,
      whole(took.writes),
      ...[took.medianMs, took.p99Ms, took.apiMs, growth].map((value) => value.toFixed(1)),
    ]);
  }
}

async function grow(name: string, target: Target, from: number, to: number): Promise<Burst> {
  console.error(`${name}: from ${from} to ${to} routes`);
  const took = await burst(target, from, to);
  const seconds = [took.writing, took.live, took.statuses].map((s) =>
    s instanceof Overdue ? s.message : s.toFixed(2),
  );
  if (from > 0) bursts.push([name, `${whole(from)} + ${whole(to - from)}`, ...seconds]);
  return took;
}

function backendsFor(count: number): Manifest[] {
  return fleet(count, PODS).filter(({ kind }) => kind !== 'HTTPRoute');
}

async function measurePlimsoll(): Promise<string[][]> {
  const tenant = new Tenant('shop-plimsoll');
  install();
  await tenant.open();
  await tenant.create([gateway({ port: 80 })]);
  const target = { tenant, url: `http://${await readyPod(tenant.namespace)}`, patience: PLIMSOLL_PATIENCE };
  const writes = ['route', 'policy', 'endpoint'] as const;
  await tenant.create(backendsFor(FEW));
  await grow('Plimsoll', target, 0, FEW);
  for (const write of writes) await writeToTraffic(target, write, 10);
  await timeWrites('Plimsoll', target, FEW, writes);
  await tenant.create(backendsFor(routes).slice(backendsFor(FEW).length));
  await grow('Plimsoll', target, FEW, routes - BURST);
  await grow('Plimsoll', target, routes - BURST, routes);
  await timeWrites('Plimsoll', target, routes, writes);
  console.error(`Plimsoll: ${churn} s of churn`);
  return operatorRows(tenant, routes, churn);
}

async function measureTraefik(): Promise<void> {
  const tenant = new Tenant('shop-traefik');
  const [port, pingPort] = [await freePort(), await freePort()];
  const backends = backendsFor(FEW + BURST).filter(({ kind }) => kind !== 'BackendLBPolicy');
  await tenant.open();
  await tenant.create([
    gatewayClass('traefik', 'traefik.io/gateway-controller'),
    gateway({ port }, 'traefik'),
    ...backends,
  ]);
  await using traefik = await LocalServer.start(`http://127.0.0.1:${pingPort}/ping`, [
    ...TRAEFIK,
    `--entryPoints.shop.address=127.0.0.1:${port}`,
    `--entryPoints.traefik.address=127.0.0.1:${pingPort}`,
    '--ping',
    `--providers.kubernetesGateway.namespaces=${tenant.namespace}`,
    // By default it applies a change only every two seconds.
    '--providers.providersThrottleDuration=0',
  ]);
  const target = { tenant, url: `http://127.0.0.1:${port}`, patience };
  const writes = ['route', 'endpoint'] as const;
  const few = await grow('Traefik', { ...target, patience: PLIMSOLL_PATIENCE }, 0, FEW);
  assert(!(few.live instanceof Overdue), `Traefik serves no route:\n${traefik.output}`);
  await timeWrites('Traefik', target, FEW, writes);
  const { live } = await grow('Traefik', target, FEW, FEW + BURST);
  if (!(live instanceof Overdue)) await timeWrites('Traefik', target, FEW + BURST, writes);
}

execFileSync('ip', ['route', 'add', 'local', PODS.range, 'dev', 'lo']);
using folder = scratchFolder();
await using _backend = await startBackend(
  folder.path,
  { addresses: ['0.0.0.0'], port: PODS.port },
  { replyBytes: 100 },
);
try {
  const operator = await measurePlimsoll();
  console.log(`${markdownTable([`Operator, ${whole(routes)} routes`, 'Measured', 'Goal: at most'], operator)}\n`);
  await measureTraefik();
} finally {
  console.log('From a write to changed traffic (goal: a median of 30 ms, a p99 of 100 ms, and 2 × the time at 50)\n');
  console.log(
    markdownTable(
      ['Gateway', 'Write', 'Routes', 'Writes', 'Median ms', 'p99 ms', 'API server ms', '× at 50'],
      latencies,
    ),
  );
  console.log('\nA burst of routes, from its last write (goal for 1,000: live in 1 s, all statuses in 15 s)\n');
  console.log(markdownTable(['Gateway', 'Routes', 'Writing s', 'Live s', 'Statuses s'], bursts));
  api.connection.close();
}
