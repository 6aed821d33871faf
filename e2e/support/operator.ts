import { createInterface } from 'node:readline';
import { connect } from 'node:tls';
import { expect } from 'chai';
import { signalPod, writesSince } from './cluster.ts';
import { eventually } from './eventually.ts';
import { send } from './http.ts';
import { get, kubectl, podsOf, type Pod } from './kubectl.ts';
import { RELEASE, RELEASE_NAMESPACE } from './release.ts';

const SNAPSHOT_AUDIENCE = 'plimsoll.dev/snapshots';
export const OPERATOR_USER = `system:serviceaccount:${RELEASE_NAMESPACE}:${RELEASE}`;

export const operatorPods = () => podsOf(RELEASE_NAMESPACE, RELEASE);

/** The value of `plimsoll_operator_<name>`, which must have no labels. */
export async function operatorMetric({ ip }: Pod, name: string) {
  const { body } = await send(`http://${ip}:19090/metrics`, { timeoutMs: 5000 });
  return Number(new RegExp(`^plimsoll_operator_${name} (.+)$`, 'm').exec(body)![1]);
}

/** Waits for two ready operators of which one leads. */
export function operatorRoles() {
  return eventually(async () => {
    const pods = await operatorPods();
    for (const { ip } of pods)
      expect((await send(`http://${ip}:19090/readyz`, { timeoutMs: 5000 })).status).to.equal(200);
    const leading = await Promise.all(pods.map((pod) => operatorMetric(pod, 'leader')));
    expect(leading).to.have.members([0, 1]);
    return { leader: pods[leading.indexOf(1)]!, follower: pods[leading.indexOf(0)]! };
  });
}

/** Runs `during` while a stranger holds the Lease, so that both operators serve and neither writes. */
export async function withoutLeader<T>(during: () => Promise<T>) {
  const giveLeaseTo = (holderIdentity: string) => {
    const patch = JSON.stringify({ spec: { holderIdentity, leaseDurationSeconds: 3600 } });
    return kubectl('patch', '-n', RELEASE_NAMESPACE, `lease/${RELEASE}`, '--type=merge', '--patch', patch);
  };
  await giveLeaseTo('stranger');
  try {
    await eventually(async () => {
      for (const pod of await operatorPods()) expect(await operatorMetric(pod, 'leader')).to.equal(0);
    });
    return await during();
  } finally {
    await giveLeaseTo('');
  }
}

/** What the operators have stored or tried to, but for their Lease. A TokenReview stores nothing. */
export async function operatorWritesSince(since: Date) {
  return (await writesSince(since)).filter(
    ({ user, resource }) => user === OPERATOR_USER && !['leases', 'tokenreviews'].includes(resource),
  );
}

export const signalOperator = (pod: Pod, signal: string) => signalPod(RELEASE_NAMESPACE, pod, signal);

export function tokenOf(namespace: string, serviceAccount: string, audience = SNAPSHOT_AUDIENCE) {
  return kubectl('create', 'token', '-n', namespace, serviceAccount, ...(audience ? [`--audience=${audience}`] : []));
}

/** The CA that the API server and the proxies trust the operator by. */
export async function operatorCa() {
  return atob((await get(`validatingwebhookconfiguration/${RELEASE}`)).webhooks[0].clientConfig.caBundle);
}

/** Stands in for a proxy on one operator's snapshot port, and keeps all that it is sent. */
export class SnapshotStream {
  readonly messages: any[] = [];
  /** Each with its commit's fields, its entries by collection, and `receivedAt`. */
  readonly updates: any[] = [];
  closed = false;
  readonly #socket;

  constructor({ ip }: Pod, ca: string, hello: { token?: string; positions?: object; gateway?: string }) {
    this.#socket = connect({ host: ip, port: 9444, servername: `${RELEASE}.${RELEASE_NAMESPACE}.svc`, ca });
    this.#socket.on('close', () => (this.closed = true));
    this.#socket.write(`${JSON.stringify({ type: 'hello', protocol: 1, positions: {}, ...hello })}\n`);
    let entries: Record<string, object> = {};
    const lines = createInterface(this.#socket).on('error', () => {});
    lines.on('line', (line) => {
      const message = JSON.parse(line);
      if (message.type === 'heartbeat') return void this.#socket.write(`${line}\n`);
      this.messages.push(message);
      if (message.type === 'entries')
        entries[message.collection] = { ...entries[message.collection], ...message.entries };
      if (message.type !== 'commit') return;
      this.updates.push({ ...message, ...entries, receivedAt: Date.now() });
      entries = {};
    });
  }

  /** The names of the entries that it was told to remove. */
  get removals() {
    const entries = this.messages.flatMap((message) => Object.entries(message.entries ?? {}));
    return entries.filter(([, entry]) => entry === null).map(([name]) => name);
  }

  fullState() {
    return eventually(() => {
      expect(this.updates, JSON.stringify(this.messages.at(-1))).not.to.have.length(0);
      return this.updates[0];
    });
  }

  close() {
    this.#socket.destroy();
  }
}
