import { X509Certificate } from 'node:crypto';
import { once } from 'node:events';
import { expect } from 'chai';
import { after, before, describe, it } from 'mocha';
import { freePort } from '../../platform/testing/free-port.ts';
import { selfSigned } from '../../platform/testing/key-pair.ts';
import { Secret } from '../../snapshot/secret.ts';
import { startGateway } from '../testing/gateway.ts';
import { dialTls } from '../testing/streams.ts';
import { teardown } from '../testing/teardown.ts';

const HOST = 'pay.shop.test';
const days = (count) => new Date(Date.now() + count * 86_400_000);
const EXPIRED = { notBefore: days(-9), notAfter: days(-1) };

const CERTIFICATES = {
  ecdsa: [HOST, { notAfter: days(30) }],
  renewed: [HOST, { notAfter: days(90) }],
  p384: [HOST, { keyType: 'P-384' }],
  rsa: [HOST, { keyType: 'RSA' }],
  expired: [HOST, EXPIRED],
  future: [HOST, { notBefore: days(1), notAfter: days(400) }],
  forClients: [HOST, { usages: ['1.3.6.1.5.5.7.3.2'] }],
  wildcard: ['*.shop.test', {}],
  wildcardRsa: ['*.shop.test', { keyType: 'RSA' }],
  other: ['other.test', {}],
};

const CLIENTS = {
  modern: {},
  'TLS 1.2': { maxVersion: 'TLSv1.2' },
  'RSA signatures': { sigalgs: 'RSA-PSS+SHA256:RSA+SHA256' },
  'RSA signatures in TLS 1.2': { maxVersion: 'TLSv1.2', sigalgs: 'RSA+SHA256' },
  'RSA suites': { maxVersion: 'TLSv1.2', ciphers: 'ECDHE-RSA-AES128-GCM-SHA256' },
  'RSA key exchange': { maxVersion: 'TLSv1.2', ciphers: 'AES128-GCM-SHA256' },
  'ECDSA suites': { maxVersion: 'TLSv1.2', ciphers: 'ECDHE-ECDSA-AES128-GCM-SHA256' },
  'P-256 signatures': { sigalgs: 'ECDSA+SHA256' },
  'P-384 signatures': { sigalgs: 'ECDSA+SHA384' },
  'P-256 curve': { maxVersion: 'TLSv1.2', ecdhCurve: 'P-256' },
  nameless: { servername: '' },
  'nameless RSA': { servername: '', sigalgs: 'RSA-PSS+SHA256' },
};

describe("choosing among a listener's certificates", () => {
  let gateway, port;
  const [secrets, names] = [{}, new Map()];
  before(async () => {
    [gateway, port] = await Promise.all([startGateway(), freePort()]);
    for (const [name, [host, terms]] of Object.entries(CERTIFICATES)) {
      const { key, cert } = await selfSigned(host, terms);
      secrets[name] = new Secret(key + cert);
      names.set(new X509Certificate(cert).fingerprint256, name);
    }
  });
  after(teardown);

  async function presented(certificates, client) {
    await gateway.load([{ name: 'https', port, protocol: 'HTTPS', certificates }], secrets);
    const socket = dialTls(port, HOST, CLIENTS[client]);
    await once(socket, 'secureConnect');
    const name = names.get(socket.getPeerCertificate().fingerprint256);
    socket.destroy();
    return name;
  }

  for (const { client, best, other } of [
    ['modern', 'ecdsa', 'rsa'],
    ['TLS 1.2', 'ecdsa', 'rsa'],
    ['nameless', 'ecdsa', 'rsa'],
    ['nameless RSA', 'rsa', 'ecdsa'],
    ['RSA signatures', 'rsa', 'ecdsa'],
    ['RSA signatures in TLS 1.2', 'rsa', 'ecdsa'],
    ['RSA suites', 'rsa', 'ecdsa'],
    ['RSA key exchange', 'rsa', 'ecdsa'],
    ['RSA suites', 'wildcardRsa', 'ecdsa'],
    ['ECDSA suites', 'wildcard', 'rsa'],
    ['P-256 signatures', 'wildcard', 'p384'],
    ['P-384 signatures', 'p384', 'ecdsa'],
    ['P-256 curve', 'rsa', 'p384'],
    ['modern', 'ecdsa', 'wildcard'],
    ['modern', 'rsa', 'wildcard'],
    ['modern', 'wildcardRsa', 'other'],
    ['modern', 'ecdsa', 'expired'],
    ['modern', 'ecdsa', 'future'],
    ['modern', 'rsa', 'forClients'],
    ['modern', 'wildcardRsa', 'expired'],
    ['modern', 'expired', 'other'],
    ['modern', 'renewed', 'ecdsa'],
  ].map((row) => ({ client: row[0], best: row[1], other: row[2] }))) {
    it(`gives the client "${client}" ${best} rather than ${other}, in either order`, async () => {
      expect([await presented([best, other], client), await presented([other, best], client)]).to.eql([best, best]);
    });
  }

  it('passes over one that does not parse', async () => {
    secrets.damaged = new Secret('no PEM');
    expect(await presented(['damaged', 'rsa'], 'modern')).to.equal('rsa');
  });

  it('gives a client that sends no name the names of the first', async () => {
    expect(await presented(['rsa', 'other'], 'nameless')).to.equal('rsa');
    expect(await presented(['other', 'ecdsa'], 'nameless')).to.equal('other');
  });
});
