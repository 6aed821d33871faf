// The entry point of a worker thread, which serves requests.
import { parentPort, workerData } from 'node:worker_threads';
import { unpackUpdate } from '../../snapshot/delta.ts';
import { SharedCounters } from '../balancing/shared-counters.ts';
import { ResourceBudget } from '../budget/resource-budget.ts';
import { workerLimits } from '../budget/resource-limits.ts';
import { answer } from '../explain/answer.ts';
import { RateLimitState } from '../filters/rate-limit/worker-state.ts';
import { Outcomes } from '../health/outcomes.ts';
import { LiveSnapshot } from '../requests/live-snapshot.ts';
import { TrustedProxies } from '../routing/client.ts';
import { loadRe2For } from '../routing/re2.ts';
import { ServiceStats } from '../stats/service-stats.ts';
import { MAX_TOTAL_UDP_FLOWS, MAX_UDP_FLOWS } from '../streams/limits.ts';
import { UdpPort, type UdpContext } from '../streams/udp-port.ts';
import { AccessLog } from '../telemetry/access-log.ts';
import { Backlog } from '../telemetry/backlog.ts';
import { Recorder } from '../telemetry/recorder.ts';
import { SpanQueue } from '../tracing/span-queue.ts';
import { Tracer } from '../tracing/tracer.ts';
import { Certificates } from '../transport/certificates.ts';
import { clusterAddressCheck, httpsGet } from '../transport/https-get.ts';
import { useTransport } from '../transport/network.ts';
import { Terminators } from '../transport/tls-terminators.ts';
import { Pools } from '../upstream/pools.ts';
import { Port, type PortContext } from './port.ts';
import type {
  ApplyOrder,
  ExplainRequest,
  ListenFailure,
  Order,
  ReadingRequest,
  Report,
  StopRequest,
  WorkerSetup,
} from './worker-messages.ts';

const SWEEP_INTERVAL_MS = 500;
const BATCH_INTERVAL_MS = 1000;

const { config, counters, address, workers, inCluster, ticketSecret, unrouted, logBacklog, rateLimitFallbacks } =
  workerData as WorkerSetup;
const { index, exited } = workerData as { index: number; exited: Int32Array };
process.once('exit', () => {
  Atomics.store(exited, index, 1);
  Atomics.notify(exited, index);
});
const report = (message: Report): void => parentPort!.postMessage(message);
const warn = (message: string, fields?: object): void => report({ type: 'warning', message, fields });

await useTransport(config.transport);

const accessLog =
  logBacklog &&
  new AccessLog(new Backlog(logBacklog), (lines) => report({ type: 'accessLog', lines }), config.accessLogHeaders);
const { spanBacklog } = workerData as WorkerSetup;
const spans = spanBacklog && new SpanQueue(new Backlog(spanBacklog), (batch) => report({ type: 'spans', batch }));
let newStats: ApplyOrder['stats'];

const rateLimits = new RateLimitState(config.rateLimitStore, rateLimitFallbacks, (problem) =>
  report({ type: 'rateLimitStore', problem }),
);
const addressCheck = inCluster ? clusterAddressCheck(config.externalNames) : undefined;
const certificates = new Certificates();
const pools = new Pools(
  (slot, reason) => report({ type: 'unhealthy', slot, reason }),
  (name) => certificates.pemOf(name),
  warn,
);
const context: PortContext & UdpContext = {
  snapshot: new LiveSnapshot(
    new SharedCounters(...counters),
    config.maxInflightRequests,
    (service) => new ServiceStats(newStats.get(service)!, index),
    { rateLimits, warn, httpsGet: (uri, limits) => httpsGet(uri, limits, addressCheck) },
  ),
  recorder: new Recorder(config.requestMetrics, new ServiceStats(unrouted, index), accessLog, config.requestId),
  tracer: spans && new Tracer(config.tracing!.sampleRatio, spans),
  pools,
  outcomes: new Outcomes(config.requestMetrics, {
    onEjected: ({ cluster, slot }, reason) => report({ type: 'ejected', cluster: cluster.spec.name, slot, reason }),
    warn,
  }),
  budget: new ResourceBudget(workerLimits(workers), pools, warn),
  terminators: new Terminators(certificates, ticketSecret, warn),
  trustedProxies: new TrustedProxies(config.trustedProxies),
  proxyProtocol: config.proxyProtocol,
  maxUdpFlows: Math.floor(MAX_UDP_FLOWS / workers),
  maxTotalUdpFlows: Math.floor(MAX_TOTAL_UDP_FLOWS / workers),
  udpPorts: new Set(),
  warn,
};
context.snapshot.setZone(config.zone);
const open = new Map<string, Port | UdpPort>();
const draining = new Map<Port | UdpPort, Promise<unknown>>();

function retire(name: string): void {
  const port = open.get(name)!;
  open.delete(name);
  draining.set(
    port,
    port.drain(config.drainMs).then(() => draining.delete(port)),
  );
}

async function apply({ update, slots, stats, rateLimitTables, bindings }: ApplyOrder): Promise<ListenFailure[]> {
  const { delta } = unpackUpdate(update);
  await rateLimits.apply(delta, rateLimitTables);
  await loadRe2For(delta);
  accessLog?.flush();
  certificates.apply(delta.secrets);
  newStats = stats;
  context.snapshot.apply(delta, slots, Date.now());
  if (delta.routes || delta.routeFilters) report({ type: 'problems', problems: context.snapshot.problems });
  for (const [name, port] of open) {
    if (bindings.has(name)) port.update();
    else retire(name);
  }
  const failures: ListenFailure[] = [];
  for (const [name, { ipProtocol, port: number }] of bindings) {
    if (open.has(name)) continue;
    const port = ipProtocol === 'UDP' ? new UdpPort(number, context) : new Port(number, context);
    port.update();
    await port.listen(address, workers > 1).then(
      () => open.set(name, port),
      (error: Error) => failures.push({ port: number, message: error.message }),
    );
  }
  return failures;
}

async function carryOut(order: Order): Promise<ListenFailure[]> {
  if (order.type === 'apply') return apply(order);
  if (order.type === 'zone') {
    context.snapshot.setZone(order.zone);
  } else if (order.type === 'leave') {
    for (const port of open.values()) if (port instanceof Port) port.endKeepAlive();
  } else {
    for (const name of open.keys()) retire(name);
    await Promise.all(draining.values());
    spans?.flush();
    accessLog?.flush();
  }
  return [];
}

setInterval(() => {
  const now = performance.now();
  context.pools.sweep(now);
  context.budget.sweep(now);
  for (const port of [...open.values(), ...draining.keys()]) port.sweep(now);
}, SWEEP_INTERVAL_MS);

const { recent } = context.recorder;
setInterval(() => {
  const batch = recent?.takeBatch();
  if (batch) report({ type: 'tallies', batch });
}, BATCH_INTERVAL_MS);

const explaining = { ...context, requestId: config.requestId, tracing: config.tracing };
parentPort!.on('message', (order: Order | ExplainRequest | ReadingRequest | StopRequest) => {
  if (order.type === 'stop') process.exit();
  if (order.type === 'reading') return order.answers.postMessage(recent?.read(Date.now()));
  if (order.type === 'explain')
    return void answer(explaining, order.question, Date.now()).then((it) => order.answers.postMessage(it));
  void carryOut(order).then((failures) => report({ type: 'done', failures }));
});
