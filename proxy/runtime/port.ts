import { once } from 'node:events';
import { createServer, type Server, type Socket } from 'node:net';
import { TLSSocket } from 'node:tls';
import { ServerConnection } from '../http1/server-connection.ts';
import { Flow, type Pipeline } from '../pipeline/flow.ts';
import { Client, type TrustedProxies } from '../routing/client.ts';
import type { PortListeners } from '../routing/listener-table.ts';
import type { Certificates } from './certificates.ts';
import { TlsTerminator } from './tls-terminator.ts';

/** The kernel lowers it to `net.core.somaxconn`. */
const BACKLOG = 65_535;
const TCP_KEEPALIVE_MS = 60_000;

/** What the ports of one worker share. */
export interface PortContext extends Pipeline {
  readonly certificates: Certificates;
  readonly trustedProxies: TrustedProxies;
  /** The same on every worker, so that any can resume a TLS session. */
  readonly ticketKeys: Buffer;
  readonly onAcceptError: (error: Error) => void;
}

/** One worker's socket on one port, and the connections that it has accepted. */
export class Port {
  readonly #number: number;
  readonly #context: PortContext;
  readonly #server: Server;
  readonly #connections = new Set<ServerConnection>();
  #tls: TlsTerminator | undefined;
  #protocol: PortListeners['protocol'] | undefined;

  constructor(number: number, context: PortContext) {
    this.#number = number;
    this.#context = context;
    const options = { allowHalfOpen: true, noDelay: true, keepAlive: true, keepAliveInitialDelay: TCP_KEEPALIVE_MS };
    this.#server = createServer(options, (socket) =>
      this.#tls ? this.#tls.accept(socket) : this.#serve(socket, socket),
    );
  }

  async listen(host: string | undefined, reusePort: boolean): Promise<void> {
    await once(this.#server.listen({ port: this.#number, host, reusePort, backlog: BACKLOG }), 'listening');
    this.#server.on('error', this.#context.onAcceptError);
  }

  update(listeners: PortListeners): void {
    if (listeners.protocol !== this.#protocol) {
      const { certificates, ticketKeys } = this.#context;
      for (const connection of this.#connections) connection.drain();
      this.#protocol = listeners.protocol;
      this.#tls =
        listeners.protocol === 'HTTPS'
          ? new TlsTerminator(certificates, ticketKeys, (socket, transport) => this.#serve(socket, transport))
          : undefined;
    }
    this.#tls?.update(listeners);
  }

  sweep(now: number): void {
    for (const connection of this.#connections) connection.sweep(now);
  }

  /** Stops accepting, and resolves when the last connection has closed or was cut at the deadline. */
  async drain(deadlineMs: number): Promise<void> {
    for (const connection of this.#connections) connection.drain();
    await once(this.#server.close(), 'close', { signal: AbortSignal.timeout(deadlineMs) }).catch(() => {});
    for (const connection of this.#connections) connection.destroy();
  }

  #serve(socket: Socket, transport: Socket): void {
    const { trustedProxies } = this.#context;
    const address = socket.remoteAddress;
    // The client has reset the connection already.
    if (address === undefined) return void socket.destroy();
    const secure = socket instanceof TLSSocket;
    const serverName = secure && socket.servername ? socket.servername.toLowerCase() : undefined;
    const client = new Client({ address, localPort: this.#number, secure, serverName }, trustedProxies);
    const connection = new ServerConnection(
      socket,
      client,
      (downstream) => new Flow(this.#context, client, downstream),
      transport,
    );
    this.#connections.add(connection);
    socket.on('close', () => this.#connections.delete(connection));
    if (!this.#server.listening) connection.drain();
  }
}
