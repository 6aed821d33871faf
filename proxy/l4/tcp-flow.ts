import type { Socket } from 'node:net';
import type { Listener } from '../../snapshot/types.ts';
import { bytesWaitingIn } from '../memory-weights.ts';
import type { Pipeline } from '../pipeline/pipeline.ts';
import { CONNECT_BUDGET_MS, Placement } from '../pipeline/placement.ts';
import { REPLIES, type Reply } from '../pipeline/replies.ts';
import type { StreamRecord } from '../telemetry/stream-record.ts';
import type { DialFailure } from '../upstream/dial.ts';
import { lendingTo } from '../read-buffer.ts';
import { Relay, type Side } from './relay.ts';
import { streamKey } from './stream-key.ts';

export interface StreamClient extends Side {
  readonly address: string;
  /** Empty if there is none. */
  readonly serverName: string;
}

/** One connection of a TCP or TLS route. It holds its permit until both it and its backend's have closed. */
export class TcpFlow {
  readonly #pipeline: Pipeline;
  readonly #listener: Listener;
  readonly #client: StreamClient;
  readonly #onFinished: (flow: TcpFlow) => void;
  readonly #placement = new Placement();
  readonly #record: StreamRecord;
  readonly #startedAt = performance.now();
  #backend: Socket | undefined = undefined;
  #relay: Relay | undefined = undefined;

  /** The client's socket is not flowing. */
  constructor(pipeline: Pipeline, listener: Listener, client: StreamClient, onFinished: (flow: TcpFlow) => void) {
    this.#pipeline = pipeline;
    this.#listener = listener;
    this.#client = client;
    this.#onFinished = onFinished;
    const { address, serverName } = client;
    const protocol = listener.protocol === 'TLS' ? 'tls' : 'tcp';
    this.#record = pipeline.observer.stream({ protocol, address, serverName, listenerPort: listener.port });
    const onLost = (): void => {
      if (!this.#relay) this.destroy();
    };
    client.socket.on('error', onLost).on('close', onLost);
  }

  get heldBytes(): number {
    return bytesWaitingIn(this.#client.socket) + (this.#backend ? bytesWaitingIn(this.#backend) : 0);
  }

  /** Each try starts from the route, since the snapshot may have changed since the last. */
  dispatch(): void {
    const { snapshot, pools } = this.#pipeline;
    const { socket, transport, address, serverName } = this.#client;
    const split = snapshot.matchStream(this.#listener, serverName);
    if (!split) return this.#fail(REPLIES.noRoute);
    this.#record.onRouted(split);
    const refusal = this.#placement.place(streamKey(address, serverName), split, Date.now());
    this.#record.onPlaced(this.#placement, refusal);
    if (refusal) return this.#refuse(refusal);
    const endpoint = this.#placement.endpoint!;
    // What passes through is not ours to wrap in TLS again.
    const tls =
      socket === transport ? undefined : pools.tlsProfiles.of(endpoint.cluster, this.#listener.backendCertificate);
    const onread = lendingTo((chunk) => this.#relay?.onBackendData(chunk));
    const backend = pools.dialler.dial(endpoint, { tls, onread }, (failure) => {
      if (failure) this.#onNoConnection(failure);
      else this.#startRelay({ socket: backend, transport: tls ? undefined : backend });
    });
    this.#backend = backend;
  }

  sweep(nowMs: number): void {
    this.#relay?.sweep(nowMs);
  }

  destroy(): void {
    this.#relay?.destroy();
    this.#client.socket.destroy();
    this.#backend?.destroy();
    this.#finish();
  }

  #refuse(refusal: Reply): void {
    const resume = (): void => (this.#client.socket.destroyed ? this.destroy() : this.dispatch());
    if (!this.#placement.awaitsShare(refusal, resume)) this.#fail(refusal);
  }

  #fail(reply: Reply): void {
    this.#record.onFailure(reply);
    this.destroy();
  }

  #onNoConnection(failure: DialFailure): void {
    const isHopeless = failure === 'handshake' || performance.now() - this.#startedAt > CONNECT_BUDGET_MS;
    if (this.#client.socket.destroyed) return this.destroy();
    if (isHopeless) return this.#fail(REPLIES[failure]);
    this.#placement.giveUpEndpoint();
    this.dispatch();
  }

  #startRelay(backend: Side): void {
    if (this.#client.socket.destroyed) return this.destroy();
    this.#record.onConnected();
    this.#relay = new Relay(this.#client, backend, this.#pipeline.memory, () => this.#finish());
  }

  /** Every way that it can end leads here, some more than once. */
  #finish(): void {
    this.#placement.release();
    this.#record.end(this.#backend?.bytesWritten, this.#backend?.bytesRead);
    this.#onFinished(this);
  }
}
