import { once } from 'node:events';
import { extname } from 'node:path';
import { MessageChannel, Worker } from 'node:worker_threads';
import type { Logger } from '../../platform/log.ts';
import { disablePretenuring } from '../../platform/young-generation.ts';
import type { Answer } from '../explain/answer.ts';
import type { Question } from '../explain/question.ts';
import type { RateLimitRegistry } from '../filters/rate-limit/registry.ts';
import type { HealthMonitor } from '../health/monitor.ts';
import type { LogWriter } from '../telemetry/log-writer.ts';
import { History } from '../telemetry/recent/history.ts';
import type { WorkerReading } from '../telemetry/recent/types.ts';
import type { SpanExport } from '../tracing/span-export.ts';
import type {
  ExplainRequest,
  ListenFailure,
  Order,
  ReadingRequest,
  Report,
  StopRequest,
  WorkerSetup,
} from './worker-messages.ts';

/** By default, V8 lets each worker's young generation grow to 192 MB, which is no faster. */
const RESOURCE_LIMITS = { maxYoungGenerationSizeMb: 24 };
const EXIT_WAIT_MS = 500;

async function ask<T>(
  thread: Worker,
  request: Omit<ExplainRequest, 'answers'> | Omit<ReadingRequest, 'answers'>,
): Promise<T> {
  const { port1, port2: answers } = new MessageChannel();
  thread.postMessage({ ...request, answers }, [answers]);
  const [answer] = (await once(port1, 'message')) as [T];
  port1.close();
  return answer;
}

/** The worker threads, as seen from the main thread. */
export class Workers {
  /** What they could not apply, as of the last order. It is the same for all. */
  problems: readonly string[] = [];
  /** Of their traffic. It lags by up to a second, until `catchUp`. */
  readonly history = new History(Date.now());
  readonly #threads: Worker[];
  readonly #awaited = new Map<Worker, (failures: readonly ListenFailure[]) => void>();
  readonly #exited: Promise<unknown>;
  #stopping = false;

  constructor(
    count: number,
    setup: WorkerSetup,
    log: Logger,
    health: HealthMonitor,
    accessLog: LogWriter | undefined,
    rateLimits: RateLimitRegistry,
    spans: SpanExport | undefined,
  ) {
    disablePretenuring();
    const exited = new Int32Array(new SharedArrayBuffer(4 * count));
    const entry = new URL(`worker${extname(import.meta.url)}`, import.meta.url);
    this.#threads = Array.from(
      { length: count },
      (_, index) => new Worker(entry, { workerData: { ...setup, index, exited }, resourceLimits: RESOURCE_LIMITS }),
    );
    // Node terminates the threads that are left at exit, and koffi aborts the process if one is handling its sockets.
    const onProcessExit = (): void => {
      this.#askToStop();
      for (const index of exited.keys()) Atomics.wait(exited, index, 0, EXIT_WAIT_MS);
    };
    process.once('exit', onProcessExit);
    const exits = this.#threads.map((thread) => new Promise((resolve) => thread.on('exit', resolve)));
    this.#exited = Promise.all(exits).then(() => process.off('exit', onProcessExit));
    for (const thread of this.#threads) {
      thread.on('message', (report: Report) => {
        if (report.type === 'done') this.#awaited.get(thread)!(report.failures);
        else if (report.type === 'problems') this.problems = report.problems;
        else if (report.type === 'unhealthy') health.prober.watch(report.slot, report.reason);
        else if (report.type === 'ejected') health.onEjected(report.cluster, report.slot, report.reason);
        else if (report.type === 'rateLimitStore') rateLimits.onStoreState(thread.threadId, report.problem);
        else if (report.type === 'accessLog') accessLog!.write(report.lines);
        else if (report.type === 'spans') spans!.write(report.batch);
        else if (report.type === 'tallies') this.history.add(report.batch, Date.now());
        else log.warn(report.fields ?? {}, report.message);
      });
      thread.on('error', (error) => log.fatal({ err: error }, 'a worker failed'));
      // Its permits could never be released, and its connections would go unanswered.
      thread.on('exit', () => this.#stopping || process.exit(1));
    }
  }

  /** Resolves when every worker has carried the order out. Give no other before then. */
  async order(order: Order): Promise<ListenFailure[]> {
    const answers = this.#threads.map(
      (thread) =>
        new Promise<readonly ListenFailure[]>((resolve) => {
          this.#awaited.set(thread, resolve);
          thread.postMessage(order);
        }),
    );
    return (await Promise.all(answers)).flat();
  }

  /** Any worker will do: they differ only in round-robin position, and an explanation gives probabilities instead. */
  explain(question: Question): Promise<Answer> {
    return ask(this.#threads[0]!, { type: 'explain', question });
  }

  /** Brings the history up to date, and resolves to each worker's requests that have waited long. */
  async catchUp(): Promise<WorkerReading['waiting'][]> {
    const asked = this.#threads.map((thread) => ask<WorkerReading | undefined>(thread, { type: 'reading' }));
    const readings = (await Promise.all(asked)).filter((reading) => reading !== undefined);
    for (const { batch } of readings) if (batch) this.history.add(batch, Date.now());
    return readings.map(({ waiting }) => waiting);
  }

  async stop(): Promise<void> {
    this.#askToStop();
    await this.#exited;
    this.history.stop();
  }

  #askToStop(): void {
    this.#stopping = true;
    for (const thread of this.#threads) thread.postMessage({ type: 'stop' } satisfies StopRequest);
  }
}
