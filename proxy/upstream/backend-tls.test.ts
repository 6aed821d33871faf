import { randomBytes } from 'node:crypto';
import { createSecureServer } from 'node:http2';
import { createServer } from 'node:https';
import { setTimeout as sleep } from 'node:timers/promises';
import { createServer as createTlsServer } from 'node:tls';
import { expect } from 'chai';
import { afterEach, before, describe, it } from 'mocha';
import { until } from '../../platform/testing/until.ts';
import { Secret } from '../../snapshot/secret.ts';
import { inHttp2, podOf } from '../http2/testing/peers.ts';
import { startPod } from '../testing/backends.ts';
import { startGateway } from '../testing/gateway.ts';
import { times } from '../testing/jar.ts';
import { cluster, LISTENER, route, rule } from '../testing/snapshots.ts';
import { teardown } from '../testing/teardown.ts';
import { RECENT_USE_MS } from './connection-pool.ts';
import { createAuthority } from './testing/authority.ts';

const HOSTNAME = 'orders.example';
const SPIFFE = 'spiffe://example/orders';
const secretOf = ({ key, cert }) => new Secret(key + cert);

function describeHandshake(request, response) {
  const { servername, alpnProtocol } = request.socket;
  response.setHeader('x-tls', `${servername} ${alpnProtocol} ${request.socket.getPeerCertificate().subject?.CN}`);
  request.pipe(response);
}

for (const alpn of ['http/1.1', 'h2']) {
  describe(`TLS to a backend that speaks ${alpn}`, () => {
    let authority;
    let stranger;
    before(async () => ([authority, stranger] = await Promise.all([createAuthority('ca'), createAuthority('other')])));
    afterEach(teardown);

    const startSecurePod = (options) =>
      podOf((alpn === 'h2' ? createSecureServer : createServer)(options, describeHandshake));

    async function start(pod) {
      const gateway = await startGateway();
      const rules = alpn === 'h2' ? inHttp2(rule({ a: 1 })) : rule({ a: 1 });
      const configure = async (tls, identity) => {
        const listener = { name: LISTENER, port: gateway.port, protocol: 'HTTP', backendCertificate: identity && 'me' };
        const backend = { ...cluster('a', [pod]), tls: { hostname: HOSTNAME, caCertificates: authority.cert, ...tls } };
        await gateway.load([listener, route(rules), backend], identity && { me: secretOf(identity) });
      };
      const statusWith = async (tls, identity) => (await configure(tls, identity), (await gateway.send('/')).status);
      return { gateway, configure, statusWith };
    }

    it('sends the server name and the protocol, and carries large bodies on one connection', async () => {
      const pod = await startSecurePod(await authority.issue(HOSTNAME));
      const { gateway, configure } = await start(pod);
      await configure();
      for (const body of [5_000_000, 10, ...times(20, (n) => 100_000 + 7001 * n)].map((length) =>
        randomBytes(length),
      )) {
        const { headers, bytes } = await gateway.send('/', { method: 'POST', body });
        expect([headers['x-tls'], bytes.equals(body)]).to.eql([`${HOSTNAME} ${alpn} undefined`, true]);
      }
      expect(pod.connections).to.equal(1);
    });

    it('verifies the certificate for a request with a body too', async () => {
      const { gateway, configure } = await start(await startSecurePod(await stranger.issue(HOSTNAME)));
      await configure();
      const { headers } = await gateway.send('/', { method: 'POST', body: 'a' });
      expect(headers['proxy-status']).to.contain('error=tls_protocol_error');
    });

    it('refuses a certificate of another name or authority, says why, and leaves the endpoint healthy', async () => {
      const { gateway, statusWith } = await start(await startSecurePod(await authority.issue(HOSTNAME)));
      expect(await statusWith({})).to.equal(200);
      expect(await statusWith({ hostname: 'other.example' })).to.equal(502);
      for (const caCertificates of [stranger.cert, undefined, ''])
        expect(await statusWith({ caCertificates })).to.equal(502);
      expect((await gateway.send('/')).headers['proxy-status']).to.contain('error=tls_protocol_error');
      expect(await statusWith({ caCertificates: stranger.cert + authority.cert })).to.equal(200);
      const warnings = gateway.logged.filter((line) => line.startsWith('TLS to ns/a of ns/a:80 failed: '));
      expect(warnings).to.have.length(4);
      expect(warnings[0]).to.contain('other.example');
      expect(gateway.logged).to.not.include('endpoint does not accept connections');
    });

    it('refuses an expired certificate, and a backend without TLS', async () => {
      const pods = [await startSecurePod(await authority.issue(HOSTNAME, { days: -1 })), await startPod('a')];
      for (const pod of pods) expect(await (await start(pod)).statusWith({})).to.equal(502);
    });

    it('trusts an intermediate authority without its root', async () => {
      const intermediate = await createAuthority('intermediate', authority);
      const { statusWith } = await start(await startSecurePod(await intermediate.issue(HOSTNAME)));
      expect(await statusWith({ caCertificates: intermediate.cert })).to.equal(200);
    });

    it('checks subjectAltNames in place of the hostname', async () => {
      const names = { dns: [HOSTNAME, '*.pods.example'], uris: [SPIFFE, 'spiffe://x/a, URI:spiffe://forged'] };
      const { statusWith } = await start(await startSecurePod(await authority.issue('subject.example', names)));
      const check = (type, value, more) =>
        statusWith({
          subjectAltNames: [
            { type: 'Hostname', value: 'none.example' },
            { type, value },
          ],
          ...more,
        });
      expect(await check('URI', SPIFFE, { hostname: 'sni.example' })).to.equal(200);
      expect(await check('Hostname', 'a.pods.example')).to.equal(200);
      expect(await check('Hostname', '*.pods.example')).to.equal(200);
      expect(await check('Hostname', 'subject.example')).to.equal(502);
      expect(await check('URI', `${SPIFFE}/more`)).to.equal(502);
      expect(await check('URI', 'spiffe://forged')).to.equal(502);
      expect(await check('URI', HOSTNAME)).to.equal(502);
      expect(await check('URI', SPIFFE, { caCertificates: stranger.cert })).to.equal(502);
    });

    it("presents the Gateway's certificate, and replaces its connections only when that changes", async () => {
      const pod = await startSecurePod({ ...(await authority.issue(HOSTNAME)), ca: authority.cert, requestCert: true });
      const { gateway, configure, statusWith } = await start(pod);
      const presented = async (identity) => (await configure({}, identity), (await gateway.send('/')).headers['x-tls']);
      const [first, second] = [await authority.issue('first'), await authority.issue('second')];
      expect(await presented(first)).to.match(/ first$/);
      // Another update of the cluster, with the same TLS settings.
      pod.endpoint = { ...pod.endpoint, draining: true };
      expect(await presented(first)).to.match(/ first$/);
      expect(pod.connections).to.equal(1);
      expect(await presented(second)).to.match(/ second$/);
      await until(() => pod.sockets.size === 1);
      expect(await statusWith({}, undefined)).to.equal(502);
      expect(await statusWith({}, await stranger.issue('third'))).to.equal(502);
      expect(await statusWith({}, { key: first.key, cert: second.cert })).to.equal(502);
    });

    if (alpn === 'h2') return;

    it('relays a body that ends with its connection', async () => {
      const body = randomBytes(5_000_000);
      const server = createTlsServer(await authority.issue(HOSTNAME), (socket) => {
        socket.once('data', () => socket.end(Buffer.concat([Buffer.from('HTTP/1.1 200 OK\r\n\r\n'), body])));
      });
      const { gateway, configure } = await start(await podOf(server));
      await configure();
      expect((await gateway.send('/')).bytes.equals(body)).to.equal(true);
    });
  });
}

describe('an upload to a backend with TLS', () => {
  afterEach(teardown);

  it('gets the reply of a backend that resets it, also after a request without a body', async () => {
    const authority = await createAuthority('ca');
    const server = createServer(await authority.issue(HOSTNAME), (request, response) => {
      if (request.method === 'GET') return response.end();
      let bytes = 0;
      request.on('data', ({ length }) => {
        if ((bytes += length) < 300_000) return;
        request.socket.write('HTTP/1.1 413 X\r\ncontent-length: 0\r\n\r\n', () => request.socket.destroy());
        request.pause();
      });
    });
    const backend = {
      ...cluster('a', [await podOf(server)]),
      tls: { hostname: HOSTNAME, caCertificates: authority.cert },
    };
    const gateway = await startGateway([route(rule({ a: 1 })), backend]);
    for (let round = 0; round < 10; round++) {
      expect((await gateway.send('/')).status).to.equal(200);
      expect((await gateway.send('/', { method: 'PUT', body: Buffer.alloc(3_000_000) })).status).to.equal(413);
    }
  });

  it('has a connection of its own, which other requests take only to keep it in recent use', async () => {
    const authority = await createAuthority('ca');
    const server = createServer(await authority.issue(HOSTNAME), ({ socket }, response) =>
      response.end(`${socket.remotePort}`),
    );
    const backend = {
      ...cluster('a', [await podOf(server)]),
      tls: { hostname: HOSTNAME, caCertificates: authority.cert },
    };
    const gateway = await startGateway([route(rule({ a: 1 })), backend]);
    const portOf = async (options) => String((await gateway.send('/', options)).bytes);
    const [plain, upload] = [await portOf(), await portOf({ method: 'POST', body: 'a' })];
    await sleep(RECENT_USE_MS / 2 + 20);
    expect(await portOf())
      .to.equal(upload)
      .and.not.equal(plain);
    await until(async () => (await portOf()) === plain);
  });
});
