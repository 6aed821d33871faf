import { network } from '../../transport/network.ts';
import { ClientConnection } from '../client-connection.ts';

/** Opens a `ClientConnection`, as a pool does. */
export function connectClient({ address: host, port, tls }, { onConnected, onConnectFailed, ...owner }) {
  const transport = network.dial({ host, port, tls, uploads: true }, (error) =>
    error ? onConnectFailed(error) : onConnected(new ClientConnection(transport, owner)),
  );
}
