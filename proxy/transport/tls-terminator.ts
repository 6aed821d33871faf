import { hkdfSync, type X509Certificate } from 'node:crypto';
import { isIP, type Socket } from 'node:net';
import { createServer, type Server, type TLSSocket } from 'node:tls';
import type { Listener } from '../../snapshot/types.ts';
import type { Certificate } from './certificates.ts';
import { TLS_TIMEOUT_MS } from './limits.ts';
import { takeForTls } from './node-transport.ts';
import type { Transport } from './transport.ts';

const HTTP_PROTOCOLS = ['h2', 'http/1.1', 'http/1.0'];
const TICKET_KEY_BYTES = 48;

const PEM_BODY = /(?<=-----BEGIN CERTIFICATE-----)[^-]+/g;
/** OpenSSL's trust settings for a certificate, in DER: trusted for `clientAuth`. */
const TRUSTED_FOR_CLIENTS = Buffer.from('300c300a06082b06010505070302', 'hex');

/**
 * OpenSSL wants a chain to end at a root, unless the CA is marked as trusted. `allowPartialTrustChain` does the same
 * for backends, but a `tls.Server` does not take that option.
 */
function asTrustAnchors(bundle: string): string[] {
  return [...bundle.matchAll(PEM_BODY)].map(([body]) => {
    const base64 = Buffer.concat([Buffer.from(body, 'base64'), TRUSTED_FOR_CLIENTS]).toString('base64');
    const lines = base64.match(/.{1,64}/g)!.join('\n');
    return `-----BEGIN TRUSTED CERTIFICATE-----\n${lines}\n-----END TRUSTED CERTIFICATE-----\n`;
  });
}

function endsOf({ remoteAddress, remotePort, localAddress }: Socket): string {
  return `${remoteAddress} ${remotePort} ${localAddress}`;
}

export interface HandshakeError {
  /** Node's, or `RESET_AFTER_HANDSHAKE`. */
  readonly code: string;
  /** Why the client's certificate was refused, if it was. */
  readonly verifyCode?: string | undefined;
}

/** The handshake was completed, and the client has left already, as a TLS health check does. */
export const RESET_AFTER_HANDSHAKE = 'reset after the handshake';
const CLOSED: HandshakeError = { code: 'ECONNRESET' };

/** Does the TLS handshakes of one listener with one of its certificates. A change to either makes a new one. */
export class TlsTerminator {
  readonly #server: Server;
  readonly #leaf: X509Certificate;
  /** Node offers no way from a TLS socket to the TCP socket under it. */
  readonly #handshaking = new Map<string, (socket: TLSSocket) => void>();
  /**
   * A socket that has failed has no addresses to find it by. But a TLS socket closes within the `close` event of its TCP
   * socket, so this is that socket's error in the next tick.
   */
  #lastError = CLOSED;

  constructor({ name, protocol, clientValidation }: Listener, { pem, leaf }: Certificate, ticketSecret: Uint8Array) {
    // A resumed session shows no certificate, so a ticket must be valid only with the settings that it was issued with.
    const settings = JSON.stringify([name, protocol, leaf.fingerprint256, clientValidation]);
    this.#leaf = leaf;
    this.#server = createServer({
      key: pem.reveal(),
      cert: pem.reveal(),
      // An optional certificate is checked against no CA: Node drops a client whose signature fails even then.
      ca: clientValidation && (clientValidation.optional ? [] : asTrustAnchors(clientValidation.caCertificates)),
      requestCert: clientValidation !== undefined,
      rejectUnauthorized: !clientValidation?.optional,
      ALPNProtocols: protocol === 'HTTPS' ? HTTP_PROTOCOLS : undefined,
      handshakeTimeout: TLS_TIMEOUT_MS,
      ticketKeys: Buffer.from(hkdfSync('sha256', ticketSecret, settings, 'tickets', TICKET_KEY_BYTES)),
    });
    this.#server.on('tlsClientError', ({ code = 'unknown' }: NodeJS.ErrnoException, socket) => {
      // Despite its type, `authorizationError` is a code.
      this.#close(socket, { code, verifyCode: socket.authorizationError?.toString() });
    });
    this.#server.on('secureConnection', (socket) => {
      const onSecure = this.#handshaking.get(endsOf(socket));
      if (onSecure) onSecure(socket);
      else this.#close(socket, { code: RESET_AFTER_HANDSHAKE });
    });
  }

  /** A client that sent no name may expect any. */
  covers(serverName: string): boolean {
    return (
      serverName === '' ||
      (isIP(serverName) ? this.#leaf.checkIP(serverName) : this.#leaf.checkHost(serverName)) !== undefined
    );
  }

  /** Calls `onFailure` instead if the transport closes first, for whatever reason. */
  accept(
    transport: Transport,
    onSecure: (secure: Transport, alpn: string | false | null) => void,
    onFailure?: (error: HandshakeError) => void,
  ): void {
    const plain = takeForTls(transport);
    const tcp = plain.socket;
    const ends = endsOf(tcp);
    const forget = (): void => {
      if (this.#handshaking.get(ends) === conclude) this.#handshaking.delete(ends);
    };
    const fail = (): void => {
      forget();
      this.#lastError = CLOSED;
      process.nextTick(() => onFailure?.(this.#lastError));
    };
    const conclude = (socket: TLSSocket): void => {
      forget();
      tcp.off('close', fail);
      socket.allowHalfOpen = tcp.allowHalfOpen = true;
      onSecure(plain.securedBy(socket), socket.alpnProtocol);
    };
    // The TLS socket inherits this. A client that has ended its direction cannot finish the handshake.
    tcp.allowHalfOpen = false;
    this.#handshaking.set(ends, conclude);
    this.#server.emit('connection', tcp.on('close', fail));
  }

  /** Node reports a refused certificate from within the socket's `close` event, and other errors before it. */
  #close(socket: TLSSocket, error: HandshakeError): void {
    this.#lastError = error;
    socket.once('close', () => (this.#lastError = error)).destroy();
  }
}
