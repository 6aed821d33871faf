import { Ledger } from '../../proxy/balancing/ledger.ts';
import { SlotRegistry } from '../../proxy/balancing/slots.ts';
import { LiveSnapshot } from '../../proxy/pipeline/live-snapshot.ts';
import { Holder } from '../../proxy/shares/holder.ts';
import type { Delta } from '../../snapshot/delta.ts';

/** What a worker of the only replica would decide by, before any traffic. It opens no port. */
export function idleSnapshot(state: Delta, defaultLimit: number): LiveSnapshot {
  const ledger = new Ledger();
  const slots = new SlotRegistry(ledger);
  const snapshot = new LiveSnapshot(ledger, defaultLimit);
  snapshot.apply(state, slots.assign(state.backendClusters ?? {}), Date.now());
  new Holder(ledger, slots, undefined).follow(state.backendClusters ?? {});
  return snapshot;
}
