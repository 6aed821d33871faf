import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import { expect } from 'chai';
import { exportSPKI, SignJWT, UnsecuredJWT } from 'jose';
import { afterEach, before, describe, it } from 'mocha';
import { Secret } from '../../../snapshot/secret.ts';
import { startPod, startPods } from '../../testing/backends.ts';
import { startGateway } from '../../testing/gateway.ts';
import { cluster, hashBy, named, route, routeFilter, rule } from '../../testing/snapshots.ts';
import { teardown } from '../../testing/teardown.ts';
import { createSigner, inSeconds, ISSUER, keySetOf } from '../testing/identity-provider.ts';

const CLAIMS = { iss: ISSUER, aud: 'api' };
const claimsToHeaders = [{ claim: 'tenant', header: 'x-tenant' }];
const bearer = (token, headers = {}) => ({ headers: { authorization: `Bearer ${token}`, ...headers } });
const signWithHmac = (secret, header) =>
  new SignJWT(CLAIMS).setProtectedHeader({ alg: 'HS256', ...header }).sign(secret);
const detailsOf = ({ headers }) => /details="(.*)"/.exec(headers['proxy-status'])?.[1];

async function start(keySet, { pods, policy } = {}) {
  const pod = await startPod('a');
  const gateway = await startGateway();
  const settings = { issuer: ISSUER, audiences: ['other', 'api'], jwks: { secret: 'keys' }, claimsToHeaders };
  const load = (keys, changes = {}) =>
    gateway.load(
      [
        routeFilter('jwt', { jwt: { ...settings, ...changes } }),
        routeFilter('admin', { jwt: { ...settings, audiences: ['admin'] } }),
        route([
          rule({ a: 1 }, {}, { filters: [named('jwt')] }),
          rule({ a: 1 }, { prefix: '/admin' }, { filters: [named('admin')] }),
        ]),
        cluster('a', pods ?? [pod], policy),
      ],
      keys === undefined ? {} : { keys: new Secret(keys) },
    );
  await load(keySet);
  const status = async (token, path = '/') => (await gateway.send(path, bearer(token))).status;
  return { gateway, pod, load, status };
}

describe('jwt', () => {
  afterEach(teardown);

  let signer, rsa, stranger;
  before(async () => {
    [signer, rsa, stranger] = await Promise.all([createSigner('a'), createSigner('rsa', 'RS256'), createSigner('a')]);
  });

  it('passes a token of each kind of key, with or without a kid, from a file with a byte order mark', async () => {
    const signers = [signer, rsa, await createSigner('b'), await createSigner('ed', 'EdDSA')];
    const { gateway, pod, status } = await start(`\uFEFF${keySetOf(...signers)}\r\n`);
    for (const { sign } of signers) {
      expect(await status(await sign())).to.equal(200);
      expect(await status(await sign({ aud: ['x', 'api'], exp: undefined }, { kid: undefined }))).to.equal(200);
    }
    const authorization = `bEARER  ${await signer.sign({ nbf: inSeconds(3) })}`;
    expect((await gateway.send('/', { headers: { authorization } })).status).to.equal(200);
    expect(pod.seen.at(-1).headers.authorization).to.equal(authorization);
  });

  it('challenges a request without a token, and names no error', async () => {
    const { gateway, pod } = await start(keySetOf(signer));
    const upgrade = { connection: 'upgrade', upgrade: 'websocket' };
    for (const headers of [{}, { authorization: 'Basic YTpi' }, upgrade]) {
      const response = await gateway.send(`/?access_token=${await signer.sign()}`, { headers });
      expect([response.status, response.headers['www-authenticate']]).to.eql([401, 'Bearer realm="plimsoll"']);
    }
    expect(pod.seen).to.eql([]);
  });

  it('refuses each kind of bad token, and says why', async () => {
    const { gateway, pod, status } = await start(keySetOf(signer, rsa));
    const good = await signer.sign();
    expect(await status(good)).to.equal(200);
    const [header, , signature] = good.split('.');
    const otherClaims = (await signer.sign({ tenant: 'other' })).split('.')[1];
    const cases = [
      [new UnsecuredJWT(CLAIMS).encode(), 'algorithm'],
      [await signWithHmac(Buffer.from(await exportSPKI(rsa.publicKey)), { kid: 'rsa' }), 'algorithm'],
      [await signer.sign({}, { kid: 'rsa' }), 'no key'],
      [await signer.sign({}, { kid: 'unknown' }), 'no key'],
      [await stranger.sign({}, { jwk: stranger.jwk }), 'signature'],
      [`${header}.${otherClaims}.${signature}`, 'signature'],
      [good.replace(/[^.]*$/, ''), 'signature'],
      [await signer.sign({ exp: inSeconds(-1) }), 'expired'],
      [await signer.sign({ exp: inSeconds(-3600) }), 'expired'],
      [await signer.sign({ exp: 'never' }), 'malformed'],
      [await signer.sign({ nbf: inSeconds(60) }), 'not valid yet'],
      [await signer.sign({ iss: `${ISSUER}/` }), 'issuer'],
      [await signer.sign({ iss: undefined }), 'issuer'],
      [await signer.sign({ aud: 'web' }), 'audience'],
      [await signer.sign({ aud: undefined }), 'audience'],
      [await signer.sign({ tenant: 2 ** 60 }), 'too large'],
      ['a.b.c', 'malformed'],
      ['', 'malformed'],
    ];
    for (const [token, reason] of cases) {
      const response = await gateway.send('/', bearer(token));
      expect(response.status, reason).to.equal(401);
      expect(detailsOf(response)).to.include(reason);
      expect(response.headers['www-authenticate']).to.match(/^Bearer realm="plimsoll", error="invalid_token", /);
    }
    const twice = { authorization: [`Bearer ${good}`, `Bearer ${cases[0][0]}`] };
    expect((await gateway.send('/', { headers: twice })).status).to.equal(401);
    expect(pod.seen).to.have.length(1);
  });

  it('takes an HMAC key from a secret, if it is as long as the hash', async () => {
    const [long, short] = [randomBytes(32), randomBytes(31)];
    const keys = [long, short].map((key) => ({ kty: 'oct', k: key.toString('base64url') }));
    const { status } = await start(JSON.stringify({ keys: [...keys, rsa.jwk] }));
    expect(await status(await signWithHmac(long))).to.equal(200);
    expect(await status(await signWithHmac(short))).to.equal(401);
    expect(await status(await signWithHmac(long, { alg: 'HS512' }))).to.equal(401);
    expect(await status(await signWithHmac(Buffer.from(await exportSPKI(rsa.publicKey)), { kid: 'rsa' }))).to.equal(
      401,
    );
  });

  it('refuses a token that it has passed, once the token expires', async () => {
    const { status } = await start(keySetOf(signer));
    expect(await status(await signer.sign())).to.equal(200);
    const expiresAt = Date.now() + 1500;
    const token = await signer.sign({ exp: expiresAt / 1000 });
    expect(await status(token)).to.equal(200);
    await sleep(expiresAt + 10 - Date.now());
    expect(await status(token)).to.equal(401);
  });

  it('refuses a token that it has passed, at another filter, or once the settings or the keys change', async () => {
    const { load, status } = await start(keySetOf(signer));
    const token = await signer.sign();
    expect([await status(token), await status(token, '/admin')]).to.eql([200, 401]);
    for (const [keys, changes] of [[keySetOf(stranger)], ['{'], [undefined], [keySetOf(signer), { issuer: 'new' }]]) {
      await load(keys, changes);
      expect(await status(token)).to.equal(401);
      await load(keySetOf(signer));
      expect(await status(token)).to.equal(200);
    }
  });

  it("replaces what the client sent in a claim's place, in any spelling, even without the claim", async () => {
    const { gateway, pod } = await start(keySetOf(signer));
    const forged = { 'X-Tenant': ['evil', 'worse'], x_tenant: 'evil', 'transfer-encoding': 'chunked' };
    for (const tenant of ['acme', undefined]) {
      const token = await signer.sign({ tenant });
      // The second is served from the cache.
      for (let i = 0; i < 2; i++) {
        const request = gateway.open('/', { method: 'POST', ...bearer(token, forged) });
        request.addTrailers({ 'x-tenant': 'evil' });
        const [response] = await once(request.end('body'), 'response');
        await once(response.resume(), 'end');
        const { headers, rawHeaders, rawTrailers } = pod.seen.at(-1);
        expect(headers['x-tenant']).to.equal(tenant);
        expect([...rawHeaders, ...rawTrailers]).not.to.include('evil');
      }
    }
  });

  it('hashes by the claim', async () => {
    const pods = await startPods('pod', 4);
    const { gateway } = await start(keySetOf(signer), { pods, policy: hashBy('Header', 'x-tenant') });
    const podOf = async (tenant, forged) =>
      (await gateway.send('/', bearer(await signer.sign({ tenant }), { 'x-tenant': forged }))).pod;
    const names = Array.from({ length: 12 }, (_, index) => `tenant-${index}`);
    expect(new Set(await Promise.all(names.map((name) => podOf('acme', name)))).size).to.equal(1);
    expect(new Set(await Promise.all(names.map((name) => podOf(name, 'acme')))).size).to.be.above(1);
  });

  it('shows no key or token in the log or in /snapshots', async () => {
    const k = randomBytes(32).toString('base64url');
    const token = await stranger.sign();
    const { gateway, load, status } = await start(`{"keys": [{"kty": "oct", "k": "${k}"`);
    expect(await status(token)).to.equal(401);
    await load(JSON.stringify({ keys: [{ kty: 'oct', k }] }));
    expect(await status(token)).to.equal(401);
    const snapshots = await (await fetch(`http://127.0.0.1:${gateway.proxy.adminPort}/snapshots`)).text();
    expect(snapshots).to.include('x-tenant');
    for (const secret of [k, token]) expect(snapshots + JSON.stringify(gateway.logLines)).not.to.include(secret);
  });
});
