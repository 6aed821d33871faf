import { X509Certificate } from 'node:crypto';
import { once } from 'node:events';
import { connect } from 'node:tls';
import { expect } from 'chai';
import { after, before, describe, it } from 'mocha';
import { issueCredentials } from '../operator/trust/issue.ts';
import { HAS_CERT_MANAGER } from './support/cluster.ts';
import { deployEcho } from './support/echo.ts';
import { eventually } from './support/eventually.ts';
import { send } from './support/http.ts';
import { apply, createNamespace, deleteNamespace, get, kubectl, podsOf, rolledOut } from './support/kubectl.ts';
import { ensureRelease, OPERATOR_PODS, RELEASE, RELEASE_NAMESPACE, upgradeRelease } from './support/release.ts';
import { gatewayManifest, proxyOrigins, routeManifest, tryAdmission } from './support/site.ts';

const NAMESPACE = 'certificates';
const HOSTNAME = `${RELEASE}.${RELEASE_NAMESPACE}.svc`;
const WEBHOOK = `validatingwebhookconfiguration/${RELEASE}`;
const INJECTION = 'cert-manager.io/inject-ca-from';
const trustDelaySeconds = 3;

const fingerprint = (pem: string) => new X509Certificate(pem).fingerprint256;
const caBundle = async () => atob((await get(WEBHOOK)).webhooks[0].clientConfig.caBundle ?? '');
const secretEntry = async (name: string, entry: string) =>
  atob((await get('-n', RELEASE_NAMESPACE, `secret/${name}`)).data[entry]);

async function setCaBundle(pem: string) {
  const patch = [{ op: 'replace', path: '/webhooks/0/clientConfig/caBundle', value: btoa(pem) }];
  await kubectl('patch', WEBHOOK, '--type=json', '-p', JSON.stringify(patch));
}

/** The certificates that the operator pods present, for the webhook and for snapshots, each once. */
async function served() {
  const pods = await podsOf(RELEASE_NAMESPACE, RELEASE);
  const all = pods.flatMap(({ ip }) =>
    [9443, 9444].map(async (port) => {
      const socket = connect({ host: ip, port, servername: HOSTNAME, rejectUnauthorized: false });
      await once(socket, 'secureConnect');
      const { fingerprint256 } = socket.getPeerCertificate();
      socket.destroy();
      return fingerprint256;
    }),
  );
  return [...new Set(await Promise.all(all))];
}

/** Each container that has run in the operator's and the proxies' pods. */
async function containers() {
  const selector = `--selector=app.kubernetes.io/name=plimsoll`;
  const lists = await Promise.all(
    [RELEASE_NAMESPACE, NAMESPACE].map((namespace) => get('-n', namespace, 'pods', selector)),
  );
  return lists.flatMap(({ items }) => items.map(({ status }: any) => status.containerStatuses[0].containerID));
}

/** Runs `change` while policies are submitted without a pause, and expects no refusal and no restart. */
async function seamlessly(change: () => Promise<void>) {
  const before = await containers();
  const stop = new AbortController();
  const refusals: string[] = [];
  const submitting = (async () => {
    do {
      const { ok, stderr } = await tryAdmission(NAMESPACE);
      if (!ok) refusals.push(stderr);
    } while (!stop.signal.aborted);
  })();
  await change().finally(() => stop.abort());
  await submitting;
  expect(refusals).to.deep.equal([]);
  expect((await tryAdmission(NAMESPACE)).ok).to.equal(true);
  expect(await containers()).to.deep.equal(before);
}

/** Waits for the last step of a renewal. */
async function onlyTrusted(ca: string) {
  await eventually(async () =>
    expect((await get('-n', NAMESPACE, 'configmap/web-plimsoll')).data['ca.crt']).to.equal(ca),
  );
}

describe("the operator's certificate", () => {
  before(async () => {
    const certificates = { certManager: false, trustDelaySeconds };
    await Promise.all([upgradeRelease({ certificates, dataplane: { replicas: 1 } }), createNamespace(NAMESPACE)]);
    await apply(gatewayManifest(NAMESPACE, 'web'));
    await deployEcho(NAMESPACE, { name: 'echo', drainSeconds: 0 });
    await rolledOut(NAMESPACE, 'web-plimsoll');
  });

  after(async () => {
    await deleteNamespace(NAMESPACE);
    if (!HAS_CERT_MANAGER) {
      await kubectl('annotate', WEBHOOK, `${INJECTION}-`);
      await kubectl('delete', '-n', RELEASE_NAMESPACE, 'secret/plimsoll-issued', '--ignore-not-found');
    }
    await ensureRelease();
  });

  describe('when self-issued', () => {
    it('is the same on both replicas', async () => {
      await eventually(async () => {
        expect(await served()).to.deep.equal([fingerprint(await secretEntry('plimsoll-serving', 'tls.crt'))]);
      });
    });

    it('has its caBundle repaired when that is blanked', async () => {
      const [before, ca] = [await containers(), await secretEntry('plimsoll-serving', 'ca.crt')];
      await setCaBundle('');
      await eventually(async () => expect(await caBundle()).to.include(ca));
      await eventually(async () => expect((await tryAdmission(NAMESPACE)).ok).to.equal(true));
      expect(await containers()).to.deep.equal(before);
    });

    it('is renewed with its CA when its Secret is deleted, with no restart and no failed admission', async () => {
      const [old] = await served();
      await seamlessly(async () => {
        await kubectl('delete', '-n', RELEASE_NAMESPACE, 'secret/plimsoll-serving');
        await eventually(async () =>
          expect(await served())
            .to.have.length(1)
            .and.not.include(old),
        );
        const ca = await secretEntry('plimsoll-serving', 'ca.crt');
        await onlyTrusted(ca);
        await eventually(async () => expect(await caBundle()).to.equal(ca));
      });
    });
  });

  describe('when it comes from cert-manager', () => {
    async function issue() {
      const credentials = await issueCredentials(HOSTNAME, Date.now());
      const stringData = { 'tls.crt': credentials.cert, 'tls.key': credentials.key.reveal(), 'ca.crt': credentials.ca };
      const metadata = { namespace: RELEASE_NAMESPACE, name: 'plimsoll-issued' };
      await apply(
        { apiVersion: 'v1', kind: 'Secret', type: 'kubernetes.io/tls', metadata, stringData },
        '--server-side',
      );
      return credentials;
    }

    async function renewedByCertManager() {
      const old = await secretEntry('plimsoll-issued', 'tls.crt');
      await kubectl('delete', '-n', RELEASE_NAMESPACE, 'secret/plimsoll-issued');
      const cert = await eventually(async () => {
        const renewed = await secretEntry('plimsoll-issued', 'tls.crt');
        expect(renewed).to.not.equal(old);
        return renewed;
      });
      return { cert, ca: await secretEntry('plimsoll-issued', 'ca.crt') };
    }

    it('takes over from the self-issued one', async () => {
      if (HAS_CERT_MANAGER) {
        await upgradeRelease({ certificates: { trustDelaySeconds }, dataplane: { replicas: 1 } });
      } else {
        // All that the chart would add but cert-manager's own kinds, which cannot be installed here.
        await kubectl('annotate', WEBHOOK, `${INJECTION}=${RELEASE_NAMESPACE}/${RELEASE}`);
        await issue();
      }
      await eventually(async () => {
        expect(await served()).to.deep.equal([fingerprint(await secretEntry('plimsoll-issued', 'tls.crt'))]);
      });
    });

    it('follows its Secret being replaced, with no restart and no failed admission', async () => {
      await seamlessly(async () => {
        // Ours has a new CA with a new key, which is the harder case.
        const { cert, ca } = await (HAS_CERT_MANAGER ? renewedByCertManager() : issue());
        await eventually(async () => expect(await served()).to.deep.equal([fingerprint(cert)]));
        await onlyTrusted(ca);
      });
    });

    it('has locked out no proxy by these three changes of CA', async () => {
      await kubectl('delete', 'pods', '-n', RELEASE_NAMESPACE, '-l', OPERATOR_PODS);
      // Only new operators know of this route, so the proxy has connected to one.
      await apply(routeManifest(NAMESPACE, 'web'));
      const [origin] = await proxyOrigins(NAMESPACE, 'web');
      await eventually(async () => expect((await send(origin!)).status).to.equal(200), { timeoutMs: 150_000 });
    });
  });
});
