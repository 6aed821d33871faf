import { extname } from 'node:path';
import { Worker } from 'node:worker_threads';
import type { Logger } from '../../platform/log.ts';
import { Backlog } from '../telemetry/backlog.ts';
import { EXPORT_TIMEOUT_MS, FLUSH_TIMEOUT_MS } from './limits.ts';

export interface ExportSetup {
  /** An OTLP/HTTP base URL. */
  readonly endpoint: string;
  readonly timeoutMs: number;
  readonly memory: SharedArrayBuffer;
}

/** How the export of one batch ended, or that it is overdue. The first says only that the SDK has loaded. */
export interface ExportReport {
  readonly problem: string | undefined;
}

/** A full backlog fits several times. Under a low limit, V8 also collects garbage sooner. */
const RESOURCE_LIMITS = { maxYoungGenerationSizeMb: 12, maxOldGenerationSizeMb: 192 };

/**
 * The export thread, as seen from the main thread. In a thread of its own, encoding holds up no request or snapshot,
 * and a stuck export can be ended at shutdown.
 */
export class SpanExport {
  readonly backlog = new Backlog();
  readonly #thread: Worker;
  readonly #exited: Promise<unknown>;
  readonly #loaded: Promise<unknown>;
  readonly #log: Logger;
  #isFailing = false;

  constructor(endpoint: string, log: Logger, timeoutMs = EXPORT_TIMEOUT_MS) {
    this.#log = log;
    const entry = new URL(`export-thread${extname(import.meta.url)}`, import.meta.url);
    const workerData: ExportSetup = { endpoint, timeoutMs, memory: this.backlog.memory };
    this.#thread = new Worker(entry, { name: 'span-export', workerData, resourceLimits: RESOURCE_LIMITS });
    this.#exited = new Promise((resolve) => this.#thread.on('exit', resolve));
    this.#loaded = new Promise((resolve) => this.#thread.once('message', resolve).once('exit', resolve));
    this.#thread.on('error', (error) => log.error({ err: error }, 'the export of spans has stopped'));
    this.#thread.on('message', ({ problem }: ExportReport) => {
      if (problem && !this.#isFailing) log.warn({ endpoint, cause: problem }, 'cannot send spans to the collector');
      if (!problem && this.#isFailing) log.info({ endpoint }, 'the collector takes spans again');
      this.#isFailing = problem !== undefined;
    });
  }

  write(batch: string): void {
    this.#thread.postMessage(batch);
  }

  /** Call it after the workers have posted their last spans. */
  async close(): Promise<void> {
    await this.#loaded;
    this.#thread.postMessage(null);
    const timer = setTimeout(() => void this.#thread.terminate(), FLUSH_TIMEOUT_MS);
    await this.#exited;
    clearTimeout(timer);
    const spans = this.backlog.dropped + this.backlog.waiting;
    if (spans > 0) this.#log.warn({ spans }, 'spans were dropped');
  }
}
