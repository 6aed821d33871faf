import { isShortage } from '../../platform/shortage.ts';
import type { Endpoint } from '../balancing/cluster.ts';
import { DOWN, SUSPECT } from '../balancing/shared-counters.ts';
import { network } from '../transport/network.ts';
import type { TlsProfile } from '../transport/tls-profile.ts';
import type { DialOptions, Transport } from '../transport/transport.ts';
import { CONNECT_TIMEOUT_MS, HANDSHAKE_TIMEOUT_MS, whyNotConnected } from './connecting.ts';

export type DialFailure =
  | 'unreachable'
  /** Connecting timed out while the endpoint answered on other connections: its accept queue is full. */
  | 'busy'
  /** The proxy has no descriptor, local port or buffer for the connection. */
  | 'shortage'
  /** It accepted, but TLS failed. That is usually a fault of configuration, which other endpoints share. */
  | 'handshake';

/** A slow client can hold one whole read in memory, so only this many sockets of a thread use the wide read buffer. */
export const MAX_WIDE_READERS = 128;

/** Opens the connections of every protocol. A failure to connect is what makes an endpoint unhealthy. */
export class Dialer {
  readonly #onUnhealthy: (slot: number, reason: string) => void;
  readonly #onWarning: (message: string) => void;
  openSockets = 0;

  constructor(onUnhealthy: (slot: number, reason: string) => void, onWarning: (message: string) => void) {
    this.#onUnhealthy = onUnhealthy;
    this.#onWarning = onWarning;
  }

  /**
   * `done` is called once, later: without a failure when the transport is ready, or with one when it has been closed.
   * It is not called if the caller closes the transport first.
   */
  dial(
    endpoint: Endpoint,
    { tls, alpn, uploads }: Pick<DialOptions, 'tls' | 'alpn' | 'uploads'>,
    done: (failure?: DialFailure, reason?: string) => void,
  ): Transport {
    const answers = endpoint.counters.answers(endpoint.slot);
    let stage: 'connect' | 'handshake' | 'settled' = 'connect';
    let timer: NodeJS.Timeout;
    let onDone: typeof done | undefined = done;

    // The transport keeps these functions alive. Drop `done`, or they would keep the first request alive too.
    const settle = (): typeof done | undefined => {
      const callback = onDone;
      onDone = undefined;
      stage = 'settled';
      clearTimeout(timer);
      return callback;
    };
    const fail = (error?: Error): void => {
      const failedStage = stage;
      if (failedStage === 'settled') return;
      const report = settle()!;
      transport.close();
      if (isShortage(error)) report('shortage', whyNotConnected(error));
      else if (failedStage === 'handshake') report('handshake', this.#explain(endpoint, tls!, error));
      else if (!error && endpoint.counters.answers(endpoint.slot) !== answers) report('busy', whyNotConnected(error));
      else report('unreachable', this.#markUnhealthy(endpoint, error));
    };
    const limitStage = (limited: typeof stage, timeoutMs: number): void => {
      stage = limited;
      clearTimeout(timer);
      // A busy thread runs its timers before it polls its sockets, so wait for one more poll.
      timer = setTimeout(() => setImmediate(() => stage === limited && !transport.closed && fail()), timeoutMs);
    };

    const narrow = ++this.openSockets > MAX_WIDE_READERS;
    const onHandshake = (): void => limitStage('handshake', HANDSHAKE_TIMEOUT_MS);
    const options = { host: endpoint.address, port: endpoint.port, tls, alpn, uploads, narrow, onHandshake };
    const transport = network.dial(options, (error) => (error ? fail(error) : settle()?.()));
    transport.onClosed = (): void => {
      this.openSockets--;
      settle();
    };
    limitStage('connect', CONNECT_TIMEOUT_MS);
    return transport;
  }

  /** Returns the reason. Only a refusal proves that nothing listens there. */
  #markUnhealthy({ gone, counters, slot }: Endpoint, error: NodeJS.ErrnoException | undefined): string {
    const reason = whyNotConnected(error);
    if (!gone && counters.raise(slot, error?.code === 'ECONNREFUSED' ? DOWN : SUSPECT)) this.#onUnhealthy(slot, reason);
    return reason;
  }

  /** Returns the reason, and logs each kind once. */
  #explain({ name, cluster }: Endpoint, tls: TlsProfile, error: NodeJS.ErrnoException | undefined): string {
    const reason = tls.fault ?? error?.message.trim() ?? 'the handshake took too long';
    if (!tls.reported.has(error?.code)) this.#onWarning(`TLS to ${name} of ${cluster.spec.name} failed: ${reason}`);
    tls.reported.add(error?.code);
    return `TLS failed: ${reason}`;
  }
}
