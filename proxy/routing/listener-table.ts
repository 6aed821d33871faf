import { ipProtocolOf, type IpProtocol, type Listener } from '../../snapshot/listener.ts';
import { TrustedProxies } from './client.ts';
import { ANY_HOST, HostMap } from './hostnames.ts';

/** Which peers may name the client. */
export interface Trust {
  readonly trustedProxies: TrustedProxies;
  readonly proxyProtocol: boolean;
}

/** The listeners that share a port. A host belongs to the most specific one alone. */
export interface PortListeners {
  /** What a client starts with. HTTPS and TLS listeners can share a port, as both start with TLS. */
  readonly protocol: Exclude<Listener['protocol'], 'HTTPS'>;
  readonly listeners: readonly Listener[];
  readonly byHost: HostMap<Listener>;
  /** Absent: the config's. */
  readonly trust?: Trust;
  /** Changes when the protocol, the client CAs or `trust` change. Open connections are then drained. */
  readonly handshakeKey: string;
}

/** Without a cluster, listeners of several Gateways can conflict. The first by name wins. */
export function listenersByPort(all: Iterable<Listener>, ipProtocol: IpProtocol): Map<number, PortListeners> {
  const ports = new Map<number, PortListeners & { listeners: Listener[]; handshakeKey: string; trust?: Trust }>();
  const listeners = [...all].filter((listener) => ipProtocolOf(listener) === ipProtocol);
  for (const listener of listeners.toSorted((a, b) => (a.name < b.name ? -1 : 1))) {
    const { hostname = ANY_HOST } = listener;
    const protocol = listener.protocol === 'HTTPS' ? 'TLS' : listener.protocol;
    const port = ports.get(listener.port) ?? {
      protocol,
      listeners: [],
      byHost: new HostMap<Listener>(),
      handshakeKey: protocol,
    };
    ports.set(listener.port, port);
    if (port.protocol !== protocol || port.byHost.get(hostname)) continue;
    port.listeners.push(listener);
    port.byHost.set(hostname, listener);
    const validation = JSON.stringify(listener.clientValidation) ?? '';
    if (!port.handshakeKey.includes(validation)) port.handshakeKey += validation;
    const { trust } = listener;
    if (!trust || port.trust) continue;
    port.trust = { trustedProxies: new TrustedProxies(trust.proxies), proxyProtocol: trust.proxyProtocol };
    port.handshakeKey += JSON.stringify(trust);
  }
  return ports;
}
