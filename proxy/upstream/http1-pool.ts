import type { Endpoint } from '../balancing/endpoint.ts';
import { ClientConnection, type ConnectionOwner } from '../http1/client-connection.ts';
import type { TlsProfile } from './backend-tls.ts';
import type { DialFailure, Dialler } from './dial.ts';
import { MAX_IDLE_MS, type ConnectionUser, type Pool } from './endpoint-pool.ts';

/** We stop using a connection this long before the backend said that it would close it. */
const KEEP_ALIVE_MARGIN_MS = 1000;

export class Http1Pool implements Pool, ConnectionOwner {
  readonly http2 = false;
  readonly busy = false;
  readonly tls: TlsProfile | undefined;
  retired = false;
  readonly #endpoint: Endpoint;
  readonly #dialler: Dialler;
  /** The most recently used is last and is taken first, so that surplus ones age out. */
  #idle: ClientConnection[] = [];
  /** A clock that ticks with the sweeps, so that no request has to read the real one. */
  #sweptAt = performance.now();

  constructor(endpoint: Endpoint, tls: TlsProfile | undefined, dialler: Dialler) {
    this.tls = tls;
    this.#endpoint = endpoint;
    this.#dialler = dialler;
  }

  takeIdle(): ClientConnection | undefined {
    return this.#idle.pop();
  }

  connect(user: ConnectionUser): void {
    const onDialled = (failure?: DialFailure): void => {
      if (failure) return user.onNoConnection(failure);
      connection.start();
      if (!user.onConnection(connection)) this.onIdle(connection);
    };
    const connection = new ClientConnection(
      (onread) => this.#dialler.dial(this.#endpoint, { tls: this.tls, alpn: 'http/1.1', onread }, onDialled),
      this,
    );
  }

  onIdle(connection: ClientConnection): void {
    connection.idleSince = this.#sweptAt;
    if (this.retired || this.#endpoint.gone) connection.destroy();
    else this.#idle.push(connection);
  }

  onClosed(connection: ClientConnection): void {
    const index = this.#idle.indexOf(connection);
    if (index >= 0) this.#idle.splice(index, 1);
  }

  sweep(now: number): void {
    this.#sweptAt = now;
    const isStale = ({ idleSince, keepAliveMs = Infinity }: ClientConnection): boolean =>
      now - idleSince > Math.min(MAX_IDLE_MS, keepAliveMs - KEEP_ALIVE_MARGIN_MS);
    for (const connection of this.#idle.filter(isStale)) connection.destroy();
    this.#idle = this.#idle.filter((connection) => !isStale(connection));
  }

  retire(): void {
    this.retired = true;
    for (const connection of this.#idle.splice(0)) connection.destroy();
  }
}
