import { expect } from 'chai';
import { selfSigned } from '../../platform/testing/key-pair.ts';
import { deployEcho } from './echo.ts';
import { eventually } from './eventually.ts';
import { send } from './http.ts';
import { apply, clusterIp, createNamespace, get, podsOf, rolledOut, withPortForward, type Pod } from './kubectl.ts';

const GROUP = 'gateway.networking.k8s.io';

export function httpListener(port: number) {
  return { name: `http-${port}`, port, protocol: 'HTTP' };
}

/** For a Gateway's `spec`. */
export function withParameters(name: string) {
  return { infrastructure: { parametersRef: { group: 'plimsoll.dev', kind: 'GatewayParameters', name } } };
}

/** Waits until a backend answers there. */
export function serving(url: string) {
  return eventually(async () => (await send(url, { timeoutMs: 2000 })).echo);
}

/** What a proxy's `/snapshots` shows. */
export function snapshotOf(namespace: string, { name }: Pod) {
  const admin = { namespace, target: `pod/${name}`, port: 19080 };
  return withPortForward(admin, async (origin) => JSON.parse((await send(`${origin}/snapshots`)).body));
}

/** A namespace with the Gateway `edge`, its two proxies, and a route to the echo backend `orders`. */
export class Shop {
  readonly namespace: string;

  constructor(namespace: string) {
    this.namespace = namespace;
  }

  gateway(spec: object = {}, name = 'edge') {
    return this.#object('v1', 'Gateway', name, {
      gatewayClassName: 'plimsoll',
      listeners: [httpListener(80)],
      ...spec,
    });
  }

  /** With an HTTPS listener too. */
  secureGateway(secret: string) {
    const https = { name: 'https', port: 443, protocol: 'HTTPS', tls: { certificateRefs: [{ name: secret }] } };
    return this.gateway({ listeners: [httpListener(80), https] });
  }

  /** It matches `/<name>`. */
  route(name: string, { parents = ['edge'], path = { value: `/${name}` } as object } = {}) {
    const rules = [{ matches: [{ path }], backendRefs: [{ name: 'orders', port: 8080 }] }];
    return this.#object('v1', 'HTTPRoute', name, { parentRefs: parents.map((parent) => ({ name: parent })), rules });
  }

  policy(name: string, service: string, features: object = { loadBalancing: { type: 'Random' } }) {
    const targetRefs = [{ group: '', kind: 'Service', name: service }];
    return this.#object('v1alpha2', 'BackendLBPolicy', name, { targetRefs, ...features });
  }

  parameters(name: string, spec: object) {
    const metadata = { namespace: this.namespace, name };
    return { apiVersion: 'plimsoll.dev/v1alpha1', kind: 'GatewayParameters', metadata, spec };
  }

  async tlsSecret(name: string, more: Record<string, string> = {}) {
    const { cert, key } = await selfSigned(`${this.namespace}.example`);
    const stringData = { 'tls.crt': cert, 'tls.key': key, ...more };
    const metadata = { namespace: this.namespace, name };
    return { apiVersion: 'v1', kind: 'Secret', metadata, type: 'kubernetes.io/tls', stringData };
  }

  async open({ backends = 1, gateway = {} } = {}) {
    await createNamespace(this.namespace);
    await apply([this.gateway(gateway), this.route('orders')]);
    await deployEcho(this.namespace, { name: 'orders', replicas: backends, drainSeconds: 0 });
    await rolledOut(this.namespace, 'edge-plimsoll');
    await this.serves('orders');
  }

  proxies() {
    return podsOf(this.namespace, 'edge-plimsoll');
  }

  /** Waits until `cause` has made new proxies take over. The old ones may still be draining. */
  async proxiesReplacedBy(cause: () => Promise<unknown>) {
    const old = (await this.proxies()).map(({ name }) => name);
    await cause();
    await eventually(async () =>
      expect((await this.proxies()).filter(({ name }) => old.includes(name))).to.deep.equal([]),
    );
    await rolledOut(this.namespace, 'edge-plimsoll');
  }

  /** Straight to each proxy pod. */
  async urls(path = 'orders') {
    return (await this.proxies()).map(({ ip }) => `http://${ip}/${path}`);
  }

  /** Through the Gateway's Service, once that leads somewhere. */
  async url() {
    const url = `http://${await clusterIp(this.namespace, 'edge-plimsoll')}/orders`;
    await serving(url);
    return url;
  }

  /** Waits until both proxies forward `/<path>`. */
  serves(path: string) {
    return eventually(async () => {
      const replies = await Promise.all((await this.urls(path)).map((url) => send(url)));
      expect(replies.map(({ status }) => status)).to.deep.equal([200, 200]);
    });
  }

  async statusOf(object: string) {
    return (await get('-n', this.namespace, object)).status;
  }

  /** Waits for a route's first status. */
  hasStatus(route: string) {
    return eventually(async () => expect((await this.statusOf(`httproute/${route}`))?.parents).to.have.length(1));
  }

  /** Waits until a Gateway's `Programmed` condition has this reason, and returns its message and the addresses. */
  programmed(reason = 'Programmed', gateway = 'edge') {
    return eventually(async () => {
      const { metadata, status } = await get('-n', this.namespace, `gateway/${gateway}`);
      const condition = status.conditions.find(({ type }: any) => type === 'Programmed');
      expect(condition).to.include({ reason, observedGeneration: metadata.generation });
      return {
        message: condition.message as string,
        addresses: (status.addresses ?? []).map(({ value }: any) => value),
      };
    });
  }

  #object(version: string, kind: string, name: string, spec: object) {
    return { apiVersion: `${GROUP}/${version}`, kind, metadata: { namespace: this.namespace, name }, spec };
  }
}
