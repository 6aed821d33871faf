import { once } from 'node:events';
import { readFile } from 'node:fs/promises';
import { setTimeout as sleep } from 'node:timers/promises';
import { connect, type TLSSocket } from 'node:tls';
import { Backoff } from '../../platform/backoff.ts';
import type { Logger } from '../../platform/log.ts';
import type { Update } from '../../snapshot/delta.ts';
import { LineSplitter } from '../../snapshot/lines.ts';
import {
  decode,
  encode,
  HEARTBEAT_MS,
  MAX_OPERATOR_LINE_BYTES,
  mergeDelta,
  PROTOCOL,
  Pulse,
  UpdateAssembler,
  type Goodbye,
  type OperatorMessage,
  type Positions,
} from '../../snapshot/wire.ts';

export interface OperatorFeedOptions {
  readonly host: string;
  readonly port: number;
  /** The name that the operator's certificate must have. */
  readonly servername: string;
  readonly caFile: string;
  readonly tokenFile: string;
  readonly log: Logger;
  /** Never called twice at once: updates that arrive meanwhile are merged into the next call. */
  readonly apply: (update: Update) => Promise<void>;
  readonly timing?: Partial<typeof TIMING>;
}

const TIMING = { heartbeatMs: HEARTBEAT_MS, connectMs: 3000, firstRetryMs: 100, maxRetryMs: 4000 };

export function parseOperatorAddress(address: string): { host: string; port: number } {
  const [, ipv6, name, digits] = /^(?:\[([\da-f:.]+)\]|([^\s:/[\]]+)):(\d+)$/i.exec(address) ?? [];
  const host = ipv6 ?? name;
  const port = Number(digits);
  if (!host || port < 1 || port > 65535) {
    throw new Error(`the operator's address must be HOST:PORT or [IPV6]:PORT, not ${JSON.stringify(address)}`);
  }
  return { host, port };
}

/** Follows the operator's snapshots, and reconnects for ever. Without an operator, nothing is applied or undone. */
export class OperatorFeed {
  readonly #options: OperatorFeedOptions;
  readonly #timing: typeof TIMING;
  readonly #backoff: Backoff;
  readonly #stopping = new AbortController();
  #socket: TLSSocket | undefined;
  #positions: Positions = {};
  #waiting: Update | undefined;
  #applying = false;
  /** An update failed to apply, so only a full state can follow. */
  #diverged = false;

  constructor(options: OperatorFeedOptions) {
    this.#options = options;
    this.#timing = { ...TIMING, ...options.timing };
    this.#backoff = new Backoff(this.#timing.firstRetryMs, this.#timing.maxRetryMs);
    void this.#run();
  }

  stop(): void {
    this.#stopping.abort();
    this.#socket?.destroy();
  }

  async #run(): Promise<void> {
    const { signal } = this.#stopping;
    const { log } = this.#options;
    while (!signal.aborted) {
      const { reason, routine } = await this.#follow().catch((error: Error & { code?: string }) => ({
        reason: error.message || error.code,
        routine: false,
      }));
      if (signal.aborted) return;
      const retryMs = Math.round(this.#backoff.nextMs());
      log[routine ? 'info' : 'warn']({ reason, retryMs }, 'no stream from the operator; connecting again');
      await sleep(retryMs, undefined, { signal }).catch(() => {});
    }
  }

  async #follow(): Promise<Goodbye> {
    const { host, port, servername, caFile, tokenFile } = this.#options;
    const { connectMs, heartbeatMs } = this.#timing;
    // The kubelet replaces both files while we run.
    const [ca, token] = await Promise.all([readFile(caFile), readFile(tokenFile, 'utf8')]);
    if (ca.length === 0) throw new Error(`${caFile} holds no certificate`);
    this.#stopping.signal.throwIfAborted();

    const socket = (this.#socket = connect({ host, port, servername, ca, minVersion: 'TLSv1.3' }).setNoDelay());
    const giveUp = (reason: string) => () => void socket.destroy(new Error(reason));
    const connecting = setTimeout(giveUp(`${host}:${port} did not answer within ${connectMs} ms`), connectMs);
    let pulse: Pulse | undefined;
    try {
      // The token leaves only once the operator has proved who it is.
      await once(socket, 'secureConnect', { signal: this.#stopping.signal });
      clearTimeout(connecting);
      socket.write(encode({ type: 'hello', protocol: PROTOCOL, token: token.trim(), positions: this.#positions }));
      const beat = (): void => void socket.write(encode({ type: 'heartbeat' }));
      pulse = new Pulse(heartbeatMs, beat, giveUp('the operator has gone silent'));
      return await this.#read(socket, pulse);
    } finally {
      clearTimeout(connecting);
      pulse?.stop();
      socket.destroy();
    }
  }

  async #read(socket: TLSSocket, pulse: Pulse): Promise<Goodbye> {
    const lines = new LineSplitter(MAX_OPERATOR_LINE_BYTES);
    const assembler = new UpdateAssembler();
    for await (const chunk of socket) {
      pulse.heard();
      for (const line of lines.push(chunk as Buffer)) {
        const message = decode<OperatorMessage>(line);
        if (message.type === 'goodbye') return message;
        if (message.type === 'entries') assembler.add(message, line.length);
        if (message.type !== 'commit') continue;
        const update = assembler.commit(message);
        this.#positions = message.positions;
        if (message.sequence === 1) this.#options.log.info({ version: update.version }, 'following the operator');
        this.#enqueue(update);
      }
    }
    throw new Error('the operator closed the connection');
  }

  #enqueue(update: Update): void {
    if (this.#diverged && !update.full) return;
    this.#diverged = false;
    const earlier = update.full ? undefined : this.#waiting;
    this.#waiting = earlier
      ? { version: update.version, full: earlier.full, delta: mergeDelta(earlier.delta, update.delta) }
      : update;
    if (!this.#applying) void this.#applyWaiting();
  }

  async #applyWaiting(): Promise<void> {
    this.#applying = true;
    for (let update; (update = this.#waiting) && !this.#stopping.signal.aborted;) {
      this.#waiting = undefined;
      try {
        await this.#options.apply(update);
        this.#backoff.reset();
      } catch (err) {
        this.#options.log.error({ err, version: update.version }, 'could not apply a snapshot; asking for all of it');
        this.#diverged = true;
        this.#waiting = undefined;
        this.#socket?.destroy();
      }
    }
    this.#applying = false;
  }
}
