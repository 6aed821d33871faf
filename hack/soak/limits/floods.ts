// Many connections, each within its own limits, that together would take more memory than the proxy has.
import { once } from 'node:events';
import type { ClientHttp2Stream, OutgoingHttpHeaders } from 'node:http2';
import type { Socket } from 'node:net';
import { setTimeout as sleep } from 'node:timers/promises';
import { MAX_CONCURRENT_STREAMS } from '../../../proxy/http2/limits.ts';
import { inParallel, range } from '../../batches.ts';
import { whole } from '../../bench/report.ts';
import { answerTo, closeOf, dial, dialTls, headOf, http2Over, upgradeOf } from '../dial.ts';
import { comesTrue, inMb, Outcome } from '../outcome.ts';
import { startPlainSite } from '../plain-site.ts';
import { ignore } from '../pod.ts';
import { MB, POD_BYTES, type Terms } from '../subject.ts';

export interface Flood {
  readonly name: string;
  readonly connections: number;
  /** Resolves when the connection has done its part, or is closed. */
  readonly open: () => Promise<Socket>;
  /** Real users may need this much, so none may be turned away. */
  readonly fits?: true;
}

const OK = headOf('GET', '/http/ok');
const UPLOAD = Buffer.alloc(MB);
const LARGE_HEAD = headOf('GET', '/http', `cookie: a=${'x'.repeat(63_000)}`);
const CRUMBS = headOf('POST', '/http', 'transfer-encoding: chunked') + '1\r\nx\r\n'.repeat(60_000);

async function used(socket: Socket, request: string): Promise<Socket> {
  await answerTo(socket, request);
  return socket;
}

function sending(text: string): Promise<Socket> {
  const socket = dial('HTTP').resume();
  return new Promise((resolve) => socket.write(text, () => resolve(socket)));
}

async function withStreams(
  socket: Socket,
  count: number,
  headers: OutgoingHttpHeaders,
  use: (stream: ClientHttp2Stream) => unknown = ignore,
): Promise<Socket> {
  const session = http2Over(socket);
  const closed = closeOf(session);
  await Promise.race([once(session, 'remoteSettings').catch(ignore), closed]);
  if (session.destroyed || session.closed) return socket;
  range(count, () => use(session.request(headers).on('error', ignore)));
  await Promise.race([new Promise((resolve) => session.ping(resolve)), closed, sleep(1000)]);
  return socket;
}

const full = (headers: OutgoingHttpHeaders, use?: (stream: ClientHttp2Stream) => unknown) => (): Promise<Socket> =>
  withStreams(dial('HTTP'), MAX_CONCURRENT_STREAMS, headers, use);

export const FLOODS = {
  webSockets: {
    name: 'with a WebSocket each',
    connections: 9000,
    fits: true,
    open: () => used(dial('HTTP'), upgradeOf('/http')),
  },
  calls: { name: 'of 256 quiet streams each', connections: 80, fits: true, open: full({ ':path': '/h2c/events' }) },
  moreCalls: { name: 'of 256 quiet streams each', connections: 200, open: full({ ':path': '/h2c/events' }) },
  crumbs: { name: 'with bodies in chunks of a byte', connections: 100, fits: true, open: () => sending(CRUMBS) },
  idleTls: { name: 'idle, with TLS', connections: 15_000, open: () => used(dialTls('http/1.1'), OK) },
  idleHttp2: {
    name: 'idle, with TLS and HTTP/2',
    connections: 10_000,
    open: () => withStreams(dialTls('h2'), 1, { ':path': '/h2c/ok' }, (stream) => stream.resume()),
  },
  halfHeads: { name: 'with unfinished heads', connections: 18_000, open: () => sending(LARGE_HEAD.slice(0, -2)) },
  heads: { name: 'with large heads, unanswered', connections: 8000, open: () => sending(LARGE_HEAD) },
  compressedHeads: {
    name: 'of 256 large, compressed heads each',
    connections: 80,
    open: full({ ':path': '/h2c', a: range(25, () => 'x'.repeat(2400)) }),
  },
  uploads: {
    name: 'of 256 uploads each, which the pod does not read',
    connections: 30,
    open: full({ ':method': 'POST', ':path': '/h2c' }, (stream) => stream.write(UPLOAD)),
  },
  downloads: { name: 'of 256 downloads each, unread', connections: 30, open: full({ ':path': '/h2c/large' }) },
} satisfies Record<string, Flood>;

interface Aftermath {
  readonly peakBytes: number;
  readonly kept: number;
  readonly refused: number;
  readonly warned: boolean;
  readonly servesAgain: boolean;
  /** A WebSocket that was open before the flood still is. */
  readonly spared: boolean;
}

export async function tryFlood(terms: Terms, { connections, open, fits }: Flood, settleMs: number): Promise<Aftermath> {
  await using running = new AsyncDisposableStack();
  const subject = await startPlainSite(running, terms);
  const bystander = await used(dial('HTTP'), upgradeOf('/http'));
  const sockets = await inParallel(range(connections, Number), 32, open);
  const isShort = (): boolean => subject.log.includes('short of memory');
  await sleep(settleMs);
  const lostAny = (): boolean => sockets.some((socket) => socket.destroyed);
  if (!fits) await comesTrue(() => isShort() && lostAny(), 20_000);
  const peakBytes = subject.peakResidentBytes;
  const kept = sockets.filter((socket) => !socket.destroyed).length;
  const refused = (await subject.metrics())('rejections_total.*no_memory').reduce((a, b) => a + b, 0);
  for (const socket of sockets) if (!socket.destroyed) socket.end().destroy();
  const servesAgain = await comesTrue(async () => (await answerTo(dial('HTTP').unref(), OK)).includes(' 200'), 20_000);
  const spared = (await answerTo(bystander, 'still here')) === 'still here';
  bystander.destroy();
  return { peakBytes, kept, refused, warned: isShort(), servesAgain, spared };
}

export async function floods(terms: Terms): Promise<Outcome> {
  const outcome = new Outcome();
  for (const flood of Object.values<Flood>(FLOODS)) {
    const title = `${whole(flood.connections)} connections ${flood.name}`;
    console.error(`${title}…`);
    const { peakBytes, kept, refused, warned, servesAgain, spared } = await tryFlood(terms, flood, 4000);
    const isRight = flood.fits ? kept === flood.connections && refused === 0 : warned;
    const troubles = [!servesAgain && 'serves no more', !spared && 'cut a quiet WebSocket'].filter(Boolean);
    outcome.check(
      title,
      peakBytes < POD_BYTES && isRight && troubles.length === 0,
      [`at most ${inMb(peakBytes)}`, `${whole(kept)} kept`, `${whole(refused)} refused`, ...troubles].join(', '),
    );
  }
  return outcome;
}
