import type { UpstreamConnection } from '../exchange.ts';
import type { TlsProfile } from './backend-tls.ts';
import type { DialFailure } from './dial.ts';

export const MAX_IDLE_MS = 30_000;

/** `notHttp2`: it accepted, but did not start HTTP/2. Like `handshake`, that says nothing of its health. */
export type ConnectFailure = DialFailure | 'notHttp2';

export interface ConnectionUser {
  /** `false`: it no longer wants the connection. */
  onConnection(connection: UpstreamConnection): boolean;
  onNoConnection(failure: ConnectFailure): void;
}

/** One worker's connections to one endpoint, all with the same protocol and TLS settings. */
export interface Pool {
  readonly http2: boolean;
  readonly tls: TlsProfile | undefined;
  readonly retired: boolean;
  /** It needs its sweeps even if it is retired. */
  readonly busy: boolean;
  /** A connection that can take an exchange now, and is to be given it at once. */
  takeIdle(): UpstreamConnection | undefined;
  /** Finds a connection that does not share the fate of one that was just lost. */
  connect(user: ConnectionUser): void;
  sweep(now: number): void;
  /** Closes each connection once it has nothing more to carry. */
  retire(): void;
}
