import { cp, mkdtemp, readFile, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { expect } from 'chai';
import { after, before, describe, it } from 'mocha';
import { DEFINITIONS } from '../crds/kinds.ts';
import { parse, stringify } from 'yaml';
import { admissionFailure, admitting } from './support/admissions.ts';
import { callsSince, OPERATOR_USER } from './support/audit-log.ts';
import { installGatewayApi, removeGatewayApi } from './support/cluster.ts';
import { attempt } from './support/command.ts';
import { deployEcho } from './support/echo.ts';
import { eventually } from './support/eventually.ts';
import { helm } from './support/helm.ts';
import {
  apply,
  clusterIp,
  createNamespace,
  deleteNamespace,
  ensureNamespace,
  get,
  kubectl,
  patch,
  rolledOut,
  tryApply,
  withPortForward,
} from './support/kubectl.ts';
import { stopOperators } from './support/operator.ts';
import {
  CHART,
  ensureRelease,
  POLICY_CRD,
  RELEASE,
  RELEASE_NAMESPACE,
  uninstallRelease,
  upgradeRelease,
} from './support/release.ts';
import { expectSession, openSession, STICKY, type Session } from './support/sessions.ts';
import { serving, Shop } from './support/shop.ts';

const NAMESPACE = 'install';
const shop = new Shop(NAMESPACE);
const INVALID = { loadBalancing: { type: 'ConsistentHash', consistentHash: { keyType: 'Header' } } };

const BUNDLE_VERSION = 'gateway.networking.k8s.io/bundle-version';
const CRD_FILE = 'files/crds/backendlbpolicy.yaml';

/** Upgrades the release to a copy of the chart with an edited BackendLBPolicy CRD. */
async function upgradeCrd(edit: (crd) => void, ...flags: string[]) {
  const next = await mkdtemp(join(tmpdir(), 'plimsoll-chart-'));
  try {
    await cp(CHART, next, { recursive: true });
    const file = join(next, CRD_FILE);
    const crd = parse(await readFile(file, 'utf8'));
    edit(crd);
    await writeFile(file, stringify(crd));
    await helm('upgrade', RELEASE, next, '-n', RELEASE_NAMESPACE, ...flags);
  } finally {
    await rm(next, { recursive: true });
  }
}

/** Tries the chart's CRD, with this version, as a new one. */
async function dryRunCrd(bundleVersion?: string) {
  const crd = parse(await readFile(join(CHART, CRD_FILE), 'utf8'));
  crd.metadata.name = `copies.${crd.spec.group}`;
  crd.spec.names = { kind: 'Copy', plural: 'copies' };
  if (bundleVersion) crd.metadata.annotations[BUNDLE_VERSION] = bundleVersion;
  return attempt('kubectl', ['create', '--dry-run=server', '--filename=-'], JSON.stringify(crd));
}

async function features(): Promise<string[]> {
  return (await get('gatewayclass/plimsoll')).status.supportedFeatures.map(({ name }) => name);
}

/** One release's life with default values. Each step starts where the one before ended. */
describe('a release, from a bare cluster to uninstalling', () => {
  let session: Session;

  before(async () => {
    await uninstallRelease();
    await removeGatewayApi();
    await kubectl('delete', POLICY_CRD, '--ignore-not-found');
    await kubectl('delete', 'secret,lease', '--all', '-n', RELEASE_NAMESPACE);
    await Promise.all([ensureNamespace(RELEASE_NAMESPACE), createNamespace(NAMESPACE)]);
    await deployEcho(NAMESPACE, { name: 'orders', replicas: 2, drainSeconds: 0 });
  });

  after(async () => {
    await deleteNamespace(NAMESPACE);
    await installGatewayApi();
    await ensureRelease();
  });

  it('installs before the Gateway API CRDs, and judges a policy the moment helm returns', async () => {
    const notes = await helm('install', RELEASE, CHART, '-n', RELEASE_NAMESPACE, '--wait');
    await apply(shop.policy('sticky', 'orders', STICKY));
    expect((await tryApply(shop.policy('bad', 'orders', INVALID))).stderr).to.include('headerName');
    expect(notes).to.include('no Gateway API CRDs yet').and.include('gatewayClassName: plimsoll');
  });

  it('passes helm test', async () => {
    expect(await helm('test', RELEASE, '-n', RELEASE_NAMESPACE, '--logs')).to.include('refuses an invalid one');
  });

  it('lets the roles view, edit and admin read our kinds, and the last two change them', async () => {
    const plurals = Object.values(DEFINITIONS).map(({ plural }) => plural);
    const rights = plurals.flatMap((plural) => [
      `list ${plural}`,
      `create ${plural}`,
      `patch ${plural} --subresource=status`,
    ]);
    for (const role of ['view', 'edit', 'admin']) {
      await kubectl('create', 'rolebinding', role, '-n', NAMESPACE, `--clusterrole=${role}`, `--user=${role}`);
      const may = async (right: string) =>
        (await attempt('kubectl', ['auth', 'can-i', ...right.split(' '), '-n', NAMESPACE, `--as=${role}`])).ok;
      await eventually(async () =>
        expect(await Promise.all(rights.map(may))).to.eql(plurals.flatMap(() => [true, role !== 'view', false])),
      );
    }
  });

  it('asks ever more rarely for the kinds that are absent', async () => {
    const listsOfGatewaysIn = async (ms: number) => {
      const since = new Date();
      await sleep(ms);
      const calls = (await callsSince(since)).filter(({ user }) => user === OPERATOR_USER);
      return calls.filter(({ verb, resource }) => verb === 'list' && resource === 'gateways');
    };
    await eventually(async () => expect(await listsOfGatewaysIn(4000)).to.deep.equal([]));
  });

  it('creates the GatewayClass once the CRDs of v1.6 arrive', async () => {
    await installGatewayApi({ previous: true });
    await kubectl('wait', 'gatewayclass/plimsoll', '--for=create', '--timeout=1m');
    await kubectl('wait', 'gatewayclass/plimsoll', '--for=condition=Accepted', '--timeout=1m');
    await kubectl('wait', 'gatewayclass/plimsoll', '--for=condition=SupportedVersion', '--timeout=1m');
    await eventually(async () =>
      expect(await features())
        .to.include('GatewayInfrastructurePropagation')
        .and.not.include('HTTPRouteRetry'),
    );
  });

  it("has a CRD that v1.6's safe-upgrades policy admits, as a new one and as an upgrade", async () => {
    await eventually(async () => expect((await dryRunCrd('v1.5.0')).stderr).to.include('safe-upgrades'));
    expect(await dryRunCrd()).to.include({ ok: true });
    await kubectl('annotate', POLICY_CRD, 'example.com/edited=yes', '--dry-run=server');
    // The version that 0.3.0 stored, for the upgrade under v1.7 below.
    await upgradeCrd((crd) => (crd.metadata.annotations[BUNDLE_VERSION] = 'v1.6.1'));
  });

  it('serves through a LoadBalancer that has no address, and says how to reach it', async () => {
    await apply([shop.gateway(), shop.route('orders')]);
    const { message } = await shop.programmed('AddressNotAssigned');
    expect(message).to.include('port-forward service/edge-plimsoll').and.include('dataplane.service.type=ClusterIP');
    await rolledOut(NAMESPACE, 'edge-plimsoll');
    session = await withPortForward({ namespace: NAMESPACE, target: 'service/edge-plimsoll', port: 80 }, (origin) =>
      openSession(`${origin}/orders`),
    );
    const { spec } = await get('-n', NAMESPACE, 'service/edge-plimsoll');
    expect(spec).to.include({ type: 'LoadBalancer', externalTrafficPolicy: 'Local' });
  });

  it('keeps its sessions when Gateway API is upgraded to v1.7, and then claims retries', async () => {
    await installGatewayApi();
    await eventually(async () =>
      expect(await features()).to.include.members(['GatewayInfrastructure', 'HTTPRouteRetryCodes']),
    );
    await kubectl('wait', 'gatewayclass/plimsoll', '--for=condition=SupportedVersion', '--timeout=1m');
    await expectSession(await shop.urls(), session);
  });

  it("takes the load balancer's address once there is one", async () => {
    const status = { loadBalancer: { ingress: [{ hostname: 'web.example' }] } };
    await patch('strategic', { status }, '-n', NAMESPACE, 'service/edge-plimsoll', '--subresource=status');
    expect((await shop.programmed()).addresses).to.deep.equal(['web.example']);
  });

  it("gives the load balancer's errors for as long as it has them", async () => {
    const report = (status: object) =>
      patch('merge', { status }, '-n', NAMESPACE, 'service/edge-plimsoll', '--subresource=status');
    const ports = [{ port: 80, protocol: 'TCP', error: 'example.com/PortTaken' }];
    await report({ loadBalancer: { ingress: [{ hostname: 'web.example', ports }] } });
    const { message, addresses } = await shop.programmed('LoadBalancerError');
    expect(message).to.include('example.com/PortTaken for port 80/TCP');
    expect(addresses).to.deep.equal(['web.example']);
    await report({ loadBalancer: { ingress: [{ hostname: 'web.example' }] } });
    await shop.programmed();

    const failure = { type: 'LoadBalancerPortsError', status: 'True', reason: 'Mixed', message: 'No UDP.' };
    await report({ conditions: [{ ...failure, lastTransitionTime: new Date().toISOString() }] });
    expect((await shop.programmed('LoadBalancerError')).message).to.include('No UDP.');
    await report({ conditions: null });
    await shop.programmed();
  });

  it('with the webhook down, blocks only new and changed policies', async () => {
    await apply(shop.policy('spare', 'orders', {}));
    await stopOperators();

    expect(await admissionFailure()).to.include('failed calling webhook');
    const changed = shop.policy('spare', 'orders', { loadBalancing: { type: 'Random' } });
    expect((await tryApply(changed)).stderr).to.include('failed calling webhook');
    await kubectl('label', '-n', NAMESPACE, 'backendlbpolicy/spare', 'team=web');
    await kubectl('delete', '-n', NAMESPACE, 'backendlbpolicy/spare');
    await apply(shop.route('orders', { parents: ['edge', 'other'] }));
  });

  it("upgrades the CRD from v1.6.1 under v1.7's safe-upgrades policy, with the webhook still down", async () => {
    await eventually(async () => expect((await dryRunCrd('v1.6.1')).stderr).to.include('safe-upgrades'));
    const fieldsOf = (crd) => crd.spec.versions[0].schema.openAPIV3Schema.properties.spec.properties;
    await upgradeCrd((crd) => (fieldsOf(crd).added = { type: 'string' }), '--set=operator.replicas=0');
    expect(fieldsOf(await get(POLICY_CRD))).to.have.property('added');
  });

  it('uninstalls with the webhook down: policies, the key and traffic stay, and nothing blocks', async () => {
    await uninstallRelease();
    await admitting();
    await get('-n', NAMESPACE, 'backendlbpolicy/sticky');
    await expectSession(await shop.urls(), session);

    const ours = ['--selector=app.kubernetes.io/name=plimsoll', '--output=name'];
    const kinds = 'all,configmaps,serviceaccounts,roles,rolebindings,clusterroles,clusterrolebindings,pdb,secrets';
    await eventually(async () => {
      const left = await kubectl('get', `${kinds},validatingwebhookconfigurations`, '-n', RELEASE_NAMESPACE, ...ours);
      expect(left).to.equal('secret/plimsoll-session-key');
    });
  });

  it('installs again beside the CRDs, takes its proxies back and keeps their sessions', async () => {
    // The operator has a new address, so the pods are replaced.
    await shop.proxiesReplacedBy(ensureRelease);
    const address = await clusterIp(NAMESPACE, 'edge-plimsoll');
    await eventually(async () => expect((await shop.programmed()).addresses).to.deep.equal([address]));
    await serving(`http://${address}/orders`);
    await expectSession(await shop.urls(), session);
  });

  it('notices its own CRDs going and coming', async () => {
    const since = new Date();
    const crds = Object.values(DEFINITIONS).map(({ plural, apiVersion }) => `${plural}.${apiVersion.split('/')[0]}`);
    await kubectl('delete', 'crd', ...crds);
    await eventually(async () => {
      const watched = (await callsSince(since)).filter(({ verb }) => verb === 'watch');
      expect(watched.map(({ name }) => name)).to.include.members(crds);
    });
    await upgradeRelease();
    await eventually(() => apply(shop.policy('late', 'orders')));
    await kubectl('wait', '-n', NAMESPACE, 'backendlbpolicy/late', '--for=condition=Accepted', '--timeout=1m');
  });
});
