import type { LocalError } from '../stats/causes.ts';
import { STREAMS, type STREAM_PROTOCOLS } from '../stats/service-stats.ts';
import { elapsedMs, KEYS, writeDestination, writeOrigin } from './access-entry.ts';
import type { AccessLog } from './access-log.ts';
import { clipped } from './shown-text.ts';
import { TrafficRecord, type Counting } from './traffic-record.ts';

export interface StreamOrigin {
  readonly protocol: (typeof STREAM_PROTOCOLS)[number];
  readonly address: string;
  readonly listenerPort: number;
  readonly serverName?: string;
}

/** Follows one TCP or TLS connection, or one UDP flow. It may last for days, so it is counted once it is connected. */
export class StreamRecord extends TrafficRecord {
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

  reject(reply: LocalError): void {
    this.onLocalError(reply);
    this.end();
  }

  /** Only the first call counts. */
  end(bytesReceived?: number, bytesSent?: number): void {
    if (this.#state === 'ended') return;
    this.#count();
    this.#state = 'ended';
    if (this.cause) this.stats.countCause(this.cause);
    if (this.cause || this.outcome === 'failure') this.recent?.onError(this, 0, this.cause?.name ?? 'unanswered');
    if (!this.#log) return;
    const { protocol, address, listenerPort, serverName } = this.#origin;
    const now = performance.now();
    const startedAt = Date.now() - (now - this.#begunAt);
    this.#log.add({
      writeTo: (line) => {
        writeOrigin(line, startedAt, protocol, address, listenerPort);
        line.text(KEYS.host, clipped(serverName));
        writeDestination(line, this);
        line.integer(KEYS.bytesReceived, bytesReceived);
        line.integer(KEYS.bytesSent, bytesSent);
        line.decimal(KEYS.connectedMs, elapsedMs(this.#begunAt, this.#connectedAt));
        line.decimal(KEYS.durationMs, now - this.#begunAt);
      },
    });
  }

  #count(): void {
    if (this.#state !== 'opening') return;
    this.#state = 'counted';
    this.stats.count(STREAMS.at[this.#origin.protocol]);
    this.recent?.onUntimed(this);
  }
}
