import { writeFileSync } from 'node:fs';
import { join } from 'node:path';

const POLICY = join(import.meta.dirname, '../examples/orders-policy.yaml');

export interface Endpoints {
  readonly addresses: readonly string[];
  readonly port: number;
}

/**
 * Writes a Gateway on `port` that routes everything to the orders Service, and returns the paths to serve.
 * Its policy has these `features`, or else is the example's.
 */
export function writeOrdersSite(folder: string, port: number, endpoints: Endpoints, features?: object): string[] {
  const namespace = 'nantian-demo';
  const service = 'orders-service';
  const items: object[] = [
    {
      apiVersion: 'gateway.networking.k8s.io/v1',
      kind: 'Gateway',
      metadata: { namespace, name: 'shop' },
      spec: { gatewayClassName: 'plimsoll', listeners: [{ name: 'http', protocol: 'HTTP', port }] },
    },
    {
      apiVersion: 'gateway.networking.k8s.io/v1',
      kind: 'HTTPRoute',
      metadata: { namespace, name: 'orders' },
      spec: { parentRefs: [{ name: 'shop' }], rules: [{ backendRefs: [{ name: service, port: 8080 }] }] },
    },
    {
      apiVersion: 'v1',
      kind: 'Service',
      metadata: { namespace, name: service },
      spec: { ports: [{ name: 'http', port: 8080 }] },
    },
    {
      apiVersion: 'discovery.k8s.io/v1',
      kind: 'EndpointSlice',
      metadata: { namespace, name: service, labels: { 'kubernetes.io/service-name': service } },
      addressType: 'IPv4',
      ports: [{ name: 'http', port: endpoints.port }],
      endpoints: endpoints.addresses.map((address) => ({ addresses: [address] })),
    },
  ];
  if (features) {
    const spec = { targetRefs: [{ kind: 'Service', name: service }], ...features };
    items.push({
      apiVersion: 'gateway.networking.k8s.io/v1alpha2',
      kind: 'BackendLBPolicy',
      metadata: { namespace, name: 'orders' },
      spec,
    });
  }
  const site = join(folder, 'site.json');
  writeFileSync(site, JSON.stringify({ apiVersion: 'v1', kind: 'List', items }, null, 2));
  return features ? [site] : [site, POLICY];
}
