import type { Listener } from '../../snapshot/types.ts';
import type { Endpoint } from '../balancing/cluster.ts';
import type { CutReason, Usage } from '../budget/usage.ts';
import { decideStream } from '../requests/decision.ts';
import { Dispatcher, type Traffic } from '../requests/dispatcher.ts';
import { REPLIES, type LocalReply } from '../requests/local-replies.ts';
import type { WorkerContext } from '../requests/worker-context.ts';
import type { StreamRecord } from '../telemetry/stream-record.ts';
import type { Transport } from '../transport/transport.ts';
import type { DialFailure } from '../upstream/dialer.ts';
import { Relay, type RelayOwner } from './relay.ts';
import { streamKey } from './stream-key.ts';

export interface StreamClient {
  readonly transport: Transport;
  readonly address: string;
  /** Empty if there is none. */
  readonly serverName: string;
}

/** A backend that closes a connection this soon, without having sent a byte, has refused it. */
const EARLY_CLOSE_MS = 1000;

function bytesWaitingIn(transport: Transport | undefined): number {
  return transport ? transport.unreadBytes + transport.unsentBytes + transport.kernelBytes : 0;
}

/** One connection of a TCP or TLS route. It holds its permit until both it and its backend's have closed. */
export class TcpProxy implements Traffic, RelayOwner {
  readonly canWait = true;
  readonly sentAt = 0;
  readonly record: StreamRecord;
  readonly #context: WorkerContext;
  readonly #listener: Listener;
  readonly #client: StreamClient;
  readonly #onFinished: () => void;
  readonly #dispatcher: Dispatcher;
  #backend: Transport | undefined = undefined;
  #connectedAt = 0;
  #relay: Relay | undefined = undefined;

  /** The client's transport is not being read. */
  constructor(context: WorkerContext, listener: Listener, client: StreamClient, onFinished: () => void) {
    this.#context = context;
    this.#dispatcher = new Dispatcher(context, this, Date.now());
    this.#listener = listener;
    this.#client = client;
    this.#onFinished = onFinished;
    const { address, serverName } = client;
    const protocol = listener.protocol === 'TLS' ? 'tls' : 'tcp';
    this.record = context.recorder.stream({ protocol, address, serverName, listenerPort: listener.port });
    client.transport.onClosed = (): void => {
      if (!this.#relay) this.destroy();
    };
  }

  get heldBytes(): number {
    return bytesWaitingIn(this.#client.transport) + bytesWaitingIn(this.#backend);
  }

  get usage(): Usage {
    const service = this.#dispatcher.picker.cluster?.service.name ?? '';
    return { stage: this.#backend?.bytesRead ? 'active' : 'waiting', service, backendSockets: 1 };
  }

  get clientAddress(): string {
    return this.#client.address;
  }

  route(now: number): void {
    const { transport, address, serverName } = this.#client;
    if (transport.closed) return this.destroy();
    const split = this.#context.snapshot.matchStream(this.#listener, serverName);
    if (!split) return this.fail(REPLIES.noRoute);
    this.record.split = split;
    this.#dispatcher.dispatch(decideStream(split, streamKey(address, serverName)), now);
  }

  onEndpoint(endpoint: Endpoint): void {
    const { pools } = this.#context;
    // A connection that is passed through is not wrapped in TLS again.
    const tls = this.#client.transport.secure
      ? pools.tlsProfiles.of(endpoint.cluster, this.#listener.backendCertificate)
      : undefined;
    this.#dispatcher.beginAttempt();
    this.#backend = pools.dialer.dial(endpoint, { tls }, (failure, reason) => {
      if (failure) this.#onNoConnection(failure, reason!);
      else this.#startRelay();
    });
  }

  sweep(nowMs: number): void {
    this.#relay?.sweep(nowMs);
  }

  destroy(why?: CutReason): void {
    if (why) this.record.onCut(why);
    this.#relay?.destroy();
    this.#client.transport.close();
    this.#backend?.close();
    this.onClosed();
  }

  fail(reply: LocalReply): void {
    this.record.onLocalError(reply);
    this.destroy();
  }

  #onNoConnection(failure: DialFailure, reason: string): void {
    if (failure !== 'handshake') return this.#dispatcher.failOver(failure, reason);
    this.#dispatcher.endAttempt('failure', reason);
    this.fail(REPLIES.handshake);
  }

  onBuffered(bytes: number): void {
    this.#context.budget.expect(bytes);
  }

  onBackendData(): void {
    this.#dispatcher.onAnswer();
    this.#dispatcher.endAttempt('success');
  }

  /** Matters only if the backend has sent nothing. Some protocols need no answer, and some servers close idle connections. */
  onBackendEnd(): void {
    const { ended, closed } = this.#client.transport;
    if (ended || performance.now() - this.#connectedAt >= EARLY_CLOSE_MS) this.#dispatcher.endAttempt('success');
    else if (!closed) this.#dispatcher.endAttempt('failure', REPLIES.unanswered.details);
  }

  #startRelay(): void {
    if (this.#client.transport.closed) return this.destroy();
    this.record.onConnected();
    this.#dispatcher.onHead(true);
    this.#connectedAt = performance.now();
    this.#relay = new Relay(this.#client.transport, this.#backend!, this);
  }

  /** Every ending comes here, some more than once. */
  onClosed(): void {
    this.#dispatcher.release();
    this.record.end(this.#backend?.bytesWritten, this.#backend?.bytesRead);
    this.#onFinished();
  }
}
