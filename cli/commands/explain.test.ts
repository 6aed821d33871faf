import { expect } from 'chai';
import { afterEach, beforeEach, describe, it } from 'mocha';
import { Endpoint } from '../../proxy/balancing/cluster.ts';
import { Keyring } from '../../proxy/sessions/keyring.ts';
import { startGateway } from '../../proxy/testing/gateway.ts';
import { KEY } from '../../proxy/testing/replica.ts';
import * as snapshots from '../../proxy/testing/snapshots.ts';
import { teardown } from '../../proxy/testing/teardown.ts';
import { Secret } from '../../snapshot/secret.ts';
import { gateway, policy, route, service } from '../testing/manifests.ts';
import { Sandbox } from '../testing/sandbox.ts';

describe('plimsoll explain', () => {
  let box;
  beforeEach(() => (box = new Sandbox()));
  afterEach(() => Promise.all([box.close(), teardown()]));

  const explain = (...args) => box.plimsoll(['explain', ...args]).ended;
  const startSite = () =>
    startGateway([
      snapshots.cluster('a', snapshots.pods('a', 1), snapshots.hashBy('SourceIP')),
      snapshots.route(snapshots.rule({ a: 1 }, { method: 'PUT' })),
    ]);

  it('reads files, and verifies a cookie only with the key', async () => {
    const { id } = new Endpoint({ name: '127.0.0.1:3000' }, { service: {} });
    const session = { endpointId: id, createdAt: Date.now(), freshUntil: Date.now() };
    const cookie = `Cookie: s=${new Keyring([new Secret(KEY)]).seal(session, 'default/orders')}`;
    const dropped =
      '    - matches: [{ path: { type: RegularExpression, value: "(" } }]\n    - name: all\n      backendRefs';
    box.write({
      'site/a.yaml': gateway() + route().replace('    - backendRefs', dropped) + service(),
      'policies.yaml': policy(undefined, 'z') + policy('session_persistence: { sessionName: s }', 'a') + policy(),
      key: KEY,
      'config.yaml': 'dataplane: { config: { session_persistence: { secret_key_file: key } } }',
    });
    const args = ['http://shop.example:8080', '-f', 'site', '-f', 'policies.yaml', '-H', cookie];
    const [blind, keyed] = await Promise.all([
      explain(...args),
      explain(...args, '--config', 'config.yaml', '-o', 'json'),
    ]);
    expect(blind.code).to.equal(0);
    expect(blind.stdout)
      .to.match(/^Unless its session is valid, goes to 127.0.0.1:3000/)
      .and.include('spec.rules[1] (all)')
      .and.include('default/a, which beat default/lb, default/z')
      .and.include('s: cannot be judged');
    expect(blind.stderr).to.include('[Conflicted]');
    const { policy: winner, endpoint, backends } = JSON.parse(keyed.stdout);
    expect([winner, endpoint.name, endpoint.address]).to.eql(['default/a', '127.0.0.1:3000', '127.0.0.1']);
    expect(backends[0].sessions[0].verdict).to.equal('valid');
  });

  it('asks an admin port, and says what is wrong with the question or the port', async () => {
    const { port, proxy } = await startSite();
    const [url, admin] = [`http://shop.example:${port}`, `127.0.0.1:${proxy.adminPort}`];
    const [good, wrongPort, notAdmin, nobody] = await Promise.all([
      explain(url, '--admin', admin, '-X', 'PUT', '--source-ip', '2001:DB8::1'),
      explain('http://shop.example', '--admin', `http://${admin}`),
      explain(url, '--admin', `127.0.0.1:${proxy.metricsPort}`),
      explain(url),
    ]);
    expect(good.stdout)
      .to.match(/^Goes to ns\/a-0/)
      .and.include('"2001:db8::1", from the source address');
    expect([good, wrongPort, notAdmin, nobody].map(({ code }) => code)).to.eql([0, 2, 1, 2]);
    expect(wrongPort.stderr)
      .to.match(/^plimsoll: no listener takes http on port 80/)
      .and.include(`http on ${port}`);
    expect(notAdmin.stderr).to.include('is it the admin port?');
    expect(nobody.stderr).to.include('give one of -f PATH');
  });
});
