// The Gateway that the scenarios share.
import { freePort } from '../../platform/testing/free-port.ts';
import { selfSigned } from '../../platform/testing/key-pair.ts';
import { endpointSlice, gateway, manifest, route, tlsSecret, type Manifest } from '../bench/objects.ts';
import type { Endpoints } from '../orders-site.ts';

export const PORTS = {
  HTTP: await freePort(),
  HTTPS: await freePort(),
  TCP: await freePort(),
  UDP: await freePort(),
};
export const POD_PORT = await freePort();

export const KEY_PAIRS = [await selfSigned('localhost'), await selfSigned('localhost')];
export const TRUSTING = { servername: 'localhost', rejectUnauthorized: false };

/** What a Service's pods speak. */
export type PodProtocol = 'http' | 'h2c' | 'tcp' | 'udp';

export function front(keyPair = KEY_PAIRS[0]!, more: readonly object[] = []): Manifest[] {
  const listeners = Object.entries(PORTS).map(([protocol, port]) => ({
    name: protocol.toLowerCase(),
    protocol,
    port,
    tls: protocol === 'HTTPS' ? { certificateRefs: [{ name: 'shop' }] } : undefined,
  }));
  return [
    tlsSecret('shop', keyPair),
    { ...gateway({}), spec: { gatewayClassName: 'plimsoll', listeners: [...listeners, ...more] } },
  ];
}

/** A Service with its route, which over HTTP takes the paths under `/<name>`. */
export function backendOf(
  name: string,
  protocol: PodProtocol,
  addresses: Endpoints['addresses'],
  rule = {},
): Manifest[] {
  const port = { name: 'http', protocol: protocol === 'udp' ? 'UDP' : 'TCP' };
  const appProtocol = protocol === 'h2c' ? 'kubernetes.io/h2c' : undefined;
  const matches = [{ path: { type: 'PathPrefix', value: `/${name}` } }];
  return [
    manifest('v1', 'Service', name, { spec: { ports: [{ ...port, port: 8080, appProtocol }] } }),
    { ...endpointSlice(name, { addresses, port: POD_PORT }), ports: [{ ...port, port: POD_PORT }] } as Manifest,
    protocol === 'tcp' || protocol === 'udp'
      ? route(name, name, { kind: protocol === 'tcp' ? 'TCPRoute' : 'UDPRoute' })
      : route(name, name, { rule: { matches, ...rule } }),
  ];
}
