import type { Reply } from '../pipeline/replies.ts';
import { clipped, elapsedMs, wayOf } from './access-entry.ts';
import type { AccessLog } from './access-log.ts';
import { Passage, type Counting } from './passage.ts';
import { STREAMS, type STREAM_PROTOCOLS } from './tally.ts';

export interface StreamOrigin {
  readonly protocol: (typeof STREAM_PROTOCOLS)[number];
  readonly address: string;
  readonly listenerPort: number;
  readonly serverName?: string;
}

/** Follows one TCP or TLS connection, or one UDP flow. It may last for days, so it is counted as soon as it stands. */
export class StreamRecord extends Passage {
  readonly #origin: StreamOrigin;
  readonly #log: AccessLog | undefined;
  readonly #begunAt: number;
  #connectedAt: number | undefined = undefined;
  #state: 'opening' | 'counted' | 'ended' = 'opening';

  constructor(counting: Counting, log: AccessLog | undefined, origin: StreamOrigin) {
    super(counting);
    this.#origin = origin;
    this.#log = log;
    this.#begunAt = log ? performance.now() : 0;
  }

  onConnected(): void {
    if (this.#log) this.#connectedAt = performance.now();
    this.#count();
  }

  refuse(reply: Reply): void {
    this.onFailure(reply);
    this.end();
  }

  /** Only the first call counts. */
  end(bytesReceived?: number, bytesSent?: number): void {
    if (this.#state === 'ended') return;
    this.#count();
    this.#state = 'ended';
    if (this.cause) this.tally.countCause(this.cause);
    this.#log?.add(() => {
      const { protocol, address, listenerPort, serverName } = this.#origin;
      const now = performance.now();
      return {
        time: new Date(Date.now() - (now - this.#begunAt)).toISOString(),
        protocol,
        client: address,
        listenerPort,
        host: clipped(serverName),
        ...wayOf(this),
        bytesReceived,
        bytesSent,
        connectedMs: elapsedMs(this.#begunAt, this.#connectedAt),
        durationMs: elapsedMs(this.#begunAt, now),
      };
    });
  }

  #count(): void {
    if (this.#state !== 'opening') return;
    this.#state = 'counted';
    this.tally.count(STREAMS.at[this.#origin.protocol]);
  }
}
