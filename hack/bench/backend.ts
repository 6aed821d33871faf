import { freePort, LocalServer } from '../local-server.ts';
import type { Endpoints } from '../orders-site.ts';
import { ON_LOAD_CORE } from './contender.ts';
import { haproxyCommand } from './contenders/haproxy.ts';

/** The response header that names the endpoint which answered. */
export const ENDPOINT_HEADER = 'x-endpoint';

export async function loopbackEndpoints(count: number): Promise<Endpoints> {
  const addresses = Array.from({ length: count }, (_, n) => `127.1.${Math.floor(n / 250)}.${(n % 250) + 1}`);
  return { addresses, port: await freePort() };
}

/** HAProxy answering by itself: cheap enough to share a core with the load. */
export function startBackend(folder: string, { addresses, port }: Endpoints, replyBytes: number): Promise<LocalServer> {
  const sections = `
frontend pods
${addresses.map((address) => `  bind ${address}:${port}`).join('\n')}
  http-request return content-type text/plain string ${'x'.repeat(replyBytes)} hdr ${ENDPOINT_HEADER} %[dst]`;
  return LocalServer.start(`http://${addresses[0]}:${port}/`, [...ON_LOAD_CORE, ...haproxyCommand(folder, sections)]);
}
