import { randomBytes } from 'node:crypto';
import { expect } from 'chai';
import { after, before, describe, it } from 'mocha';
import { deriveSessionKey } from '../operator/trust/session-master.ts';
import { Secret } from '../snapshot/secret.ts';
import { eventually } from './support/eventually.ts';
import { send } from './support/http.ts';
import { apply, deleteNamespace, get, kubectl, rolledOut } from './support/kubectl.ts';
import { masterKey } from './support/operator.ts';
import { ensureRelease, helmUpgrade, OPERATOR_PODS, RELEASE_NAMESPACE, upgradeRelease } from './support/release.ts';
import { expectSession, openSession, STICKY, type Session } from './support/sessions.ts';
import { Shop, snapshotOf } from './support/shop.ts';

const NAMESPACE = 'session-keys';
const shop = new Shop(NAMESPACE);
const PROXY_PODS = 'app.kubernetes.io/component=proxy';

const newKey = () => randomBytes(32).toString('hex');
const derived = (master: string) => deriveSessionKey(new Secret(master), NAMESPACE).reveal();
const logs = (namespace: string, selector: string) => kubectl('logs', '-n', namespace, '-l', selector, '--tail=-1');

function storeKey(namespace: string, key: string) {
  return apply(
    { apiVersion: 'v1', kind: 'Secret', metadata: { namespace, name: 'own-key' }, stringData: { key } },
    '--server-side',
  );
}

/** A session from one replica holds on the other, and on the pods that replace them both. */
async function sessionAcrossRollout() {
  const old = await shop.urls();
  expect(old).to.have.length(2);
  const session = await openSession(old[0]!);
  await eventually(() => expectSession(old, session));
  await kubectl('rollout', 'restart', '-n', NAMESPACE, 'deployment/edge-plimsoll');
  await rolledOut(NAMESPACE, 'edge-plimsoll');
  const fresh = await shop.urls();
  expect(fresh.filter((url) => !old.includes(url))).to.have.length(2);
  await expectSession(fresh, session);
  return session;
}

/** Waits until every proxy has moved on to another key: it answers the cookie with a new session. */
async function forgotten({ cookie }: { cookie: string }) {
  await eventually(async () => {
    for (const url of await shop.urls()) {
      expect((await send(url, { headers: { cookie } })).headers).to.have.property('set-cookie');
    }
  });
}

async function expectNowhere(...keys: string[]) {
  const [proxy] = await shop.proxies();
  const texts = await Promise.all([
    snapshotOf(NAMESPACE, proxy!).then(JSON.stringify),
    logs(NAMESPACE, PROXY_PODS),
    logs(RELEASE_NAMESPACE, OPERATOR_PODS),
    ...[NAMESPACE, RELEASE_NAMESPACE].map((namespace) =>
      kubectl('get', 'configmaps,deployments,pods,events', '-n', namespace, '--output=json'),
    ),
  ]);
  expect(texts[0]).to.include('backendClusters');
  expect(texts.indexOf(''), 'the index of a place that was not read').to.equal(-1);
  for (const form of keys.flatMap((key) => [key, btoa(key)])) expect(texts.join().includes(form)).to.equal(false);
}

/** Each test starts with the session of the one before, to see the key change. */
describe('the session key', () => {
  const [shared, existing] = [newKey(), newKey()];
  let session: Session;

  before(async () => {
    await ensureRelease();
    await shop.open({ backends: 2 });
    await apply(shop.policy('sticky', 'orders', STICKY));
  });

  after(async () => {
    await deleteNamespace(NAMESPACE);
    await ensureRelease();
    await kubectl('delete', '-n', RELEASE_NAMESPACE, 'secret/own-key', '--ignore-not-found');
  });

  it('when generated, keeps a session across two replicas and a rollout, and shows nowhere', async () => {
    session = await sessionAcrossRollout();
    const master = await masterKey();
    await expectNowhere(master, derived(master));
  });

  it('from sharedSecret, does too', async () => {
    await upgradeRelease({ dataplane: { sessionPersistence: { sharedSecret: shared } } });
    await forgotten(session);
    session = await sessionAcrossRollout();
    await expectNowhere(shared, derived(shared));
  });

  it('stops a new operator from starting if it is too short, while the old ones serve on', async () => {
    await storeKey(RELEASE_NAMESPACE, 'too-short');
    await helmUpgrade({ dataplane: { sessionPersistence: { existingSecret: 'own-key' } } });
    await eventually(async () => {
      const { items } = await get('-n', RELEASE_NAMESPACE, 'pods', '-l', OPERATOR_PODS);
      const messages = items
        .map(({ status }: any) => status.containerStatuses?.[0].lastState.terminated?.message)
        .join();
      expect(messages).to.include('Secret plimsoll-system/own-key holds a session key of 9 characters');
    });
    await expectSession(await shop.urls(), session);
  });

  it('from existingSecret, keeps a session across two replicas and a rollout', async () => {
    await storeKey(RELEASE_NAMESPACE, `${existing}\n`);
    // Other values than before, so that the pods need not wait out their back-off.
    await upgradeRelease({
      operator: { logLevel: 'debug' },
      dataplane: { sessionPersistence: { existingSecret: 'own-key' } },
    });
    await forgotten(session);
    session = await sessionAcrossRollout();
    await expectNowhere(existing, derived(existing));
  });

  it('is followed as its Secret changes, but not to a bad edit', async () => {
    await storeKey(RELEASE_NAMESPACE, 'oops');
    await eventually(async () =>
      expect(await logs(RELEASE_NAMESPACE, OPERATOR_PODS)).to.include('keeping the last good session key'),
    );
    await expectSession(await shop.urls(), session);

    await storeKey(RELEASE_NAMESPACE, shared);
    await forgotten(session);
    session = await openSession((await shop.urls())[0]!);
  });

  it("from sharedSecretFile, keeps a session too: here one that the namespace's derived key signed", async () => {
    await storeKey(NAMESPACE, `${derived(shared)}\n`);
    const dataplane = {
      sessionPersistence: { sharedSecretFile: '/etc/session-secret/key' },
      extraVolumes: [{ name: 'session-secret', secret: { secretName: 'own-key' } }],
      extraVolumeMounts: [{ name: 'session-secret', mountPath: '/etc/session-secret', readOnly: true }],
    };
    await shop.proxiesReplacedBy(() => upgradeRelease({ dataplane }));
    await expectSession(await shop.urls(), session);
    await sessionAcrossRollout();
    await expectNowhere(derived(shared));
  });
});
