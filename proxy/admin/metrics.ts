import { Gauge, Registry } from '@prometheus-io/client';
import type { SnapshotState } from '../../snapshot/delta.ts';
import { sharedLimit } from '../../snapshot/shares.ts';
import type { BackendCluster } from '../../snapshot/types.ts';
import { inFlightLimit } from '../balancing/clusters.ts';
import type { Ledger } from '../balancing/ledger.ts';
import { serviceOf, type SlotRegistry } from '../balancing/slots.ts';

/** Values are read from the ledger at each scrape, so they cost requests nothing and go when their Service goes. */
export function createMetrics(
  state: SnapshotState,
  slots: SlotRegistry,
  ledger: Ledger,
  defaultLimit: number,
): Registry {
  const registry = new Registry();
  const perService = (name: string, help: string, read: (cluster: BackendCluster) => number): void => {
    const gauge: Gauge<'service'> = new Gauge({
      name,
      help,
      labelNames: ['service'],
      registers: [registry],
      collect: () => {
        gauge.reset();
        for (const cluster of state.backendClusters.values()) {
          const value = read(cluster);
          if (Number.isFinite(value)) gauge.set({ service: serviceOf(cluster.name) }, value);
        }
      },
    });
  };
  perService(
    'plimsoll_requests_in_flight',
    'Requests that hold a permit of the Service, over all workers.',
    ({ name }) => {
      const slot = slots.serviceSlot(serviceOf(name));
      return slot === undefined ? 0 : ledger.inFlight(slot);
    },
  );
  perService(
    'plimsoll_requests_in_flight_limit',
    "The limit of the Service's circuit breaker, if it has one. Of a Gateway's limit, this replica's share.",
    (cluster) => {
      if (!sharedLimit(cluster)) return inFlightLimit(cluster, defaultLimit);
      const slot = slots.serviceSlot(serviceOf(cluster.name));
      return slot === undefined ? 0 : ledger.share(slot);
    },
  );
  return registry;
}
