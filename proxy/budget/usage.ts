// What a connection is being used for. When memory or descriptors are short, this decides which connections give way.

export type Resource = 'memory' | 'descriptors';

/** Why the proxy cuts a request that its client has not given up. */
export type CutReason = Resource | 'drain' | 'stalledBackend';

export type ConnectionStage =
  /** It has sent no whole ClientHello, or no whole head of a request. */
  | 'opening'
  /** It is in its TLS handshake. */
  | 'handshake'
  /** It is between requests. */
  | 'idle'
  /** Its backend has not answered. */
  | 'waiting'
  /** A response or a stream is in progress. */
  | 'active';

export interface Usage {
  readonly stage: ConnectionStage;
  /** `namespace/name`. Empty if it is using none. */
  readonly service: string;
  /** The sockets to backends that it has for itself. */
  readonly backendSockets: number;
  /** When the stage began, by `Date.now()`. Absent: when the connection did. */
  readonly since?: number;
}

export const OPENING: Usage = { stage: 'opening', service: '', backendSockets: 0 };
export const HANDSHAKE: Usage = { stage: 'handshake', service: '', backendSockets: 0 };
export const IDLE: Usage = { stage: 'idle', service: '', backendSockets: 0 };
/** The backend has finished, and the client has not read all of the response. */
export const FLUSHING: Usage = { stage: 'active', service: '', backendSockets: 0 };
