import { setImmediate as nextTurn } from 'node:timers/promises';
import type { SharedCounters } from '../balancing/shared-counters.ts';
import type { RateLimitRegistry } from '../filters/rate-limit/registry.ts';
import type { Backlog } from '../telemetry/backlog.ts';
import type { ControllerOf } from '../telemetry/load-readings.ts';
import { readService, STATE_FAMILIES, TRAFFIC_FAMILIES, type Reading } from '../telemetry/service-metrics.ts';
import { sumOverWorkers, type StatsStore } from '../telemetry/stats-store.ts';

interface MetricsConfig {
  readonly requestMetrics: boolean;
  readonly maxInflightRequests: number;
}

/** A scrape yields after this many, so that snapshots, health checks and shares are not held up. */
const SERVICES_PER_TURN = 100;

const heading = (name: string, type: string, help: string): string =>
  `# HELP ${name} ${help}\n# TYPE ${name} ${type}\n`;

function single(name: string, type: string, help: string, value: number | undefined): string {
  return heading(name, type, help) + (value === undefined ? '' : `${name} ${value}\n`);
}

function secondsSince(time: number | undefined): number | undefined {
  return time === undefined ? undefined : Math.round(performance.now() - time) / 1000;
}

/**
 * The proxy's `/metrics`, read from shared memory at each scrape. The client library is of no use here: it cannot take a
 * histogram that was counted elsewhere, and it renders everything in one turn.
 */
export class ProxyMetrics {
  readonly #store: StatsStore;
  readonly #counters: SharedCounters;
  readonly #controllerOf: ControllerOf;
  readonly #config: MetricsConfig;
  readonly #backlog: Backlog | undefined;
  readonly #rateLimits: RateLimitRegistry;
  readonly #spans: Backlog | undefined;
  #appliedAt: number | undefined;
  #confirmedAt: number | undefined;

  constructor(
    store: StatsStore,
    counters: SharedCounters,
    controllerOf: ControllerOf,
    config: MetricsConfig,
    backlog: Backlog | undefined,
    rateLimits: RateLimitRegistry,
    spans: Backlog | undefined,
  ) {
    this.#store = store;
    this.#counters = counters;
    this.#controllerOf = controllerOf;
    this.#config = config;
    this.#backlog = backlog;
    this.#rateLimits = rateLimits;
    this.#spans = spans;
  }

  onSnapshotApplied(): void {
    this.#appliedAt = performance.now();
  }

  onSnapshotConfirmed(): void {
    this.#confirmedAt = performance.now();
  }

  async render(): Promise<string> {
    const { requestMetrics, maxInflightRequests } = this.#config;
    const families = requestMetrics ? [...TRAFFIC_FAMILIES, ...STATE_FAMILIES] : STATE_FAMILIES;
    const texts = families.map(({ name, type, help }) => heading(name, type, help));
    const add = (service: string, reading: Reading): void => {
      const own = `service="${service.replace(/["\\]/g, '\\$&').replaceAll('\n', '\\n')}"`;
      families.forEach(({ name, samples }, index) => {
        const lines = samples(reading).map(
          ([n, labels = '', suffix = '']) => `${name}${suffix}{${own}${labels}} ${n}\n`,
        );
        texts[index] += lines.join('');
      });
    };

    add('', { counts: sumOverWorkers(this.#store.unrouted) });
    // A copy, so that a Service that goes and returns meanwhile is not listed twice.
    for (const [index, [service, entry]] of [...this.#store.entries].entries()) {
      if (index % SERVICES_PER_TURN === 0) await nextTurn();
      if (entry.ports.size > 0)
        add(service, readService(entry, this.#counters, maxInflightRequests, this.#controllerOf));
    }
    return texts.join('') + this.#ofReplica();
  }

  #ofReplica(): string {
    const store = this.#rateLimits.storeState;
    return [
      single(
        'plimsoll_snapshot_age_seconds',
        'gauge',
        'Time since the last snapshot was applied.',
        secondsSince(this.#appliedAt),
      ),
      single(
        'plimsoll_snapshot_unconfirmed_seconds',
        'gauge',
        'Time since the operator last sent a snapshot, or confirmed that there is no newer one.',
        secondsSince(this.#confirmedAt),
      ),
      single(
        'plimsoll_access_log_dropped_lines_total',
        'counter',
        'Lines of the access log that standard output did not take.',
        this.#backlog?.dropped,
      ),
      single(
        'plimsoll_tracing_dropped_spans_total',
        'counter',
        'Spans that the collector did not take.',
        this.#spans?.dropped,
      ),
      single(
        'plimsoll_rate_limit_store_up',
        'gauge',
        '1 while every worker can use the store of Gateway-wide rate limits.',
        store && Number(store.isUp),
      ),
      single(
        'plimsoll_rate_limit_fallbacks_total',
        'counter',
        'Requests under a Gateway-wide rate limit that the replica decided without the store.',
        store?.fallbacks,
      ),
    ].join('');
  }
}
