// The global `performance` is a getter, which each request would call.
import { performance } from 'node:perf_hooks';
import type { Endpoint } from '../balancing/cluster.ts';
import { ClientConnection, type ConnectionOwner } from '../http1/client-connection.ts';
import type { TlsProfile } from '../transport/tls-profile.ts';
import type { Transport } from '../transport/transport.ts';
import { MAX_IDLE_MS, RECENT_USE_MS, type ConnectionUser, type Pool, type Reuse } from './connection-pool.ts';
import type { Dialer } from './dialer.ts';

/** We stop using a connection this long before the backend said that it would close it. */
const KEEP_ALIVE_MARGIN_MS = 1000;

/** A connection that is being opened for a user. */
interface Dial {
  readonly user: ConnectionUser;
  readonly transport: Transport;
  readonly since: number;
}

export class Http1Pool implements Pool, ConnectionOwner {
  readonly http2 = false;
  readonly busy = false;
  readonly endpoint: Endpoint;
  readonly tls: TlsProfile | undefined;
  readonly uploads: boolean;
  retired = false;
  readonly #dialer: Dialer;
  /** The most recently used is last and is taken first, so that spare ones time out. */
  #idle: ClientConnection[] = [];
  /** The dials whose users would also accept an idle connection. The oldest is first. */
  readonly #dials = new Set<Dial>();
  #sweptAt = performance.now();

  constructor(endpoint: Endpoint, tls: TlsProfile | undefined, dialer: Dialer, uploads = false) {
    this.uploads = uploads;
    this.endpoint = endpoint;
    this.tls = tls;
    this.#dialer = dialer;
  }

  get idleCount(): number {
    return this.#idle.length;
  }

  get needsUse(): boolean {
    return performance.now() - (this.#idle.at(-1)?.idleSince ?? Infinity) > RECENT_USE_MS / 2;
  }

  takeIdle(reuse: Reuse): ClientConnection | undefined {
    const connection = reuse === 'none' ? undefined : this.#idle.pop();
    if (connection === undefined || reuse === 'any') return connection;
    if (performance.now() - Math.min(connection.idleSince, connection.pausedAt) < RECENT_USE_MS) return connection;
    // A new connection takes its place, so the pool does not grow.
    connection.destroy();
    return undefined;
  }

  connect(user: ConnectionUser): void {
    const { endpoint, tls, uploads } = this;
    const transport = this.#dialer.dial(endpoint, { tls, alpn: 'http/1.1', uploads }, (failure, reason) => {
      this.#dials.delete(dial);
      if (failure) return user.onNoConnection(failure, reason!);
      const connection = new ClientConnection(transport, this);
      if (!user.onConnection(connection)) this.onIdle(connection);
    });
    const dial = { user, transport, since: this.#sweptAt };
    if ((user.reuse ?? 'none') !== 'none') this.#dials.add(dial);
  }

  onIdle(connection: ClientConnection): void {
    connection.idleSince = performance.now();
    if (this.retired || this.endpoint.gone) return connection.destroy();
    this.#idle.push(connection);
    if (this.#dials.size > 0) this.#relieveSlowDials();
  }

  onClosed(connection: ClientConnection): void {
    const index = this.#idle.indexOf(connection);
    if (index >= 0) this.#idle.splice(index, 1);
  }

  closeIdle(count: number): void {
    for (const connection of this.#idle.splice(0, count)) connection.destroy();
  }

  sweep(now: number): void {
    this.#sweptAt = now;
    const isStale = ({ idleSince, keepAliveMs = Infinity }: ClientConnection): boolean =>
      now - idleSince > Math.min(MAX_IDLE_MS, keepAliveMs - KEEP_ALIVE_MARGIN_MS);
    for (const connection of this.#idle.filter(isStale)) connection.destroy();
    this.#idle = this.#idle.filter((connection) => !isStale(connection));
    this.#relieveSlowDials();
  }

  retire(): void {
    this.retired = true;
    this.closeIdle(Infinity);
  }

  /**
   * A pod whose accept queue is full drops new connections, and still answers on those that it has. So a user whose
   * dial has lasted past a sweep takes the next connection that is free.
   */
  #relieveSlowDials(): void {
    for (const dial of this.#dials) {
      const idle = dial.since < this.#sweptAt && this.takeIdle(dial.user.reuse!);
      if (!idle) return;
      this.#dials.delete(dial);
      dial.transport.close();
      if (!dial.user.onConnection(idle)) this.#idle.push(idle);
    }
  }
}
