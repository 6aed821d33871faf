import { once } from 'node:events';
import { connect, createServer } from 'node:net';
import { createServer as createTlsServer } from 'node:tls';
import { freePort } from '../../../platform/testing/free-port.ts';
import { selfSigned } from '../../../platform/testing/key-pair.ts';
import { onTeardown } from '../../testing/teardown.ts';
import { network } from '../network.ts';
import { TlsProfile } from '../tls-profile.ts';

export const HOST = '127.0.0.1';
export const MORE_THAN_THE_KERNEL_TAKES = Buffer.alloc(32 << 20);

/** Reads a transport. `events` lists all that its handler hears, except data, for which a test may set `onData`. */
export function record(transport) {
  const near = { transport, text: '', events: [] };
  transport.read({
    onData: (chunk) => ((near.text += chunk.toString('latin1')), near.onData?.(chunk)),
    onEnd() {
      // A transport that has ended too closes at once, and may confirm only afterwards.
      if (transport.writable) transport.confirmEnd(() => near.events.push('end'));
      else if (!transport.closed) near.events.push('end');
    },
    onDrain: () => near.events.push('drain'),
    onClose: (error) => near.events.push(error ? 'error' : 'close'),
  });
  transport.onClosed = () => (near.isClosed = true);
  onTeardown(() => transport.close());
  return near;
}

export async function listen(onAccept) {
  const port = await freePort();
  onTeardown(await network.listen({ port, host: HOST, reusePort: false }, onAccept, () => {}));
  return port;
}

function kept(far) {
  onTeardown(() => far.destroy());
  return far.on('error', () => {});
}

// Each of these gives a recorded transport, and the Node socket at its far end.

export async function accepted() {
  const near = Promise.withResolvers();
  const port = await listen((transport) => near.resolve(record(transport)));
  const far = kept(connect({ port, host: HOST, allowHalfOpen: true }));
  await once(far, 'connect');
  return [await near.promise, far];
}

export async function dialled() {
  const [server, near] = [createServer({ allowHalfOpen: true }), Promise.withResolvers()];
  await once(server.listen(0, HOST), 'listening');
  onTeardown(() => server.close());
  const transport = network.dial({ host: HOST, port: server.address().port }, () => near.resolve(record(transport)));
  const [far] = await once(server, 'connection');
  return [await near.promise, kept(far)];
}

/** Its third item is the TCP socket under the far end. */
export async function dialledWithTls(uploads = false) {
  const { key, cert } = await selfSigned('a.test');
  const [server, near] = [createTlsServer({ key, cert, allowHalfOpen: true, noDelay: true }), Promise.withResolvers()];
  await once(server.listen(0, HOST), 'listening');
  onTeardown(() => server.close());
  const tls = new TlsProfile({ hostname: 'a.test', caCertificates: cert });
  const transport = network.dial({ host: HOST, port: server.address().port, tls, uploads }, (error) =>
    error ? near.reject(error) : near.resolve(record(transport)),
  );
  const [[tcp], [far]] = await Promise.all([
    once(server, 'connection'),
    once(server, 'secureConnection'),
    near.promise,
  ]);
  return [await near.promise, kept(far), tcp];
}

export const dialledForUploads = () => dialledWithTls(true);
