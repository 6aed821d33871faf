import assert from 'node:assert/strict';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { freePort } from '../../../platform/testing/free-port.ts';
import type { Endpoints } from '../../orders-site.ts';
import { pathWith } from '../../tool.ts';
import { loopbackEndpoints, startServer } from '../backend.ts';
import { certificate } from '../certificate.ts';
import { get } from '../client.ts';
import { ON_LOAD_CORE, ON_PROXY_CORE } from '../contender.ts';
import { haproxyCommand } from '../contenders/haproxy.ts';
import { runCommand } from '../contenders/plimsoll.ts';
import { cpuSeconds, type Schedule } from '../efficiency.ts';
import { scratchFolder } from '../load.ts';
import { endpointSlice, gateway, manifest, ORDERS, route, type Manifest } from '../objects.ts';
import { markdownTable, whole } from '../report.ts';

const PODS = 5000;
/** A framed `HealthCheckResponse` with the status `SERVING`. */
const SERVING = Buffer.from([0, 0, 0, 0, 2, 8, 1]);

interface Case {
  /** What the pods speak. gRPC pods refuse a GET. */
  readonly pods: 'HTTP' | 'HTTPS' | 'gRPC' | 'dead';
  readonly intervalSeconds?: number;
  readonly grpc?: object;
}

const CASES: Record<string, Case> = {
  http: { pods: 'HTTP' },
  'http-1s': { pods: 'HTTP', intervalSeconds: 1 },
  https: { pods: 'HTTPS' },
  grpc: { pods: 'gRPC', grpc: {} },
  'grpc-after-get': { pods: 'gRPC' },
  dead: { pods: 'dead' },
};

/** Answers checks, and on `counter` tells how many it has passed. */
function podsCommand(folder: string, { addresses, port }: Endpoints, pods: Case['pods'], counter: number): string[] {
  const [pem, serving] = [join(folder, 'pod.pem'), join(folder, 'serving')];
  writeFileSync(pem, certificate().cert + certificate().key);
  writeFileSync(serving, SERVING);
  const options = { HTTP: '', HTTPS: `ssl crt ${pem}`, gRPC: 'proto h2', dead: '' }[pods];
  const binds = pods === 'dead' ? [] : addresses.map((address) => `  bind ${address}:${port} ${options}`);
  const reply = pods === 'gRPC' ? `application/grpc file ${serving} hdr grpc-status 0` : 'text/plain string ok';
  const sections = `
frontend pods
  bind 127.0.0.1:${counter}
${binds.join('\n')}
  http-request return hdr passed %[var(proc.passed,0)] if { dst_port ${counter} }
  ${pods === 'gRPC' ? 'http-request return status 415 if METH_GET' : ''}
  http-request set-var(proc.passed) var(proc.passed,0),add(1)
  http-request return content-type ${reply}`;
  return [...ON_LOAD_CORE, ...haproxyCommand(folder, sections)];
}

function site(port: number, endpoints: Endpoints, { pods, intervalSeconds = 5, grpc }: Case): Manifest[] {
  const targetRefs = [{ group: '', kind: 'Service', name: ORDERS }];
  const ports = [{ name: 'http', port: 8080, appProtocol: pods === 'gRPC' ? 'kubernetes.io/h2c' : undefined }];
  const healthCheck = { interval: `${intervalSeconds}s`, grpc };
  const validation = { hostname: 'localhost', caCertificateRefs: [{ group: '', kind: 'ConfigMap', name: 'ca' }] };
  const tls = [
    manifest('v1', 'ConfigMap', 'ca', { data: { 'ca.crt': certificate().cert } }),
    manifest('gateway.networking.k8s.io/v1', 'BackendTLSPolicy', ORDERS, { spec: { targetRefs, validation } }),
  ];
  return [
    gateway({ port }),
    route('orders', ORDERS, {}),
    manifest('v1', 'Service', ORDERS, { spec: { ports } }),
    endpointSlice(ORDERS, endpoints),
    manifest('gateway.networking.k8s.io/v1alpha2', 'BackendLBPolicy', ORDERS, { spec: { targetRefs, healthCheck } }),
    ...(pods === 'HTTPS' ? tls : []),
  ];
}

async function measure(setting: Case, { rounds, seconds, baseline }: Schedule): Promise<string[]> {
  using folder = scratchFolder();
  const [endpoints, port, counter, metrics] = [
    await loopbackEndpoints(PODS),
    await freePort(),
    await freePort(),
    await freePort(),
  ];
  await using pods = await startServer(
    `http://127.0.0.1:${counter}/`,
    podsCommand(folder.path, endpoints, setting.pods, counter),
  );
  const file = join(folder.path, 'site.json');
  writeFileSync(file, JSON.stringify({ apiVersion: 'v1', kind: 'List', items: site(port, endpoints, setting) }));
  const command = [...runCommand([file]), '--metrics-port', String(metrics)];
  if (baseline) command[1] = join(baseline, 'dist/cli/main.js');
  await using proxy = await startServer(`http://127.0.0.1:${metrics}/readyz`, [...ON_PROXY_CORE, ...command]);
  const read = async (): Promise<number[]> => [
    performance.now() / 1000,
    cpuSeconds(proxy.pid),
    Number((await get(pods.url, {})).headers.passed),
  ];
  // Until each pod has had its first check, and V8 has compiled the code.
  await sleep(7000);
  const before = await read();
  await sleep(rounds * seconds * 1000);
  const [elapsed, cpu, passed] = (await read()).map((value, index) => value - before[index]!) as [
    number,
    number,
    number,
  ];
  const unhealthy = new Set(proxy.output.match(/"endpoint":"[^"]+"/g)).size;
  assert.equal(unhealthy, setting.pods === 'dead' ? PODS : 0, proxy.output.slice(-2000));
  return [`${((100 * cpu) / elapsed).toFixed(1)}%`, whole(passed / elapsed), whole(proxy.memoryBytes('VmRSS') / 1e6)];
}

/** The CPU that a proxy with no traffic spends on checking its pods. */
export async function healthChecks(schedule: Schedule): Promise<string> {
  process.env.PATH = pathWith('haproxy');
  const rows: string[][] = [];
  for (const [name, setting] of Object.entries(CASES)) {
    if (schedule.only?.includes(name) !== false) rows.push([name, ...(await measure(setting, schedule))]);
  }
  return markdownTable([`${whole(PODS)} pods`, 'Of a core', 'Checks passed a second', 'MB'], rows);
}
