import type { Endpoint } from '../balancing/endpoint.ts';
import { DOWN, SUSPECT } from '../balancing/ledger.ts';
import type { UpstreamConnection } from '../exchange.ts';
import { ClientConnection, type ConnectionOwner } from '../http1/client-connection.ts';
import { CONNECT_TIMEOUT_MS, isOurOwnFault } from './connecting.ts';

const MAX_IDLE_MS = 30_000;
/** We stop using a connection this long before the backend said that it would close it. */
const KEEP_ALIVE_MARGIN_MS = 1000;

/** `handshake`: it accepted, but TLS failed. That is a fault of configuration, which another endpoint would share. */
export type ConnectFailure = 'unreachable' | 'handshake';

export interface ConnectionUser {
  /** `false`: it no longer wants the connection. */
  onConnection(connection: UpstreamConnection): boolean;
  onNoConnection(failure: ConnectFailure): void;
}

/** One worker's connections to one endpoint. A failure to connect is what makes the endpoint unhealthy. */
export class Pool implements ConnectionOwner {
  readonly #endpoint: Endpoint;
  readonly #pools: Pools;
  /** The most recently used is last and is taken first, so that surplus ones age out. */
  #idle: ClientConnection[] = [];
  readonly #connecting = new Map<ClientConnection, { user: ConnectionUser; timer: NodeJS.Timeout }>();

  constructor(endpoint: Endpoint, pools: Pools) {
    this.#endpoint = endpoint;
    this.#pools = pools;
  }

  takeIdle(): ClientConnection | undefined {
    return this.#idle.pop();
  }

  connect(user: ConnectionUser): void {
    const connection = ClientConnection.connect(this.#endpoint, this);
    // A busy thread runs its timers before it learns of connections made meanwhile, so let it look once more.
    const timer = setTimeout(() => setImmediate(() => this.#fail(connection, undefined)), CONNECT_TIMEOUT_MS);
    this.#connecting.set(connection, { user, timer });
  }

  onConnected(connection: ClientConnection): void {
    if (!this.#settle(connection)?.onConnection(connection)) this.onIdle(connection);
  }

  onConnectFailed(connection: ClientConnection, error: Error): void {
    this.#fail(connection, error);
  }

  onIdle(connection: ClientConnection): void {
    connection.idleSince = this.#pools.sweptAt;
    if (this.#endpoint.gone) connection.destroy();
    else this.#idle.push(connection);
  }

  onClosed(connection: ClientConnection): void {
    const index = this.#idle.indexOf(connection);
    if (index >= 0) this.#idle.splice(index, 1);
  }

  sweep(now: number): void {
    const isStale = ({ idleSince, keepAliveMs = Infinity }: ClientConnection): boolean =>
      this.#endpoint.gone || now - idleSince > Math.min(MAX_IDLE_MS, keepAliveMs - KEEP_ALIVE_MARGIN_MS);
    for (const connection of this.#idle.filter(isStale)) connection.destroy();
    this.#idle = this.#idle.filter((connection) => !isStale(connection));
  }

  #settle(connection: ClientConnection): ConnectionUser | undefined {
    const attempt = this.#connecting.get(connection);
    this.#connecting.delete(connection);
    clearTimeout(attempt?.timer);
    return attempt?.user;
  }

  /** Without an error, it timed out. Only a refusal proves that nothing listens there. */
  #fail(connection: ClientConnection, error: NodeJS.ErrnoException | undefined): void {
    const user = this.#settle(connection);
    if (!user) return;
    connection.destroy();
    const { gone, ledger, slot } = this.#endpoint;
    if (!gone && !isOurOwnFault(error) && ledger.worsen(slot, error?.code === 'ECONNREFUSED' ? DOWN : SUSPECT)) {
      this.#pools.onUnhealthy(slot);
    }
    user.onNoConnection('unreachable');
  }
}

export class Pools {
  /** A clock that ticks with the sweeps, so that no request has to read the real one. */
  sweptAt = performance.now();
  readonly onUnhealthy: (slot: number) => void;
  readonly #pools = new Map<Endpoint, Pool>();

  constructor(onUnhealthy: (slot: number) => void) {
    this.onUnhealthy = onUnhealthy;
  }

  of(endpoint: Endpoint, _http2: boolean, _clientCertificate: string | undefined): Pool {
    let pool = this.#pools.get(endpoint);
    if (!pool) this.#pools.set(endpoint, (pool = new Pool(endpoint, this)));
    return pool;
  }

  sweep(now: number): void {
    this.sweptAt = now;
    for (const [endpoint, pool] of this.#pools) {
      pool.sweep(now);
      if (endpoint.gone) this.#pools.delete(endpoint);
    }
  }
}
