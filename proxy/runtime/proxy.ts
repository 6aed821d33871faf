import { randomBytes, randomUUID } from 'node:crypto';
import type { RequestListener } from 'node:http';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Logger } from '../../platform/log.ts';
import { CapabilityFilter } from '../../snapshot/capabilities.ts';
import { packUpdate, SnapshotState, type Delta, type Update } from '../../snapshot/delta.ts';
import type { Secret } from '../../snapshot/secret.ts';
import { parseSessionKeys, SESSION_KEYS } from '../../snapshot/session-keys.ts';
import { loadAdminApp } from '../admin/admin-app.ts';
import { ProxyMetrics } from '../admin/metrics.ts';
import type { Reading } from '../admin/page/reading-types.ts';
import { takeReading } from '../admin/page/take-reading.ts';
import { answerProbes } from '../admin/probes.ts';
import { serve, type Responder, type Served } from '../admin/serve.ts';
import { AdaptiveLimits } from '../balancing/overload/adaptive-limits.ts';
import { ReplicaShares } from '../balancing/replica-shares.ts';
import { SharedCounters } from '../balancing/shared-counters.ts';
import { SlotRegistry } from '../balancing/slots.ts';
import { ExternalNames } from '../dns/external-names.ts';
import type { LookupSources } from '../dns/lookup.ts';
import { RateLimitRegistry } from '../filters/rate-limit/registry.ts';
import { HealthMonitor } from '../health/monitor.ts';
import type { ControllerOf } from '../telemetry/load-readings.ts';
import { LogWriter } from '../telemetry/log-writer.ts';
import { StatsStore } from '../telemetry/stats-store.ts';
import { SpanExport } from '../tracing/span-export.ts';
import { useTransport } from '../transport/network.ts';
import { bindingsOf, whyTaken } from './bindings.ts';
import type { DataplaneConfig } from './config.ts';
import type { OperatorAccess } from './operator-link.ts';
import { SessionKeySource } from './session-key-source.ts';
import { ShareFeed } from './share-feed.ts';
import { workerCount } from './worker-count.ts';
import type { Binding, ListenFailure } from './worker-messages.ts';
import { Workers } from './workers.ts';

const LISTEN_RETRY_MS = 1000;

export interface ProxyOptions {
  readonly config: DataplaneConfig;
  readonly log: Logger;
  /** For the listeners and the metrics port. Absent: all interfaces. */
  readonly address: string | undefined;
  readonly adminPort: number;
  readonly metricsPort: number;
  /** It gives each replica its share of a `scope: Gateway` limit. Absent: this replica has the whole limit. */
  readonly operator?: OperatorAccess;
  /** Where the access log goes. Absent: standard output. */
  readonly accessLogFd?: number;
  /** Where external names are looked up. */
  readonly dns?: LookupSources;
}

/** A replica's main thread. It holds the snapshot, the shared counters' slots and the admin ports; workers carry the traffic. */
export class Proxy {
  readonly metrics: ProxyMetrics;
  /** What is wrong with the files that its snapshot came from, for the live page. */
  manifestProblems: readonly string[] = [];
  readonly #options: ProxyOptions;
  readonly #state = new SnapshotState();
  readonly #filter = new CapabilityFilter();
  readonly #counters = new SharedCounters();
  readonly #slots = new SlotRegistry(this.#counters);
  readonly #adaptiveLimits = new AdaptiveLimits(this.#counters);
  readonly #controllerOf: ControllerOf = (service) => this.#adaptiveLimits.controllerOf(service);
  readonly #keySource: SessionKeySource;
  readonly #health: HealthMonitor;
  readonly #names: ExternalNames;
  readonly #shares: ReplicaShares;
  readonly #shareFeed: ShareFeed | undefined;
  readonly #rateLimits: RateLimitRegistry;
  readonly #stats: StatsStore;
  readonly #accessLog: LogWriter | undefined;
  readonly #spans: SpanExport | undefined;
  readonly #workers: Workers;
  readonly #sharesPorts: boolean;
  readonly #stopFollowingKeys: () => void;
  readonly #servers: Served[] = [];
  #keys: Secret | undefined;
  #zone: string | undefined;
  #problems: readonly string[] = [];
  #bindings: ReadonlyMap<string, Binding> = new Map();
  #phase: 'starting' | 'ready' | 'leaving' | 'closed' = 'starting';
  /** A pod stays ready for a while after this. */
  #isShuttingDown = false;
  #queue: Promise<unknown> = Promise.resolve();
  #listenRetry: NodeJS.Timeout | undefined;
  #firstAnswers: Promise<void> | undefined;

  constructor(options: ProxyOptions) {
    const { config, log, address, operator } = options;
    const count = workerCount(config.workers, log);
    this.#options = options;
    this.#zone = config.zone;
    this.#keySource = new SessionKeySource(config.sessionKeyFile, log);
    this.#health = new HealthMonitor(this.#state, this.#counters, this.#slots, log);
    this.#names = new ExternalNames({
      inCluster: operator !== undefined,
      sources: options.dns,
      served: (name) => this.#state.backendClusters.get(name),
      onChange: () => void this.#inTurn(() => this.#applyAddresses()),
      log,
    });
    this.#shares = new ReplicaShares(this.#counters, this.#slots, operator && randomUUID());
    this.#shareFeed = operator && new ShareFeed(this.#shares, operator, log);
    this.#sharesPorts = count > 1;
    this.#stats = new StatsStore(count);
    this.#accessLog = config.accessLog ? new LogWriter(options.accessLogFd ?? process.stdout.fd, log) : undefined;
    this.#spans = config.tracing && new SpanExport(config.tracing.endpoint, log);
    this.#rateLimits = new RateLimitRegistry(config.rateLimitStore !== undefined, count, log);
    this.metrics = new ProxyMetrics(
      this.#stats,
      this.#counters,
      this.#controllerOf,
      config,
      this.#accessLog?.backlog,
      this.#rateLimits,
      this.#spans?.backlog,
    );
    const telemetry = { unrouted: this.#stats.unrouted, logBacklog: this.#accessLog?.backlog.memory };
    const setup = {
      config,
      address,
      counters: [this.#counters.memory, this.#counters.wideMemory] as const,
      workers: count,
      rateLimitFallbacks: this.#rateLimits.fallbacks,
      spanBacklog: this.#spans?.backlog.memory,
      inCluster: operator !== undefined,
      ticketSecret: randomBytes(48),
    };
    this.#workers = new Workers(
      count,
      { ...setup, ...telemetry },
      log,
      this.#health,
      this.#accessLog,
      this.#rateLimits,
      this.#spans,
    );
    this.#stopFollowingKeys = this.#keySource.follow(() => void this.#inTurn(() => this.#distribute({})));
  }

  get adminPort(): number {
    return this.#servers[0]!.port;
  }

  get metricsPort(): number {
    return this.#servers[1]!.port;
  }

  /** What it could not apply of the snapshot in force, as sentences. */
  get problems(): readonly string[] {
    return this.#problems;
  }

  /** After the first `apply`: resolves when its external names have their first answers, or have had their time. */
  async firstAnswers(): Promise<void> {
    await this.#firstAnswers;
  }

  async openAdminPorts(): Promise<void> {
    const { config, address, adminPort, metricsPort } = this.#options;
    let app: Promise<RequestListener> | undefined;
    const admin: Responder = async (request, response) => (await (app ??= this.#createAdminApp()))(request, response);
    const probes = answerProbes(() => this.#phase === 'ready', this.metrics);
    try {
      this.#servers.push(await serve(admin, 'admin', adminPort, config.adminAddress));
      this.#servers.push(await serve(probes, 'metrics', metricsPort, address));
    } catch (error) {
      await this.#stop();
      throw error;
    }
  }

  /**
   * Resolves when every worker serves all of it that can be applied; the rest is in `problems`. A port that could not
   * be opened is tried again every second.
   */
  apply(update: Update): Promise<ListenFailure[]> {
    return this.#inTurn(async () => {
      const delta = this.#names.follow({ full: update.full, delta: this.#filter.reduce(update) });
      const failures = await this.#distribute(this.#state.apply({ ...update, delta }));
      this.metrics.onSnapshotApplied();
      this.#afterListening(failures);
      return failures;
    });
  }

  /** The config's zone outranks the node's. Resolves when every worker has it. */
  setNodeZone(zone: string | undefined): Promise<void> {
    const { config, log } = this.#options;
    return this.#inTurn(async () => {
      if (config.zone !== undefined || zone === this.#zone || this.#phase === 'closed') return;
      this.#zone = zone;
      await this.#workers.order({ type: 'zone', zone });
      log.info({ zone }, "learnt its node's zone");
    });
  }

  /**
   * Keeps serving until load balancers notice, then lets requests in progress finish. Outside a cluster they notice by
   * `/readyz`. A pod is already marked as terminating, and must stay ready: kube-proxy drops what is still sent to a
   * node whose only pod is terminating and unready.
   */
  async drain(): Promise<void> {
    this.#isShuttingDown = true;
    const wasReady = this.#phase === 'ready';
    if (!wasReady || !this.#options.operator) this.#phase = 'leaving';
    // Clients that keep sending move to another replica during the delay, before idle connections are closed.
    await this.#inTurn(() => this.#workers.order({ type: 'leave' }));
    if (wasReady) await sleep(this.#options.config.shutdownDelayMs);
    this.#phase = 'closed';
    await this.#queue;
    await this.#workers.order({ type: 'drain' });
    await this.#stop();
  }

  /** Retries by timer, because the error may be temporary (no descriptors) and there may be no further update. */
  #afterListening(failures: readonly ListenFailure[]): void {
    clearTimeout(this.#listenRetry);
    if (failures.length > 0) {
      const retry = async (): Promise<void> => this.#afterListening(await this.#distribute({}));
      this.#listenRetry = setTimeout(() => void this.#inTurn(retry), LISTEN_RETRY_MS).unref();
    } else this.#firstAnswers ??= this.#becomeReady();
  }

  /** It waits outside a turn, so that a slow DNS server holds up no update. */
  async #becomeReady(): Promise<void> {
    if (this.#names.isUnsettled) {
      await this.#names.firstAnswers();
      await this.#queue;
    }
    if (this.#phase === 'starting') this.#phase = 'ready';
  }

  async #applyAddresses(): Promise<void> {
    const delta = this.#names.takeChanges();
    await this.#distribute(this.#state.apply({ version: this.#state.version, full: false, delta }));
  }

  #createAdminApp(): Promise<RequestListener> {
    return loadAdminApp(
      {
        // Waits for updates in progress, so that it shows the snapshot that the workers use.
        snapshot: () => this.#inTurn(() => ({ zone: this.#zone, ...this.#state.toSnapshot() })),
        reading: () => this.#takeReading(),
        explain: (question) => this.#workers.explain(question),
      },
      this.#options.config.adminAddress,
    );
  }

  async #takeReading(): Promise<Reading> {
    const { maxInflightRequests, requestMetrics } = this.#options.config;
    const waiting = await this.#workers.catchUp();
    return this.#inTurn(() => {
      const sources = {
        state: this.#state,
        slots: this.#slots,
        counters: this.#counters,
        defaultLimit: maxInflightRequests,
        controllerOf: this.#controllerOf,
        history: this.#workers.history,
        waiting,
        zone: this.#zone,
        shuttingDown: this.#isShuttingDown,
        uncounted: !requestMetrics,
        problems: [...this.manifestProblems, ...this.#problems],
      };
      return takeReading(sources, Date.now());
    });
  }

  #inTurn<T>(step: () => T | Promise<T>): Promise<T> {
    const result = this.#queue.then(step);
    this.#queue = result.catch(() => {});
    return result;
  }

  async #distribute(changes: Delta): Promise<ListenFailure[]> {
    if (this.#phase === 'closed') return [];
    const bindings = bindingsOf(this.#state.listeners.values());
    const failures = new Map<number, string>();
    for (const [name, binding] of bindings) {
      if (!this.#sharesPorts || this.#bindings.has(name)) continue;
      const message = await whyTaken(binding, this.#options.address);
      if (!message) continue;
      failures.set(binding.port, message);
      bindings.delete(name);
    }
    this.#bindings = bindings;

    const sentKeys = this.#sentKeys();
    const delta = this.#withOwnKeys(changes, sentKeys instanceof Error ? undefined : sentKeys);
    const update = packUpdate({ version: this.#state.version, full: false, delta });
    const slots = this.#slots.assign(changes.backendClusters ?? {});
    this.#health.apply(changes, slots);
    this.#shares.follow(changes.backendClusters ?? {});
    this.#shareFeed?.wake();
    this.#adaptiveLimits.follow(changes.backendClusters ?? {}, slots);
    const stats = this.#stats.follow(changes, slots);
    const rateLimitTables = this.#rateLimits.follow(changes);
    const reported = await this.#workers.order({ type: 'apply', update, slots, stats, rateLimitTables, bindings });
    this.#slots.collect();
    for (const { port, message } of reported) failures.set(port, message);
    this.#noteProblems([
      ...this.#filter.problems,
      ...this.#workers.problems,
      ...(sentKeys instanceof Error ? [`${sentKeys.message}.`] : []),
      ...[...failures].map(([port, message]) => `Port ${port} cannot be opened: ${message}.`),
    ]);
    return [...failures].map(([port, message]) => ({ port, message }));
  }

  #noteProblems(problems: readonly string[]): void {
    const { log } = this.#options;
    const known = new Set(this.#problems);
    for (const problem of problems)
      if (!known.has(problem)) log.error({ problem }, 'could not apply part of a snapshot');
    if (known.size > 0 && problems.length === 0) log.info('all of the snapshot is applied');
    this.#problems = problems;
  }

  #sentKeys(): Secret | Error | undefined {
    const keys = this.#state.secrets.get(SESSION_KEYS);
    try {
      if (keys) parseSessionKeys(keys.reveal(), 'The snapshot');
      return keys;
    } catch (error) {
      return error as Error;
    }
  }

  /** Workers get the keys that the key source chose, which need not be the snapshot's. */
  #withOwnKeys(changes: Delta, sentKeys: Secret | undefined): Delta {
    const { [SESSION_KEYS]: _sent, ...secrets } = changes.secrets ?? {};
    const keys = this.#keySource.current(sentKeys);
    if (!keys.equals(this.#keys)) secrets[SESSION_KEYS] = this.#keys = keys;
    return { ...changes, secrets };
  }

  async #stop(): Promise<void> {
    this.#stopFollowingKeys();
    this.#names.stop();
    this.#shareFeed?.stop();
    this.#adaptiveLimits.stop();
    await Promise.all([this.#workers.stop(), ...this.#servers.map((server) => server.close())]);
    this.#health.stop();
    await Promise.all([this.#accessLog?.close(), this.#spans?.close()]);
  }
}

export async function startProxy(options: ProxyOptions): Promise<Proxy> {
  await useTransport(options.config.transport);
  const proxy = new Proxy(options);
  await proxy.openAdminPorts();
  return proxy;
}
