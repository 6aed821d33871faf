import { isDeepStrictEqual } from 'node:util';
import type { Delta } from '../../snapshot/delta.ts';
import { closeRule } from '../../snapshot/route.ts';
import { parseSessionKeys, SESSION_KEYS } from '../../snapshot/session-keys.ts';
import { serviceOf } from '../../snapshot/shares.ts';
import type { BackendCluster, Listener, Route, Rule } from '../../snapshot/types.ts';
import { Clusters } from '../balancing/clusters.ts';
import type { SharedCounters } from '../balancing/shared-counters.ts';
import type { ClusterSlots } from '../balancing/slots.ts';
import type { Split } from '../balancing/split.ts';
import type { CalledService, FilterServices } from '../filters/filter.ts';
import { RouteFilters } from '../filters/route-filters.ts';
import { listenersByPort, type PortListeners } from '../routing/listener-table.ts';
import { conditionsOf } from '../routing/match.ts';
import { isDisputed, otherReadings } from '../routing/path-readings.ts';
import type { Request } from '../routing/request.ts';
import { RouteTable, type TabledRoute } from '../routing/route-table.ts';
import { isStreamRoute, StreamTable } from '../routing/stream-table.ts';
import type { SessionStore } from '../sessions/affinity.ts';
import { SessionDirectory } from '../sessions/directory.ts';
import { Keyring } from '../sessions/keyring.ts';
import type { ServiceStats } from '../stats/service-stats.ts';
import { mayBeGuarded, skipsGuardOf } from './guarded-rules.ts';
import { compileRule, type LiveRule } from './live-rule.ts';

/** A TCP, TLS or UDP route has no cookies, so it must not affect the name of another Service's cookie. */
function withCookies(route: Route | undefined): Route | undefined {
  return route && isStreamRoute(route) ? undefined : route;
}

/** The snapshot in the form that a worker serves from. `match` is the route phase. Each delta edits it in place. */
export class LiveSnapshot implements SessionStore {
  /** Grows with each delta. */
  epoch = 0;
  readonly directory = new SessionDirectory();
  keyring = new Keyring([]);
  ports: ReadonlyMap<number, PortListeners> = new Map();
  udpPorts: ReadonlyMap<number, PortListeners> = new Map();
  readonly #clusters: Clusters;
  readonly #routeFilters: RouteFilters;
  readonly #routes = new RouteTable<LiveRule>();
  readonly #streams = new StreamTable<Split>();
  readonly #calledRules = new WeakMap<CalledService, LiveRule>();
  readonly #listeners = new Map<string, Listener>();
  /** By route. */
  readonly #problems = new Map<string, string>();
  readonly #guardedRoutes = new Set<string>();
  #waiting = new Set<() => void>();

  constructor(
    counters: SharedCounters,
    defaultLimit: number,
    statsOf?: (service: string) => ServiceStats,
    services?: FilterServices,
  ) {
    this.#routeFilters = new RouteFilters(services);
    this.#clusters = new Clusters(counters, defaultLimit, statsOf);
  }

  apply(delta: Delta, slots: Readonly<Record<string, ClusterSlots>>, now: number): void {
    this.epoch++;
    this.#routeFilters.apply(delta);
    for (const [name, route] of Object.entries(delta.routes ?? {})) this.#applyRoute(name, route ?? undefined);
    const clusters = Object.entries(delta.backendClusters ?? {});
    // Add before removing, so that a Service that only changes its port keeps its state.
    for (const [name, cluster] of clusters) if (cluster) this.#setCluster(cluster, slots[name]!, now);
    for (const [name, cluster] of clusters) if (!cluster) this.#deleteCluster(name, now);
    if (delta.listeners) this.#setListeners(delta.listeners);
    const keys = delta.secrets?.[SESSION_KEYS];
    if (keys) this.keyring = new Keyring(parseSessionKeys(keys.reveal(), 'the snapshot'));

    const waiting = this.#waiting;
    this.#waiting = new Set();
    for (const wake of waiting) wake();
  }

  setZone(zone: string | undefined): void {
    this.#clusters.setZone(zone);
  }

  /** Calls back once: after the next delta, or after `timeoutMs` without one. */
  onceChanged(timeoutMs: number, callback: () => void): void {
    const wake = (): void => {
      clearTimeout(timer);
      this.#waiting.delete(wake);
      callback();
    };
    const timer = setTimeout(wake, timeoutMs);
    this.#waiting.add(wake);
  }

  /** What it could not apply, as sentences. */
  get problems(): string[] {
    return [...this.#problems.values(), ...this.#routeFilters.problems];
  }

  get routes(): TabledRoute<LiveRule>[] {
    return this.#routes.all();
  }

  listenerOf({ client, host }: Request): Listener | undefined {
    return this.ports.get(client.localPort)?.byHost.best(host);
  }

  /**
   * `misdirected`: the host belongs to another listener than the one whose certificate the client has checked.
   * `badPath`: a backend could take the path for one of another rule, whose guard it would then have skipped.
   */
  match(request: Request): LiveRule | 'noRoute' | 'misdirected' | 'badPath' {
    const { localPort, secure, serverName = '' } = request.client;
    const listener = this.listenerOf(request);
    if (!listener) return 'noRoute';
    if (secure && listener !== this.ports.get(localPort)!.byHost.best(serverName)) return 'misdirected';
    if (listener.protocol !== (secure ? 'HTTPS' : 'HTTP')) return 'noRoute';
    const rule = this.#routes.find(listener.name, request);
    if (!rule) return 'noRoute';
    if (this.#guardedRoutes.size === 0 || !isDisputed(request.path)) return rule;
    const others = otherReadings(request.path).map((path) => this.#routes.find(listener.name, request.withPath(path)));
    return others.some((other) => other && skipsGuardOf(other, rule)) ? 'badPath' : rule;
  }

  /** The rule of a filter's calls. */
  ruleFor(service: CalledService): LiveRule {
    let rule = this.#calledRules.get(service);
    if (!rule) {
      const { cluster, http2, timeoutMs } = service;
      const spec = { matches: [], backends: [{ cluster, http2, weight: 1 }], timeouts: { requestMs: timeoutMs } };
      this.#calledRules.set(service, (rule = compileRule(spec, this.#clusters, this.#routeFilters)));
    }
    return rule;
  }

  /** The backends of a TCP, TLS or UDP listener. `serverName` is empty where there is none. */
  matchStream(listener: Listener, serverName: string): Split | undefined {
    return this.#streams.find(listener.name, serverName);
  }

  #applyRoute(name: string, route: Route | undefined): void {
    this.#problems.delete(name);
    try {
      this.#setRoute(name, route);
    } catch (error) {
      if (!route) throw error;
      this.#problems.set(name, `${name}: a rule does not compile, so it is closed: ${(error as Error).message}.`);
      const rules = route.rules.flatMap(
        (rule) => [rule, closeRule(rule), closeRule(rule, { keepPatterns: false })].find(this.#compiles) ?? [],
      );
      this.#setRoute(name, { ...route, rules });
    }
  }

  readonly #compiles = (rule: Rule | undefined): boolean => {
    if (!rule) return false;
    try {
      compileRule(rule, this.#clusters, this.#routeFilters);
      rule.matches.forEach(conditionsOf);
      return true;
    } catch {
      return false;
    }
  };

  /** If a rule does not compile, it throws and changes nothing. */
  #setRoute(name: string, route: Route | undefined): void {
    const previous = this.#routes.get(name);
    // A rule whose backends are as before keeps its turn.
    const splits = new Set(previous?.rules.map(({ split }) => split));
    const rules = (route?.rules ?? []).map((spec) => {
      const split = [...splits].find(({ backends }) => isDeepStrictEqual(backends, spec.backends));
      if (split) splits.delete(split);
      return compileRule(spec, this.#clusters, this.#routeFilters, split);
    });
    if (route) this.#routes.set(route, rules);
    else this.#routes.delete(name);
    if (route?.rules.some(mayBeGuarded)) this.#guardedRoutes.add(name);
    else this.#guardedRoutes.delete(name);
    rules.forEach(({ split }, ruleIndex) => Object.assign(split, { route: name, ruleIndex }));
    this.directory.replaceRoute(withCookies(previous?.route), withCookies(route));
    if (previous && isStreamRoute(previous.route)) this.#streams.delete(previous.route);
    if (route && isStreamRoute(route)) this.#streams.add(route, rules[0]!.split);
  }

  #setCluster(cluster: BackendCluster, slots: ClusterSlots, now: number): void {
    this.#clusters.set(cluster, slots, now);
    // Requests look it up by the Service's own string. An equal one would be compared by content each time.
    this.directory.setService(this.#clusters.service(serviceOf(cluster.name))!.name, cluster);
  }

  #deleteCluster(name: string, now: number): void {
    this.#clusters.delete(name, now);
    if (!this.#clusters.service(serviceOf(name))) this.directory.setService(serviceOf(name), undefined);
  }

  #setListeners(changes: NonNullable<Delta['listeners']>): void {
    for (const [name, listener] of Object.entries(changes)) {
      if (listener) this.#listeners.set(name, listener);
      else this.#listeners.delete(name);
    }
    this.ports = listenersByPort(this.#listeners.values(), 'TCP');
    this.udpPorts = listenersByPort(this.#listeners.values(), 'UDP');
  }
}
