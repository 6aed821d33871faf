import type { RequestListener } from 'node:http';
import type { Server } from 'node:net';
import { setTimeout as sleep } from 'node:timers/promises';
import { collectDefaultMetrics } from '@prometheus-io/client';
import type { Logger } from '../platform/log.ts';
import { ControlPlane } from './control-plane.ts';
import { KubeClient } from './kube/client.ts';
import type { Connection } from './kube/connection.ts';
import { LeaderElection } from './kube/leader.ts';
import { OperatorMetrics, type AdmissionResult } from './metrics.ts';
import { refuseSecondRelease } from './other-release.ts';
import { Provisioner } from './provision/provisioner.ts';
import { close, createHealthServer, createSnapshotServer, listen } from './servers.ts';
import { DEFAULT_PORTS, type OperatorSettings } from './settings.ts';
import { ServingCertificate } from './trust/serving-certificate.ts';
import { SessionMaster } from './trust/session-master.ts';
import { StoreSecret } from './trust/store-secret.ts';
import { WebhookServer } from './webhook-server.ts';

/** A pod is told to stop before every node has taken it out of its Service. */
const LINGER_MS = 5000;
const CLOSE_MS = 5000;

/** One replica of the operator: its parts, and the order in which they start and stop. */
export class Operator {
  readonly #connection: Connection;
  readonly #settings: OperatorSettings;
  readonly #webhook: RequestListener;
  readonly #log: Logger;
  readonly #metrics = new OperatorMetrics();
  readonly #election: LeaderElection;
  readonly #certificate: ServingCertificate;
  readonly #sessionMaster: SessionMaster;
  readonly #storeSecret: StoreSecret;
  readonly #provisioner: Provisioner;
  readonly #controlPlane: ControlPlane;
  readonly #servers: Server[] = [];
  readonly #stopping = new AbortController();
  #serving = false;
  #awaited: string | undefined;

  constructor(
    connection: Connection,
    settings: OperatorSettings,
    createWebhook: (onAnswer: (result: AdmissionResult) => void) => RequestListener,
    log: Logger,
  ) {
    this.#webhook = createWebhook(this.#metrics.onAdmission);
    this.#connection = connection;
    this.#settings = settings;
    this.#log = log;
    this.#election = new LeaderElection(connection, { namespace: settings.namespace, name: settings.leaseName, log });
    const shared = { client: new KubeClient(connection), leadership: this.#election, settings, log };
    this.#certificate = new ServingCertificate(shared);
    this.#sessionMaster = new SessionMaster(shared);
    this.#storeSecret = new StoreSecret(shared);
    this.#provisioner = new Provisioner({
      ...shared,
      certificate: this.#certificate,
      services: () => this.#controlPlane.services,
      onState: (gateway, state) => this.#controlPlane.setDataPlane(gateway, state),
      onStored: (gateway, accepted) => this.#controlPlane.setStored(gateway, accepted),
    });
    this.#controlPlane = new ControlPlane({
      leadership: this.#election,
      provisioner: this.#provisioner,
      sessionKeys: this.#sessionMaster,
      storeSecret: this.#storeSecret,
      externalNames: settings.dataplane.config.external_names,
      metrics: this.#metrics,
      log,
    });
  }

  /** Waits through any outage of the API server. Rejects only for what a person must fix, such as a short key. */
  async start(): Promise<void> {
    const { ports = DEFAULT_PORTS } = this.#settings;
    collectDefaultMetrics({ register: this.#metrics.registry });
    const health = createHealthServer(() => this.#unready(), this.#metrics.registry);
    await this.#listen(health, ports.metrics);
    await this.#step('the list of releases', () =>
      refuseSecondRelease(new KubeClient(this.#connection), this.#settings, this.#log, this.#stopping.signal),
    );
    await this.#step('its certificate and session key', () =>
      Promise.all([this.#certificate.start(), this.#sessionMaster.start(), this.#storeSecret.start()]),
    );
    await this.#step("the proxies' Deployments and Services", () => this.#provisioner.start());
    await this.#step(undefined, () => this.#controlPlane.start());

    const certificate = this.#certificate;
    const webhook = new WebhookServer(this.#webhook, certificate.tls);
    const { snapshots } = this.#controlPlane;
    const stream = createSnapshotServer((socket) => snapshots.accept(socket), certificate.tls);
    certificate.onChange(() => {
      webhook.setSecureContext(certificate.tls);
      stream.setSecureContext(certificate.tls);
    });
    await Promise.all([this.#listen(webhook, ports.webhook), this.#listen(stream, ports.snapshots)]);
    this.#serving = true;
    this.#election.start();
    this.#log.info('synced with the cluster; serving the webhook and snapshots');
  }

  /** Releases the Lease at once, and keeps serving until the nodes have stopped routing to this pod. */
  async stop(): Promise<void> {
    this.#stopping.abort();
    await Promise.all([this.#election.stop(), this.#serving && sleep(LINGER_MS)]);
    const closed = Promise.all(this.#servers.map((server) => close(server, CLOSE_MS)));
    for (const part of [this.#controlPlane, this.#provisioner, this.#sessionMaster, this.#certificate]) part.stop();
    this.#storeSecret.stop();
    await closed;
    this.#connection.close();
  }

  #unready(): string | undefined {
    if (this.#stopping.signal.aborted) return 'shutting down';
    if (!this.#serving)
      return this.#awaited ? `waiting for ${this.#awaited}` : (this.#controlPlane.unready ?? 'starting');
    return this.#certificate.ready ? undefined : "waiting for the webhook's caBundle to trust this replica";
  }

  /** Without `awaited`, the control plane itself says what it waits for. */
  async #step(awaited: string | undefined, step: () => Promise<unknown>): Promise<void> {
    this.#awaited = awaited;
    await step();
    this.#stopping.signal.throwIfAborted();
  }

  async #listen(server: Server, port: number): Promise<void> {
    this.#servers.push(server);
    await listen(server, port);
    server.on('error', (err) => this.#log.error({ err, port }, 'could not accept a connection'));
  }
}
