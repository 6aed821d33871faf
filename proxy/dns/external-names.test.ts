import { once } from 'node:events';
import { createServer } from 'node:http';
import { createServer as createHttpsServer } from 'node:https';
import { expect } from 'chai';
import { afterEach, describe, it } from 'mocha';
import { freePort } from '../../platform/testing/free-port.ts';
import { until } from '../../platform/testing/until.ts';
import { CAPABILITIES, CapabilityFilter } from '../../snapshot/capabilities.ts';
import { podOf } from '../http2/testing/peers.ts';
import { explainAt } from '../testing/explain.ts';
import { startGateway } from '../testing/gateway.ts';
import { Jar, times } from '../testing/jar.ts';
import { cluster, fullUpdate, hashBy, route, rule, sticky } from '../testing/snapshots.ts';
import { onTeardown, teardown } from '../testing/teardown.ts';
import { createAuthority } from '../upstream/testing/authority.ts';
import { startDns } from './testing/dns-server.ts';

const [ONE, TWO, THREE] = ['127.0.0.1', '127.0.0.2', '127.0.0.3'];
const named = (service, name, port, policy) => ({ ...cluster(service, [], policy), externalNames: [{ name, port }] });
const toA = route(rule({ a: 1 }));

/** A backend on each address, all on one port. Each answers with its address. */
async function startBackends(...addresses) {
  const port = await freePort();
  for (const address of addresses) {
    const server = createServer((_request, response) => response.setHeader('x-pod', address).end());
    await once(server.listen(port, address), 'listening');
    onTeardown(() => server.close().closeAllConnections());
  }
  return port;
}

async function start(dns, entries, options) {
  const gateway = await startGateway(entries, { dns: dns.sources, ...options });
  const admin = async (path) => (await fetch(`http://127.0.0.1:${gateway.proxy.adminPort}${path}`)).json();
  return Object.assign(gateway, {
    admin,
    first: async () => (await admin('/snapshots')).backendClusters[0],
    reached: async () => (await Promise.all(times(4, () => gateway.send()))).map(({ pod }) => String(pod)).toSorted(),
    isReady: async () => (await gateway.probe('/readyz')).ok,
  });
}

describe('external names in a proxy', () => {
  afterEach(teardown);

  it('are endpoints that follow DNS, and stay while it fails', async () => {
    const port = await startBackends(ONE, TWO, THREE);
    const dns = await startDns({ 'a.test': { alias: 'b.test' }, 'b.test': { addresses: [TWO, ONE] } });
    const gateway = await start(dns, [toA, named('a', 'a.test', port)]);
    await until(gateway.isReady);
    expect(await gateway.reached()).to.eql([ONE, ONE, TWO, TWO]);

    dns.zone['b.test'].addresses = [THREE];
    await until(async () => (await gateway.first()).endpoints.length === 1);
    expect(await gateway.reached()).to.eql(times(4, () => THREE));

    dns.zone['a.test'] = { rcode: 'SERVFAIL' };
    const problem = await until(async () => (await gateway.first()).externalNames[0].problem);
    expect(problem).to.equal('DNS fails with ESERVFAIL, so the last addresses stay');
    expect(await gateway.reached()).to.eql(times(4, () => THREE));
    const line = `a.test is ${THREE} (${problem})`;
    const text = await explainAt(gateway, { url: `http://shop.test:${gateway.port}/` }, { accept: 'text/plain' });
    expect(await text.text()).to.include(`DNS       ${line}\n`);
    const [service] = (await gateway.admin('/overview?filter=a.test')).services;
    expect([service.warnings, service.ports[0].externalNames]).to.eql([['DNS problem'], [line]]);
  });

  it('give each replica the same ring and sessions, whatever the order of the records', async () => {
    const port = await startBackends(ONE, TWO, THREE);
    const entries = [toA, named('a', 'a.test', port, { ...hashBy('Header', 'x-key'), ...sticky() })];
    const replicas = await Promise.all(
      [
        [ONE, TWO, THREE],
        [THREE, ONE, TWO],
      ].map(async (addresses) => start(await startDns({ 'a.test': { addresses } }), entries)),
    );
    for (const replica of replicas) await until(replica.isReady);
    const owners = ({ send }, jar) =>
      Promise.all(times(40, async (key) => (await send('/', { jar, headers: { 'x-key': key } })).pod));
    const expected = await owners(replicas[0]);
    expect(new Set(expected).size).to.equal(3);
    expect(await owners(replicas[1])).to.eql(expected);
    const jar = new Jar();
    const { pod } = await replicas[0].send('/', { jar });
    expect(new Set(await owners(replicas[1], jar))).to.eql(new Set([pod]));
  });

  it('fail over from an address that refuses, and take a BackendTLSPolicy', async () => {
    const authority = await createAuthority('ca');
    const answer = ({ socket, headers }, response) => response.end(`${socket.servername} ${headers.host}`);
    const { endpoint } = await podOf(createHttpsServer(await authority.issue('sni.test'), answer));
    const dns = await startDns({ 'a.test': { addresses: [ONE, TWO] } });
    const tls = { hostname: 'sni.test', caCertificates: authority.cert };
    const gateway = await start(dns, [toA, { ...named('a', 'a.test', endpoint.port), tls }]);
    await until(gateway.isReady);
    for (let sent = 0; sent < 3; sent++)
      expect(String((await gateway.send('/', { headers: { host: 'shop.test' } })).bytes)).to.equal(
        'sni.test shop.test',
      );
  });

  it('keep a new proxy unready until they are answered, and hold up no other change', async () => {
    const port = await startBackends(ONE, TWO);
    const dns = await startDns({ 'a.test': { addresses: [ONE], holds: ['A'] } });
    const slow = named('a', 'a.test', port);
    const gateway = await start(dns, [toA, slow]);
    const other = [
      route(rule({ b: 1 }, { prefix: '/b' }), { name: 'b' }),
      cluster('b', [{ name: 'b', address: TWO, port }]),
    ];
    await gateway.load([toA, slow, ...other]);
    expect([(await gateway.send('/b')).pod, (await gateway.send()).status]).to.eql([TWO, 503]);
    expect(await gateway.isReady()).to.equal(false);
    expect((await gateway.first()).externalNames[0].problem).to.equal('waiting for the first DNS answer');
    dns.zone['a.test'].holds = [];
    dns.release();
    await until(gateway.isReady);
    expect((await gateway.send()).pod).to.equal(ONE);
  });

  it('are asked for once, whatever the workers, clusters and updates, and do not wait for AAAA', async () => {
    const port = await startBackends(ONE);
    const dns = await startDns({ 'a.test': { addresses: [ONE], ttl: 60, holds: ['AAAA'] } });
    const entries = [toA, named('a', 'a.test', port), named('b', 'a.test', port + 1)];
    const gateway = await start(dns, entries, { workers: 2 });
    await until(gateway.isReady);
    await gateway.load(entries);
    expect(await gateway.reached()).to.eql(times(4, () => ONE));
    expect(dns.queries.filter((query) => query === 'A a.test')).to.have.length(1);
  });

  it('lose no request when a Service gets another name, and have no endpoints if that does not exist', async () => {
    const port = await startBackends(ONE, TWO);
    const dns = await startDns({ 'a.test': { addresses: [ONE] }, 'b.test': { addresses: [TWO], holds: ['A'] } });
    const gateway = await start(dns, [toA, named('a', 'a.test', port)]);
    await until(gateway.isReady);
    await gateway.load([toA, named('a', 'b.test', port)]);
    expect((await gateway.send()).pod).to.equal(ONE);
    dns.zone['b.test'].holds = [];
    dns.release();
    await until(async () => (await gateway.send()).pod === TWO);
    await gateway.load([toA, named('a', 'missing.test', port)]);
    await until(async () => (await gateway.send()).status === 503);
    expect((await gateway.first()).externalNames[0].problem).to.match(/^DNS has no address/);
  });

  // It sends no request, so nothing connects to these addresses.
  it('lose their local addresses in a cluster', async () => {
    const local = [
      '127.0.0.9',
      '169.254.1.1',
      '0.0.0.0',
      '::1',
      '::',
      'fe80::1',
      '::ffff:127.0.0.9',
      '::ffff:a9fe:101',
    ];
    const dns = await startDns({ 'a.test': { addresses: [...local, '192.0.2.1'] }, 'b.test': { addresses: local } });
    const externalNames = ['a.test', 'b.test', ...local].map((name) => ({ name, port: 9 }));
    const gateway = await start(dns, [{ ...cluster('a', []), externalNames }], { operator: {} });
    await until(gateway.isReady);
    const { endpoints, externalNames: shown } = await gateway.first();
    expect(endpoints).to.eql([{ name: '192.0.2.1:9', address: '192.0.2.1', port: 9 }]);
    for (const { problem } of shown) expect(problem).to.include('is not used in a cluster');
    expect(new Set(dns.queries.map((query) => query.split(' ')[1]))).to.eql(new Set(['a.test', 'b.test']));
  });

  it('give an older proxy no endpoints, and that is reported', () => {
    const filter = new CapabilityFilter(CAPABILITIES.filter((capability) => !capability.includes('externalNames')));
    const { backendClusters } = filter.reduce(fullUpdate([named('a', 'a.test', 80)]));
    expect(backendClusters['ns/a:80']).to.eql(cluster('a', []));
    expect(filter.problems.join()).to.include('needs a newer proxy, so its names give it no endpoints');
  });
});
