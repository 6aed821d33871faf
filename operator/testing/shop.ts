// The objects of a small application, as the API server would hold them.
import { CONTROLLER_NAME } from '../translate/translation.ts';

const GROUP = 'gateway.networking.k8s.io';

export const gatewayClass = { metadata: { name: 'plimsoll' }, spec: { controllerName: CONTROLLER_NAME } };

export function gateway(namespace = 'shop', certificate?: string) {
  const allowedRoutes = { namespaces: { from: 'Same' } };
  const tls = { mode: 'Terminate', certificateRefs: [{ group: '', kind: 'Secret', name: certificate }] };
  const listeners: object[] = [{ name: 'http', port: 80, protocol: 'HTTP', allowedRoutes }];
  if (certificate) listeners.push({ name: 'https', port: 443, protocol: 'HTTPS', allowedRoutes, tls });
  return { metadata: { namespace, name: 'edge' }, spec: { gatewayClassName: 'plimsoll', listeners } };
}

export function route(name, parent = 'edge') {
  const rule = {
    matches: [{ path: { type: 'PathPrefix', value: `/${name}` } }],
    backendRefs: [{ group: '', kind: 'Service', name: 'orders', port: 80, weight: 1 }],
  };
  const parentRefs = [{ group: GROUP, kind: 'Gateway', name: parent }];
  return { metadata: { namespace: 'shop', name }, spec: { parentRefs, rules: [rule] } };
}

export const service = {
  metadata: { namespace: 'shop', name: 'orders' },
  spec: { type: 'ClusterIP', ports: [{ name: 'http', port: 80, protocol: 'TCP' }] },
};

export function slice(...addresses: string[]) {
  return {
    metadata: { namespace: 'shop', name: 'orders-1', labels: { 'kubernetes.io/service-name': 'orders' } },
    addressType: 'IPv4',
    ports: [{ name: 'http', port: 8080, protocol: 'TCP' }],
    endpoints: addresses.map((address) => ({ addresses: [address], conditions: { ready: true } })),
  };
}

export function policy(maxInflightRequests: number, name = 'limit') {
  const targetRefs = [{ group: '', kind: 'Service', name: 'orders' }];
  return { metadata: { namespace: 'shop', name }, spec: { targetRefs, circuitBreaker: { maxInflightRequests } } };
}

export function tlsSecret(namespace, name, { cert, key }) {
  return {
    metadata: { namespace, name },
    type: 'kubernetes.io/tls',
    data: { 'tls.crt': btoa(cert), 'tls.key': btoa(key) },
  };
}

/** One Gateway, with one route to one Service. */
export function stock(api) {
  api.put('gatewayclasses', gatewayClass);
  api.put('namespaces', { metadata: { name: 'shop' } });
  api.put('gateways', gateway());
  api.put('services', service);
  api.put('endpointslices', slice('10.0.0.1'));
  api.put('httproutes', route('orders'));
}
