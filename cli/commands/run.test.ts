import { once } from 'node:events';
import { renameSync, rmSync, symlinkSync } from 'node:fs';
import { get } from 'node:https';
import { text } from 'node:stream/consumers';
import { expect } from 'chai';
import { afterEach, beforeEach, describe, it } from 'mocha';
import { issueCredentials } from '../../operator/trust/issue.ts';
import { freePorts } from '../../platform/testing/free-port.ts';
import { gateway, policy, route, service } from '../testing/manifests.ts';
import { answerOf, Sandbox } from '../testing/sandbox.ts';

describe('plimsoll run', () => {
  let box, port, otherPort, plimsoll, serving, held;

  beforeEach(async () => {
    box = new Sandbox();
    held = [];
    const backend = (name) =>
      box.serve(({ url }, response) => (url === '/hold' ? held.push(response) : response.end(name)));
    box.write({
      'services.yaml': service('orders', await backend('orders')) + service('carts', await backend('carts')),
    });
    [port, otherPort] = await freePorts(2);
  });
  afterEach(() => box.close());

  const launch = () => box.plimsoll(['run', '.', '--admin-port', '0', '--metrics-port', '0', '--workers', '2']);
  const logged = (words) => plimsoll.until(() => plimsoll.stderr.includes(words));
  const answers = (expected, at = port) => plimsoll.until(async () => (await answerOf(at)) === expected);
  const clusters = async () => JSON.parse(await answerOf(serving.adminPort, '/snapshots')).backendClusters;

  /** Saves as editors do, by renaming. */
  function save(name, content) {
    box.write({ '.scratch': content });
    renameSync(box.path('.scratch'), box.path(name));
  }

  async function start(files) {
    box.write(files);
    plimsoll = launch();
    await logged('"serving"}\n');
    serving = JSON.parse(/.*"serving"}/.exec(plimsoll.stderr)[0]);
  }

  it("serves a TCPRoute on a ListenerSet's port, beside a route with retries", async () => {
    const set = `---
apiVersion: gateway.networking.k8s.io/v1
kind: ListenerSet
metadata: { name: extra }
spec: { parentRef: { name: public }, listeners: [{ name: raw, protocol: TCP, port: ${otherPort} }] }
`;
    const host = `${gateway('public', port)}  allowedListeners: { namespaces: { from: Same } }\n`;
    const raw = route('carts', ['extra, kind: ListenerSet'])
      .replace('HTTPRoute', 'TCPRoute')
      .replace('/v1', '/v1alpha2');
    await start({ 'all.yaml': `${host}${set}${raw}${route()}      retry: { attempts: 2 }\n` });
    expect([await answerOf(port), await answerOf(otherPort)]).to.eql(['orders', 'carts']);
  });

  it('is ready and answers by the time that it logs its ports', async () => {
    await start({ 'all.yaml': gateway('public', port) + route() + policy() });
    expect(serving).to.deep.include({ address: '127.0.0.1', ports: [port] });
    expect(await answerOf(port)).to.equal('orders');
    expect(await answerOf(serving.metricsPort, '/readyz'))
      .to.be.a('string')
      .and.not.equal('ECONNREFUSED');
    expect((await clusters())[0].policy).to.equal('default/lb');
  });

  it('follows new, rewritten, renamed and deleted files', async () => {
    await start({});
    expect(plimsoll.stderr).to.include('no listener to serve yet');
    box.write({ 'new/gateway.yaml': gateway('public', port), 'route.yaml': route() });
    await answers('orders');
    box.write({ 'route.yaml': route('carts') });
    await answers('carts');
    save('route.yaml', route());
    await answers('orders');
    rmSync(box.path('route.yaml'));
    await answers(404);
    rmSync(box.path('new'), { recursive: true });
    await answers('ECONNREFUSED');
  });

  it("follows a mounted ConfigMap's swap", async () => {
    box.write({ '..1/route.yaml': route(), '..2/route.yaml': route('carts') });
    symlinkSync('..1', box.path('..data'));
    symlinkSync('..data/route.yaml', box.path('route.yaml'));
    await start({ 'gateway.yaml': gateway('public', port) });
    expect(await answerOf(port)).to.equal('orders');
    symlinkSync('..2', box.path('..data_tmp'));
    renameSync(box.path('..data_tmp'), box.path('..data'));
    await answers('carts');
  });

  it('keeps the last good config through an emptied file, a typo and a taken port, then takes the mended edit', async () => {
    await start({ 'all.yaml': gateway('public', port) + route() });
    const taken = await box.serve(() => {});
    for (const [content, report] of [
      ['', 'all.yaml: is empty'],
      [route('carts').replace('rules', 'rulez'), 'all.yaml:8: spec.rulez: unknown field'],
      [gateway('public', taken) + route('carts'), `all.yaml:11: cannot open port ${taken}`],
    ]) {
      save('all.yaml', content);
      await logged(report);
      expect(await answerOf(port)).to.equal('orders');
    }
    save('all.yaml', gateway('public', port) + route('carts'));
    await answers('carts');
  });

  it('serves a Gateway as it was while its edit is refused, and follows its routes', async () => {
    await start({ 'gateway.yaml': gateway('public', port), 'route.yaml': route() });
    const edited = gateway('public', otherPort).replace('name: http', 'name: renamed');
    save('gateway.yaml', `${edited}  infrastructure: { parametersRef: { group: a.test, kind: Params, name: p } }\n`);
    await logged('[InvalidParameters]');
    save('route.yaml', route('carts'));
    await answers('carts');
    expect(await answerOf(otherPort)).to.equal('ECONNREFUSED');
    save('gateway.yaml', edited);
    await answers('carts', otherPort);
  });

  it("keeps a policy's last valid version, and logs once what is not accepted", async () => {
    await start({ 'all.yaml': gateway('public', port) + route() + policy(undefined, 'rival'), 'lb.yaml': policy() });
    save('lb.yaml', policy('loadBalancing: { type: ConsistentHash }'));
    await logged('"reloaded"');
    expect(plimsoll.stderr).to.match(/lb.yaml:9: .*last valid version stays/);
    expect(plimsoll.stderr.match(/\[Conflicted\]/g)).to.have.length(1);
    expect((await clusters())[0]).to.deep.include({ policy: 'default/lb', loadBalancing: { type: 'Random' } });
  });

  it('keeps a route and cluster that two Gateways share when one Gateway goes', async () => {
    await start({
      'a.yaml': gateway('a', port),
      'b.yaml': gateway('b', otherPort),
      'route.yaml': route('orders', ['a', 'b']),
    });
    expect([await answerOf(port), await answerOf(otherPort)]).to.eql(['orders', 'orders']);
    rmSync(box.path('a.yaml'));
    await answers('ECONNREFUSED');
    expect(await answerOf(otherPort)).to.equal('orders');
  });

  it('lets Gateways share a port by hostname, reports a clash, and serves the loser once the winner goes', async () => {
    await start({
      'a.yaml': gateway('a', port),
      'b.yaml': gateway('b', port),
      'c.yaml': gateway('c', port, 'c.test') + route('orders', ['b', 'c']),
    });
    expect(plimsoll.stderr).to.include(
      'b.yaml:11: spec.listeners[0].port: is not served, since listener default/a/http',
    );
    expect([await answerOf(port), await answerOf(port, '/', { host: 'c.test' })]).to.eql([404, 'orders']);
    rmSync(box.path('a.yaml'));
    await answers('orders');
  });

  it("serves HTTPS with a Secret's certificate", async () => {
    const { ca, cert, key } = await issueCredentials('shop.test', Date.now());
    const secret = {
      apiVersion: 'v1',
      kind: 'Secret',
      metadata: { name: 'tls' },
      stringData: { 'tls.crt': cert, 'tls.key': key.reveal() },
    };
    const secure = `${gateway('public', port).replace('HTTP', 'HTTPS')}      tls: { certificateRefs: [{ name: tls }] }\n`;
    await start({ 'all.yaml': secure + route(), 'tls.json': JSON.stringify(secret) });
    const [response] = await once(
      get({ host: '127.0.0.1', port, servername: 'shop.test', ca, headers: { host: 'shop.test' }, agent: false }),
      'response',
    );
    expect(await text(response)).to.equal('orders');
  });

  it('finishes requests in progress on SIGTERM', async () => {
    await start({ 'all.yaml': gateway('public', port) + route() });
    const answer = answerOf(port, '/hold');
    await plimsoll.until(() => held.length > 0);
    plimsoll.child.kill('SIGTERM');
    await answers('ECONNREFUSED');
    held[0].end('late');
    expect([await answer, (await plimsoll.ended).code]).to.eql(['late', 0]);
  });

  it('does not start on a taken port or on unreadable input', async () => {
    const taken = await box.serve(() => {});
    box.write({ 'all.yaml': gateway('public', taken) });
    const { code, stderr } = await launch().ended;
    expect(code).to.equal(1);
    expect(stderr).to.include(`plimsoll: all.yaml:11: cannot open port ${taken}`);
    box.write({ 'all.yaml': gateway('public', 'http') });
    expect(await launch().ended).to.include({
      code: 2,
      stderr: 'all.yaml:11: error: spec.listeners[0].port: must be a whole number\n',
    });
  });
});
