import { expect } from 'chai';
import { signalPod } from './cluster.ts';
import { eventually } from './eventually.ts';
import { send } from './http.ts';
import { get, kubectl, patch, podsOf, secretEntry, type Pod } from './kubectl.ts';
import { oldOperatorsGone, RELEASE, RELEASE_NAMESPACE, WEBHOOK } from './release.ts';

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
    const spec = { holderIdentity, leaseDurationSeconds: 3600 };
    return patch('merge', { spec }, '-n', RELEASE_NAMESPACE, `lease/${RELEASE}`);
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

/** Scales the operator to no pods, and waits until the last has gone. */
export async function stopOperators() {
  await kubectl('scale', '-n', RELEASE_NAMESPACE, `deployment/${RELEASE}`, '--replicas=0');
  await eventually(async () => expect(await operatorPods()).to.deep.equal([]));
  await oldOperatorsGone();
}

export const signalOperator = (pod: Pod, signal: string) => signalPod(RELEASE_NAMESPACE, pod, signal);

/** The CA that the API server and the proxies trust the operator by. */
export async function operatorCa() {
  return atob((await get(WEBHOOK)).webhooks[0].clientConfig.caBundle ?? '');
}

/** The Secret in which the operator keeps the session key that it generates. */
export const MASTER_KEY_SECRET = `${RELEASE}-session-key`;

export async function masterKey() {
  return (await secretEntry(RELEASE_NAMESPACE, MASTER_KEY_SECRET, 'key')).trim();
}
