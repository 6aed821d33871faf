// The entry point of a worker thread, which serves requests.
import { parentPort, workerData } from 'node:worker_threads';
import { unpackUpdate } from '../../snapshot/delta.ts';
import { Ledger } from '../balancing/ledger.ts';
import { LiveSnapshot } from '../pipeline/live-snapshot.ts';
import { TrustedProxies } from '../routing/client.ts';
import { Pools } from '../upstream/pool.ts';
import { Certificates } from './certificates.ts';
import { Port, type PortContext } from './port.ts';
import type { ApplyOrder, ListenFailure, Order, Report, WorkerSetup } from './worker-messages.ts';

const SWEEP_INTERVAL_MS = 500;

const { config, ledger, address, reusePort, ticketKeys } = workerData as WorkerSetup;
const report = (message: Report): void => parentPort!.postMessage(message);

const context: PortContext = {
  snapshot: new LiveSnapshot(new Ledger(ledger), config.maxInflightRequests),
  pools: new Pools((slot) => report({ type: 'unhealthy', slot })),
  certificates: new Certificates(),
  trustedProxies: new TrustedProxies(config.trustedProxies),
  ticketKeys: Buffer.from(ticketKeys),
  onAcceptError: (error) => report({ type: 'warning', message: `cannot accept a connection: ${error.message}` }),
};
const open = new Map<number, Port>();
const draining = new Map<Port, Promise<unknown>>();

function retire(number: number): void {
  const port = open.get(number)!;
  open.delete(number);
  draining.set(
    port,
    port.drain(config.drainMs).then(() => draining.delete(port)),
  );
}

async function apply({ update, slots, ports }: ApplyOrder): Promise<ListenFailure[]> {
  const { delta } = unpackUpdate(update);
  context.certificates.apply(delta.secrets);
  context.snapshot.apply(delta, slots, Date.now());
  for (const [number, port] of open) {
    if (ports.includes(number)) port.update(context.snapshot.ports.get(number)!);
    else retire(number);
  }
  const failures: ListenFailure[] = [];
  for (const number of ports.filter((wanted) => !open.has(wanted))) {
    const port = new Port(number, context);
    port.update(context.snapshot.ports.get(number)!);
    await port.listen(address, reusePort).then(
      () => open.set(number, port),
      (error: Error) => failures.push({ port: number, message: error.message }),
    );
  }
  return failures;
}

async function drain(): Promise<ListenFailure[]> {
  for (const number of open.keys()) retire(number);
  await Promise.all(draining.values());
  return [];
}

setInterval(() => {
  const now = performance.now();
  context.pools.sweep(now);
  for (const port of [...open.values(), ...draining.keys()]) port.sweep(now);
}, SWEEP_INTERVAL_MS);

parentPort!.on('message', (order: Order) => {
  void (order.type === 'apply' ? apply(order) : drain()).then((failures) => report({ type: 'done', failures }));
});
