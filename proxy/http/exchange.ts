// The contract between the codecs and the request code (`requests/`). An exchange is one request and its response.
//
//   client ─▶ server codec ─RequestHandler─▶ requests ─Upstream────────▶ client codec ─▶ pod
//   client ◀─ server codec ◀─Downstream───── requests ◀─ResponseHandler─ client codec ◀─ pod
//
// - Codecs own framing and hop-by-hop headers. The request code sees neither. Codecs trust the headers that it adds.
// - A chunk is borrowed: whoever needs it after the call returns copies it.
// - `false` from a data call asks the sender to pause until the matching drain or resume. It may still deliver what it
//   has already read.
// - A call into a codec never calls a handler before it returns, and is ignored once the exchange is over.
// - After a 101 response, data and end carry the raw bytes and the half-close of each direction. The exchange is then
//   over when both directions have ended, or either side aborts.

import type { CutReason, Resource, Usage } from '../budget/usage.ts';

/** Name, value, name, value. Names are in lower case; values are latin1, one character a byte. */
export type Headers = string[];

/** A `bodyLength` that is not known until the body ends. */
export const STREAMED = -1;

export interface RequestHead {
  method: string;
  /** Path and query as sent, starting with `/`; or `*` for OPTIONS. */
  target: string;
  /** Host or `:authority` as sent, with its port. It is not among `headers`. Empty if HTTP/1.0 gave none. */
  authority: string;
  /** Without `content-length`. `expect` stays: the backend's 100 is relayed. */
  headers: Headers;
  /** Bytes, or `STREAMED`. `undefined`: no body and no length header. */
  bodyLength: number | undefined;
  /** The protocols that `Upgrade` offers, without those that are never tunnelled. */
  upgrade: string | undefined;
  /** The client sent `TE: trailers`. */
  acceptsTrailers: boolean;
}

export interface ResponseHead {
  status: number;
  /** Without `content-length`. */
  headers: Headers;
  /** The declared length, also where no body follows (HEAD, 304), or `STREAMED`. */
  bodyLength: number;
  /** The protocol that a 101 switches to. */
  upgrade: string | undefined;
}

/** What is known of a client's connection. One object serves all of its requests. */
export interface Peer {
  /** An IPv4 peer is never given in its IPv6-mapped form. */
  readonly address: string;
  readonly localPort: number;
  readonly secure: boolean;
  /** The TLS server name, in lower case. */
  readonly serverName: string | undefined;
}

/** The client's side of an exchange, made by a server codec. */
export interface Downstream {
  readonly peer: Peer;
  /** Any number of 1xx heads, then the final one. */
  head(head: ResponseHead): void;
  data(chunk: Buffer): boolean;
  /** Completes the exchange, even if the request has not ended. The handler hears nothing more. */
  end(trailers?: Headers): void;
  /** Cuts the response so that the client cannot take it for complete. The handler hears nothing more. */
  abort(): void;
  /** The request body may flow again. */
  resume(): void;
}

/** A server codec's own answer to a request that it cannot read. The message never quotes the request. */
export interface BadRequest {
  readonly status: number;
  readonly message: string;
}

export interface RequestHandler {
  /** An estimate of the memory that it and the backend's side hold. */
  readonly heldBytes: number;
  readonly usage: Usage;
  /** It is a gRPC call to a backend that can take one, so its client may be silent for as long as it likes. */
  readonly isGrpcCall?: boolean;
  /** For a codec's own answer to a broken body. */
  readonly requestId?: string;
  /** Called once, first. The handler may answer from inside it. */
  onRequestHead(head: RequestHead): void;
  onRequestData(chunk: Buffer): boolean;
  /** Also follows a head without a body. For an upgrade, with or without a body, it is the client's half-close. */
  onRequestEnd(trailers: Headers | undefined): void;
  /** The client left, stalled, or sent a broken body. Nothing follows. */
  onClientAbort(badRequest?: BadRequest): void;
  /** Comes just before `onClientAbort` if that is no fault of the client. */
  onCut?(why: CutReason): void;
  onClientDrain(): void;
  /** Answers a waiting request with 503, to free what it holds. */
  onShortage?(short: Resource): void;
  /** Whether the backend has taken some of a paused upload since the last call. */
  isBackendReading?(nowMs: number): boolean;
}

export interface ExchangeFactory {
  (downstream: Downstream): RequestHandler;
  /** Hears of a request that was rejected before it had a handler. Returns its request id, if ids are on. */
  readonly onBadRequest?: (peer: Peer, badRequest: BadRequest) => string | undefined;
}

/** The backend's side of an exchange, made by a client codec when it is given the request's head. */
export interface Upstream {
  /** What the kernel holds for a connection that this exchange has to itself. */
  readonly kernelBytes?: number;
  data(chunk: Buffer): boolean;
  end(trailers?: Headers): void;
  /** Abandons the exchange. The handler hears nothing more. */
  abort(): void;
  /** The response body may flow again. */
  resume(): void;
  /** Whether the backend has taken some of a paused upload since the last call. */
  isReading?(nowMs: number): boolean;
}

/** A connection to a backend that can take an exchange now. */
export interface UpstreamConnection {
  /** It has been given an exchange before. */
  readonly reused: boolean;
  send(head: RequestHead, handler: ResponseHandler): Upstream;
}

export type UpstreamFailure =
  /** The connection was lost before any of the request was handed to the kernel: anything may be sent again. */
  | 'unsent'
  /** It was lost after that, but before the first byte of a response. */
  | 'unanswered'
  /** The backend reset this stream before it responded, and kept the connection. */
  | 'reset'
  /** It was lost in the middle of the response. */
  | 'cut'
  | 'malformed'
  /** The request's head or trailers exceed the limit that the backend has announced, and were not sent. */
  | 'headTooLarge';

export interface ResponseHandler {
  onResponseHead(head: ResponseHead): void;
  onResponseData(chunk: Buffer): boolean;
  /** Completes the exchange, even if the request has not ended. Nothing follows. */
  onResponseEnd(trailers: Headers | undefined): void;
  /**
   * Nothing follows. `details` is for the log, and never quotes the response. `grpcStatus` is what the code of a stream's
   * reset means to gRPC.
   */
  onUpstreamAbort(failure: UpstreamFailure, details?: string, grpcStatus?: number): void;
  onUpstreamDrain(): void;
}
