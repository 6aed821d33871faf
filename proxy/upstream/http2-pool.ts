import type { Endpoint } from '../balancing/cluster.ts';
import { Http2ClientConnection, type Http2ConnectionOwner } from '../http2/client-connection.ts';
import type { TlsProfile } from '../transport/tls-profile.ts';
import { HANDSHAKE_TIMEOUT_MS } from './connecting.ts';
import {
  MAX_IDLE_MS,
  RECENT_USE_MS,
  type ConnectFailure,
  type ConnectionUser,
  type Pool,
  type Reuse,
} from './connection-pool.ts';
import type { Dialer } from './dialer.ts';

export class Http2Pool implements Pool, Http2ConnectionOwner {
  readonly http2 = true;
  readonly uploads = false;
  readonly endpoint: Endpoint;
  readonly tls: TlsProfile | undefined;
  retired = false;
  readonly #dialer: Dialer;
  /** The oldest is filled first, so that spare ones time out. */
  readonly #ready = new Set<Http2ClientConnection>();
  /** Connected, and waiting for the backend's settings. */
  readonly #awaitingSettings = new Map<Http2ClientConnection, NodeJS.Timeout>();
  readonly #waiting: ConnectionUser[] = [];
  /** Connections that are being opened, and how many waiting users each is expected to take. */
  #connecting = 0;
  #streamsEach = Number.MAX_SAFE_INTEGER;
  #sweptAt = performance.now();

  constructor(endpoint: Endpoint, tls: TlsProfile | undefined, dialer: Dialer) {
    this.tls = tls;
    this.endpoint = endpoint;
    this.#dialer = dialer;
  }

  get busy(): boolean {
    return this.#ready.size > 0 || this.#connecting > 0;
  }

  get idleCount(): number {
    return this.#idle().length;
  }

  /** `none` is treated as `recent`: when one connection is lost, `onClosed` retires the others. */
  takeIdle(reuse: Reuse): Http2ClientConnection | undefined {
    for (const connection of this.#ready) {
      if (!connection.hasRoom) continue;
      if (reuse === 'any' || this.#isRecent(connection)) {
        connection.idleSince = Infinity;
        return connection;
      }
      connection.retire();
    }
    return undefined;
  }

  connect(user: ConnectionUser): void {
    this.#waiting.push(user);
    this.#serve();
  }

  onReady(connection: Http2ClientConnection): void {
    // A backend that allows no stream would be dialled for ever.
    if (!connection.hasRoom) return connection.destroy();
    this.#endSettingsWait(connection);
    this.#connecting--;
    this.#streamsEach = connection.limit;
    connection.idleSince = Infinity;
    this.#ready.add(connection);
    this.#serve();
    if (this.retired) connection.retire();
  }

  onClosed(connection: Http2ClientConnection, unexpected: boolean): void {
    if (this.#endSettingsWait(connection)) return this.#onNotOpened('notHttp2', 'it did not start HTTP/2');
    this.#ready.delete(connection);
    // The others may be dead too, and a retry must not fail in the same way.
    if (unexpected) for (const other of this.#ready) other.retire();
  }

  closeIdle(count: number): void {
    for (const connection of this.#idle().reverse().slice(0, count)) connection.retire();
  }

  sweep(now: number): void {
    for (const connection of this.#ready) {
      connection.sweep(now);
      connection.idleSince = connection.active > 0 ? Infinity : Math.min(connection.idleSince, this.#sweptAt);
      if (now - connection.idleSince > MAX_IDLE_MS) connection.retire();
    }
    this.#sweptAt = now;
  }

  retire(): void {
    this.retired = true;
    for (const connection of this.#ready) connection.retire();
  }

  #idle(): Http2ClientConnection[] {
    return [...this.#ready].filter(({ active }) => active === 0);
  }

  #isRecent({ active, reused, idleSince }: Http2ClientConnection): boolean {
    if (active > 0 || (!reused && idleSince === Infinity)) return true;
    return performance.now() - Math.min(idleSince, this.#sweptAt) < RECENT_USE_MS;
  }

  #serve(): void {
    while (this.#waiting.length > 0) {
      const connection = this.takeIdle(this.#waiting[0]!.reuse ?? 'none');
      if (!connection) break;
      this.#waiting.shift()!.onConnection(connection);
    }
    while (this.#connecting * this.#streamsEach < this.#waiting.length) this.#open();
  }

  #open(): void {
    this.#connecting++;
    const transport = this.#dialer.dial(this.endpoint, { tls: this.tls, alpn: 'h2' }, (failure, reason) => {
      if (failure) return this.#onNotOpened(failure, reason!);
      const connection = new Http2ClientConnection(transport, this);
      this.#awaitingSettings.set(
        connection,
        setTimeout(() => connection.destroy(), HANDSHAKE_TIMEOUT_MS),
      );
    });
  }

  #endSettingsWait(connection: Http2ClientConnection): boolean {
    clearTimeout(this.#awaitingSettings.get(connection));
    return this.#awaitingSettings.delete(connection);
  }

  /** Fails the users that the other dials have no room for, oldest first. */
  #onNotOpened(failure: ConnectFailure, reason: string): void {
    this.#connecting--;
    const surplus = this.#waiting.length - this.#connecting * this.#streamsEach;
    for (const user of this.#waiting.splice(0, surplus)) user.onNoConnection(failure, reason);
  }
}
