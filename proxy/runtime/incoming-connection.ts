import type { Listener } from '../../snapshot/types.ts';
import { HTTP2_BYTES, SOCKET_BYTES, TLS_BYTES } from '../budget/memory-weights.ts';
import type { ResourceBudget } from '../budget/resource-budget.ts';
import { HANDSHAKE } from '../budget/usage.ts';
import type { Downstream, ExchangeFactory } from '../http/exchange.ts';
import { IDLE_TIMEOUT_MS } from '../http/limits.ts';
import { ServerConnection } from '../http1/server-connection.ts';
import { parsePreface } from '../http2/preface.ts';
import { Http2ServerConnection } from '../http2/server-connection.ts';
import { ActiveRequest } from '../requests/active-request.ts';
import { REPLIES } from '../requests/local-replies.ts';
import type { WorkerContext } from '../requests/worker-context.ts';
import { canonicalAddress, Client } from '../routing/client.ts';
import type { PortListeners, Trust } from '../routing/listener-table.ts';
import type { ConnectionFailure } from '../stats/causes.ts';
import { TcpProxy } from '../streams/tcp-proxy.ts';
import { parseClientHello, type ClientHello } from '../transport/client-hello.ts';
import { PROXY_HEADER_TIMEOUT_MS, TLS_TIMEOUT_MS } from '../transport/limits.ts';
import { Preread } from '../transport/preread.ts';
import { parseProxyHeader } from '../transport/proxy-header.ts';
import type { TlsTerminator } from '../transport/tls-terminator.ts';
import type { Terminators } from '../transport/tls-terminators.ts';
import type { Transport } from '../transport/transport.ts';
import { CONNECTION_FAILURES, handshakeFailure } from './connection-errors.ts';
import type { Connection, Connections, Entry } from './connections.ts';

/** What the connections of one worker share. */
export interface ConnectionContext extends WorkerContext, Trust {
  readonly budget: ResourceBudget;
  readonly terminators: Terminators;
}

/** An HTTPS connection after its handshake. */
interface Secured extends Pick<WorkerContext, 'recorder'> {
  readonly listener: Listener;
  readonly terminator: TlsTerminator;
  readonly transport: Transport;
}

/**
 * Finds out how to serve a new connection, and hands it over:
 *
 *     PROXY header ─┬─ HTTP port ─▶ preface ─────────────────────────────────▶ HTTP/1 or HTTP/2
 *                   ├─ TLS port ──▶ ClientHello ─┬─▶ handshake ─┬─ HTTPS ────▶ HTTP/1 or HTTP/2, by ALPN
 *                   │                            │              └─ terminate ▶ stream
 *                   │                            └─ passthrough ─────────────▶ stream
 *                   └─ TCP port ─────────────────────────────────────────────▶ stream
 */
export class IncomingConnection {
  readonly #transport: Transport;
  readonly #port: number;
  readonly #connections: Connections;
  readonly #context: ConnectionContext;
  readonly #preread: Preread;
  #entry!: Entry;
  #address = '';
  #serverName = '';
  /** The port's `handshakeKey` at the time when this connection's protocol and certificate were chosen. */
  #handshakeKey: string | undefined;

  constructor(transport: Transport, port: number, connections: Connections, context: ConnectionContext) {
    this.#transport = transport;
    this.#port = port;
    this.#connections = connections;
    this.#context = context;
    this.#preread = new Preread(transport);
  }

  begin(): void {
    const { proxyProtocol, trustedProxies } = this.#trust;
    const peer = this.#transport.remoteAddress;
    // The client has reset the connection already.
    if (peer === undefined) return this.#refuse();
    this.#address = canonicalAddress(peer);
    this.#entry = this.#connections.add(this.#preread, this.#address, SOCKET_BYTES);
    this.#transport.onClosed = (): void => this.#connections.delete(this.#entry);
    if (!proxyProtocol || !trustedProxies.has(this.#address)) return this.#byProtocol();
    this.#preread.read(
      parseProxyHeader,
      PROXY_HEADER_TIMEOUT_MS,
      ({ source }) => {
        if (source) this.#address = canonicalAddress(source);
        this.#byProtocol();
      },
      () => this.#record(CONNECTION_FAILURES.proxyHeader),
    );
  }

  get #listeners(): PortListeners | undefined {
    return this.#context.snapshot.ports.get(this.#port);
  }

  get #trust(): Trust {
    return this.#listeners?.trust ?? this.#context;
  }

  #byProtocol(): void {
    const port = this.#listeners;
    this.#handshakeKey = port?.handshakeKey;
    switch (port?.protocol) {
      case 'HTTP':
        return this.#preread.read(parsePreface, IDLE_TIMEOUT_MS, (version) =>
          this.#serveHttp(this.#transport, version),
        );
      case 'TLS':
        return this.#preread.read(
          parseClientHello,
          TLS_TIMEOUT_MS,
          (hello) => this.#byServerName(hello),
          () => {
            this.#context.recorder.recent?.onHandshake(this.#port, undefined);
            this.#record(CONNECTION_FAILURES.noHello);
          },
        );
      case 'TCP':
        return this.#serveStream(this.#transport, port.listeners[0]!);
      default:
        return this.#refuse();
    }
  }

  #byServerName(hello: ClientHello): void {
    const { serverName } = hello;
    const { snapshot, terminators, recorder } = this.#context;
    const listener = this.#listeners?.byHost.best(serverName);
    this.#serverName = serverName;
    recorder.recent?.onHandshake(this.#port, listener);
    // The handshake begins only now, so a client that sends no whole ClientHello costs no more than a socket.
    this.#connections.replace(this.#entry, this.#preread, this.#address, SOCKET_BYTES + TLS_BYTES);
    this.#preread.usage = HANDSHAKE;
    this.#handshakeKey = this.#listeners?.handshakeKey;
    if (listener?.protocol !== 'HTTPS') {
      if (listener?.protocol !== 'TLS' || !snapshot.matchStream(listener, serverName))
        return this.#refuse(REPLIES.noRoute, listener);
      if (!listener.certificates?.length) return this.#serveStream(this.#transport, listener);
    }
    const terminator = terminators.of(listener, hello);
    if (!terminator) return this.#refuse(CONNECTION_FAILURES.noCertificate, listener);
    terminator.accept(
      this.#transport,
      (secure, alpn) =>
        listener.protocol === 'HTTPS'
          ? this.#serveHttp(secure, alpn, { listener, terminator, transport: secure, recorder })
          : this.#serveStream(secure, listener),
      (error) => {
        const failure = handshakeFailure(error, terminator.covers(serverName));
        if (failure && !this.#preread.isDestroyed) this.#record(failure, listener);
      },
    );
  }

  #serveHttp(transport: Transport, version: string | false | null, secured?: Secured): void {
    const context = this.#context;
    const peer = {
      address: this.#address,
      localPort: this.#port,
      secure: transport.secure,
      serverName: this.#serverName || undefined,
    };
    const client = new Client(peer, this.#trust.trustedProxies, transport.verifiedCertificate);
    const createRequest = requestsOf(context, client);
    const connection =
      version === 'h2'
        ? new Http2ServerConnection(transport, client, createRequest)
        : new ServerConnection(transport, client, createRequest);
    this.#transport.onClosed = onClosed.bind(undefined, this.#connections, this.#entry, client, secured);
    this.#handOver(connection, transport, version === 'h2' ? HTTP2_BYTES : 0);
    if (this.#handshakeKey !== this.#listeners?.handshakeKey) connection.drain();
  }

  #serveStream(transport: Transport, listener: Listener): void {
    this.#transport.onClosed = undefined;
    const client = { transport, address: this.#address, serverName: this.#serverName };
    const onFinished = this.#connections.delete.bind(this.#connections, this.#entry);
    const proxy = new TcpProxy(this.#context, listener, client, onFinished);
    this.#handOver(proxy, transport, SOCKET_BYTES);
    proxy.route(Date.now());
  }

  /** Afterwards nothing refers to this object, so it takes no memory on an idle connection. */
  #handOver(connection: Connection, transport: Transport, ownBytes: number): void {
    const tlsBytes = transport.secure ? TLS_BYTES : 0;
    this.#connections.replace(this.#entry, connection, this.#address, ownBytes + SOCKET_BYTES + tlsBytes);
  }

  #record(failure: ConnectionFailure, listener?: Listener): void {
    const protocol = this.#listeners?.protocol === 'TLS' ? 'tls' : 'tcp';
    const origin = {
      protocol,
      address: this.#address,
      listenerPort: this.#port,
      serverName: this.#serverName,
    } as const;
    this.#context.recorder.onConnectionFailure(origin, listener, failure);
  }

  #refuse(failure?: ConnectionFailure, listener?: Listener): void {
    if (failure) this.#record(failure, listener);
    this.#transport.close();
  }
}

function onClosed(connections: Connections, entry: Entry, client: Client, secured: Secured | undefined): void {
  client.closed = true;
  connections.delete(entry);
  if (secured?.transport.bytesRead === 0) checkName(client, secured);
}

/** Some clients, such as curl, check the name only after the handshake, and then leave without a word. */
function checkName({ address, localPort, serverName = '' }: Client, { listener, terminator, recorder }: Secured): void {
  if (terminator.covers(serverName)) return;
  const origin = { protocol: 'tls', address, listenerPort: localPort, serverName } as const;
  recorder.onConnectionFailure(origin, listener, CONNECTION_FAILURES.wrongName);
}

function requestsOf(context: WorkerContext, client: Client): ExchangeFactory {
  const createRequest = (downstream: Downstream): ActiveRequest => new ActiveRequest(context, client, downstream);
  createRequest.onBadRequest = context.recorder.onBadRequest;
  return createRequest;
}
