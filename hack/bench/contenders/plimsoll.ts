import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { range } from '../../batches.ts';
import { writeOrdersSite } from '../../orders-site.ts';
import { certificate } from '../certificate.ts';
import { usesTls, type Contender, type Site } from '../contender.ts';
import { PLIMSOLL } from '../dist.ts';
import { backend, gateway, numberedRoute, ORDERS, route, tlsSecret, type Manifest } from '../objects.ts';

function run(paths: readonly string[], workers = 1): string[] {
  return [...PLIMSOLL, 'run', ...paths, '--workers', String(workers), '--admin-port', '0', '--metrics-port', '0'];
}

function write({ folder }: Site, items: readonly Manifest[]): string {
  const file = join(folder, 'objects.json');
  writeFileSync(file, JSON.stringify({ apiVersion: 'v1', kind: 'List', items }));
  return file;
}

function frontOf({ port, protocol }: Site): Manifest[] {
  if (protocol === 'TCP') return [gateway({ port, protocol }), route('orders', ORDERS, { kind: 'TCPRoute' })];
  if (!usesTls(protocol)) return [gateway({ port }), route('orders', ORDERS, { kind: 'GRPCRoute' })];
  return [
    tlsSecret('shop', certificate()),
    gateway({ port, protocol: 'HTTPS', tls: { certificateRefs: [{ name: 'shop' }] } }),
    route('orders', ORDERS, {}),
  ];
}

/** Serves the site over plain HTTP. */
export function plimsollCommand({ folder, port, endpoints }: Site, policy?: object): string[] {
  return run(writeOrdersSite(folder, port, endpoints, policy));
}

export const plimsoll: Contender = {
  name: 'Plimsoll',
  tools: [],
  configure: (site) =>
    (site.protocol ?? 'HTTP') === 'HTTP'
      ? plimsollCommand(site)
      : run([write(site, [...frontOf(site), ...backend(ORDERS, site.endpoints)])]),
};

/** Over plain HTTP, with numbered `routes` to the same Service beside the site's own. */
export function plimsollWith(name: string, { routes = 0, workers = 1 } = {}): Contender {
  const configure = (site: Site): string[] => {
    const numbered = range(routes, (n) => numberedRoute(n, ORDERS));
    return run([...writeOrdersSite(site.folder, site.port, site.endpoints), write(site, numbered)], workers);
  };
  return { name, tools: [], configure };
}
