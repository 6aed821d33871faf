import type { Endpoint } from '../balancing/endpoint.ts';
import { Http2ClientConnection, type Http2ConnectionOwner } from '../http2/client-connection.ts';
import type { TlsProfile } from './backend-tls.ts';
import { HANDSHAKE_TIMEOUT_MS } from './connecting.ts';
import type { Dialler } from './dial.ts';
import { MAX_IDLE_MS, type ConnectFailure, type ConnectionUser, type Pool } from './endpoint-pool.ts';

export class Http2Pool implements Pool, Http2ConnectionOwner {
  readonly http2 = true;
  readonly tls: TlsProfile | undefined;
  retired = false;
  readonly #endpoint: Endpoint;
  readonly #dialler: Dialler;
  /** The oldest is filled first, so that surplus ones age out. */
  readonly #ready = new Set<Http2ClientConnection>();
  /** Connected, and waiting for the backend's settings. */
  readonly #greeting = new Map<Http2ClientConnection, NodeJS.Timeout>();
  readonly #waiting: ConnectionUser[] = [];
  /** Connections that are on their way, and how many of the waiting each is expected to take. */
  #opening = 0;
  #streamsEach = Number.MAX_SAFE_INTEGER;

  constructor(endpoint: Endpoint, tls: TlsProfile | undefined, dialler: Dialler) {
    this.tls = tls;
    this.#endpoint = endpoint;
    this.#dialler = dialler;
  }

  get busy(): boolean {
    return this.#ready.size > 0 || this.#opening > 0;
  }

  takeIdle(): Http2ClientConnection | undefined {
    for (const connection of this.#ready) {
      if (!connection.hasRoom) continue;
      connection.idleSince = Infinity;
      return connection;
    }
    return undefined;
  }

  connect(user: ConnectionUser): void {
    this.#waiting.push(user);
    this.#serve();
  }

  onReady(connection: Http2ClientConnection): void {
    // A backend that allows no stream would be dialled without end.
    if (!connection.hasRoom) return connection.destroy();
    this.#endGreeting(connection);
    this.#opening--;
    this.#streamsEach = connection.limit;
    connection.idleSince = Infinity;
    this.#ready.add(connection);
    this.#serve();
    if (this.retired) connection.retire();
  }

  onClosed(connection: Http2ClientConnection, unexpected: boolean): void {
    if (this.#endGreeting(connection)) return this.#onNotOpened('notHttp2');
    this.#ready.delete(connection);
    // The others may be dead too without our knowing yet, and what is sent again must not meet the same end.
    if (unexpected) for (const other of this.#ready) other.retire();
  }

  sweep(now: number): void {
    for (const connection of this.#ready) {
      connection.sweep();
      connection.idleSince = connection.active > 0 ? Infinity : Math.min(connection.idleSince, now);
      if (now - connection.idleSince > MAX_IDLE_MS) connection.retire();
    }
  }

  retire(): void {
    this.retired = true;
    for (const connection of this.#ready) connection.retire();
  }

  #serve(): void {
    while (this.#waiting.length > 0) {
      const connection = this.takeIdle();
      if (!connection) break;
      this.#waiting.shift()!.onConnection(connection);
    }
    while (this.#opening * this.#streamsEach < this.#waiting.length) this.#open();
  }

  #open(): void {
    this.#opening++;
    const socket = this.#dialler.dial(this.#endpoint, { tls: this.tls, alpn: 'h2' }, (failure) => {
      if (failure) return this.#onNotOpened(failure);
      const connection = new Http2ClientConnection(socket, this);
      this.#greeting.set(
        connection,
        setTimeout(() => connection.destroy(), HANDSHAKE_TIMEOUT_MS),
      );
    });
  }

  #endGreeting(connection: Http2ClientConnection): boolean {
    clearTimeout(this.#greeting.get(connection));
    return this.#greeting.delete(connection);
  }

  /** Those who have waited longest are told, as far as the other attempts cannot take them. */
  #onNotOpened(failure: ConnectFailure): void {
    this.#opening--;
    const surplus = this.#waiting.length - this.#opening * this.#streamsEach;
    for (const user of this.#waiting.splice(0, surplus)) user.onNoConnection(failure);
  }
}
