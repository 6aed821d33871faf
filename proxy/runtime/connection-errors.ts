// Why a client's connection ended before its first request or stream.
import type { Resource } from '../budget/usage.ts';
import { causeNamed, type Cause, type ConnectionFailure } from '../stats/causes.ts';
import { RESET_AFTER_HANDSHAKE, type HandshakeError } from '../transport/tls-terminator.ts';

const failure = (cause: Cause['name'], details: string): ConnectionFailure => ({ cause: causeNamed(cause), details });

export const CONNECTION_FAILURES = {
  proxyHeader: failure('bad_request', 'the PROXY header is malformed'),
  notAccepted: failure('no_socket', 'the proxy cannot accept connections'),
  noHello: failure('tls_handshake', 'the client did not begin with a valid ClientHello'),
  closed: failure('tls_handshake', 'the client closed the connection during the handshake'),
  late: failure('tls_handshake', 'the handshake took too long'),
  other: failure('tls_handshake', 'the handshake failed'),
  version: failure('tls_negotiation', 'the client offers no TLS version that the listener has'),
  cipher: failure('tls_negotiation', 'the client offers no cipher, group or signature that the listener can use'),
  alpn: failure('tls_negotiation', 'the client offers no ALPN protocol that the listener has'),
  noCertificate: failure('tls_certificate', 'the listener has no certificate that it can use'),
  wrongName: failure('tls_certificate', 'the certificate does not cover the server name'),
  refused: failure('tls_certificate', 'the client refused the certificate'),
  noClientCertificate: failure('tls_client_certificate', 'the client sent no certificate'),
  badClientCertificate: failure('tls_client_certificate', 'the certificate of the client is not valid'),
};

export const SHED: Readonly<Record<Resource, ConnectionFailure>> = {
  memory: failure('no_memory', 'the proxy closed a new connection to free memory'),
  descriptors: failure('no_socket', 'the proxy closed a new connection to free descriptors'),
};

/** Node's codes are OpenSSL's reasons. One with `ALERT` is an alert that the client sent. */
const BY_CODE: readonly (readonly [RegExp, ConnectionFailure])[] = [
  [/^ECONNRESET$|^EPIPE$/, CONNECTION_FAILURES.closed],
  [/HANDSHAKE_TIMEOUT/, CONNECTION_FAILURES.late],
  [/ALERT_(.*CERTIFICATE|UNKNOWN_CA)/, CONNECTION_FAILURES.refused],
  [/PEER_DID_NOT_RETURN_A_CERTIFICATE/, CONNECTION_FAILURES.noClientCertificate],
  [/UNSUPPORTED_PROTOCOL|VERSION/, CONNECTION_FAILURES.version],
  [/NO_SHARED_|NO_SUITABLE_/, CONNECTION_FAILURES.cipher],
  [/NO_APPLICATION_PROTOCOL/, CONNECTION_FAILURES.alpn],
];

/** No alert means "wrong name", and some clients send none. So that is inferred, if the client gave up. */
export function handshakeFailure(
  { code, verifyCode }: HandshakeError,
  coversName: boolean,
): ConnectionFailure | undefined {
  if (verifyCode) return { ...CONNECTION_FAILURES.badClientCertificate, reason: verifyCode };
  const { closed, refused, wrongName, other } = CONNECTION_FAILURES;
  if (code === RESET_AFTER_HANDSHAKE) return coversName ? undefined : wrongName;
  const known = BY_CODE.find(([pattern]) => pattern.test(code))?.[1] ?? other;
  return { ...(!coversName && (known === closed || known === refused) ? wrongName : known), reason: code };
}
