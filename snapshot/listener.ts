import { flag, informational, oneOf, optional, port, text, type Infer } from './shape.ts';

export const LISTENER = {
  /** `namespace/gateway/listener`, or `namespace/gateway/setNamespace/set/listener` for one of a ListenerSet. */
  name: text,
  port,
  protocol: oneOf('HTTP', 'HTTPS', 'TLS', 'TCP', 'UDP'),
  /** Exact, or a wildcard such as `*.example.com`. Absent: every host. */
  hostname: optional(text),
  /** The listener is broken, and only reserves its hostname. It is closed because it has no certificate or route. */
  closed: informational(flag),
  /**
   * Names in the `secrets` collection. Each holds a PEM private key followed by its PEM certificate chain.
   * A TLS listener without any passes TLS through.
   */
  certificates: optional([text]),
  /** HTTPS only, and the same for all of a Gateway's listeners on one port. */
  clientValidation: optional({
    /** PEM. */
    caCertificates: text,
    /** Clients without a valid certificate are accepted too. */
    optional: optional(flag),
  }),
  /** The name of the secret that its requests present to backends that use TLS. */
  backendCertificate: optional(text),
  /**
   * In place of the config's `trusted_proxies` and `proxy_protocol`, and the same for all listeners on one port.
   * Only without a cluster, where one proxy serves several Gateways.
   */
  trust: optional({ proxies: [text], proxyProtocol: flag }),
};

export type Listener = Infer<typeof LISTENER>;
export type ClientValidation = NonNullable<Listener['clientValidation']>;
export type IpProtocol = 'TCP' | 'UDP';

export function ipProtocolOf({ protocol }: { readonly protocol: string }): IpProtocol {
  return protocol === 'UDP' ? 'UDP' : 'TCP';
}

/** The result has no certificate, and no route refers to its new name. */
export function closeListener(listener: Listener): Listener {
  const { name, protocol, hostname } = listener;
  return {
    name: `${name} (closed)`,
    port: listener.port,
    protocol,
    ...(hostname !== undefined && { hostname }),
    closed: true,
  };
}
