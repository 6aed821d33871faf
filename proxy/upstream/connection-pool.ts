import type { Endpoint } from '../balancing/cluster.ts';
import type { UpstreamConnection } from '../http/exchange.ts';
import type { TlsProfile } from '../transport/tls-profile.ts';
import type { DialFailure } from './dialer.ts';

export const MAX_IDLE_MS = 30_000;
/** No common server closes an idle connection sooner, so a request on one that is this recent cannot race the close. */
export const RECENT_USE_MS = 1000;

/** `notHttp2`: it accepted, but did not start HTTP/2. Like `handshake`, that does not make it unhealthy. */
export type ConnectFailure = DialFailure | 'notHttp2';

/** Which open connections a request may take: all, those used within `RECENT_USE_MS`, or none that is idle. */
export type Reuse = 'any' | 'recent' | 'none';

export interface ConnectionUser {
  /** Absent: `none`. */
  readonly reuse?: Reuse;
  /** `false`: it no longer wants the connection. */
  onConnection(connection: UpstreamConnection): boolean;
  onNoConnection(failure: ConnectFailure, reason: string): void;
}

/** One worker's connections to one endpoint, all with the same protocol and TLS settings. */
export interface Pool {
  readonly endpoint: Endpoint;
  readonly http2: boolean;
  /** Its connections are dialled with this option. */
  readonly uploads: boolean;
  /** Even its latest idle connection has been unused for half of `RECENT_USE_MS`. */
  readonly needsUse?: boolean;
  readonly tls: TlsProfile | undefined;
  readonly retired: boolean;
  /** It needs its sweeps even if it is retired. */
  readonly busy: boolean;
  /** A connection that can take an exchange now. The caller must send on it at once. */
  takeIdle(reuse: Reuse): UpstreamConnection | undefined;
  /** Finds a connection, usually by opening one. */
  connect(user: ConnectionUser): void;
  /** How many of its connections carry nothing. */
  readonly idleCount: number;
  /** Closes those that have been idle longest first. */
  closeIdle(count: number): void;
  sweep(now: number): void;
  /** Closes each connection once it has nothing more to carry. */
  retire(): void;
}
