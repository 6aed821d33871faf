import { once } from 'node:events';
import { renameSync } from 'node:fs';
import { connect } from 'node:net';
import { text } from 'node:stream/consumers';
import { expect } from 'chai';
import { afterEach, beforeEach, describe, it } from 'mocha';
import { freePorts } from '../../platform/testing/free-port.ts';
import { gateway, policy, route, service } from '../testing/manifests.ts';
import { answerOf, Sandbox } from '../testing/sandbox.ts';

const CLIENT = '203.0.113.9';
const FORWARDED = { 'x-forwarded-for': CLIENT };
const TRUSTING = { config: { trusted_proxies: ['127.0.0.0/8'] } };

const parameters = (spec) =>
  `---\n${JSON.stringify({ apiVersion: 'plimsoll.dev/v1alpha1', kind: 'GatewayParameters', metadata: { name: 'p' }, spec })}\n`;
const withParameters = (...args) =>
  `${gateway(...args)}  infrastructure: { parametersRef: { group: plimsoll.dev, kind: GatewayParameters, name: p } }\n`;

describe('GatewayParameters without a cluster', () => {
  let box, outer, inner, plimsoll, held;

  beforeEach(async () => {
    box = new Sandbox();
    held = [];
    const backend = await box.serve(({ url, headers }, response) =>
      url === '/hold' ? held.push(response) : response.end(headers['x-forwarded-for']),
    );
    [outer, inner] = await freePorts(2);
    box.write({
      'site/shop.yaml': service('orders', backend) + route('orders', ['public', 'internal']),
      'site/gateways.yaml': gateway('public', outer) + withParameters('internal', inner),
    });
  });
  afterEach(() => box.close());

  const logged = (words) => plimsoll.until(() => plimsoll.stderr.includes(words));
  const hopsAt = (port) => answerOf(port, '/', FORWARDED);

  function save(content) {
    box.write({ '.scratch': content });
    renameSync(box.path('.scratch'), box.path('site/parameters.yaml'));
  }

  async function start(spec, config = {}) {
    save(parameters(spec));
    box.write({ 'config.json': JSON.stringify({ dataplane: { config: { workers: 1, ...config } } }) });
    plimsoll = box.plimsoll(['run', 'site', '--config', 'config.json', '--admin-port', '0', '--metrics-port', '0']);
    await logged('"serving"}\n');
  }

  it('gives each Gateway its own trusted proxies, through a broken reference and an edit', async () => {
    await start({ ...TRUSTING, replicas: 3 });
    expect([await hopsAt(outer), await hopsAt(inner)]).to.eql(['127.0.0.1', `${CLIENT}, 127.0.0.1`]);
    expect(plimsoll.stderr).to.include('spec.replicas: has no effect here').and.not.include('trusted_proxies');

    save('# none\n');
    await logged('[InvalidParameters]');
    expect(await hopsAt(inner)).to.equal(`${CLIENT}, 127.0.0.1`);

    // An open connection was judged by the old list, so it must end.
    const open = connect(inner, '127.0.0.1');
    open.write('GET / HTTP/1.1\r\nhost: a\r\n\r\n');
    await once(open, 'data');
    save(parameters({ config: { log_level: 'debug' } }));
    await once(open, 'close');
    expect(await hopsAt(inner)).to.equal('127.0.0.1');
    await logged('spec.config.log_level: has no effect here');
  });

  it("lets a Gateway trust less than the config's PROXY protocol does", async () => {
    await start({ config: { trusted_proxies: [] } }, { ...TRUSTING.config, proxy_protocol: true });
    const request = `PROXY TCP4 ${CLIENT} 127.0.0.1 1 2\r\nGET / HTTP/1.1\r\nhost: a\r\nconnection: close\r\n\r\n`;
    const replyAt = (port) => {
      const socket = connect(port, '127.0.0.1');
      socket.write(request);
      return text(socket);
    };
    expect(await replyAt(outer)).to.match(/^HTTP\/1.1 200[^]*\r\n203\.0\.113\.9$/);
    expect(await replyAt(inner)).to.match(/^HTTP\/1.1 400/);
  });

  it('serves only one of two Gateways that share a port and trust different proxies', async () => {
    box.write({
      'site/gateways.yaml': gateway('public', outer, 'a.test') + withParameters('internal', outer, 'b.test'),
    });
    await start(TRUSTING);
    expect(plimsoll.stderr).to.include('give it another port, or the same trusted_proxies and proxy_protocol');
    expect(await answerOf(outer, '/', { ...FORWARDED, host: 'a.test' })).to.equal(404);
    expect(await answerOf(outer, '/', { ...FORWARDED, host: 'b.test' })).to.equal(`${CLIENT}, 127.0.0.1`);
  });

  it("applies a Gateway's default limit to its Services, and says who shares it", async () => {
    await start({ config: { circuit_breaker: { max_inflight_requests: 1 } } });
    expect(plimsoll.stderr).to.include('shares Service default/orders with Gateway default/internal');
    const first = answerOf(inner, '/hold');
    await plimsoll.until(() => held.length > 0);
    expect(await answerOf(inner)).to.equal(503);
    held[0].end('done');
    expect(await first).to.equal('done');
  });

  it("explains a request by its Gateway's trusted proxies", async () => {
    const hashed = policy('loadBalancing: { type: ConsistentHash, consistentHash: { keyType: SourceIP } }');
    save(parameters(TRUSTING) + hashed);
    const explained = async (port) => {
      const args = ['explain', `http://localhost:${port}/`, '-H', `x-forwarded-for: ${CLIENT}`, '-f', 'site'];
      return /Hash key +"(.*?)"/.exec((await box.plimsoll(args).ended).stdout)[1];
    };
    expect(await Promise.all([outer, inner].map(explained))).to.eql(['127.0.0.1', CLIENT]);
  });

  it('is checked field by field', async () => {
    save(parameters({ image: 'mine', config: { admin: {}, rate_limit: { url: 'redis://a:hush@b' } } }));
    const { code, stderr } = await box.plimsoll(['check', 'site']).ended;
    expect(code).to.equal(2);
    expect(stderr).to.include('spec.image: unknown field').and.include('spec.config.admin: unknown field');
    expect(stderr).to.include('with no password').and.not.include('hush');
  });
});
