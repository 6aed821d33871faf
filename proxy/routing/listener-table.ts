import type { Listener } from '../../snapshot/types.ts';
import { ANY_HOST, HostMap } from './hostnames.ts';

/** The listeners that share a port. A host belongs to the most specific one alone. */
export interface PortListeners {
  readonly protocol: Listener['protocol'];
  readonly listeners: readonly Listener[];
  readonly byHost: HostMap<Listener>;
}

/** Where listeners of several Gateways clash, as they can without a cluster, the first by name holds. */
export function listenersByPort(all: Iterable<Listener>): Map<number, PortListeners> {
  const ports = new Map<number, PortListeners & { listeners: Listener[] }>();
  for (const listener of [...all].toSorted((a, b) => (a.name < b.name ? -1 : 1))) {
    const { protocol, hostname = ANY_HOST } = listener;
    const port = ports.get(listener.port) ?? { protocol, listeners: [], byHost: new HostMap<Listener>() };
    ports.set(listener.port, port);
    if (port.protocol !== protocol || port.byHost.get(hostname)) continue;
    port.listeners.push(listener);
    port.byHost.set(hostname, listener);
  }
  return ports;
}
