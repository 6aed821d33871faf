import { once } from 'node:events';
import { connect } from 'node:net';
import { setImmediate as nextTurn } from 'node:timers/promises';

const open = [];

/** For `afterEach`. */
export function closeAll() {
  for (const close of open.splice(0)) close();
}

export function closeLater(close) {
  open.push(close);
}

/** Listens on loopback until `closeAll`, and returns the port. */
export async function listen(server) {
  server.on('connection', (socket) => closeLater(() => socket.destroy()));
  closeLater(() => server.close());
  await once(server.listen(0, '127.0.0.1'), 'listening');
  return server.address().port;
}

export async function until(condition) {
  const deadline = Date.now() + 25_000;
  while (!condition()) {
    if (Date.now() > deadline) throw new Error(`never came true: ${condition}`);
    await nextTurn();
  }
}

/** A socket's far end as a test sees it. `ending` becomes 'fin' or an error code. */
export function watch(socket) {
  const wire = {
    socket,
    text: '',
    ending: undefined,
    send: (text) => socket.write(text, 'latin1'),
    async ended() {
      await until(() => wire.ending);
      return wire.text;
    },
    received: (text) => until(() => wire.text.includes(text)),
  };
  socket.on('data', (chunk) => (wire.text += chunk.toString('latin1')));
  socket.on('end', () => (wire.ending ??= 'fin'));
  socket.on('error', (error) => (wire.ending ??= error.code));
  closeLater(() => socket.destroy());
  return wire;
}

export function dial(port) {
  return watch(connect({ port, host: '127.0.0.1', allowHalfOpen: true, noDelay: true }));
}
