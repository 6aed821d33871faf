import { connect } from 'node:net';
import { ClientConnection } from '../client-connection.ts';

/** Does a pool's part in opening a `ClientConnection`. */
export function connectClient({ address: host, port }, { onConnected, onConnectFailed, ...owner }) {
  const open = (onread) => {
    const socket = connect({ host, port, onread, allowHalfOpen: true, noDelay: true });
    const onError = (error) => onConnectFailed(error);
    return socket.on('error', onError).on('connect', () => {
      socket.off('error', onError);
      connection.start();
      onConnected(connection);
    });
  };
  const connection = new ClientConnection(open, owner);
  return connection;
}
