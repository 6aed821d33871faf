import { once } from 'node:events';
import { createServer, Socket } from 'node:net';
import type { Duplex } from 'node:stream';
import { connect as connectTls } from 'node:tls';
import { BackendSocket, SocketStream } from './late-write-errors.ts';
import { CLIENT_KEEPALIVE_MS, LISTEN_BACKLOG, TCP_KEEPALIVE_MS } from './limits.ts';
import { NodeTransport } from './node-transport.ts';
import { bytesJustRead, NARROW_READ_BUFFER, READ_BUFFER } from './read-buffer.ts';
import { SendQueue, type KernelQueues } from './send-queue.ts';
import type { DialOptions, Network, Transport } from './transport.ts';

const ACCEPTED = { allowHalfOpen: true, noDelay: true, keepAlive: true, keepAliveInitialDelay: CLIENT_KEEPALIVE_MS };

/** A descriptor that is not yet connected. */
export interface OpenedSocket {
  readonly fd: number;
  readonly queues: KernelQueues;
}

/** The socket that TLS goes over, and what node:tls is given. Without them, it makes its own. */
function connectUnderTls({ host, port, uploads }: DialOptions, fd?: number): { tcp?: Socket; stream?: Duplex } {
  const options = { fd, allowHalfOpen: true };
  if (uploads) {
    const stream = new SocketStream(options);
    return { tcp: stream.socket.connect(port, host), stream };
  }
  return fd === undefined ? {} : { tcp: new Socket(options).connect(port, host) };
}

/** Only TLS takes an `opened` socket. */
export function dialWithNode(dial: DialOptions, done: (error?: Error) => void, opened?: OpenedSocket): Transport {
  const { host, port, tls, alpn, narrow, unref, onHandshake } = dial;
  const callback = (length: number): boolean => {
    transport.handler?.onData(bytesJustRead(length));
    return true;
  };
  const onread = { buffer: narrow ? NARROW_READ_BUFFER : READ_BUFFER, callback };
  const options = { host, port, allowHalfOpen: true, onread };
  const { tcp, stream } = tls ? connectUnderTls(dial, opened?.fd) : {};
  const socket = tls
    ? connectTls({ ...options, ...tls.options, socket: stream ?? tcp, ALPNProtocols: alpn && [alpn] })
    : new BackendSocket(options).connect(options);
  const transport = new NodeTransport(socket, tcp, opened?.queues ?? (tcp && new SendQueue(tcp)));
  const connection = (stream ? tcp! : socket).setNoDelay().setKeepAlive(true, TCP_KEEPALIVE_MS);
  if (unref) connection.unref();
  if (tls && onHandshake) connection.once('connect', onHandshake);
  socket.once('error', done).once(tls ? 'secureConnect' : 'connect', () => {
    socket.off('error', done);
    done();
  });
  return transport;
}

export const nodeNetwork: Network = {
  async listen(options, onAccept, onError) {
    const server = createServer(ACCEPTED, (socket) => onAccept(new NodeTransport(socket)));
    await once(server.listen({ ...options, backlog: LISTEN_BACKLOG }), 'listening');
    server.on('error', onError);
    return () => void server.close();
  },

  dial: dialWithNode,
};
