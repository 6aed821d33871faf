import assert from 'node:assert/strict';
import { once } from 'node:events';
import { connect, type Socket } from 'node:net';
import { setTimeout as sleep } from 'node:timers/promises';
import { inParallel, range } from '../../batches.ts';
import type { LocalServer } from '../../local-server.ts';
import { loopbackEndpoints } from '../backend.ts';
import { get } from '../client.ts';
import type { Schedule } from '../efficiency.ts';
import { applyLoad, requestText } from '../load.ts';
import { addressOf, fleet } from '../objects.ts';
import { REPLY_BYTES, startReplica } from '../replica.ts';
import { markdownTable } from '../report.ts';
import { oneSession } from '../sessions.ts';

const ROUTES = 5000;
const CONNECTIONS = 10_000;
const SETTLE_MS = 1000;

/** All that is resident, and the part that no file backs. */
async function residentBytes(proxy: LocalServer): Promise<number[]> {
  await sleep(SETTLE_MS);
  assert(proxy.running, `the proxy has died:\n${proxy.output}`);
  return ['VmRSS', 'RssAnon'].map((field) => proxy.memoryBytes(field));
}

function row(name: string, bytes: readonly number[], unit: 'MB' | 'kB' = 'MB'): string[] {
  return [name, ...bytes.map((count) => `${(count / { MB: 1e6, kB: 1e3 }[unit]).toFixed(1)} ${unit}`)];
}

async function usedConnection(url: string): Promise<Socket> {
  const socket = connect(Number(new URL(url).port), '127.0.0.1').on('error', () => {});
  socket.write(requestText(url, { 'x-tenant-id': 'acme' }));
  assert.match(String(await once(socket, 'data')), /^HTTP\/1.1 200/);
  return socket;
}

async function withOneRoute(seconds: number): Promise<string[][]> {
  await using running = new AsyncDisposableStack();
  const { proxy } = await startReplica(running, await loopbackEndpoints(4));
  const { url } = proxy;
  const idle = await residentBytes(proxy);
  // Load first, so that compiled code and a grown young generation are not put down to the connections.
  await applyLoad({ url, requests: [await oneSession(url)], connections: 64, replyBytes: REPLY_BYTES, seconds });
  const warm = await residentBytes(proxy);
  const sockets = await inParallel(
    range(CONNECTIONS, () => url),
    32,
    usedConnection,
  );
  const each = (await residentBytes(proxy)).map((bytes, index) => (bytes - warm[index]!) / CONNECTIONS);
  assert(
    sockets.every(({ readyState }) => readyState === 'open'),
    'idle connections were closed',
  );
  for (const socket of sockets) socket.resetAndDestroy();
  return [row('Idle', idle), row('After the headline load', warm), row('Each idle connection', each, 'kB')];
}

async function withManyRoutes(): Promise<string[]> {
  await using running = new AsyncDisposableStack();
  const endpoints = await loopbackEndpoints(4);
  const { proxy } = await startReplica(running, endpoints, fleet(ROUTES, endpoints));
  const { headers } = await get(proxy.url, addressOf(ROUTES - 1));
  assert.match(String(headers['set-cookie']), /^service-/, 'the last route is not served');
  return row('Idle, with 5,000 routes and 1,000 policies', await residentBytes(proxy));
}

export async function memory({ seconds }: Schedule): Promise<string> {
  return markdownTable(['Proxy', 'Resident', 'Anonymous'], [...(await withOneRoute(seconds)), await withManyRoutes()]);
}
