import { expect } from 'chai';
import { selfSigned } from '../../platform/testing/key-pair.ts';
import { deployEcho } from './echo.ts';
import { eventually } from './eventually.ts';
import { send } from './http.ts';
import { apply, clusterIp, createNamespace, get, podsOf, rolledOut, withPortForward, type Pod } from './kubectl.ts';

const GROUP = 'gateway.networking.k8s.io';

/** A namespace with the Gateway `edge`, its two proxies, and a route to the echo backend `orders`. */
export class Shop {
  readonly namespace: string;

  constructor(namespace: string) {
    this.namespace = namespace;
  }

  /** With a Secret's name, it has an HTTPS listener too. */
  gateway(certificate?: string) {
    const https = { name: 'https', port: 443, protocol: 'HTTPS', tls: { certificateRefs: [{ name: certificate }] } };
    const listeners = [{ name: 'http', port: 80, protocol: 'HTTP' }, ...(certificate ? [https] : [])];
    return this.#object('v1', 'Gateway', 'edge', { gatewayClassName: 'plimsoll', listeners });
  }

  /** It matches `/<name>`. */
  route(name: string, { parent = 'edge', path = { value: `/${name}` } as object } = {}) {
    const rules = [{ matches: [{ path }], backendRefs: [{ name: 'orders', port: 8080 }] }];
    return this.#object('v1', 'HTTPRoute', name, { parentRefs: [{ name: parent }], rules });
  }

  policy(name: string, service: string, features: object = { loadBalancing: { type: 'Random' } }) {
    const targetRefs = [{ group: '', kind: 'Service', name: service }];
    return this.#object('v1alpha2', 'BackendLBPolicy', name, { targetRefs, ...features });
  }

  async tlsSecret(name: string, more: Record<string, string> = {}) {
    const { cert, key } = await selfSigned(`${this.namespace}.example`);
    const stringData = { 'tls.crt': cert, 'tls.key': key, ...more };
    const metadata = { namespace: this.namespace, name };
    return { apiVersion: 'v1', kind: 'Secret', metadata, type: 'kubernetes.io/tls', stringData };
  }

  async open() {
    await createNamespace(this.namespace);
    await apply([this.gateway(), this.route('orders')]);
    await deployEcho(this.namespace, { name: 'orders', drainSeconds: 0 });
    await rolledOut(this.namespace, 'edge-plimsoll');
    await this.serves('orders');
  }

  proxies() {
    return podsOf(this.namespace, 'edge-plimsoll');
  }

  /** Through the Gateway's Service, once that leads somewhere. */
  async url() {
    const url = `http://${await clusterIp(this.namespace, 'edge-plimsoll')}/orders`;
    await eventually(async () => expect((await send(url, { timeoutMs: 2000 })).status).to.equal(200));
    return url;
  }

  /** Waits until both proxies forward `/<path>`. */
  serves(path: string) {
    return eventually(async () => {
      const replies = await Promise.all((await this.proxies()).map(({ ip }) => send(`http://${ip}/${path}`)));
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

  snapshotOf({ name }: Pod) {
    const admin = { namespace: this.namespace, target: `pod/${name}`, port: 19080 };
    return withPortForward(admin, async (origin) => JSON.parse((await send(`${origin}/snapshots`)).body));
  }

  #object(version: string, kind: string, name: string, spec: object) {
    return { apiVersion: `${GROUP}/${version}`, kind, metadata: { namespace: this.namespace, name }, spec };
  }
}
