import { Agent } from 'node:http';
import { Duplex, duplexPair, Writable } from 'node:stream';
import { PortForward, type KubeConfig } from '@kubernetes/client-node';
import { ADMIN_PORT } from '../../snapshot/ports.ts';
import type { AdminPort } from './admin-request.ts';

interface Tunnel {
  on(event: 'close', listener: () => void): void;
  terminate(): void;
}

/** `PortForward` cannot be cancelled, but it passes these options on to its WebSocket's request. */
function withSignal(config: KubeConfig, signal: AbortSignal): KubeConfig {
  const cancellable = Object.create(config) as KubeConfig;
  cancellable.applyToHTTPSOptions = (options) => config.applyToHTTPSOptions(Object.assign(options, { signal }));
  return cancellable;
}

/** One end of a pair of streams, with the method that an agent calls when it reuses a socket. */
class ForwardedSocket extends Duplex {
  readonly #stream: Duplex;

  constructor(stream: Duplex) {
    super({ allowHalfOpen: false });
    this.#stream = stream.on('data', (chunk) => this.push(chunk)).on('end', () => this.push(null));
  }

  override _read(): void {}

  override _write(chunk: Buffer, _encoding: BufferEncoding, done: () => void): void {
    this.#stream.write(chunk);
    done();
  }

  ref(): void {}
}

/** Like a socket, it can be written to or destroyed before it is connected. */
function connect(config: KubeConfig, namespace: string, pod: string): Duplex {
  const [stream, far] = duplexPair();
  const near = new ForwardedSocket(stream);
  const closed = new AbortController();
  const failures = new Writable({
    write(message: Buffer, _encoding, done) {
      if (message.length > 0) near.destroy(new Error(message.toString()));
      done();
    },
  });
  near.on('close', () => closed.abort());
  new PortForward(withSignal(config, closed.signal)).portForward(namespace, pod, [ADMIN_PORT], far, failures, far).then(
    (socket) => {
      const tunnel = socket as Tunnel;
      tunnel.on('close', () => far.end());
      if (near.destroyed) tunnel.terminate();
      else near.on('close', () => tunnel.terminate());
    },
    ({ message }: Error) => {
      const rights = message.endsWith(' 403') ? ' (this needs get and create on pods/portforward)' : '';
      near.destroy(new Error(`cannot forward a port${rights}: ${message}`));
    },
  );
  return near;
}

/** Keeps its connections, since each new one costs a TLS handshake and a line in the cluster's audit log. */
class ForwardingAgent extends Agent {
  override readonly createConnection: () => Duplex;

  constructor(createConnection: () => Duplex) {
    super({ keepAlive: true });
    this.createConnection = createConnection;
  }

  // By default, this sets options that only a TCP socket has.
  override keepSocketAlive(): boolean {
    return true;
  }
}

/**
 * A pod's admin port, through the API server. It opens no local port, so other users of this machine cannot reach it.
 * Destroy its agent when you are done.
 */
export function forwardAdminPort(config: KubeConfig, namespace: string, pod: string): Required<AdminPort> {
  const agent = new ForwardingAgent(() => connect(config, namespace, pod));
  return { url: new URL(`http://127.0.0.1:${ADMIN_PORT}`), agent };
}
