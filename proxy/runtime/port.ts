import type { ConnectionFailure } from '../stats/causes.ts';
import { network } from '../transport/network.ts';
import { CONNECTION_FAILURES, SHED } from './connection-errors.ts';
import { Connections } from './connections.ts';
import { IncomingConnection, type ConnectionContext } from './incoming-connection.ts';

export interface PortContext extends ConnectionContext {
  readonly warn: (message: string) => void;
}

function record({ recorder, snapshot }: PortContext, port: number, address: string, failure: ConnectionFailure): void {
  const protocol = snapshot.ports.get(port)?.protocol === 'TLS' ? 'tls' : 'tcp';
  recorder.onConnectionFailure({ protocol, address, listenerPort: port }, undefined, failure);
}

/** One worker's socket on one TCP port, and the connections that it has accepted. */
export class Port extends Connections {
  readonly #number: number;
  readonly #context: PortContext;
  #stopListening: (() => void) | undefined;
  #handshakeKey: string | undefined;

  constructor(number: number, context: PortContext) {
    super(context.budget, (short, client) => record(context, number, client, SHED[short]));
    this.#number = number;
    this.#context = context;
  }

  async listen(host: string | undefined, reusePort: boolean): Promise<void> {
    this.#stopListening = await network.listen(
      { port: this.#number, host, reusePort },
      (transport) => new IncomingConnection(transport, this.#number, this, this.#context).begin(),
      ({ message, code }: NodeJS.ErrnoException) => {
        this.#context.warn(`cannot accept a connection: ${message}`);
        record(this.#context, this.#number, '', { ...CONNECTION_FAILURES.notAccepted, reason: code });
      },
    );
  }

  /** If the port's protocol or TLS settings have changed, its clients must connect again. */
  update(): void {
    const { handshakeKey } = this.#context.snapshot.ports.get(this.#number)!;
    if (handshakeKey !== this.#handshakeKey) this.drainConnections();
    this.#handshakeKey = handshakeKey;
  }

  /** Stops accepting first. */
  override drain(deadlineMs: number): Promise<void> {
    this.#stopListening?.();
    return super.drain(deadlineMs);
  }
}
