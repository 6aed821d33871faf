import { isDeepStrictEqual } from 'node:util';
import { hostAndPort } from '../../platform/http-syntax.ts';
import type { Logger } from '../../platform/log.ts';
import { isApiError } from '../kube/connection.ts';
import type { Leadership } from '../kube/leader.ts';
import { RESOURCES } from '../kube/resources.ts';
import { Watch } from '../kube/watch.ts';
import { WorkQueue } from '../kube/work-queue.ts';
import type { ServiceAccountIdentity } from '../publish/token-review.ts';
import { operatorHostname, SNAPSHOT_PORT, type OperatorSettings } from '../settings.ts';
import type { AcceptedGateway, DataPlaneState, GatewayPlan, ObjectKey } from '../translate/translation.ts';
import type { ServingCertificate } from '../trust/serving-certificate.ts';
import { readAccepted } from './accepted-gateway.ts';
import {
  reconcileObjects,
  leftovers,
  BlockedError,
  ownedObject,
  proxyKey,
  remove,
  UnusableAddressError,
  type KubeCluster,
} from './reconcile.ts';
import { clusterIpOf } from './cluster-ip.ts';
import { dataPlaneState, dataPlaneProblems, type Observed } from './dataplane-state.ts';
import { keepGatewayClass } from './gateway-class.ts';
import { Inventory } from './inventory.ts';
import type { ProxyKind } from './kinds.ts';
import { claimedGateway, controllerOf, wasMadeFor } from './ownership.ts';
import { withParameters } from './parameters.ts';
import { CA_ENTRY } from './proxy-pod.ts';
import { ProxyPods } from './proxy-pods.ts';
import { GRACE_MS } from './problems.ts';

/** Proxies are deleted this long after their plan, so that recreating the GatewayClass does not lose the address. */
const LEFTOVER_MS = 10_000;

export interface ProvisionerOptions {
  readonly leadership: Leadership;
  readonly settings: OperatorSettings;
  readonly log: Logger;
  readonly services: KubeCluster['services'];
  readonly certificate: Pick<ServingCertificate, 'caBundle' | 'onChange' | 'requireDelivery'>;
  /** Called on every replica, for real changes only, and never from inside `update`. */
  readonly onState: (gateway: ObjectKey, state: DataPlaneState | undefined) => void;
  /** Called on every replica, with what a Gateway's ConfigMap holds. Each has been given when `start` resolves. */
  readonly onStored: (gateway: ObjectKey, accepted: AcceptedGateway | undefined) => void;
}

/** Keeps each Gateway's proxies running. Every replica observes; the leader alone writes their objects. */
export class Provisioner {
  readonly #options: ProvisionerOptions;
  readonly #cluster: KubeCluster & { readonly inventory: Inventory };
  readonly #pods: ProxyPods;
  readonly #operatorService: Watch;
  readonly #stopKeepingClass: () => void;
  readonly #queue: WorkQueue<ObjectKey>;
  readonly #plans = new Map<ObjectKey, GatewayPlan>();
  readonly #states = new Map<ObjectKey, DataPlaneState>();
  readonly #blockers = new Map<ObjectKey, Map<ProxyKind, string>>();
  /** What was last logged of each Gateway that is being retried. */
  readonly #loggedErrors = new Map<ObjectKey, string>();
  readonly #leftoverSince = new Map<ObjectKey, number>();
  /** For a Gateway with a problem that is still in its grace period. */
  readonly #rechecks = new Map<ObjectKey, NodeJS.Timeout>();
  readonly #unreported = new Set<ObjectKey>();
  readonly #idleWaiters: (() => void)[] = [];
  #operatorAddress: string | undefined;
  #synced = false;
  #planned = false;
  #stopped = false;

  constructor(options: ProvisionerOptions) {
    const { leadership, settings, log, certificate, services } = (this.#options = options);
    const { connection } = leadership.client;
    this.#queue = new WorkQueue({
      concurrency: 4,
      work: (gateway) => this.#reconcile(gateway),
      onError: (gateway, error) => {
        const errors = error instanceof AggregateError ? (error.errors as unknown[]) : [error];
        // A conflict is a write that raced with another's.
        const message = errors.filter((each) => !isApiError(each, 409)).join('\n');
        if (message === '' || message === this.#loggedErrors.get(gateway)) return;
        this.#loggedErrors.set(gateway, message);
        log.warn({ gateway, error: message }, 'could not provision; trying again');
      },
    });
    this.#cluster = {
      leadership,
      log,
      services,
      inventory: new Inventory(connection, log, (gateway) => {
        const stored = this.#cluster.inventory.get('ConfigMap', proxyKey(gateway));
        options.onStored(gateway, stored && wasMadeFor(gateway, stored) ? readAccepted(stored) : undefined);
        this.#check(gateway);
      }),
    };
    this.#pods = new ProxyPods(connection, log, (gateway) => this.#check(gateway));
    this.#operatorService = new Watch(connection, {
      resource: RESOURCES.Service,
      namespace: settings.namespace,
      fieldSelector: `metadata.name=${settings.serviceName}`,
      log,
      onChange: (_, service) => {
        const ip = clusterIpOf(service);
        if (ip) this.#operatorAddress = hostAndPort(ip, SNAPSHOT_PORT);
        this.#checkAll();
      },
    });
    this.#stopKeepingClass = keepGatewayClass(leadership, log);
    leadership.onChange(() => this.#checkAll());
    certificate.onChange(() => this.#checkAll());
    certificate.requireDelivery((caBundle) => this.#hasDelivered(caBundle));
  }

  async start(): Promise<void> {
    await Promise.all([this.#cluster.inventory.whenSynced, this.#pods.whenSynced, this.#operatorService.whenSynced]);
    this.#synced = true;
    this.#checkAll();
  }

  /** The first call must hold every plan, since proxies without one are deleted. */
  update(plans: ReadonlyMap<ObjectKey, GatewayPlan | undefined>): void {
    for (const [gateway, plan] of plans) {
      if (plan) this.#plans.set(gateway, plan);
      else this.#plans.delete(gateway);
      this.#unreported.add(gateway);
      this.#check(gateway);
    }
    if (this.#planned) return;
    this.#planned = true;
    this.#checkAll();
  }

  /** Resolves once `onState` is up to date with every plan given so far. */
  async idle(): Promise<void> {
    if (this.#unreported.size > 0) await new Promise<void>((resolve) => this.#idleWaiters.push(resolve));
  }

  /** The Gateway whose proxies run as this ServiceAccount. The right name or labels are not enough. */
  gatewayOf({ namespace, name, uid }: ServiceAccountIdentity): ObjectKey | undefined {
    const key = `${namespace}/${name}`;
    const account = this.#cluster.inventory.get('ServiceAccount', key);
    const gateway = claimedGateway(account);
    if (!account || !gateway || account.metadata.uid !== uid || proxyKey(gateway) !== key) return undefined;
    const plan = this.#plans.get(gateway);
    return plan?.uid !== undefined && controllerOf(account)?.uid === plan.uid ? gateway : undefined;
  }

  /** `problems` is the complete list of what the proxy does not apply. */
  recordProblems({ namespace, pod }: ServiceAccountIdentity, problems: readonly string[]): void {
    if (pod) this.#pods.record(`${namespace}/${pod.name}`, pod.uid, problems);
  }

  stop(): void {
    this.#stopped = true;
    this.#queue.clear();
    this.#cluster.inventory.stop();
    this.#pods.stop();
    this.#operatorService.stop();
    this.#stopKeepingClass();
  }

  #check(gateway: ObjectKey): void {
    if (this.#synced && this.#planned && !this.#stopped) this.#queue.add(gateway);
  }

  #checkAll(): void {
    const gateways = [...this.#plans.keys(), ...this.#unreported, ...this.#cluster.inventory.claimedGateways()];
    for (const gateway of gateways) this.#check(gateway);
  }

  async #reconcile(gateway: ObjectKey): Promise<void> {
    const plan = this.#plans.get(gateway);
    try {
      await (plan ? this.#provision(gateway, plan) : this.#deprovision(gateway));
      this.#loggedErrors.delete(gateway);
    } finally {
      // A newer plan has queued this Gateway again.
      if (plan === this.#plans.get(gateway)) this.#report(gateway, plan);
    }
  }

  async #provision(gateway: ObjectKey, plan: GatewayPlan): Promise<void> {
    const { settings, certificate } = this.#options;
    this.#leftoverSince.delete(gateway);
    const address = this.#operatorAddress;
    if (!address) throw new Error(`the operator's Service ${settings.serviceName} does not exist`);
    const failures = await reconcileObjects(this.#cluster, plan, {
      dataplane: withParameters(settings.dataplane, plan.parameters),
      operator: { address, hostname: operatorHostname(settings) },
      caBundle: certificate.caBundle,
    });
    const blockers = new Map<ProxyKind, string>();
    for (const [kind, error] of failures) {
      // An outage does not show whether a blocker is gone, so keep the last one.
      const message =
        error instanceof BlockedError
          ? error.message
          : !(error instanceof UnusableAddressError) && this.#blockers.get(gateway)?.get(kind);
      if (message) blockers.set(kind, message);
    }
    this.#blockers.set(gateway, blockers);
    if (failures.size > 0) throw new AggregateError(failures.values());
  }

  /** For a Gateway that has moved to another class. A deleted Gateway's objects are garbage collected. */
  async #deprovision(gateway: ObjectKey): Promise<void> {
    this.#blockers.delete(gateway);
    const objects = this.#options.leadership.isLeader ? leftovers(this.#cluster, gateway) : [];
    const since = this.#leftoverSince.get(gateway) ?? performance.now();
    if (objects.length === 0) {
      this.#leftoverSince.delete(gateway);
    } else if (performance.now() < since + LEFTOVER_MS) {
      this.#leftoverSince.set(gateway, since);
      setTimeout(() => this.#check(gateway), since + LEFTOVER_MS - performance.now()).unref();
    } else {
      for (const [kind, object] of objects.toReversed()) await remove(this.#cluster, kind, object);
    }
  }

  #observe(gateway: ObjectKey, plan: GatewayPlan): DataPlaneState {
    const observed = {
      deployment: ownedObject(this.#cluster, 'Deployment', plan) as Observed['deployment'],
      service: ownedObject(this.#cluster, 'Service', plan) as Observed['service'],
      pods: this.#pods.of(gateway),
      blockedBy: [...(this.#blockers.get(gateway)?.values() ?? [])].join('\n'),
    };
    const now = Date.now();
    const waits = dataPlaneProblems(plan, observed).flatMap(({ dueAt = 0 }) => (dueAt > now ? dueAt - now : []));
    if (waits.length > 0) {
      const waitMs = Math.min(...waits, GRACE_MS);
      this.#rechecks.set(gateway, setTimeout(() => this.#check(gateway), waitMs).unref());
    }
    return dataPlaneState(plan, observed, now);
  }

  #report(gateway: ObjectKey, plan: GatewayPlan | undefined): void {
    clearTimeout(this.#rechecks.get(gateway));
    this.#rechecks.delete(gateway);
    const state = plan && this.#observe(gateway, plan);
    this.#unreported.delete(gateway);
    if (!isDeepStrictEqual(state, this.#states.get(gateway))) {
      if (state) this.#states.set(gateway, state);
      else this.#states.delete(gateway);
      this.#options.onState(gateway, state);
    }
    if (this.#unreported.size === 0) for (const resolve of this.#idleWaiters.splice(0)) resolve();
  }

  /** Skips blocked Gateways. Otherwise one namespace could stop a rotation, and keep a leaked key in use for all. */
  #hasDelivered(caBundle: string): boolean {
    if (!this.#synced || !this.#planned) return false;
    return [...this.#plans].every(([gateway, plan]) => {
      const isPortless = plan.ports.length === 0 && !ownedObject(this.#cluster, 'Service', plan);
      if (isPortless || plan.lacksParameters || this.#blockers.get(gateway)?.has('ConfigMap')) return true;
      const configMap = ownedObject(this.#cluster, 'ConfigMap', plan);
      return !configMap || configMap.data?.[CA_ENTRY] === caBundle;
    });
  }
}
