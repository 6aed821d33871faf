import { freePort } from '../../platform/testing/free-port.ts';
import { ResourceBudget } from '../budget/resource-budget.ts';
import { FilterChain } from '../filters/chain.ts';
import { RouteFilters } from '../filters/route-filters.ts';
import { Outcomes } from '../health/outcomes.ts';
import { TrustedProxies } from '../routing/client.ts';
import { Port } from '../runtime/port.ts';
import { Recorder } from '../telemetry/recorder.ts';
import { useTransport } from '../transport/network.ts';
import { Pools } from '../upstream/pools.ts';
import { Replica } from './replica.ts';
import { cluster, route } from './snapshots.ts';
import { onTeardown } from './teardown.ts';

const ignore = () => {};

export const chainOf = (filters) =>
  new FilterChain(
    filters.map((filter) => ({ type: 'Test', filter })),
    new RouteFilters(),
  );

/** A worker's HTTP port on the test's own thread, so that the test can sweep it and reach into its rules. */
export async function startWorker(rules, pods, policy) {
  await useTransport('direct');
  const number = await freePort();
  const listener = { name: 'web', port: number, protocol: 'HTTP' };
  const entries = (specs, ready = pods) => [listener, route(specs, { listener: 'web' }), cluster('a', ready, policy)];
  const replica = new Replica(entries(rules));
  const pools = new Pools(ignore);
  const port = new Port(number, {
    snapshot: replica.live,
    pools,
    recorder: new Recorder(false),
    outcomes: new Outcomes(false),
    budget: new ResourceBudget({ memory: Infinity, descriptors: Infinity }, pools, ignore),
    trustedProxies: new TrustedProxies([]),
  });
  await port.listen('127.0.0.1', false);
  onTeardown(() => port.drain(0));
  return {
    number,
    port,
    load: (specs, ready) => replica.load(entries(specs, ready)),
    rule: () => replica.live.routes[0].rules[0],
    permits: () => replica.counters.inFlight(replica.slots.serviceSlot('ns/a')),
  };
}
