import { createSocket } from 'node:dgram';
import { once } from 'node:events';
import { connect, createServer } from 'node:net';
import { connect as connectTls, createServer as createTlsServer } from 'node:tls';
import { selfSigned } from '../../platform/testing/key-pair.ts';
import { Secret } from '../../snapshot/secret.ts';
import { route, rule } from './snapshots.ts';
import { onTeardown } from './teardown.ts';

/** A TCP, TLS or UDP route. */
export const streamRoute = (listener, weights, options = {}) =>
  route({ ...rule(weights), matches: [] }, { name: listener, listener, ...options });

export async function certificateFor(name) {
  const pair = await selfSigned(name);
  return { ...pair, secret: new Secret(`${pair.key}${pair.cert}`) };
}

const endpointOf = (name, server) => ({
  name: `ns/${name}`,
  address: server.address().address,
  port: server.address().port,
});

function ownSocket(socket) {
  onTeardown(() => socket.destroy());
  return socket.on('error', () => {});
}

/** By default it says its name, and then echoes. With `tls`, a key pair, it speaks TLS. */
export async function startStreamPod(name, { tls, serve } = {}) {
  const sockets = [];
  const server = (tls ? createTlsServer : createServer)({ allowHalfOpen: true, ...tls }, (socket) => {
    sockets.push(ownSocket(socket));
    if (serve) return serve(socket);
    socket.write(name);
    return socket.pipe(socket);
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTeardown(() => server.close());
  return { name, sockets, endpoint: endpointOf(name, server) };
}

export const dial = (port, options) => ownSocket(connect({ host: '127.0.0.1', port, ...options }));

export const dialTls = (port, servername, options) =>
  ownSocket(connectTls({ host: '127.0.0.1', port, servername, rejectUnauthorized: false, ...options }));

/** The next bytes as text, or `undefined` if the connection closes first. */
export const heard = (socket) =>
  new Promise((resolve) => {
    socket.once('data', (chunk) => resolve(String(chunk))).once('close', () => resolve(undefined));
  });

/** The code of the error that the connection closes with, if any. */
export const closed = (socket) =>
  new Promise((resolve) => {
    socket.once('close', () => resolve(socket.errored?.code));
  });

async function udpSocket(address) {
  const socket = createSocket(address.includes(':') ? 'udp6' : 'udp4');
  await once(socket.bind(0, address), 'listening');
  let stopped;
  const stop = () => (stopped ??= once(socket.close(), 'close'));
  onTeardown(stop);
  return { socket, stop };
}

/** It answers each datagram with its name. */
export async function startUdpPod(name, address = '127.0.0.1') {
  const { socket, stop } = await udpSocket(address);
  const seen = [];
  socket.on('message', (datagram, from) => {
    seen.push(String(datagram));
    socket.send(name, from.port, from.address);
  });
  return { name, seen, stop, endpoint: endpointOf(name, socket) };
}

/** Its socket is connected, so it hears only what comes from the address and port that it sends to. */
export async function udpClient(port, { to = '127.0.0.1', from = to } = {}) {
  const { socket } = await udpSocket(from);
  socket.connect(port, to);
  await once(socket, 'connect');
  return {
    tell: (text) => socket.send(text),
    async ask(text = 'who') {
      socket.send(text);
      return String((await once(socket, 'message'))[0]);
    },
  };
}

/** The first bytes that a real TLS client sends. */
export async function clientHello(servername) {
  const { promise, resolve } = Promise.withResolvers();
  const { endpoint } = await startStreamPod('listener', { serve: (socket) => socket.once('data', resolve) });
  dialTls(endpoint.port, servername);
  return promise;
}

/** The same handshake message, in a record for each stretch between the cuts. */
export function fragment(hello, cuts) {
  const message = hello.subarray(5);
  const records = [0, ...cuts].map((start, index) => {
    const part = message.subarray(start, cuts[index]);
    return Buffer.concat([hello.subarray(0, 3), Buffer.from([part.length >> 8, part.length]), part]);
  });
  return Buffer.concat(records);
}

/** A PROXY protocol v2 header. `rest` is in hex. */
export function proxyHeaderV2(command, familyAndTransport, rest = '') {
  const length = rest.length / 2;
  const fixed = [0x20 | command, familyAndTransport, length >> 8, length];
  return Buffer.concat([Buffer.from('\r\n\r\n\0\r\nQUIT\n'), Buffer.from(fixed), Buffer.from(rest, 'hex')]);
}
