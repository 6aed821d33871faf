import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { range } from '../../batches.ts';
import { writeOrdersSite } from '../../orders-site.ts';
import { certificate } from '../certificate.ts';
import { usesTls, type Contender, type Guard, type Site } from '../contender.ts';
import { PLIMSOLL } from '../dist.ts';
import {
  endpointSlice,
  gateway,
  manifest,
  numberedRoute,
  ORDERS,
  policy,
  route,
  service,
  tlsSecret,
  type Manifest,
} from '../objects.ts';

export function runCommand(paths: readonly string[], workers = 1): string[] {
  return [...PLIMSOLL, 'run', ...paths, '--workers', String(workers), '--admin-port', '0', '--metrics-port', '0'];
}

function write({ folder }: Site, name: string, content: object): string {
  writeFileSync(join(folder, name), JSON.stringify(content));
  return join(folder, name);
}

function gatewayOf({ port, protocol }: Site): Manifest[] {
  if (!usesTls(protocol)) return [gateway({ port, protocol: protocol === 'TCP' ? 'TCP' : 'HTTP' })];
  const tls = { certificateRefs: [{ name: 'shop' }] };
  return [tlsSecret('shop', certificate()), gateway({ port, protocol: 'HTTPS', tls })];
}

function guardedRoute({ spec, objects = [] }: Guard): Manifest[] {
  const filters = [
    { type: 'ExtensionRef', extensionRef: { group: 'plimsoll.dev', kind: 'RouteFilter', name: 'guard' } },
  ];
  const filter = manifest('plimsoll.dev/v1alpha1', 'RouteFilter', 'guard', { spec });
  return [route('orders', ORDERS, { rule: { filters } }), filter, ...objects];
}

function routesOf({ protocol, pathPatterns, guard }: Site): Manifest[] {
  if (guard) return guardedRoute(guard);
  const kind = protocol === 'TCP' ? 'TCPRoute' : protocol === 'gRPC' ? 'GRPCRoute' : 'HTTPRoute';
  if (!pathPatterns) return [route('orders', ORDERS, { kind })];
  return pathPatterns.map((value, n) =>
    route(`pattern-${n}`, ORDERS, { rule: { matches: [{ path: { type: 'RegularExpression', value } }] } }),
  );
}

/** A Gateway and its routes to the orders Service, under examples/orders-policy.yaml. */
export function objectsOf(site: Site): Manifest[] {
  return [
    ...gatewayOf(site),
    ...routesOf(site),
    service(ORDERS, site.protocol === 'h2c' ? 'kubernetes.io/h2c' : undefined),
    endpointSlice(ORDERS, site.endpoints),
    policy(ORDERS, 'orders-session', site.maxLoadPercent),
  ];
}

/** Serves the site over plain HTTP, under a policy with these features. */
export function plimsollCommand({ folder, port, endpoints }: Site, features?: object): string[] {
  return runCommand(writeOrdersSite(folder, port, endpoints, features));
}

/** With numbered `routes` to the same Service beside the site's own, and `config` as its `dataplane.config`. */
export function plimsollWith(name: string, { routes = 0, workers = 1, config = {} } = {}): Contender {
  const configure = (site: Site): string[] => {
    const items = [...objectsOf(site), ...range(routes, (n) => numberedRoute(n, ORDERS))];
    const objects = write(site, 'objects.json', { apiVersion: 'v1', kind: 'List', items });
    return [...runCommand([objects], workers), '--config', write(site, 'config.json', { dataplane: { config } })];
  };
  return { name, tools: [], configure };
}

export const plimsoll = plimsollWith('Plimsoll');
