import { once } from 'node:events';
import { connect as connectHttp2 } from 'node:http2';
import { text } from 'node:stream/consumers';
import { expect } from 'chai';
import { after, afterEach, before, describe, it } from 'mocha';
import { freePort } from '../../platform/testing/free-port.ts';
import { startPod } from '../testing/backends.ts';
import { startGateway } from '../testing/gateway.ts';
import { cluster, route, rule } from '../testing/snapshots.ts';
import {
  certificateFor,
  closed,
  dial,
  dialTls,
  heard,
  proxyHeaderV2,
  startStreamPod,
  streamRoute,
} from '../testing/streams.ts';
import { teardown } from '../testing/teardown.ts';
import { createAuthority } from '../upstream/testing/authority.ts';

const GET = 'GET / HTTP/1.1\r\nhost: shop.example\r\nconnection: close\r\n\r\n';
const V1 = 'PROXY TCP4 192.0.2.1 192.0.2.2 1234 80\r\n';
const V2 = proxyHeaderV2(1, 0x21, `20010db8${'00'.repeat(11)}01${'00'.repeat(20)}`);

const tellSource = (request, response) => response.end(request.headers['x-forwarded-for']);

function sending(socket, bytes) {
  socket.write(bytes);
  return socket;
}

const bodyOf = async (socket) => (await text(sending(socket, GET))).split('\r\n\r\n')[1];

async function http2BodyOf(socket) {
  const session = connectHttp2('http://shop.example', { createConnection: () => socket });
  return text(session.request()).finally(() => session.close());
}

describe('the PROXY protocol', () => {
  let gateway, secure, tcp;
  before(async () => {
    gateway = await startGateway(undefined, { proxyProtocol: true, trustedProxies: ['127.0.0.1'] });
    [secure, tcp] = [await freePort(), await freePort()];
    const entries = [
      { name: 'https', port: secure, protocol: 'HTTPS', certificates: ['ours'] },
      { name: 'tcp', port: tcp, protocol: 'TCP' },
      route(rule({ web: 1 })),
      route(rule({ web: 1 }), { name: 'https', listener: 'https' }),
      streamRoute('tcp', { db: 1 }),
      cluster('web', [await startPod('web', tellSource)]),
      cluster('db', [await startStreamPod('db')]),
    ];
    await gateway.load(entries, { ours: (await certificateFor('shop.example')).secret });
  });
  after(teardown);

  async function behind(header, port) {
    const socket = dial(port);
    await new Promise((resolve) => socket.write(header, resolve));
    return socket;
  }

  it('names the client of HTTP/1.1 and HTTP/2, in clear text and by ALPN', async () => {
    for (const [header, source] of [
      [V1, '192.0.2.1'],
      [V2, '2001:db8::1'],
    ]) {
      const tls = async (protocol) =>
        dialTls(secure, 'shop.example', { socket: await behind(header, secure), ALPNProtocols: [protocol] });
      expect(await bodyOf(sending(dial(gateway.port), header))).to.equal(source);
      expect(await http2BodyOf(await behind(header, gateway.port))).to.equal(source);
      expect(await bodyOf(await tls('http/1.1'))).to.equal(source);
      expect(await http2BodyOf(await tls('h2'))).to.equal(source);
    }
  });

  it('keeps the header from a TCP backend, which may speak first', async () => {
    expect(await heard(await behind(V2, tcp))).to.equal('db');
    expect(await text(dial(tcp).end(`${V1}!`))).to.equal('db!');
    expect(await text(dial(tcp).end(V1))).to.equal('db');
  });

  it('serves health checks: LOCAL, UNKNOWN, no header, and a bare connection', async () => {
    for (const header of [proxyHeaderV2(0, 0), 'PROXY UNKNOWN\r\n', '']) {
      expect(await bodyOf(await behind(header, gateway.port))).to.equal('127.0.0.1');
      expect(await closed(dial(gateway.port).end(header).resume())).to.equal(undefined);
    }
  });

  it('is not believed from anyone else', async () => {
    const stranger = () => dial(gateway.port, { localAddress: '127.0.0.2' });
    expect(await heard(sending(stranger(), V1 + GET))).to.match(/^HTTP\/1.1 400/);
    expect(await bodyOf(stranger())).to.equal('127.0.0.2');
  });

  it('closes a connection with a malformed header', async () => {
    expect(await heard(sending(dial(gateway.port), `PROXY TCP4 nonsense\r\n${GET}`))).to.equal(undefined);
  });

  it('is off by default, for trusted proxies too', async () => {
    const { port } = await startGateway([], { trustedProxies: ['127.0.0.1'] });
    expect(await heard(sending(dial(port), V1 + GET))).to.match(/^HTTP\/1.1 400/);
  });
});

for (const maxVersion of ['TLSv1.2', 'TLSv1.3']) {
  describe(`client certificate validation in ${maxVersion}`, () => {
    afterEach(teardown);

    async function start() {
      const [ours, known, unknown] = await Promise.all(['shop.example', 'known', 'unknown'].map(certificateFor));
      const [port, gateway, pod] = await Promise.all([freePort(), startGateway(), startPod('web')]);
      const load = (clientValidation) => {
        const listener = { name: 'https', port, protocol: 'HTTPS', certificates: ['ours'], clientValidation };
        const entries = [listener, route(rule({ web: 1 }), { listener: 'https' }), cluster('web', [pod])];
        return gateway.load(entries, { ours: ours.secret });
      };
      const open = (options) => dialTls(port, 'shop.example', { maxVersion, ...options });
      const visit = async (options) => {
        const outcome = {};
        const socket = sending(open(options), GET);
        socket.on('session', (session) => (outcome.session = session));
        socket.on('secureConnect', () => (outcome.resumed = socket.isSessionReused()));
        outcome.served = (await heard(socket))?.startsWith('HTTP/1.1 200') ?? false;
        return outcome;
      };
      const served = async (...clients) => (await Promise.all(clients.map(visit))).map((outcome) => outcome.served);
      return { known, unknown, load, open, visit, served };
    }

    it('lets in only certificates of the CA, or anyone if it is optional', async () => {
      const { known, unknown, load, served } = await start();
      await load({ caCertificates: known.cert });
      expect(await served(known, unknown, {})).to.eql([true, false, false]);
      await load({ caCertificates: known.cert, optional: true });
      expect(await served(known, unknown, {})).to.eql([true, true, true]);
    });

    it('holds to both modes for a certificate from another CA of the same name', async () => {
      const { load, served } = await start();
      const [genuine, namesake] = await Promise.all([createAuthority('ca'), createAuthority('ca')]);
      const clients = await Promise.all([genuine.issue('client'), namesake.issue('client')]);
      await load({ caCertificates: genuine.cert });
      expect(await served(...clients)).to.eql([true, false]);
      await load({ caCertificates: genuine.cert, optional: true });
      expect(await served(...clients)).to.eql([true, true]);
    });

    it("lets in an intermediate CA's clients, and no others of its root", async () => {
      const { load, served } = await start();
      const root = await createAuthority('root');
      const [ours, sibling] = await Promise.all(['ours', 'sibling'].map((name) => createAuthority(name, root)));
      const below = await createAuthority('below', ours);
      const client = async (issuer, chain, terms) => {
        const { key, cert } = await issuer.issue('client', terms);
        return { key, cert: cert + chain.map((link) => link.cert).join('') };
      };
      const known = [client(ours, []), client(ours, [ours]), client(ours, [ours, root]), client(below, [below])];
      const unknown = [client(sibling, [sibling, root]), client(root, [ours]), client(ours, [], { days: -1 })];
      await load({ caCertificates: ours.cert });
      expect(await served(...(await Promise.all(known)))).to.eql([true, true, true, true]);
      expect(await served(...(await Promise.all(unknown)), {})).to.eql([false, false, false, false]);
      await load({ caCertificates: sibling.cert + root.cert });
      expect(await served(await known[1], await unknown[0])).to.eql([true, true]);
    });

    it('follows a changed CA at once, for sessions and open connections too', async () => {
      const { known, unknown, load, open, visit, served } = await start();
      await load({ caCertificates: known.cert });
      const { session } = await visit(known);
      expect(await visit({ session })).to.include({ resumed: true, served: true });
      const kept = sending(open(known), GET.replace('close', 'keep-alive'));
      await heard(kept);
      const ended = once(kept, 'close');
      await load({ caCertificates: unknown.cert });
      expect(await served(known, { session }, unknown)).to.eql([false, false, true]);
      await ended;
    });

    it('resumes no session that began without a valid certificate', async () => {
      const { known, unknown, load, visit, served } = await start();
      const sessions = [];
      for (const validation of [undefined, { caCertificates: known.cert, optional: true }]) {
        await load(validation);
        sessions.push((await visit({})).session);
      }
      await load({ caCertificates: known.cert });
      sessions.push((await visit(unknown)).session);
      expect(sessions[1]).to.be.instanceOf(Buffer);
      expect(await served(...sessions.map((session) => ({ session })))).to.eql([false, false, false]);
    });
  });
}
