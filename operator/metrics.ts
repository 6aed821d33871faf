import { collectDefaultMetrics, Counter, Gauge, Histogram, Registry } from '@prometheus-io/client';

/** What the operator serves on `/metrics`. docs/operations.md lists them. */
export class OperatorMetrics {
  readonly registry = new Registry();
  readonly statusWrites = this.#counter('status_writes_total', 'Writes of a status.', ['kind', 'result']);
  readonly watchErrors = this.#counter('watch_errors_total', 'Lists and watches that failed.', ['kind']);
  readonly translations = new Histogram({
    name: 'plimsoll_operator_translation_duration_seconds',
    help: 'Time to translate one batch of changes.',
    buckets: [0.001, 0.005, 0.025, 0.1, 0.5, 2.5],
    registers: [this.registry],
  });

  /** Adds Node's own: CPU, memory, event loop. */
  includeProcess(): void {
    collectDefaultMetrics({ register: this.registry });
  }

  /** Adds a gauge that is read at each scrape. */
  gauge(name: string, help: string, read: () => number): void {
    const gauge: Gauge = new Gauge({
      name: `plimsoll_operator_${name}`,
      help,
      registers: [],
      collect: () => gauge.set(read()),
    });
    this.registry.registerMetric(gauge);
  }

  #counter(name: string, help: string, labelNames: string[]): Counter<string> {
    return new Counter({ name: `plimsoll_operator_${name}`, help, labelNames, registers: [this.registry] });
  }
}
