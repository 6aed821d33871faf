import { write } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { promisify } from 'node:util';
import { Backoff } from '../../platform/backoff.ts';
import type { Logger } from '../../platform/log.ts';
import { nonBlocking } from '../../platform/non-blocking.ts';
import { releaseBatch } from './access-log.ts';
import { Backlog } from './backlog.ts';

/** How long a proxy that is stopping waits for the reader. */
const CLOSE_MS = 1000;
const MAX_RETRY_MS = 50;
const NEWLINE = 0x0a;

const writeSome = promisify(write);

/**
 * Writes the workers' lines from the thread pool. A stream would not do: `process.stdout` blocks on a file, and on a full
 * pipe keeps the process from ending.
 */
export class LogWriter {
  readonly backlog = new Backlog();
  readonly #fd: number;
  readonly #log: Logger;
  readonly #backoff = new Backoff(1, MAX_RETRY_MS);
  #written: Promise<void> = Promise.resolve();
  #giveUpAt = Infinity;
  #isFailing = false;
  /** The output ends within a line, as when the disk has filled. The next batch must not join that line. */
  #isMidLine = false;

  constructor(fd: number, log: Logger) {
    this.#fd = nonBlocking(fd);
    this.#log = log;
  }

  write(lines: Uint8Array): void {
    this.#written = this.#written.then(() => this.#deliver(lines));
  }

  async close(): Promise<void> {
    this.#giveUpAt = performance.now() + CLOSE_MS;
    await this.#written;
    const lines = this.backlog.dropped;
    if (lines > 0) this.#log.warn({ lines }, 'lines of the access log were dropped');
  }

  async #deliver(lines: Uint8Array): Promise<void> {
    let rest = this.#isMidLine ? Buffer.concat([Buffer.of(NEWLINE), lines]) : lines;
    while (rest.length > 0 && performance.now() < this.#giveUpAt) {
      try {
        const { bytesWritten } = await writeSome(this.#fd, rest);
        this.#isMidLine = rest[bytesWritten - 1] !== NEWLINE;
        rest = rest.subarray(bytesWritten);
        this.#backoff.reset();
        this.#isFailing = false;
      } catch (error) {
        const { code, message } = error as NodeJS.ErrnoException;
        if (code === 'EAGAIN') {
          await sleep(this.#backoff.nextMs());
          continue;
        }
        if (!this.#isFailing) this.#log.warn({ cause: message }, 'cannot write the access log');
        this.#isFailing = true;
        break;
      }
    }
    this.backlog.drop(rest.subarray(-lines.length).filter((byte) => byte === NEWLINE).length);
    releaseBatch(this.backlog, lines);
  }
}
