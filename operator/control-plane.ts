import type { Logger } from '../platform/log.ts';
import type { Secret } from '../snapshot/secret.ts';
import { ClusterView, type ClusterViewOptions, type Progress } from './cluster-view.ts';
import { KubeClient } from './kube/client.ts';
import type { Leadership } from './kube/leader.ts';
import { LastAccepted } from './last-accepted.ts';
import type { OperatorMetrics } from './metrics.ts';
import { Batcher, type Batch } from './batcher.ts';
import { ProxyZones } from './publish/proxy-zones.ts';
import { Publisher } from './publish/publisher.ts';
import { SnapshotService, type SnapshotServiceOptions } from './publish/snapshot-service.ts';
import { reviewToken, type ServiceAccountIdentity } from './publish/token-review.ts';
import { ShareService } from './shares/share-service.ts';
import { StatusWriter } from './status/writer.ts';
import type {
  AcceptedGateway,
  DataPlaneState,
  Input,
  KubeObject,
  ObjectKey,
  Translation,
} from './translate/translation.ts';
import { Translator } from './translate/translator.ts';

export interface ControlPlaneOptions {
  readonly leadership: Leadership;
  readonly provisioner: {
    update(plans: Translation['plans']): void;
    /** Resolves once each plan so far has been answered by `setDataPlane`. */
    idle(): Promise<void>;
    gatewayOf(identity: ServiceAccountIdentity): ObjectKey | undefined;
    recordProblems(identity: ServiceAccountIdentity, problems: readonly string[]): void;
  };
  readonly sessionKeys: {
    keysFor(namespace: string): Secret | undefined;
    onChange(listener: () => void): void;
    /** Of the keys' Secret, once they have started. */
    readonly watch?: Progress;
  };
  readonly storeSecret?: { readonly credentials: Secret | undefined; onChange(listener: () => void): void };
  /** The patterns of `dataplane.config.external_names`. */
  readonly externalNames?: readonly string[];
  readonly metrics: OperatorMetrics;
  readonly log: Logger;
  readonly timing?: ClusterViewOptions['timing'] &
    SnapshotServiceOptions['timing'] & { readonly gateMs?: number; readonly loadMs?: number };
}

/** How late a status may say that a certificate has expired or become valid. */
const CLOCK_CHECK_MS = 1000;

function timeNow(): Input {
  return { kind: 'Clock', key: 'now', value: Date.now() };
}

/** From the cluster's objects, through translation, to statuses, plans and snapshots. */
export class ControlPlane {
  readonly snapshots: SnapshotService;
  readonly #options: ControlPlaneOptions;
  readonly #translator: Translator;
  readonly #lastAccepted = new LastAccepted();
  readonly #view: ClusterView;
  readonly #zones = new ProxyZones(() => this.#view.objects('EndpointSlice').values());
  readonly #batcher: Batcher;
  readonly #statuses: StatusWriter;
  readonly #publisher: Publisher;
  readonly #shares: ShareService;
  readonly #clockCheck = setInterval(() => {
    if (this.#translator.isOutdatedAt(Date.now())) this.#batcher.push(timeNow());
  }, CLOCK_CHECK_MS);
  #started = false;

  /** Begins to watch at once. */
  constructor(options: ControlPlaneOptions) {
    const { leadership, provisioner, sessionKeys, metrics, log, timing } = (this.#options = options);
    const { connection } = leadership.client;
    this.#translator = new Translator({ inCluster: true, externalNames: options.externalNames });
    const view = (this.#view = new ClusterView(connection, {
      log,
      timing,
      onInput: (input) => {
        if (input.kind === 'EndpointSlice' && input.value) this.#zones.onSlice(input.value);
        this.#batcher.push(input);
      },
      onWatchError: (kind) => metrics.watchErrors.inc({ kind }),
    }));
    this.#batcher = new Batcher({
      translate: (inputs) => this.#translate(inputs),
      loadingSince: () => view.loadingSince,
      deliver: (batch) => this.#deliver(batch),
      timeoutMs: timing?.loadMs,
    });
    this.#statuses = new StatusWriter({
      leadership,
      log,
      onWrite: (kind, result) => metrics.statusWrites.inc({ kind, result }),
    });
    this.#publisher = new Publisher({
      storageOf: (policy) => this.#statuses.storageOf('BackendLBPolicy', policy),
      positions: () => view.positions(),
      sessionKeysFor: (namespace) => sessionKeys.keysFor(namespace),
      storeCredentials: () => options.storeSecret?.credentials,
      timeoutMs: timing?.gateMs,
    });
    sessionKeys.onChange(() => this.#publisher.keysChanged());
    options.storeSecret?.onChange(() => this.#publisher.keysChanged());
    this.#shares = new ShareService(leadership, this.#publisher.channels, log);
    // A TokenReview stores nothing, so every replica may create one.
    const reviewer = new KubeClient(connection);
    this.snapshots = new SnapshotService({
      publisher: this.#publisher,
      shares: this.#shares,
      zones: this.#zones,
      view: {
        positions: () => view.positions(),
        covers: (seen, since) => view.covers(seen, since) && this.#batcher.flush(),
      },
      unavailable: () => this.unready ?? (view.isCutOff ? 'this replica cannot reach the API server' : undefined),
      authenticate: (token) => reviewToken(reviewer, token),
      gatewayOf: (identity) => provisioner.gatewayOf(identity),
      onProblems: (identity, problems) => provisioner.recordProblems(identity, problems),
      log,
      timing,
    });
    metrics.gauge('leader', '1 on the replica that writes.', () => Number(leadership.isLeader));
    metrics.gauge('status_backlog', 'Objects whose status waits for a write.', () => this.#statuses.backlog);
    metrics.gauge('connected_proxies', 'Proxies that follow this replica.', () =>
      [...this.#publisher.channels.values()].reduce((sum, { subscribers }) => sum + subscribers.size, 0),
    );
  }

  get services(): ReadonlyMap<ObjectKey, KubeObject> {
    return this.#view.objects('Service');
  }

  /** Why it is not ready, until `start` has resolved. */
  get unready(): string | undefined {
    if (this.#started) return undefined;
    const { unsynced } = this.#view;
    return unsynced.length > 0 ? `still listing ${unsynced.join(', ')}` : 'still loading Secrets and data planes';
  }

  /**
   * Start the provisioner and session keys first. Resolves once the whole cluster is translated. Only then may this
   * replica become the leader, or it would write wrong statuses and correct them a moment later.
   */
  async start(): Promise<void> {
    const { watch } = this.#options.sessionKeys;
    if (watch) this.#view.include('SessionKey', watch);
    await this.#view.whenSynced;
    await this.#batcher.start();
    await this.#options.provisioner.idle();
    await this.#batcher.whenDelivered();
    this.#started = true;
  }

  setDataPlane(key: ObjectKey, value: DataPlaneState | undefined): void {
    this.#batcher.push({ kind: 'DataPlane', key, value });
  }

  /** Call it for every stored Gateway before `start`, so that a rejected Gateway's first snapshot is complete. */
  setStored(key: ObjectKey, accepted: AcceptedGateway | undefined): void {
    this.#batcher.push(this.#lastAccepted.noteStored(key, accepted));
  }

  stop(): void {
    this.snapshots.disconnectAll('this replica is shutting down');
    clearInterval(this.#clockCheck);
    this.#shares.stop();
    this.#view.stop();
    this.#batcher.stop();
    this.#publisher.stop();
  }

  #translate(inputs: readonly Input[]): Translation {
    const { metrics, log } = this.#options;
    const done = metrics.translations.startTimer();
    const translation = this.#translator.apply([...inputs, timeNow()]);
    done();
    for (const { subject, message } of translation.faults)
      log.error({ subject, cause: message }, 'could not translate');
    for (const input of this.#lastAccepted.notePlans(translation.plans)) this.#batcher.push(input);
    this.#view.want(translation.wanted);
    return translation;
  }

  #deliver(batch: Batch): void {
    this.#statuses.update(batch.inputs, batch.statuses);
    const policies = [...batch.inputs, ...batch.statuses].filter(({ kind }) => kind === 'BackendLBPolicy');
    this.#publisher.update(batch, new Set(policies.map(({ key }) => key)));
    if (batch.plans.size > 0) this.#shares.prune();
    // The first call is needed even when empty: it tells the provisioner that it has all plans.
    if (batch.plans.size > 0 || !this.#started) this.#options.provisioner.update(batch.plans);
  }
}
