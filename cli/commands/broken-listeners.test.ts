import { once } from 'node:events';
import { get } from 'node:https';
import { text } from 'node:stream/consumers';
import { expect } from 'chai';
import { afterEach, beforeEach, describe, it } from 'mocha';
import { freePort } from '../../platform/testing/free-port.ts';
import { selfSigned } from '../../platform/testing/key-pair.ts';
import { route, service } from '../testing/manifests.ts';
import { Sandbox } from '../testing/sandbox.ts';

const document = (apiVersion, kind, name, body) =>
  `---\n${JSON.stringify({ apiVersion, kind, metadata: { name }, ...body })}\n`;
const gateway = (name, listeners, spec = {}) =>
  document('gateway.networking.k8s.io/v1', 'Gateway', name, {
    spec: { gatewayClassName: 'plimsoll', listeners, ...spec },
  });

describe('a listener that does not serve, beside a wildcard', () => {
  let box, port, common;
  beforeEach(async () => {
    box = new Sandbox();
    port = await freePort();
    const { cert, key } = await selfSigned('*.shop.test');
    common = [
      route(),
      service('orders', await box.serve((_, response) => response.end('orders'))),
      document('v1', 'Secret', 'tls', { stringData: { 'tls.crt': cert, 'tls.key': key } }),
      document('v1', 'ConfigMap', 'ca', { data: { 'ca.crt': cert } }),
    ].join('');
  });
  afterEach(() => box.close());

  const listener = (name, hostname, secret) => ({
    name,
    hostname,
    port,
    protocol: 'HTTPS',
    tls: { certificateRefs: [{ name: secret }] },
  });
  const wildcard = () => listener('all', '*.shop.test', 'tls');
  const pay = (secret = 'missing') => listener('pay', 'pay.shop.test', secret);
  const checksClients = (name) => ({
    tls: { frontend: { default: { validation: { caCertificateRefs: [{ group: '', kind: 'ConfigMap', name }] } } } },
  });

  async function answerOf(servername, host = servername) {
    const options = { host: '127.0.0.1', port, servername, headers: { host }, rejectUnauthorized: false, agent: false };
    const [response] = await once(get(options), 'response').catch(() => []);
    if (!response) return 'refused';
    const body = await text(response);
    return response.statusCode === 200 ? body : response.statusCode;
  }

  for (const [where, gateways] of Object.entries({
    'in the same Gateway': () => gateway('public', [wildcard(), pay()]),
    'in another Gateway': () => gateway('public', [wildcard()]) + gateway('team', [pay()]),
    'in a Gateway that is not accepted': () =>
      gateway('public', [wildcard()]) + gateway('team', [pay('tls')], checksClients('missing')),
    'in a ListenerSet of a Gateway that is not accepted': () =>
      gateway('public', [wildcard()]) +
      gateway('team', [{ name: 'odd', protocol: 'odd', port }], {
        allowedListeners: { namespaces: { from: 'Same' } },
      }) +
      document('gateway.networking.k8s.io/v1', 'ListenerSet', 'set', {
        spec: { parentRef: { name: 'team' }, listeners: [pay('tls')] },
      }),
    'in a Gateway that cannot share the port': () =>
      gateway('public', [wildcard()]) + gateway('team', [pay('tls')], checksClients('ca')),
  })) {
    it(`keeps its hostname under run, ${where}`, async () => {
      box.write({ 'all.yaml': common + gateways() });
      const plimsoll = box.plimsoll(['run', '.', '--admin-port', '0', '--metrics-port', '0', '--workers', '1']);
      await plimsoll.until(() => plimsoll.stderr.includes('"serving"}'));
      expect(await answerOf('www.shop.test')).to.equal('orders');
      expect(await answerOf('pay.shop.test')).to.equal('refused');
      expect(await answerOf('www.shop.test', 'PAY.shop.test.:443')).to.equal(421);
    });
  }

  it('is named by explain', async () => {
    box.write({ 'all.yaml': common + gateway('public', [wildcard(), pay()]) });
    const { stdout } = await box.plimsoll(['explain', `https://pay.shop.test:${port}/`, '-f', '.', '-o', 'json']).ended;
    const { listener: name, reply, notes } = JSON.parse(stdout);
    expect([name, reply.status]).to.eql(['default/public/pay', null]);
    expect(notes[0]).to.include('does not serve');
  });
});
