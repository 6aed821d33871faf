/** A client's TLS handshake failed. */
export const TLS_REJECTIONS = [
  'tls_certificate',
  'tls_client_certificate',
  'tls_negotiation',
  'tls_handshake',
] as const;

/** The proxy rejected it. No backend is at fault. */
export const REJECTIONS = [
  'bad_request',
  'no_route',
  'misdirected',
  'invalid_backend',
  'no_endpoint',
  'breaker_open',
  'no_share',
  'no_memory',
  'no_socket',
  'drain_timeout',
  'invalid_filter',
  'address_denied',
  'body_too_large',
  'unauthenticated',
  'auth_denied',
  'auth_unavailable',
  'rate_limited',
  ...TLS_REJECTIONS,
] as const;

export const BACKEND_FAILURES = ['unreachable', 'tls', 'unanswered', 'cut', 'malformed', 'timeout'] as const;

const NAMES = [...REJECTIONS, ...BACKEND_FAILURES];

/** Why the proxy ended a request or stream itself. Metrics and the access log use the same name. */
export interface Cause {
  readonly name: (typeof NAMES)[number];
  /** Its place among the rejections, followed by the backend failures. */
  readonly index: number;
}

export function causeNamed(name: Cause['name']): Cause {
  return { name, index: NAMES.indexOf(name) };
}

/** An answer of the proxy's own, as metrics and the access log see it. */
export interface LocalError {
  readonly status: number;
  readonly cause: Cause;
  readonly details: string;
}

/** Why a connection ended before its first request or stream. */
export interface ConnectionFailure extends Omit<LocalError, 'status'> {
  /** The code that Node or OpenSSL gave. */
  readonly reason?: string;
}

export const BAD_REQUEST = causeNamed('bad_request');
