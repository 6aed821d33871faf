import { isShortage } from '../../platform/shortage.ts';
import type { Endpoint } from '../balancing/cluster.ts';
import type { Split } from '../balancing/split.ts';
import type { CutReason, Usage } from '../budget/usage.ts';
import { decideStream } from '../requests/decision.ts';
import { Dispatcher, type Traffic } from '../requests/dispatcher.ts';
import { REPLIES, type LocalReply } from '../requests/local-replies.ts';
import type { WorkerContext } from '../requests/worker-context.ts';
import type { StreamRecord } from '../telemetry/stream-record.ts';
import { socketFor, type UdpSocket } from '../transport/udp-socket.ts';
import { MAX_UDP_QUEUE_BYTES, MAX_UDP_REFUSALS } from './limits.ts';
import { streamKey } from './stream-key.ts';

export interface FlowOwner {
  onReply(datagram: Buffer): void;
  onClosed(): void;
}

/** The datagrams of one client address and port. They go to one endpoint, through a socket connected to it. */
export class UdpFlow implements Traffic {
  /** A UDP client sends again by itself. */
  readonly canWait = false;
  readonly sentAt = undefined;
  readonly clientAddress: string;
  readonly record: StreamRecord;
  /** Kept by the port, on the clock of its sweeps. */
  activeAt = -Infinity;
  isClosed = false;
  readonly #split: Split;
  readonly #owner: FlowOwner;
  readonly #dispatcher: Dispatcher;
  #socket: UdpSocket | undefined = undefined;
  #isConnected = false;
  /** The one to send again if the endpoint refuses. Earlier ones may have arrived. */
  #latest: Buffer | undefined = undefined;

  constructor(context: WorkerContext, address: string, split: Split, owner: FlowOwner, record: StreamRecord) {
    this.clientAddress = address;
    this.record = record;
    this.#split = record.split = split;
    this.#owner = owner;
    this.#dispatcher = new Dispatcher(context, this, Date.now());
  }

  get heldBytes(): number {
    return (this.#latest?.length ?? 0) + (this.#socket?.getSendQueueSize() ?? 0);
  }

  /** UDP has no close, so every flow counts as waiting. The one that has been idle longest is closed first. */
  get usage(): Usage {
    const service = this.#dispatcher.picker.cluster?.service.name ?? '';
    return { stage: 'waiting', service, backendSockets: 0, since: performance.timeOrigin + this.activeAt };
  }

  route(now: number): void {
    this.#dispatcher.dispatch(decideStream(this.#split, streamKey(this.clientAddress)), now);
  }

  /** A flow that was assigned to an invalid backendRef stays open, so that all of its datagrams are dropped. */
  fail(reply: LocalReply): void {
    this.record.reject(reply);
    if (reply !== REPLIES.invalidBackend) this.destroy();
  }

  /** Whether the route, as it is now, still leads to where the flow goes. */
  fits(split: Split | undefined): boolean {
    const { endpoint } = this.#dispatcher.picker;
    if (!split || endpoint?.gone) return false;
    return split === this.#split || (endpoint !== undefined && split.clusters.includes(endpoint.cluster));
  }

  /** Connecting completes in the same turn of the event loop, so no second datagram can overtake one that waits. */
  send(datagram: Buffer): void {
    this.#latest = datagram;
    const socket = this.#socket;
    if (!socket || !this.#isConnected || socket.getSendQueueSize() > MAX_UDP_QUEUE_BYTES) return;
    socket.send(datagram, (error) => error && this.#onError(socket, error));
  }

  /** Called when it is too late for the endpoint to refuse the datagram. */
  forgetLatest(): void {
    this.#latest = undefined;
  }

  destroy(why?: CutReason): void {
    if (why) this.record.onCut(why);
    this.isClosed = true;
    this.#disconnect();
    this.#dispatcher.release();
    this.record.end();
    this.#owner.onClosed();
  }

  onEndpoint({ address, port }: Endpoint): void {
    const socket = (this.#socket = socketFor(address));
    this.#dispatcher.beginAttempt();
    // UDP has no connecting to time, and a flow need not be answered.
    this.#dispatcher.onHead(false);
    socket.on('message', (datagram) => {
      this.#dispatcher.endAttempt('success');
      this.#owner.onReply(datagram);
    });
    socket.on('error', (error) => this.#onError(socket, error));
    socket.on('connect', () => {
      this.#isConnected = socket === this.#socket;
      if (this.#isConnected && this.#latest) this.send(this.#latest);
    });
    socket.connect(port, address);
    this.record.onConnected();
  }

  #disconnect(): void {
    this.#socket?.close();
    this.#socket = undefined;
    this.#isConnected = false;
  }

  /** The endpoint is not marked as down: only a TCP probe could restore it, and a UDP server answers none. */
  #onError(socket: UdpSocket, error: NodeJS.ErrnoException): void {
    if (socket !== this.#socket || error.code === 'EMSGSIZE') return;
    if (isShortage(error)) return this.#isConnected ? undefined : this.fail(REPLIES.noSocket);
    this.#disconnect();
    const reason = `sending failed with ${error.code}`;
    const dispatcher = this.#dispatcher;
    dispatcher.since = Date.now();
    if (dispatcher.picker.excluded.length + 1 < MAX_UDP_REFUSALS) return dispatcher.failOver('unreachable', reason);
    dispatcher.endAttempt('failure', reason);
    this.fail(REPLIES.unreachable);
  }
}
