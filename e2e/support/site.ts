import { expect } from 'chai';
import { eventually } from './eventually.ts';
import { Client, send } from './http.ts';
import { get, podsOf, tryApply } from './kubectl.ts';

const apiVersion = 'gateway.networking.k8s.io/v1';

export function httpListener(port: number) {
  return { name: `http-${port}`, port, protocol: 'HTTP' };
}

export function gatewayManifest(namespace: string, name: string, spec: object = {}) {
  const defaults = { gatewayClassName: 'plimsoll', listeners: [httpListener(80)] };
  return { apiVersion, kind: 'Gateway', metadata: { namespace, name }, spec: { ...defaults, ...spec } };
}

/** Sends all of these Gateways' traffic to the Service `echo`. */
export function routeManifest(namespace: string, ...gateways: string[]) {
  const spec = {
    parentRefs: gateways.map((name) => ({ name })),
    rules: [{ backendRefs: [{ name: 'echo', port: 8080 }] }],
  };
  return { apiVersion, kind: 'HTTPRoute', metadata: { namespace, name: 'echo' }, spec };
}

/** A policy for the Service `echo`: by default, a session cookie named `sticky`. */
export function policyManifest(
  namespace: string,
  name = 'sticky',
  features: object = { session_persistence: { sessionName: 'sticky' } },
) {
  return {
    apiVersion: 'gateway.networking.k8s.io/v1alpha2',
    kind: 'BackendLBPolicy',
    metadata: { namespace, name },
    spec: { targetRefs: [{ group: '', kind: 'Service', name: 'echo' }], ...features },
  };
}

/** Whether the webhook is reached and admits a valid policy. Nothing is stored. */
export function tryAdmission(namespace: string) {
  return tryApply(policyManifest(namespace, 'dry-run'), '--dry-run=server', '--validate=false');
}

/** Waits until a Gateway's `Programmed` condition has this reason, and returns it with the addresses. */
export function programmed(namespace: string, name: string, reason = 'Programmed') {
  return eventually(async () => {
    const { metadata, status } = await get('-n', namespace, `gateway/${name}`);
    const condition = status.conditions.find(({ type }: any) => type === 'Programmed');
    expect(condition).to.include({ reason, observedGeneration: metadata.generation });
    return { message: condition.message as string, addresses: (status.addresses ?? []).map(({ value }: any) => value) };
  });
}

export function serving(url: string) {
  return eventually(async () => (await send(url, { timeoutMs: 2000 })).echo);
}

/** The origin of each proxy pod of a Gateway. */
export async function proxyOrigins(namespace: string, gateway: string) {
  return (await podsOf(namespace, `${gateway}-plimsoll`)).map(({ ip }) => `http://${ip}`);
}

/** A visitor with the cookie of `policyManifest`, and the backend pod that it is bound to. */
export function openSession(origin: string) {
  return eventually(async () => {
    const client = new Client({ keepAlive: false });
    const { pod } = (await client.send(origin, { timeoutMs: 2000 })).echo;
    expect([...client.cookies.keys()]).to.deep.equal(['sticky']);
    return { cookie: `sticky=${client.cookies.get('sticky')}`, pod };
  });
}

/** Without a session, requests in a row would take turns between the two backend pods. */
export async function expectSession(origins: string[], { cookie, pod }: { cookie: string; pod: string }) {
  for (const origin of origins) {
    const replies = [];
    for (let count = 0; count < 8; count++) replies.push(await send(origin, { headers: { cookie } }));
    expect(
      replies.map(({ echo }) => echo.pod),
      origin,
    ).to.deep.equal(Array(8).fill(pod));
  }
}
