// The operator's start and memory.
import { execFileSync } from 'node:child_process';
import { setTimeout as sleep } from 'node:timers/promises';
import { get } from '../client.ts';
import { endpointSlice, ROUTES_PER_SERVICE, serviceOf } from '../objects.ts';
import { freshAddress, PODS } from './propagation.ts';
import { api, until, type Tenant } from './tenant.ts';

const NAMESPACE = 'plimsoll-system';
const CHURN_PER_SECOND = 20;
const READINGS = 5;

interface Pod {
  readonly metadata: { readonly name: string; readonly deletionTimestamp?: string };
  readonly status: { readonly podIP?: string };
}

/** The address of the namespace's one pod, once it is ready. */
export async function readyPod(namespace: string): Promise<string> {
  const request = { method: 'GET', path: `/api/v1/namespaces/${namespace}/pods`, timeoutMs: 60_000 };
  const address = await until(180, 100, async () => {
    const { items } = await api.connection.json<{ items: Pod[] }>(request);
    return items.find(({ metadata }) => !metadata.deletionTimestamp)?.status.podIP;
  });
  const isReady = (): Promise<boolean> =>
    get(`http://${address}:19090`, { ':path': '/readyz' }).then(
      ({ status }) => status === 200,
      () => false,
    );
  await until(180, 50, isReady);
  return address;
}

/** One operator and one proxy: more would only take turns on the same cores. */
export function install(): void {
  const values = '--set=operator.replicas=1,dataplane.replicas=1,dataplane.service.type=ClusterIP';
  const release = ['plimsoll', 'charts/plimsoll', `--namespace=${NAMESPACE}`, '--create-namespace'];
  execFileSync('helm', ['install', ...release, values, '--wait']);
}

async function metric(address: string, name: string): Promise<number> {
  const text = await (await fetch(`http://${address}:19090/metrics`)).text();
  return Number(new RegExp(`^${name} (.+)$`, 'm').exec(text)![1]);
}

async function resident(address: string): Promise<string> {
  return ((await metric(address, 'process_resident_memory_bytes')) / 1e6).toFixed(0);
}

/** Churns endpoints as replaced pods would, then replaces the operator. Returns rows of a table. */
export async function operatorRows(tenant: Tenant, routes: number, seconds: number): Promise<string[][]> {
  const first = await readyPod(NAMESPACE);
  const readings = [await resident(first)];
  const start = performance.now();
  let writes = 0;
  while (readings.length <= READINGS) {
    const addresses = [...PODS.addresses.slice(1), freshAddress()];
    await tenant.update(endpointSlice(serviceOf((writes * ROUTES_PER_SERVICE) % routes), { ...PODS, addresses }));
    await sleep(Math.max(0, start + (++writes * 1000) / CHURN_PER_SECOND - performance.now()));
    if (performance.now() - start >= (readings.length * seconds * 1000) / READINGS)
      readings.push(await resident(first));
  }

  execFileSync('kubectl', ['delete', 'pods', '--all', '--wait=false', `--namespace=${NAMESPACE}`]);
  const second = await readyPod(NAMESPACE);
  const readySeconds = Date.now() / 1000 - (await metric(second, 'process_start_time_seconds'));
  return [
    [`MB resident, through ${writes} endpoint writes in ${seconds} s`, readings.join(', '), '300, flat'],
    ['Seconds from a new process to ready, ± 0.5', readySeconds.toFixed(1), '10'],
    ['MB resident once ready', await resident(second), '300'],
  ];
}
