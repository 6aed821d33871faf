import { lookup } from 'node:dns/promises';
import { isIP } from 'node:net';
import { constants } from 'node:os';
import { DirectQueues } from './direct-queues.ts';
import { DirectTransport } from './direct-transport.ts';
import * as epoll from './linux/epoll.ts';
import * as tcp from './linux/tcp.ts';
import { dialWithNode } from './node-network.ts';
import { NARROW_READ_BUFFER, READ_BUFFER } from './read-buffer.ts';
import type { DialOptions, Network, Transport } from './transport.ts';

/**
 * In one turn of the event loop, so that a flood of connections does not hold up the open ones. Each may also dial a
 * backend in the next turn, before the budget has freed any descriptor.
 */
const MAX_ACCEPTS = 8;
const ACCEPT_RETRY_MS = 50;
const ABORTED = -constants.errno.ECONNABORTED;

/** While it cannot accept, connections wait in the kernel's queue. It reports only the first failure in a row. */
class Acceptor implements epoll.Watcher {
  #fd: number;
  readonly #onAccept: (transport: Transport) => void;
  readonly #onError: (error: Error) => void;
  #isWaiting = false;
  #isFailing = false;

  constructor(fd: number, onAccept: (transport: Transport) => void, onError: (error: Error) => void) {
    this.#fd = fd;
    this.#onAccept = onAccept;
    this.#onError = onError;
    epoll.watch(fd, this);
  }

  onEvents(): void {
    if (this.#isWaiting) return;
    for (let count = 0; count < MAX_ACCEPTS; count++) {
      const fd = this.#fd < 0 ? tcp.WOULD_BLOCK : tcp.accept(this.#fd);
      if (fd === tcp.WOULD_BLOCK) return void (this.#isFailing = false);
      if (fd === ABORTED) continue;
      if (fd < 0) return this.#fail(tcp.systemError(fd, 'accept'));
      this.#onAccept(new DirectTransport(tcp.acceptedHost(), NARROW_READ_BUFFER.length).open(() => fd));
    }
    this.#isWaiting = true;
    setImmediate(this.#continue);
  }

  close(): void {
    epoll.close(this.#fd);
    this.#fd = -1;
  }

  #fail(error: Error): void {
    this.#isWaiting = true;
    setTimeout(this.#continue, ACCEPT_RETRY_MS).unref();
    if (!this.#isFailing) this.#onError(error);
    this.#isFailing = true;
  }

  readonly #continue = (): void => {
    this.#isWaiting = false;
    this.onEvents();
  };
}

/** As in Node, all interfaces are those of IPv6 and IPv4, or of IPv4 where there is no IPv6. */
function listenOnAll(port: number, reusePort: boolean): number {
  try {
    return tcp.listen('::', port, reusePort);
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code !== 'EAFNOSUPPORT') throw error;
    return tcp.listen('0.0.0.0', port, reusePort);
  }
}

/** node:tls gets a socket that we made, so that the kernel's queues are bounded and counted as for plain TCP. */
function dialTls(options: DialOptions, done: (error?: Error) => void): Transport {
  const { host, port } = options;
  let fd: number;
  try {
    fd = tcp.openFor(host, port);
  } catch {
    // Node meets the same shortage, and reports it.
    return dialWithNode(options, done);
  }
  return dialWithNode(options, done, { fd, queues: new DirectQueues(fd) });
}

/** Linux's sockets, without libuv or Node's streams between them and the codecs. */
export const directNetwork: Network = {
  async listen({ host, port, reusePort }, onAccept, onError) {
    const fd = host ? tcp.listen((await lookup(host)).address, port, reusePort) : listenOnAll(port, reusePort);
    const acceptor = new Acceptor(fd, onAccept, onError);
    return () => acceptor.close();
  },

  dial(options, done) {
    const { host, port, narrow, unref } = options;
    if (!isIP(host)) return dialWithNode(options, done);
    if (options.tls) return dialTls(options, done);
    const { length } = narrow ? NARROW_READ_BUFFER : READ_BUFFER;
    return new DirectTransport(host, length, done).open(() => tcp.connect(host, port), unref);
  },
};
