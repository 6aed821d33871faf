import type { Socket } from 'node:net';
import { createServer, type Server, type TLSSocket } from 'node:tls';
import type { PortListeners } from '../routing/listener-table.ts';
import { keyPairOf, type Certificate, type Certificates } from './certificates.ts';

const HANDSHAKE_TIMEOUT_MS = 30_000;

function endsOf({ remoteAddress, remotePort, localAddress }: Socket): string {
  return `${remoteAddress} ${remotePort} ${localAddress}`;
}

/** Does the TLS handshakes of one port, with the certificate of the listener that the server name selects. */
export class TlsTerminator {
  readonly #server: Server;
  readonly #certificates: Certificates;
  /** Node offers no way from a TLS socket to the TCP socket under it. */
  readonly #handshaking = new Map<string, Socket>();
  #port: PortListeners | undefined;
  #unnamed: Certificate | undefined;

  constructor(
    certificates: Certificates,
    ticketKeys: Buffer,
    onSecure: (socket: TLSSocket, transport: Socket) => void,
  ) {
    this.#certificates = certificates;
    this.#server = createServer({
      ALPNProtocols: ['http/1.1', 'http/1.0'],
      handshakeTimeout: HANDSHAKE_TIMEOUT_MS,
      ticketKeys,
      SNICallback: (serverName, done) => {
        const certificate = certificates.choose(this.#port?.byHost.best(serverName.toLowerCase()), serverName);
        done(certificate ? null : new Error('no listener has this server name'), certificate?.context);
      },
    });
    this.#server.on('tlsClientError', (_error, socket) => socket.destroy());
    this.#server.on('secureConnection', (socket) => {
      const transport = this.#handshaking.get(endsOf(socket));
      if (transport) onSecure(socket, transport);
      else socket.destroy();
    });
  }

  /** A client that sends no server name gets the certificate of the listener without a hostname. */
  update(port: PortListeners): void {
    this.#port = port;
    const unnamed = this.#certificates.choose(port.byHost.best(''), undefined);
    if (unnamed === this.#unnamed) return;
    this.#unnamed = unnamed;
    this.#server.setSecureContext({ ...(unnamed && keyPairOf(unnamed.pem)), ticketKeys: this.#server.getTicketKeys() });
  }

  accept(transport: Socket): void {
    const ends = endsOf(transport);
    this.#handshaking.set(ends, transport);
    transport.on('close', () => this.#handshaking.get(ends) === transport && this.#handshaking.delete(ends));
    this.#server.emit('connection', transport);
  }
}
