import { once } from 'node:events';
import { createServer } from 'node:net';
import { expect } from 'chai';
import { afterEach, describe, it } from 'mocha';
import { freePort } from '../../platform/testing/free-port.ts';
import { until } from '../../platform/testing/until.ts';
import { Secret } from '../../snapshot/secret.ts';
import { SESSION_KEYS } from '../../snapshot/session-keys.ts';
import { startPod } from '../testing/backends.ts';
import { startGateway } from '../testing/gateway.ts';
import { cluster, route, rule, sticky } from '../testing/snapshots.ts';
import { teardown } from '../testing/teardown.ts';

describe('a proxy with a snapshot that it cannot wholly apply', () => {
  afterEach(teardown);

  const plain = rule({ a: 1 });
  const guarded = (match = {}, more = {}) => rule({ a: 1 }, { prefix: '/admin', ...match }, more);
  const statuses = (gateway) =>
    Promise.all(['/', '/admin/x'].map(async (path) => (await gateway.send(path, { headers: { a: 'b' } })).status));

  for (const [what, odd] of Object.entries({
    'an unknown filter': guarded({}, { filters: [{ type: 'Future' }] }),
    'an unknown type of path': guarded({ path: { type: 'Future', value: '/admin/*' } }),
    'an unknown type of header match': guarded({ headers: [{ type: 'Future', name: 'a', value: 'b' }] }),
    'a path pattern that does not compile': guarded({ path: { type: 'RegularExpression', value: '/admin/(' } }),
    'a header pattern that does not compile': guarded({
      headers: [{ type: 'RegularExpression', name: 'a', value: '(' }],
    }),
    'a malformed filter': guarded({}, { filters: [{ type: 'URLRewrite', path: {} }] }),
  })) {
    it(`closes the rule with ${what}, serves the others, and says so until it is mended`, async () => {
      const backend = cluster('a', [await startPod('a')]);
      const gateway = await startGateway([route([guarded(), plain]), backend], { workers: 2 });
      await gateway.load([route([odd, plain]), backend]);
      expect(await statuses(gateway)).to.eql([200, 500]);
      expect(gateway.proxy.problems).to.have.length(1);
      expect(gateway.proxy.problems[0]).to.match(/^HTTPRoute\/ns\/route: .* closed/);
      await gateway.load([route([guarded(), plain]), backend]);
      expect([await statuses(gateway), gateway.proxy.problems]).to.eql([[200, 200], []]);
    });
  }

  for (const [what, fields] of Object.entries({
    strategy: { loadBalancing: { type: 'Future' } },
    'hash key': { loadBalancing: { type: 'ConsistentHash', consistentHash: { keyType: 'Future' } } },
    'type of session': { session_persistence: { type: 'Future' }, sessionTerms: { rank: '' } },
  })) {
    it(`starts on an unknown ${what}, and follows the endpoints`, async () => {
      const entries = async (name) => [route(plain), { ...cluster('a', [await startPod(name)]), ...fields }];
      const gateway = await startGateway(await entries('first'));
      expect((await gateway.probe('/readyz')).status).to.equal(200);
      expect(await gateway.send()).to.deep.include({ pod: 'first', cookies: [] });
      await gateway.load(await entries('second'));
      expect((await gateway.send()).pod).to.equal('second');
      expect(gateway.proxy.problems.join()).to.include('=Future needs a newer proxy');
      expect(gateway.logged.filter((message) => message.includes('could not apply'))).to.have.length(1);
    });
  }

  it('serves beside an unknown protocol, malformed entries and unusable keys', async () => {
    const pod = await startPod('a');
    const entries = [route(plain), cluster('a', [pod, { name: 'x', address: '127.0.0.1', port: 70_000 }], sticky())];
    const gateway = await startGateway(entries);
    const odd = [
      { name: 'quic', port: await freePort(), protocol: 'Future' },
      { name: 'ns/b:80', endpoints: null },
      { name: 'broken', rules: [null], attachments: 7 },
    ];
    await gateway.load([...entries, ...odd], { [SESSION_KEYS]: new Secret('short') });
    expect(await statuses(gateway)).to.eql([200, 200]);
    expect((await gateway.send()).cookies).to.have.length(1);
    expect(gateway.proxy.problems).to.have.length(5);
  });

  it('refuses the handshakes of a listener whose certificate cannot be read', async () => {
    const port = await freePort();
    const gateway = await startGateway([]);
    await gateway.load([{ name: 'https', port, protocol: 'HTTPS', certificates: ['c'] }], { c: new Secret('junk') });
    expect(await gateway.send('/', { port, tls: {} }).catch((error) => error)).to.be.an('error');
    expect((await gateway.send()).status).to.equal(404);
  });

  it('names a port that it cannot open, until it can', async () => {
    const gateway = await startGateway([]);
    const port = await freePort();
    const rival = createServer().listen(port, '127.0.0.1');
    await once(rival, 'listening');
    await gateway.tryLoad([{ name: 'second', port, protocol: 'HTTP' }]);
    const { problems } = gateway.proxy;
    await once(rival.close(), 'close');
    expect(problems.join()).to.include(`Port ${port} cannot be opened`).and.include('EADDRINUSE');
    await until(() => gateway.proxy.problems.length === 0);
  });
});
