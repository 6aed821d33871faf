import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { createServer } from 'node:https';
import { getCACertificates, setDefaultCACertificates } from 'node:tls';
import { expect } from 'chai';
import { SignJWT } from 'jose';
import { afterEach, before, describe, it } from 'mocha';
import { selfSigned } from '../../../platform/testing/key-pair.ts';
import { until } from '../../../platform/testing/until.ts';
import { REQUEST_BYTES, weightOfHead } from '../../budget/memory-weights.ts';
import { times } from '../../testing/jar.ts';
import { onTeardown, teardown } from '../../testing/teardown.ts';
import { clusterAddressCheck, httpsGet } from '../../transport/https-get.ts';
import { createSigner, inSeconds, keySetOf } from '../testing/identity-provider.ts';
import { jwt } from './jwt.ts';
import {
  KEY_SET_COOLDOWN_MS,
  KEY_SET_MAX_AGE_MS,
  KEY_SET_REFRESH_MS,
  MAX_KEY_SET_BYTES,
  MAX_PENDING_BYTES,
} from './limits.ts';

const UNAVAILABLE = 'the key set is unavailable';
const NO_KEY = 'the key set has no key for the token';

/** An HTTPS server, whose certificate this thread trusts unless told otherwise. */
async function startIssuer(body, { isTrusted = true } = {}) {
  const pair = await selfSigned('localhost');
  const issuer = { fetches: 0, connections: 0, answer: (response) => response.end(body) };
  const server = createServer(pair, (_request, response) => {
    issuer.fetches++;
    issuer.answer(response);
  }).on('connection', () => issuer.connections++);
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const trusted = getCACertificates();
  if (isTrusted) setDefaultCACertificates([pair.cert]);
  onTeardown(() => {
    setDefaultCACertificates(trusted);
    server.close().closeAllConnections();
  });
  return Object.assign(issuer, { uri: `https://localhost:${server.address().port}/keys?key=hidden` });
}

function filterOf(uri, services = {}) {
  const warnings = [];
  const warn = (_message, fields) => warnings.push(fields);
  const filter = jwt({ jwks: { uri } }, { name: 'ns/jwt', services: { httpsGet, warn, ...services } });
  onTeardown(() => filter.close());
  const headOf = (token) => ({ target: '/', headers: ['authorization', `Bearer ${token}`] });
  const send = (token, onCancel = (_cancel) => {}) =>
    new Promise((resolve) => {
      const resume = (answer) => resolve(answer?.details ?? 'passed');
      const result = filter.onRequest(headOf(token), undefined, resume, { onCancel });
      if (result !== 'pause') resume(result);
    });
  return { send, warnings, preview: (token) => filter.preview(headOf(token), undefined, {}) };
}

/** Gives a function that moves `Date.now` ahead. */
function useClock() {
  const real = Date.now;
  let now = real();
  Date.now = () => now;
  onTeardown(() => (Date.now = real));
  return (ms) => (now += ms);
}

describe('a key set at a URI', () => {
  afterEach(teardown);

  let old, fresh, oldToken, freshToken;
  before(async () => {
    [old, fresh] = await Promise.all([createSigner('old'), createSigner('fresh')]);
    [oldToken, freshToken] = await Promise.all([old, fresh].map(({ sign }) => sign({ exp: inSeconds(86_400) })));
  });

  it('is fetched once for many requests and filters, and never by explain', async () => {
    const issuer = await startIssuer(keySetOf(old));
    const filters = times(3, () => filterOf(issuer.uri));
    expect(await filters[0].preview(oldToken)).to.have.property('undecided');
    expect(issuer.connections).to.equal(0);
    const results = await Promise.all(times(30, (index) => filters[index % 3].send(oldToken)));
    expect([new Set(results), issuer.fetches]).to.eql([new Set(['passed']), 1]);
    expect(await filters[0].preview(oldToken)).to.equal(undefined);
  });

  it('is fetched again for an unknown key, at a bounded rate, and the key that left then verifies nothing', async () => {
    const advance = useClock();
    const issuer = await startIssuer(keySetOf(old));
    const { send } = filterOf(issuer.uri);
    expect(await send(oldToken)).to.equal('passed');
    issuer.answer = (response) => response.end(keySetOf(fresh));
    for (let i = 0; i < 20; i++) expect(await send(await fresh.sign({}, { kid: `${i}` }))).to.equal(NO_KEY);
    expect(issuer.fetches).to.equal(1);
    advance(KEY_SET_COOLDOWN_MS);
    expect([await send(freshToken), await send(oldToken), issuer.fetches]).to.eql(['passed', NO_KEY, 2]);
  });

  it('is renewed while only a cached token comes', async () => {
    const advance = useClock();
    const issuer = await startIssuer(keySetOf(old));
    const { send } = filterOf(issuer.uri);
    expect(await send(oldToken)).to.equal('passed');
    issuer.answer = (response) => response.end(keySetOf(fresh));
    advance(KEY_SET_REFRESH_MS);
    expect(await send(oldToken)).to.equal('passed');
    await until(async () => (await send(oldToken)) === NO_KEY);
    expect(issuer.fetches).to.equal(2);
  });

  it('outlasts a short outage, verifies nothing in a long one, and recovers', async () => {
    const advance = useClock();
    const issuer = await startIssuer(keySetOf(old));
    const { send, warnings } = filterOf(issuer.uri);
    const { answer } = issuer;
    expect(await send(oldToken)).to.equal('passed');
    issuer.answer = (response) => response.writeHead(500).end();
    advance(KEY_SET_REFRESH_MS);
    expect([await send(freshToken), await send(oldToken)]).to.eql([NO_KEY, 'passed']);
    advance(KEY_SET_MAX_AGE_MS - KEY_SET_REFRESH_MS);
    for (let i = 0; i < 10; i++) expect(await send(oldToken)).to.equal(UNAVAILABLE);
    expect(warnings).to.eql(times(2, () => ({ uri: issuer.uri.split('?')[0], reason: 'status 500' })));
    issuer.answer = answer;
    advance(KEY_SET_COOLDOWN_MS);
    expect(await send(oldToken)).to.equal('passed');
  });

  it('must come whole, small and without a redirect, and the log quotes none of it', async () => {
    const advance = useClock();
    const issuer = await startIssuer();
    const { send, warnings } = filterOf(issuer.uri);
    const keys = keySetOf(old);
    const cases = [
      [
        (response) => response.writeHead(302, { location: '/other' }).end(keys),
        'status 302; redirects are not followed',
      ],
      [(response) => response.end(keys.padEnd(MAX_KEY_SET_BYTES + 1)), 'the response is longer than 1048576 bytes'],
      [(response) => response.end('internal page'), 'the response is not a JSON Web Key Set of at most 256 keys'],
      [
        (response) => response.end(JSON.stringify({ keys: times(257, () => ({})) })),
        'the response is not a JSON Web Key Set of at most 256 keys',
      ],
      [(response) => response.end('{"keys": 1}'), 'the response is not a JSON Web Key Set of at most 256 keys'],
      [(response) => response.write(keys, () => response.destroy()), 'aborted'],
    ];
    for (const [answer, reason] of cases) {
      issuer.answer = answer;
      expect([await send(oldToken), warnings.at(-1).reason]).to.eql([UNAVAILABLE, reason]);
      advance(KEY_SET_COOLDOWN_MS);
    }
    expect(issuer.fetches).to.equal(cases.length);
  });

  it('must come in time', async () => {
    const issuer = await startIssuer();
    for (const answer of [() => {}, (response) => response.write('{')]) {
      issuer.answer = answer;
      const error = await httpsGet(issuer.uri, { maxBytes: 100, timeoutMs: 100 }).catch(({ message }) => message);
      expect(error).to.equal('no whole response within 100 ms');
    }
  });

  it('must come from a trusted server', async () => {
    const issuer = await startIssuer(keySetOf(old), { isTrusted: false });
    const { send, warnings } = filterOf(issuer.uri);
    expect([await send(oldToken), issuer.fetches]).to.eql([UNAVAILABLE, 0]);
    expect(warnings[0].reason).to.include('self-signed');
  });

  it('gives no HMAC key, since anyone can read it', async () => {
    const secret = randomBytes(32);
    const issuer = await startIssuer(JSON.stringify({ keys: [{ kty: 'oct', k: secret.toString('base64url') }] }));
    const token = await new SignJWT({}).setProtectedHeader({ alg: 'HS256' }).sign(secret);
    expect(await filterOf(issuer.uri).send(token)).to.include('algorithm');
  });

  it('keeps a bounded number of requests waiting', async () => {
    const { promise, reject } = Promise.withResolvers();
    const { send } = filterOf('https://issuer.example/keys', { httpsGet: () => promise });
    const long = oldToken + 'A'.repeat(60_000);
    const bytes = REQUEST_BYTES + weightOfHead({ target: '/', headers: ['authorization', `Bearer ${long}`] });
    const waiting = times(Math.floor(MAX_PENDING_BYTES / bytes), () => send(long));
    expect(await send(long)).to.include('too many');
    reject(new Error('down'));
    expect(new Set([...(await Promise.all(waiting)), await send(oldToken)])).to.eql(new Set([UNAVAILABLE]));
  });

  it('does not hold a request whose client has left until the issuer answers', async () => {
    const { send } = filterOf('https://issuer.example/keys', { httpsGet: () => new Promise(() => {}) });
    expect(await send(oldToken, setImmediate)).to.equal(UNAVAILABLE);
  });

  it('is not fetched from loopback in a cluster, however the address is written', async () => {
    const issuer = await startIssuer(keySetOf(old));
    for (const host of ['localhost', '127.0.0.1', '0x7f.1', '[::ffff:127.0.0.1]']) {
      const inCluster = (uri, limits) => httpsGet(uri, limits, clusterAddressCheck(['*']));
      const { send, warnings } = filterOf(issuer.uri.replace('localhost', host), { httpsGet: inCluster });
      expect(await send(oldToken)).to.equal(UNAVAILABLE);
      expect(warnings[0].reason).to.include('is a loopback or link-local address');
    }
    expect(issuer.connections).to.equal(0);
  });

  it('may have a private address in a cluster only if external_names has its host', () => {
    const check = clusterAddressCheck(['*.corp.example']);
    for (const address of ['10.1.2.3', '172.31.0.1', '192.168.0.1', '100.64.0.1', 'fd00::1', '::ffff:10.0.0.1']) {
      expect(check('id.other.example', address)).to.include('add id.other.example to dataplane.config.external_names');
      expect(check('id.corp.example', address)).to.equal(undefined);
    }
    expect(check('id.other.example', '203.0.113.1')).to.equal(undefined);
    expect(check('id.corp.example', 'fe80::1')).to.include('link-local');
  });
});
