import { pino } from 'pino';
import { KubeClient } from '../../kube/client.ts';
import { FakeApiServer } from '../../testing/api-server.ts';

export const HOSTNAME = 'plimsoll.system.svc';
export const DAY_MS = 86_400_000;
const WEBHOOKS = 'validatingwebhookconfigurations';

/** A release on the fake API server, with a clock and a leader that tests set. */
export class TrustCluster {
  api: FakeApiServer;
  now = Date.now();
  logged = '';
  #annotations = {};
  #leader: string | undefined;
  #listeners = [];
  #parts = [];

  static async start() {
    const cluster = new TrustCluster();
    cluster.api = await FakeApiServer.start();
    cluster.api.put('services', { metadata: { namespace: 'system', name: 'plimsoll' } });
    cluster.caBundle = '';
    return cluster;
  }

  get caBundle() {
    return atob(this.api.get(WEBHOOKS, 'plimsoll').webhooks[0].clientConfig.caBundle);
  }

  set caBundle(pem) {
    this.api.put(WEBHOOKS, {
      metadata: { name: 'plimsoll', annotations: this.#annotations },
      webhooks: [{ name: 'w', clientConfig: { caBundle: btoa(pem) } }],
    });
  }

  useCertManager() {
    this.#annotations = { 'plimsoll.dev/issuer': 'cert-manager' };
    const configuration = this.api.get(WEBHOOKS, 'plimsoll');
    this.api.put(WEBHOOKS, { ...configuration, metadata: { name: 'plimsoll', annotations: this.#annotations } });
  }

  elect(name) {
    this.#leader = name;
    for (const listener of this.#listeners) listener();
  }

  /** Stores cert-manager's Secret. */
  issue({ cert, key, ca }) {
    const data = { 'tls.crt': btoa(cert), 'tls.key': btoa(key.reveal()), 'ca.crt': btoa(ca) };
    this.api.put('issued', { metadata: { namespace: 'system', name: 'issued' }, data });
  }

  /** Makes a `ServingCertificate` or a `SessionMaster` for the replica `name`. */
  add(Part, name, settings) {
    const connection = this.#connect(name);
    const isLeader = () => this.#leader === name;
    const part = new Part({
      client: new KubeClient(connection),
      leadership: {
        get isLeader() {
          return isLeader();
        },
        client: new KubeClient(connection),
        onChange: (listener) => this.#listeners.push(listener),
      },
      settings: { namespace: 'system', serviceName: 'plimsoll', webhookConfigurationName: 'plimsoll', ...settings },
      log: pino({ level: 'debug' }, { write: (line) => (this.logged += line) }),
      now: () => this.now,
      tickMs: 5,
    });
    this.#parts.push(part);
    return part;
  }

  async stop() {
    for (const part of this.#parts) part.stop();
    await this.api.stop();
  }

  /** The fake knows no field selectors or merges: cert-manager's Secret gets its own collection, and a patch replaces. */
  #connect(name) {
    const connection = this.api.connect(name);
    const open = connection.open.bind(connection);
    connection.open = (request: any) => {
      if (request.query?.fieldSelector === 'metadata.name=issued') {
        return open({ ...request, path: request.path.replace('secrets', 'issued') });
      }
      if (request.method !== 'PATCH') return open(request);
      const metadata = { ...request.body.metadata, name: 'plimsoll', annotations: this.#annotations };
      return open({ ...request, method: 'PUT', body: { ...request.body, metadata } });
    };
    return connection;
  }
}
