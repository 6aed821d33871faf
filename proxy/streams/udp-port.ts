import { waitAtMost } from '../../platform/deadline.ts';
import type { Split } from '../balancing/split.ts';
import type { Link } from '../budget/linked-list.ts';
import { SOCKET_BYTES } from '../budget/memory-weights.ts';
import type { Account, ResourceBudget } from '../budget/resource-budget.ts';
import { REPLIES } from '../requests/local-replies.ts';
import type { Budget, WorkerContext } from '../requests/worker-context.ts';
import { canonicalAddress } from '../routing/client.ts';
import { bindUdp, type RemoteInfo, type UdpSocket } from '../transport/udp-socket.ts';
import { MAX_UDP_QUEUE_BYTES, UDP_DRAIN_IDLE_MS, UDP_IDLE_TIMEOUT_MS } from './limits.ts';
import { UdpFlow, type FlowOwner } from './udp-flow.ts';

export interface UdpContext extends WorkerContext {
  readonly budget: Budget & Pick<ResourceBudget, 'add' | 'delete'>;
  /** This worker's part of the flows of one port, and of all of its `udpPorts` together. */
  readonly maxUdpFlows: number;
  readonly maxTotalUdpFlows: number;
  readonly udpPorts: Set<UdpPort>;
  readonly warn: (message: string) => void;
}

/** One worker's socket on one UDP port, and its flows. The kernel gives all of a client's datagrams to one worker. */
export class UdpPort {
  readonly #number: number;
  readonly #context: UdpContext;
  /** By client address and port. The one that has been idle longest is first. */
  readonly #flows = new Map<string, UdpFlow>();
  #socket: UdpSocket | undefined;
  #split: Split | undefined;
  #sweptAt = performance.now();
  /** Set while it drains. */
  #onSilent: (() => void) | undefined;

  constructor(number: number, context: UdpContext) {
    this.#number = number;
    this.#context = context;
  }

  async listen(host: string | undefined, reusePort: boolean): Promise<void> {
    this.#socket = await bindUdp(this.#number, host, reusePort);
    this.#context.udpPorts.add(this);
    this.#socket.on('message', (datagram, client) => this.#receive(datagram, client));
    this.#socket.on('error', (error) => this.#context.warn(`cannot receive a datagram: ${error.message}`));
  }

  update(): void {
    const { snapshot } = this.#context;
    const listener = snapshot.udpPorts.get(this.#number)?.byHost.best('');
    this.#split = listener && snapshot.matchStream(listener, '');
  }

  sweep(nowMs: number): void {
    const timeoutMs = this.#onSilent ? UDP_DRAIN_IDLE_MS : UDP_IDLE_TIMEOUT_MS;
    for (const flow of this.#flows.values()) {
      // `activeAt` is the time of a sweep. Compare with the previous one, so that a late sweep ends no active flow.
      const silentMs = this.#sweptAt - flow.activeAt;
      if (silentMs >= timeoutMs || !flow.fits(this.#split)) flow.destroy();
      else if (silentMs > 0) flow.forgetLatest();
    }
    this.#sweptAt = nowMs;
    if (this.#flows.size === 0) this.#onSilent?.();
  }

  /** Accepts no new flows, and resolves when the last is idle or was cut at the deadline. */
  async drain(deadlineMs: number): Promise<void> {
    this.update();
    await waitAtMost(deadlineMs, (done) => {
      this.#onSilent = done;
      if (!this.#split || this.#flows.size === 0) done();
    });
    // Without a route there was nothing to wait for.
    for (const flow of this.#flows.values()) flow.destroy(this.#split && 'drain');
    this.#context.udpPorts.delete(this);
    // At shutdown it closes with its thread. Closing sooner would make the kernel move other workers' clients.
    if (this.#context.snapshot.udpPorts.has(this.#number)) this.#socket!.unref();
    else this.#socket!.close();
  }

  #receive(datagram: Buffer, client: RemoteInfo): void {
    const id = `${client.address} ${client.port}`;
    let flow = this.#flows.get(id);
    if (!flow?.fits(this.#split)) {
      flow?.destroy();
      flow = this.#begin(id, client);
    }
    if (!flow) return;
    this.#noteActive(id, flow);
    this.#context.budget.expect(datagram.length);
    flow.send(datagram);
  }

  #begin(id: string, client: RemoteInfo): UdpFlow | undefined {
    if (this.#onSilent) return undefined;
    const address = canonicalAddress(client.address);
    const record = this.#context.recorder.stream({ protocol: 'udp', address, listenerPort: this.#number });
    if (!this.#split) {
      record.reject(REPLIES.noRoute);
      return undefined;
    }
    let account: Link<Account> | undefined = undefined;
    const owner: FlowOwner = {
      onReply: (datagram) => {
        this.#noteActive(id, flow);
        this.#reply(datagram, client);
      },
      onClosed: () => {
        this.#flows.delete(id);
        if (account) this.#context.budget.delete(account);
      },
    };
    const flow = new UdpFlow(this.#context, address, this.#split, owner, record);
    flow.route(Date.now());
    if (flow.isClosed) return undefined;
    this.#makeRoom();
    account = this.#context.budget.add(flow, address, SOCKET_BYTES);
    return flow;
  }

  /**
   * A DNS client begins a flow for each query, so refusing new flows would let finished flows block new clients. The
   * port with the most flows ends its longest idle flow instead.
   */
  #makeRoom(): void {
    let [total, most] = [0, this.#flows];
    for (const port of this.#context.udpPorts) {
      total += port.#flows.size;
      if (port.#flows.size > most.size) most = port.#flows;
    }
    if (this.#flows.size >= this.#context.maxUdpFlows) most = this.#flows;
    else if (total < this.#context.maxTotalUdpFlows) return;
    most.values().next().value!.destroy();
  }

  #noteActive(id: string, flow: UdpFlow): void {
    if (flow.activeAt === this.#sweptAt) return;
    flow.activeAt = this.#sweptAt;
    this.#flows.delete(id);
    this.#flows.set(id, flow);
  }

  /** A sender that wants no reply may give port 0. */
  #reply(datagram: Buffer, { address, port }: RemoteInfo): void {
    const socket = this.#socket!;
    if (port !== 0 && socket.getSendQueueSize() <= MAX_UDP_QUEUE_BYTES) socket.send(datagram, port, address);
  }
}
