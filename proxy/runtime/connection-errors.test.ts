import { readFileSync } from 'node:fs';
import { expect } from 'chai';
import { afterEach, describe, it } from 'mocha';
import { freePort } from '../../platform/testing/free-port.ts';
import { selfSigned } from '../../platform/testing/key-pair.ts';
import { Secret } from '../../snapshot/secret.ts';
import { ResourceBudget } from '../budget/resource-budget.ts';
import { HANDSHAKE, IDLE, OPENING } from '../budget/usage.ts';
import { startLogging } from '../telemetry/testing/logging.ts';
import { counted } from '../telemetry/testing/scrape.ts';
import { startPod } from '../testing/backends.ts';
import { cluster, route, rule } from '../testing/snapshots.ts';
import { clientHello, closed, dial, dialTls } from '../testing/streams.ts';
import { teardown } from '../testing/teardown.ts';
import { createAuthority } from '../upstream/testing/authority.ts';
import { CONNECTION_FAILURES as FAILURES, SHED } from './connection-errors.ts';
import { Connections } from './connections.ts';
import { until } from '../../platform/testing/until.ts';

const secretOf = ({ key, cert }) => new Secret(`${key}${cert}`);
const ended = (socket) => closed(socket.resume());
const times = (count, act) => Promise.all(Array.from({ length: count }, act));
const TLS_12 = { maxVersion: 'TLSv1.2' };
/** A fatal alert in clear text, as a client of TLS 1.2 sends it. */
const CERTIFICATE_EXPIRED = Buffer.from([21, 3, 3, 0, 2, 2, 45]);

async function start(settings) {
  const [gateway, port, ca] = await Promise.all([startLogging(undefined, settings), freePort(), createAuthority('ca')]);
  const listener = (name, more) => ({
    name,
    port,
    protocol: 'HTTPS',
    hostname: `*.${name}`,
    certificates: ['ours'],
    ...more,
  });
  const entries = [
    listener('shop'),
    listener('mutual', { clientValidation: { caCertificates: ca.cert } }),
    listener('broken', { certificates: [] }),
    route(rule({ a: 1 }), { listener: 'shop' }),
    cluster('a', [await startPod('a')]),
  ];
  const load = (pair) => gateway.load(entries, { ours: secretOf(pair) });
  await load(await ca.issue('ours', { dns: ['www.shop', 'www.mutual'] }));
  const page = async () => (await fetch(`http://127.0.0.1:${gateway.proxy.adminPort}/overview`)).json();
  async function pageWith(count) {
    let overview;
    await until(async () => (overview = await page()).errors.reduce((sum, error) => sum + error.count, 0) >= count);
    return overview;
  }
  const get = () =>
    gateway.send('/', { port, headers: { host: 'www.shop' }, tls: { servername: 'www.shop', ca: ca.cert } });
  return { gateway, port, ca, load, page, pageWith, get };
}

describe('a connection that fails before its first request', () => {
  afterEach(teardown);

  for (const transport of ['direct', 'node']) {
    it(`has its own cause among others at once, with ${transport} sockets`, async () => {
      const { gateway, port, ca, pageWith } = await start({ transport });
      const [stranger, hello] = [await selfSigned('stranger'), await clientHello('www.shop')];
      const verifying = { rejectUnauthorized: true, ca: ca.cert };
      const alerting = dial(port).once('data', () => alerting.end(CERTIFICATE_EXPIRED));
      alerting.write(hello);
      const cases = [
        [alerting, 'www.shop', FAILURES.refused],
        [dial(port).end(hello), 'www.shop', FAILURES.closed],
        [dial(port).end('GET / HTTP/1.1\r\n\r\n'), undefined, FAILURES.noHello],
        ...[
          ['old.shop', { minVersion: 'TLSv1', maxVersion: 'TLSv1.1', ciphers: 'ALL@SECLEVEL=0' }, FAILURES.version],
          ['rsa.shop', { ...TLS_12, ciphers: 'ECDHE-RSA-AES128-GCM-SHA256' }, FAILURES.cipher],
          ['imap.shop', { ALPNProtocols: ['imap'] }, FAILURES.alpn],
          ['new.shop', verifying, FAILURES.wrongName],
          ['late.shop', { ...verifying, ...TLS_12 }, FAILURES.wrongName],
          ['none.mutual', {}, FAILURES.noClientCertificate],
          ['none12.mutual', TLS_12, FAILURES.noClientCertificate],
          ['bad.mutual', stranger, FAILURES.badClientCertificate],
          ['bad12.mutual', { ...stranger, ...TLS_12 }, FAILURES.badClientCertificate],
          ['www.broken', {}, FAILURES.noCertificate],
        ].map(([name, options, failure]) => [dialTls(port, name, options), name, failure]),
      ];
      await Promise.all(cases.map(([socket]) => ended(socket)));
      const { failures } = await pageWith(cases.length);
      expect(failures.find(({ host }) => host === 'imap.shop')).to.include({
        place: 'Listener shop',
        cause: 'tls_negotiation',
      });
      expect(await counted(gateway, 'rejections_total')).to.eql({
        ' tls_certificate': 4,
        ' tls_client_certificate': 4,
        ' tls_negotiation': 3,
        ' tls_handshake': 2,
      });
      const lines = await gateway.lines();
      expect(lines.map(({ host, details }) => `${host}: ${details}`)).to.have.members(
        cases.map(([, host, { details }]) => `${host}: ${details}`),
      );
      expect(lines.find(({ host }) => host === 'bad.mutual')).to.include({
        protocol: 'tls',
        client: '127.0.0.1',
        listenerPort: port,
        reason: 'DEPTH_ZERO_SELF_SIGNED_CERT',
      });
    });
  }

  it('is not a probe, an unused connection, a client that ignores the name, or a handshake that a drain cuts', async () => {
    const { gateway, port } = await start();
    const hello = await clientHello('www.shop');
    await ended(dial(port).end());
    await ended(dial(port).end(hello.subarray(0, 20)));
    const unused = dialTls(port, 'www.shop').once('secureConnect', () => unused.end());
    await ended(unused);
    await gateway.send('/', {
      port,
      headers: { host: 'new.shop' },
      tls: { servername: 'new.shop', rejectUnauthorized: false },
    });
    await new Promise((resolve) => dial(port).once('data', resolve).write(hello));
    expect((await gateway.lines()).map((line) => line.status ?? line)).to.eql([200]);
  });

  it('is trouble only where most handshakes fail', async () => {
    const { port, pageWith, get } = await start();
    await times(12, get);
    await times(3, () => ended(dialTls(port, 'www.shop', { ALPNProtocols: ['imap'] })));
    await times(10, (_, index) => ended(dialTls(port, `${index}.unknown`)));
    const calm = await pageWith(13);
    expect(calm.verdict).to.eql({
      text: '12 requests, none failed · 13 connections failed before a request',
      tone: 'good',
    });
    expect(calm.errors.map(({ place, count, requests, tone }) => [place, count, requests, tone])).to.eql([
      [`Port ${port}`, 10, 25, undefined],
      ['Listener shop', 3, 15, undefined],
    ]);
    await ended(dialTls(port, 'www.mutual'));
    expect((await pageWith(14)).verdict.tone).to.equal('warn');
    await times(9, () => ended(dialTls(port, 'www.mutual')));
    const { verdict, errors } = await pageWith(23);
    expect([verdict.tone, verdict.text.split(', ').at(-1)]).to.eql(['bad', 'see Listener mutual']);
    expect(errors[0]).to.include({ place: 'Listener mutual', cause: 'tls_client_certificate', count: 10, tone: 'bad' });
  });

  it('may be a malformed PROXY header, or an HTTP/2 connection error', async () => {
    const { gateway, pageWith } = await start({ proxyProtocol: true, trustedProxies: ['127.0.0.1'] });
    await ended(dial(gateway.port).end('PRI * HTTP/2.0\r\n\r\nSM\r\n\r\nthis is no SETTINGS frame'));
    expect((await pageWith(1)).verdict).to.eql({ text: '1 of 1 request failed', tone: 'warn' });
    await ended(dial(gateway.port).end('PROXY TCP4 nonsense\r\n'));
    const { verdict, failures } = await pageWith(2);
    expect(verdict.tone).to.equal('bad');
    expect(failures.find(({ status }) => status === 0)).to.include({
      place: `Port ${gateway.port}`,
      details: FAILURES.proxyHeader.details,
    });
  });

  it('may be shed by the budget, unlike an idle one', () => {
    const backends = { openSockets: 0, idle: { memory: 0, descriptors: 0 } };
    const budget = new ResourceBudget({ memory: 1, descriptors: 100 }, backends, () => {});
    const shed = [];
    const connections = new Connections(budget, (short, client) => shed.push(`${client} ${short}`));
    for (const usage of [OPENING, HANDSHAKE, IDLE])
      connections.add({ usage, heldBytes: 0, destroy() {} }, usage.stage, 10);
    budget.sweep(0);
    expect(shed).to.have.members(['opening memory', 'handshake memory']);
  });

  it('is foretold by a certificate that is not valid now, with no traffic', async () => {
    const { load, page } = await start();
    expect((await page()).problems).to.eql([]);
    await load(await selfSigned('www.shop', { notBefore: new Date(0), notAfter: new Date(1e12) }));
    expect((await page()).problems).to.have.members(
      ['shop', 'mutual'].map(
        (name) => `Listener ${name}: Secret ours has a certificate that expired at 2001-09-09T01:46:40.000Z; renew it.`,
      ),
    );
    await load(await selfSigned('www.shop', { notBefore: new Date(4e12), notAfter: new Date(5e12) }));
    expect((await page()).problems[0]).to.include('is not valid before 2096-');
  });

  it('has a row in the troubleshooting page', () => {
    const text = readFileSync(new URL('../../docs/troubleshooting.md', import.meta.url), 'utf8');
    for (const { cause, details } of [FAILURES, SHED].flatMap(Object.values)) {
      expect(text.split('\n').find((row) => row.includes(details))).to.include(`\`${cause.name}\``);
    }
  });
});
