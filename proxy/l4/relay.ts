import type { Socket } from 'node:net';
import { TCP_HALF_CLOSED_TIMEOUT_MS, TCP_IDLE_TIMEOUT_MS } from './limits.ts';

/** One of a relay's two connections. */
export interface Side {
  readonly socket: Socket;
  /** The TCP socket, which alone can send a reset: `socket` itself, or the one under it if that is known. */
  readonly transport: Socket | undefined;
}

const MAX_HELD_BYTES = 16 * 1024;

let corked: Socket[] = [];

function uncorkAll(): void {
  const sockets = corked;
  corked = [];
  for (const socket of sockets) socket.uncork();
}

/** Small writes wait until this turn's reading is done, so that a peer is woken once for many of them. */
function writeBatched(socket: Socket, chunk: Buffer): boolean {
  if (chunk.length > MAX_HELD_BYTES) socket.uncork();
  else if (socket.writableCorked === 0) {
    socket.cork();
    if (corked.push(socket) === 1) setImmediate(uncorkAll);
  }
  return socket.write(chunk);
}

function reset({ socket, transport }: Side): void {
  socket.uncork();
  // The kernel cannot be asked for a reset while it is being asked for a FIN. By then it has all the data.
  const isShuttingDown = socket.writableEnded && !socket.writableFinished && socket.writableLength === 0;
  if (!socket.destroyed && !isShuttingDown) transport?.resetAndDestroy();
  socket.destroy();
}

/** An empty write fails on a connection that was reset. */
function canProbe({ socket, transport }: Side): boolean {
  return socket === transport && socket.writable && socket.writableLength === 0;
}

/** Copies bytes both ways. Each direction ends by itself, and a connection that breaks resets the other. */
export class Relay {
  readonly #sides: readonly Side[];
  readonly #onClosed: () => void;
  #open = 2;
  #isActive = true;
  #activeAt = 0;

  /** Both sides are open. `onClosed` is called once, when both have closed. */
  constructor(client: Side, backend: Side, onClosed: () => void) {
    this.#sides = [client, backend];
    this.#onClosed = onClosed;
    this.#forward(client, backend);
    this.#forward(backend, client);
  }

  sweep(nowMs: number): void {
    if (this.#isActive) this.#activeAt = nowMs;
    this.#isActive = false;
    let timeoutMs = TCP_IDLE_TIMEOUT_MS;
    for (const side of this.#sides) {
      if (side.socket.readableEnded) timeoutMs = TCP_HALF_CLOSED_TIMEOUT_MS;
      // A socket that is not being read reports no reset.
      if ((side.socket.readableEnded || side.socket.isPaused()) && canProbe(side)) side.socket.write('');
    }
    if (nowMs - this.#activeAt >= timeoutMs) this.destroy();
  }

  destroy(): void {
    this.#sides.forEach(reset);
  }

  #forward(from: Side, to: Side): void {
    const [source, sink] = [from.socket, to.socket];
    const endUnlessReset = (error?: Error | null): void => {
      if (!error) sink.end();
    };
    const onEnd = (): void => {
      this.#isActive = true;
      source.uncork();
      // Node reports a reset that closely follows data as an ordinary end.
      if (canProbe(from)) source.write('', endUnlessReset);
      else sink.end();
    };
    source.on('data', (chunk: Buffer) => {
      this.#isActive = true;
      if (!sink.destroyed && !writeBatched(sink, chunk)) source.pause();
    });
    sink.on('drain', () => source.resume());
    source.on('error', (error: NodeJS.ErrnoException) => {
      // It said all that it had to say and closed, and only then got more. What it said is still to be delivered.
      if (source.readableEnded && error.code === 'EPIPE') sink.destroySoon();
      else reset(to);
    });
    source.on('close', () => {
      if (!source.readableEnded) reset(to);
      if (--this.#open === 0) this.#onClosed();
    });
    if (source.readableEnded) onEnd();
    else source.on('end', onEnd).resume();
  }
}
