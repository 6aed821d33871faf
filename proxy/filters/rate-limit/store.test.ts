import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect } from 'chai';
import { Valkey } from 'iovalkey';
import { after, afterEach, before, describe, it } from 'mocha';
import { pathWith } from '../../../hack/tool.ts';
import { freePort } from '../../../platform/testing/free-port.ts';
import { until } from '../../../platform/testing/until.ts';
import { packStoreCredentials, STORE_CREDENTIALS } from '../../../snapshot/store-credentials.ts';
import { startPod, startRawPod } from '../../testing/backends.ts';
import { explainAt } from '../../testing/explain.ts';
import { startGateway } from '../../testing/gateway.ts';
import { named, route, rule } from '../../testing/snapshots.ts';
import { onTeardown, teardown } from '../../testing/teardown.ts';
import { createAuthority } from '../../upstream/testing/authority.ts';
import { BY_TENANT, hourly, limited, statuses, tenant } from './testing/limited.ts';

const PASSWORD = 'open sesame';
const wide = (requests, more = {}) => hourly(requests, { scope: 'Gateway', by: BY_TENANT, ...more });

describe('a Gateway-wide rate limit', () => {
  let PATH, folder;
  before(function () {
    this.timeout(600_000);
    PATH = pathWith('valkey-server');
    folder = mkdtempSync(join(tmpdir(), 'plimsoll-'));
  });
  after(() => rmSync(folder, { recursive: true }));
  afterEach(teardown);

  const file = (name, text) => (writeFileSync(join(folder, name), text), join(folder, name));

  async function startValkey({ port = 0, flags = [] } = {}) {
    port ||= await freePort();
    const all = ['--port', `${port}`, '--bind', '127.0.0.1', '--save', '', '--dir', folder, ...flags];
    const server = spawn('valkey-server', all, { env: { PATH } });
    const exited = once(server, 'exit');
    let output = '';
    server.stdout.on('data', (chunk) => (output += chunk));
    const password = flags.includes(PASSWORD) ? PASSWORD : undefined;
    const admin = new Valkey({ host: '127.0.0.1', port, password, lazyConnect: true }).on('error', () => {});
    const stop = () => (admin.disconnect(), server.kill('SIGKILL'), exited);
    onTeardown(stop);
    await until(() => output.includes('Ready to accept connections'));
    const keys = (pattern = '*') => admin.keys(pattern).then((names) => names.filter((it) => !it.endsWith(':probe')));
    return { port, url: `redis://127.0.0.1:${port}`, server, admin, stop, keys };
  }

  /** Its timeout is one that a loaded machine does not reach. */
  async function startReplica(entries, store, { secrets, workers = 1 } = {}) {
    const rateLimitStore = store && { keyPrefix: 'plimsoll', timeoutMs: 15_000, ...store };
    const gateway = await startGateway(undefined, { rateLimitStore, workers });
    await gateway.load(entries, secrets);
    const metric = async (name) => {
      const text = await (await gateway.probe('/metrics')).text();
      return Number(new RegExp(`^plimsoll_rate_limit_${name} (\\d+)`, 'm').exec(text)[1]);
    };
    return {
      ...gateway,
      metric,
      untilUp: (value = 1) => until(async () => (await metric('store_up')) === value),
      reasons: () => gateway.logLines.flatMap(({ reason }) => reason ?? []).join('\n'),
    };
  }

  it('is one exact count for all replicas, under keys that are short, opaque and expire', async () => {
    const [pod, { url, admin, keys }] = await Promise.all([startPod('a'), startValkey()]);
    const start = () => startReplica(limited(pod, wide(25)), { url }, { workers: 2 });
    const replicas = await Promise.all([start(), start()]);
    const options = tenant(`credential-${'x'.repeat(4000)}`);
    const answers = await Promise.all(Array.from({ length: 80 }, (_, index) => replicas[index % 2].send('/', options)));
    const refused = answers.filter(({ status }) => status === 429);
    expect([pod.seen.length, refused.length]).to.eql([25, 55]);
    for (const { headers } of refused) expect(Number(headers['retry-after'])).to.be.within(100, 144);
    const [key, ...others] = await keys();
    expect(others).to.eql([]);
    expect(key).to.match(/^plimsoll:ns\/gateway:ns\/limit:[-\w]{43}$/);
    expect(await admin.pttl(key)).to.be.within(3_500_000, 3_600_001);
    expect(await statuses(replicas[0], 1, tenant('other'))).to.eql([200]);
    expect(await replicas[0].metric('fallbacks_total')).to.equal(0);
  });

  it("drains by the server's clock, and reads what an earlier release stored", async () => {
    const [pod, { url, admin }] = await Promise.all([startPod('a'), startValkey()]);
    const replica = await startReplica(limited(pod, wide(4)), { url });
    const [seconds] = await admin.time();
    const key = 'plimsoll:ns/gateway:ns/limit:ypeBEsobvcr6wjGzmiPcTaeG7_gUfE5yuYB3ha_uSLs';
    await admin.set(key, `4 ${(Number(seconds) - 1800) * 1e6}`);
    expect(await statuses(replica, 3, tenant('a'))).to.eql([200, 200, 429]);
  });

  it('does not ask the store about a key that it knows to be over its limit', async () => {
    const [pod, { url, admin }] = await Promise.all([startPod('a'), startValkey()]);
    const replica = await startReplica(limited(pod, wide(1)), { url });
    await statuses(replica, 1);
    await admin.config('RESETSTAT');
    expect(await statuses(replica, 3)).to.eql([429, 429, 429]);
    expect(await admin.info('commandstats')).to.not.include('cmdstat_eval');
  });

  it("keeps each Gateway's counts apart, also in one proxy", async () => {
    const [pod, { url, keys }] = await Promise.all([startPod('a'), startValkey()]);
    const second = { name: 'ns/second/http', port: await freePort(), protocol: 'HTTP' };
    const itsRoute = route(rule({ a: 1 }, {}, { filters: [named('limit')] }), { name: 'b', listener: second.name });
    const replica = await startReplica([...limited(pod, wide(1, { by: undefined })), second, itsRoute], { url });
    for (const port of [replica.port, second.port]) expect(await statuses(replica, 2, { port })).to.eql([200, 429]);
    expect(await keys()).to.have.length(2);
  });

  it('is explained from the store, without being spent', async () => {
    const [pod, { url, keys }] = await Promise.all([startPod('a'), startValkey()]);
    const [a, b] = await Promise.all([1, 2].map(() => startReplica(limited(pod, wide(1)), { url })));
    const explained = async () => (await explainAt(a, { url: `http://127.0.0.1:${a.port}/` })).text();
    expect(await explained()).to.not.include('rate limit is exceeded');
    expect(await keys()).to.eql([]);
    expect(await statuses(b, 1)).to.eql([200]);
    expect(await explained()).to.include('rate limit is exceeded');
  });

  it('goes on from the last count while the store is away, and returns to it', async () => {
    const [pod, valkey] = await Promise.all([startPod('a'), startValkey()]);
    const [a, b] = await Promise.all([1, 2].map(() => startReplica(limited(pod, wide(4)), { url: valkey.url })));
    expect([await statuses(b, 2), await statuses(a, 1)]).to.eql([[200, 200], [200]]);
    await valkey.stop();
    expect(await statuses(a, 2)).to.eql([200, 429]);
    await Promise.all([a.untilUp(0), b.untilUp(0)]);
    expect(await a.metric('fallbacks_total')).to.equal(2);
    expect(a.logged).to.include('cannot use the rate limit store; this replica limits by itself');
    await startValkey({ port: valkey.port });
    await Promise.all([a.untilUp(), b.untilUp()]);
    expect([await statuses(a, 3, tenant('new')), await statuses(b, 2, tenant('new'))].flat()).to.eql([
      200, 200, 200, 200, 429,
    ]);
  });

  it('stops waiting for a store that hangs', async () => {
    const [pod, { url, server }] = await Promise.all([startPod('a'), startValkey()]);
    const replica = await startReplica(limited(pod, wide(2)), { url, timeoutMs: 200 });
    await replica.untilUp();
    server.kill('SIGSTOP');
    expect(await statuses(replica, 3)).to.eql([200, 200, 429]);
    await until(() => replica.reasons().includes('did not answer within 200 ms'));
    expect(await replica.metric('store_up')).to.equal(0);
    server.kill('SIGCONT');
    await replica.untilUp();
  });

  it('limits by itself while the store refuses writes', async () => {
    const [pod, { url, admin }] = await Promise.all([startPod('a'), startValkey()]);
    const replica = await startReplica(limited(pod, wide(1)), { url });
    await admin.config('SET', 'maxmemory', '1');
    expect(await statuses(replica, 2)).to.eql([200, 429]);
    await until(() => replica.reasons().includes('OOM'));
    await admin.config('SET', 'maxmemory', '0');
    await replica.untilUp();
  });

  for (const [reply, reason] of [
    ['HTTP/1.1 400 Bad Request\r\n\r\n', 'Protocol error'],
    ['+OK\r\n', 'its answer is not a count'],
  ]) {
    it(`limits by itself if the server answers ${reply.trim()}`, async () => {
      const endpoint = await startRawPod('other', (socket) => socket.on('data', () => socket.write(reply)));
      const url = `redis://${endpoint.address}:${endpoint.port}`;
      const replica = await startReplica(limited(await startPod('a'), wide(1)), { url });
      expect(await statuses(replica, 2)).to.eql([200, 429]);
      await until(() => replica.reasons().includes(reason));
    });
  }

  it('limits by itself, and says so, when no store is configured', async () => {
    const replica = await startReplica(limited(await startPod('a'), wide(1)), undefined);
    expect(await statuses(replica, 2)).to.eql([200, 429]);
    expect(replica.logged.join()).to.include('needs dataplane.config.rate_limit.url');
    expect([await replica.metric('store_up'), await replica.metric('fallbacks_total')]).to.eql([0, 2]);
  });

  it('connects only once a snapshot has such a limit', async () => {
    const [pod, { url, admin }] = await Promise.all([startPod('a'), startValkey()]);
    const replica = await startReplica(limited(pod, hourly(1)), { url });
    expect(await statuses(replica, 2)).to.eql([200, 429]);
    expect(await admin.info('clients')).to.include('connected_clients:1\r');
  });

  it('uses TLS with a private CA and a password, and trusts no other certificate', async () => {
    const [pod, authority, stranger] = await Promise.all([startPod('a'), createAuthority('a'), createAuthority('b')]);
    const [{ cert, key }, port] = [await authority.issue('localhost'), await freePort()];
    const tls = ['--tls-port', `${port}`, '--tls-cert-file', file('crt', cert), '--tls-key-file', file('key', key)];
    const { keys } = await startValkey({ flags: [...tls, '--tls-auth-clients', 'no', '--requirepass', PASSWORD] });
    const url = `rediss://localhost:${port}`;
    const start = (at, ca) => {
      const secrets = { [STORE_CREDENTIALS]: packStoreCredentials(at, { password: PASSWORD, ca: ca?.cert }) };
      return startReplica(limited(pod, wide(1)), { url: at }, { secrets });
    };
    const [replica, ...refusing] = await Promise.all([
      start(url, authority),
      start(url, stranger),
      start(`rediss://127.0.0.1:${port}`, authority),
    ]);
    expect(await statuses(replica, 1)).to.eql([200]);
    expect(await keys()).to.have.length(1);
    for (const other of refusing) await until(() => /certificate|altnames/.test(other.reasons()));
    const snapshot = await (await fetch(`http://127.0.0.1:${replica.proxy.adminPort}/snapshots`)).text();
    expect(snapshot).to.include('ns/limit').and.not.include(PASSWORD);
  });

  it("sends the release's password to no other URL", async () => {
    const [pod, { url }] = await Promise.all([startPod('a'), startValkey({ flags: ['--requirepass', PASSWORD] })]);
    const secrets = { [STORE_CREDENTIALS]: packStoreCredentials(`${url}/1`, { password: PASSWORD }) };
    const replica = await startReplica(limited(pod, wide(1)), { url }, { secrets });
    await until(() => replica.reasons().includes('NOAUTH'));
  });

  it("follows its password file, with the manual's ACL, and logs no password", async () => {
    const [pod, { port, admin }] = await Promise.all([startPod('a'), startValkey()]);
    await admin.call(
      'ACL',
      'SETUSER',
      'edge',
      'on',
      `>${PASSWORD}`,
      '~plimsoll:*',
      ...'+eval +evalsha +time +get +set +select'.split(' '),
    );
    const store = { url: `redis://edge@127.0.0.1:${port}/3`, passwordFile: file('password', 'stale secret') };
    const replica = await startReplica(limited(pod, wide(1)), store);
    await until(() => replica.reasons().includes('WRONGPASS'));
    file('password', `\uFEFF${PASSWORD}\r\n`);
    await replica.untilUp();
    expect([await statuses(replica, 1), await replica.metric('fallbacks_total')]).to.eql([[200], 0]);
    expect(await admin.info('keyspace')).to.include('db3:');
    expect(JSON.stringify(replica.logLines)).to.not.match(/stale secret|sesame/);
  });

  it('hides a password that the server quotes back', async () => {
    const [pod, { url }] = await Promise.all([startPod('a'), startValkey({ flags: ['--rename-command', 'AUTH', ''] })]);
    const replica = await startReplica(limited(pod, wide(1)), { url, passwordFile: file('password', PASSWORD) });
    expect(await until(replica.reasons))
      .to.include('[secret]')
      .and.not.include(PASSWORD);
  });
});
