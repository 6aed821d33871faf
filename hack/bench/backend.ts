import { join } from 'node:path';
import { freePort, LocalServer } from '../local-server.ts';
import type { Endpoints } from '../orders-site.ts';
import { callGrpc, ENDPOINT_HEADER } from './client.ts';
import { ON_LOAD_CORE, type Protocol } from './contender.ts';
import { haproxyCommand } from './contenders/haproxy.ts';

/** What fits in HAProxy's buffer. */
const MAX_HAPROXY_REPLY_BYTES = 8192;

export async function loopbackEndpoints(count: number): Promise<Endpoints> {
  const addresses = Array.from({ length: count }, (_, n) => `127.1.${Math.floor(n / 250)}.${(n % 250) + 1}`);
  return { addresses, port: await freePort() };
}

export function startServer(
  url: string,
  command: readonly string[],
  protocol?: Protocol,
  env = process.env,
): Promise<LocalServer> {
  return LocalServer.start(url, command, env, protocol === 'gRPC' ? () => callGrpc(url, {}) : undefined);
}

/** Where it can, HAProxy answering by itself: cheap enough to share a core with the load. */
export function startBackend(
  folder: string,
  { addresses, port }: Endpoints,
  replyBytes: number,
  protocol: Protocol = 'HTTP',
): Promise<LocalServer> {
  const url = `http://${addresses.at(-1)}:${port}/`;
  if (protocol === 'gRPC' || replyBytes > MAX_HAPROXY_REPLY_BYTES) {
    const args = [join(import.meta.dirname, 'node-backend.ts'), protocol, replyBytes, port, ...addresses];
    return startServer(url, [...ON_LOAD_CORE, process.execPath, ...args.map(String)], protocol);
  }
  const sections = `
frontend pods
${addresses.map((address) => `  bind ${address}:${port}`).join('\n')}
  http-request return content-type text/plain string ${'x'.repeat(replyBytes)} hdr ${ENDPOINT_HEADER} %[dst]`;
  return startServer(url, [...ON_LOAD_CORE, ...haproxyCommand(folder, sections)]);
}
