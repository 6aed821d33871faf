// What the pods do: mostly answer, and now and then hang, reset or cut their reply.
import type { Socket } from 'node:net';
import type { SeededRandom } from '../seeded-random.ts';
import type { PodHandlers, PodRequest, PodResponse } from '../pod.ts';
import { bodyOf, type Audit } from './audit.ts';

/** Longer than the rules' timeouts. */
const HANG_MS = 900;
const LIMITED_WORK_MS = 30;
const FAULT_ODDS = 40;

function reset(request: PodRequest): void {
  if ('stream' in request) request.stream.destroy(new Error('reset'));
  else if (!request.socket.destroyed) request.socket.resetAndDestroy();
}

/** Node ends a stream that was reset as it does any other. */
function looksWhole(request: PodRequest): boolean {
  return 'stream' in request ? !request.stream.closed : request.complete;
}

export class FaultInjector implements PodHandlers {
  readonly #service: string;
  readonly #audit: Audit;
  readonly #random: SeededRandom;

  constructor(service: string, audit: Audit, random: SeededRandom) {
    this.#service = service;
    this.#audit = audit;
    this.#random = random;
  }

  readonly onRequest = (request: PodRequest, response: PodResponse): void => {
    const id = String(request.headers['x-id']);
    const cameAt = this.#audit.now();
    if (request.method === 'POST') this.#audit.onPost(`${this.#service} ${id}`);
    if (this.#injects('pod resets')) return reset(request);
    if (this.#injects('pod hangs')) return void setTimeout(reset, HANG_MS, request);
    // A rule that lists a status repeats whatever gets it, a POST too.
    if (request.method !== 'POST' && this.#injects('pod 503s')) return void response.writeHead(503).end();
    const reply = (): void => this.#reply(request, response, cameAt);
    const isEarly = this.#service === 'calls' || this.#injects('early replies');
    const chunks: Buffer[] = [];
    request.on('data', (chunk: Buffer) => chunks.push(chunk));
    request.on('end', () => {
      if (!looksWhole(request)) return;
      const [body, bytes] = [Buffer.concat(chunks), Number(request.headers['x-sent'])];
      if (!body.equals(bodyOf(id, bytes)))
        this.#audit.report('badRequest', `${this.#service} ${id}: ${body.length} of ${bytes} bytes`);
      if (!isEarly) setTimeout(reply, this.#service === 'limited' ? LIMITED_WORK_MS : 0);
    });
    if (isEarly) reply();
  };

  /** Echoes. A fault is a reset, since an orderly end in mid-stream is nothing that a proxy could tell from any other. */
  readonly onStream = (socket: Socket): void => {
    const cut = (): unknown => socket.destroyed || socket.writableEnded || socket.resetAndDestroy();
    if (this.#injects('pod hangs')) setTimeout(cut, HANG_MS);
    else if (this.#injects('pod resets'))
      // A client may leave before its first byte, and the proxy keeps a half-closed stream until the pod ends it.
      socket.once('data', (chunk: Buffer) => socket.write(chunk.subarray(0, 5), cut)).once('end', cut);
    else socket.pipe(socket);
  };

  readonly onDatagram = (datagram: Buffer): Buffer | undefined => (this.#injects('pod hangs') ? undefined : datagram);

  #reply(request: PodRequest, response: PodResponse, cameAt: number): void {
    const id = String(request.headers['x-id']);
    const body = bodyOf(id, Number(request.headers['x-wanted']));
    const isCall = this.#service === 'calls';
    response.writeHead(200, {
      'x-id': id,
      'x-service': this.#service,
      'x-span': `${cameAt} ${this.#audit.now()}`,
      ...(isCall && { 'content-type': 'application/grpc' }),
      ...(request.headers['x-framing'] === 'length' && { 'content-length': body.length }),
    });
    if (isCall) response.addTrailers({ 'grpc-status': '0' });
    const half = body.length >> 1;
    response.write(body.subarray(0, half));
    if (this.#injects('replies cut by a pod')) setTimeout(reset, this.#random.below(5), request);
    else setTimeout(() => response.end(body.subarray(half)), this.#random.below(isCall ? 100 : 3));
  }

  #injects(fault: string): boolean {
    const injects = this.#audit.injectsFaults && this.#random.oneIn(FAULT_ODDS);
    if (injects) this.#audit.count(fault);
    return injects;
  }
}
