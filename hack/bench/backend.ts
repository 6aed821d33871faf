import { join } from 'node:path';
import { freePort } from '../../platform/testing/free-port.ts';
import { LocalServer } from '../local-server.ts';
import type { Endpoints } from '../orders-site.ts';
import { pathWith } from '../tool.ts';
import { callGrpc, ENDPOINT_HEADER, FORBIDDEN, get, getHttp2, type RequestHeaders } from './client.ts';
import { ON_LOAD_CORE, usesH2c, type Protocol } from './contender.ts';
import { haproxyCommand } from './contenders/haproxy.ts';

/** What fits in HAProxy's buffer. */
const MAX_HAPROXY_REPLY_BYTES = 8192;

/** What a backend answers. */
export interface Replies {
  readonly protocol?: Protocol;
  /** Of a body, or of an event. */
  readonly replyBytes: number;
  /** Sends the body in chunks of this size. */
  readonly chunkBytes?: number;
  /** Further headers, for small HTTP/1.1 replies. */
  readonly replyHeaders?: Readonly<Record<string, string>>;
  /** Streams of server-sent events. Each event counts as a request. */
  readonly events?: boolean;
}

/** The argument of a program in backends/, as JSON. */
export type BackendSettings = Replies & {
  readonly endpoints: Endpoints;
  /** Its gRPC replies are those of Envoy's `ext_authz` protocol. */
  readonly authorizes?: boolean;
};

export async function loopbackEndpoints(count: number): Promise<Endpoints> {
  const addresses = Array.from({ length: count }, (_, n) => `127.1.${Math.floor(n / 250)}.${(n % 250) + 1}`);
  return { addresses, port: await freePort() };
}

export function startServer(
  url: string,
  command: readonly string[],
  protocol?: Protocol,
  env = process.env,
  credentials?: RequestHeaders,
): Promise<LocalServer> {
  if (credentials) return LocalServer.start(url, command, env, () => get(url, credentials));
  const ask = protocol === 'gRPC' ? callGrpc : getHttp2;
  return LocalServer.start(url, command, env, usesH2c(protocol) ? () => ask(url, {}) : undefined);
}

function programFor({ protocol, replyBytes, chunkBytes, events }: Replies): string | undefined {
  if (events) return 'events.ts';
  if (usesH2c(protocol)) return 'http2.ts';
  return chunkBytes || replyBytes > MAX_HAPROXY_REPLY_BYTES ? 'http1.ts' : undefined;
}

/** Where it can, HAProxy answering by itself. Each backend is cheap enough to share a core with the load. */
export function startBackend(folder: string, endpoints: Endpoints, replies: Replies): Promise<LocalServer> {
  const { addresses, port } = endpoints;
  const { protocol, replyBytes, chunkBytes, replyHeaders } = replies;
  const url = `http://${addresses.at(-1)}:${port}/`;
  const program = programFor(replies);
  if (program) {
    const settings = JSON.stringify({ endpoints, protocol, replyBytes, chunkBytes } satisfies BackendSettings);
    const file = join(import.meta.dirname, 'backends', program);
    return startServer(url, [...ON_LOAD_CORE, process.execPath, file, settings], protocol);
  }
  const headers = Object.entries({ ...replyHeaders, [ENDPOINT_HEADER]: '%[dst]' });
  const fields = headers.map(([name, value]) => `hdr ${name} '${value}'`).join(' ');
  const sections = `
frontend pods
${addresses.map((address) => `  bind ${address}:${port}`).join('\n')}
  http-request return content-type text/plain string ${'x'.repeat(replyBytes)} ${fields}`;
  return startServer(url, [...ON_LOAD_CORE, ...haproxyCommand(folder, sections)]);
}

/** It allows all but `FORBIDDEN`. */
export function startAuthService(
  folder: string,
  endpoints: Endpoints,
  protocol: 'HTTP' | 'GRPC',
): Promise<LocalServer> {
  const address = `${endpoints.addresses[0]}:${endpoints.port}`;
  if (protocol === 'GRPC') {
    const settings: BackendSettings = { endpoints, protocol: 'gRPC', replyBytes: 0, authorizes: true };
    const command = [process.execPath, join(import.meta.dirname, 'backends/http2.ts'), JSON.stringify(settings)];
    return startServer(`http://${address}/`, [...ON_LOAD_CORE, ...command], 'gRPC');
  }
  process.env.PATH = pathWith('haproxy');
  const sections = `
frontend auth
  bind ${address}
  http-request return status 403 if { req.hdr(authorization) ${FORBIDDEN} }
  http-request return status 200`;
  return startServer(`http://${address}/`, [...ON_LOAD_CORE, ...haproxyCommand(folder, sections)]);
}
