import { connect, type OnReadOpts, type Socket } from 'node:net';
import { connect as connectTls } from 'node:tls';
import { isShortage } from '../../platform/shortage.ts';
import type { Endpoint } from '../balancing/endpoint.ts';
import { DOWN, SUSPECT } from '../balancing/ledger.ts';
import { TCP_KEEPALIVE_MS } from '../http1/limits.ts';
import { NARROW_READ_BUFFER } from '../read-buffer.ts';
import type { TlsProfile } from './backend-tls.ts';
import { CONNECT_TIMEOUT_MS, HANDSHAKE_TIMEOUT_MS } from './connecting.ts';

/** `handshake`: it accepted, but TLS failed. That is a fault of configuration, which another endpoint would share. */
export type DialFailure = 'unreachable' | 'handshake';

export interface DialOptions {
  readonly tls?: TlsProfile | undefined;
  readonly alpn?: 'h2' | 'http/1.1';
  readonly onread?: OnReadOpts;
}

/** A reader that is slow holds one whole read. So only this many sockets of a thread make wide ones. */
export const MAX_WIDE_READERS = 128;

function open({ address: host, port }: Endpoint, { tls, alpn, onread }: DialOptions): Socket {
  const options = { host, port, allowHalfOpen: true, ...(onread && { onread }) };
  const socket = tls ? connectTls({ ...options, ...tls.options, ALPNProtocols: alpn && [alpn] }) : connect(options);
  return socket.setNoDelay().setKeepAlive(true, TCP_KEEPALIVE_MS);
}

/** Opens the connections of every protocol. A failure to connect is what makes an endpoint unhealthy. */
export class Dialler {
  readonly #onUnhealthy: (slot: number) => void;
  readonly #onWarning: (message: string) => void;
  #openSockets = 0;

  constructor(onUnhealthy: (slot: number) => void, onWarning: (message: string) => void) {
    this.#onUnhealthy = onUnhealthy;
    this.#onWarning = onWarning;
  }

  /**
   * `done` is called once, later: without a failure when the socket is ready, or with one when it has been destroyed.
   * It is not called if the caller destroys the socket first. The socket allows half-close, and never throws an error.
   */
  dial(endpoint: Endpoint, options: DialOptions, done: (failure?: DialFailure) => void): Socket {
    const { tls, onread } = options;
    const narrowed = ++this.#openSockets > MAX_WIDE_READERS && onread && { ...onread, buffer: NARROW_READ_BUFFER };
    const socket = open(endpoint, narrowed ? { ...options, onread: narrowed } : options);
    socket.on('close', () => this.#openSockets--);
    let stage: DialFailure | 'settled' = 'unreachable';
    let timer: NodeJS.Timeout;

    const settle = (): void => {
      stage = 'settled';
      clearTimeout(timer);
    };
    const fail = (error?: Error): void => {
      const failure = stage;
      if (failure === 'settled') return;
      settle();
      socket.destroy();
      if (failure === 'unreachable') this.#markUnhealthy(endpoint, error);
      else this.#explain(endpoint, tls!, error);
      done(failure);
    };
    const limitStage = (limited: DialFailure, timeoutMs: number): void => {
      stage = limited;
      clearTimeout(timer);
      // A busy thread runs its timers before it learns of connections made meanwhile, so let it look once more.
      timer = setTimeout(() => setImmediate(() => stage === limited && !socket.destroyed && fail()), timeoutMs);
    };

    limitStage('unreachable', CONNECT_TIMEOUT_MS);
    if (tls) socket.once('connect', () => limitStage('handshake', HANDSHAKE_TIMEOUT_MS));
    socket.once(tls ? 'secureConnect' : 'connect', () => {
      settle();
      done();
    });
    return socket.on('error', fail).on('close', settle);
  }

  /** Without an error, it timed out. Only a refusal proves that nothing listens there. */
  #markUnhealthy({ gone, ledger, slot }: Endpoint, error: NodeJS.ErrnoException | undefined): void {
    if (gone || isShortage(error)) return;
    if (ledger.raise(slot, error?.code === 'ECONNREFUSED' ? DOWN : SUSPECT)) this.#onUnhealthy(slot);
  }

  #explain({ name, cluster }: Endpoint, tls: TlsProfile, error: NodeJS.ErrnoException | undefined): void {
    if (tls.reported.has(error?.code)) return;
    tls.reported.add(error?.code);
    const cause = tls.fault ?? error?.message.trim() ?? 'the handshake took too long';
    this.#onWarning(`TLS to ${name} of ${cluster.spec.name} failed: ${cause}`);
  }
}
