import { expect } from 'chai';
import { afterEach, describe, it } from 'mocha';
import { freePort } from '../../platform/testing/free-port.ts';
import { selfSigned } from '../../platform/testing/key-pair.ts';
import { Secret } from '../../snapshot/secret.ts';
import { startPod } from '../testing/backends.ts';
import { startGateway } from '../testing/gateway.ts';
import { cluster, route, rule, sticky } from '../testing/snapshots.ts';
import { clientHello, closed, dial } from '../testing/streams.ts';
import { teardown } from '../testing/teardown.ts';
import { TLS_TIMEOUT_MS } from './limits.ts';

async function pem(name) {
  const { key, cert } = await selfSigned(name);
  return new Secret(`${key}${cert}`);
}

async function start() {
  const [pod, port, gateway] = await Promise.all([startPod('a'), freePort(), startGateway()]);
  const listeners = [
    { name: 'any', port, protocol: 'HTTPS', certificates: ['fallback'] },
    { name: 'shop', port, protocol: 'HTTPS', hostname: '*.shop.example', certificates: ['eu', 'us'] },
  ];
  const routes = listeners.map(({ name }) => route(rule({ a: 1 }), { name, listener: name }));
  const secrets = {
    fallback: await pem('fallback'),
    eu: await pem('eu.shop.example'),
    us: await pem('us.shop.example'),
  };
  const load = (replaced) =>
    gateway.load([...listeners, ...routes, cluster('a', [pod], sticky())], { ...secrets, ...replaced });
  const send = (servername, host = servername || 'other.example') =>
    gateway.send('/', { port, headers: { host }, tls: { servername, rejectUnauthorized: false } });
  await load();
  return { pod, port, load, send, presented: async (name) => (await send(name)).certificate.subject.CN };
}

describe('an HTTPS listener', () => {
  afterEach(teardown);

  it('tells the backend, and makes the cookie Secure', async () => {
    const { pod, send } = await start();
    expect((await send('eu.shop.example')).cookies[0]).to.match(/; Secure$/);
    expect(pod.seen[0].headers['x-forwarded-proto']).to.equal('https');
  });

  it('presents the certificate that fits the server name', async () => {
    const { presented } = await start();
    const names = ['US.shop.example', 'eu.shop.example', 'asia.shop.example', 'other.example', ''];
    const expected = ['us.shop.example', 'eu.shop.example', 'eu.shop.example', 'fallback', 'fallback'];
    expect(await Promise.all(names.map(presented))).to.eql(expected);
  });

  it('lets go of a client that leaves during the handshake, long before that times out', async () => {
    const { port } = await start();
    await closed(
      dial(port)
        .end(await clientHello('other.example'))
        .resume(),
    );
  }).timeout(TLS_TIMEOUT_MS - 5000);

  it('takes a renewed certificate at once', async () => {
    const { load, presented } = await start();
    await load({ fallback: await pem('renewed') });
    expect([await presented('other.example'), await presented('')]).to.eql(['renewed', 'renewed']);
  });

  it("answers 421 for a host of another listener than the connection's", async () => {
    const { send } = await start();
    expect((await send('other.example', 'eu.shop.example')).status).to.equal(421);
    expect((await send('us.shop.example', 'eu.shop.example')).status).to.equal(200);
  });
});
