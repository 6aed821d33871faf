import { randomBytes } from 'node:crypto';
import { expect } from 'chai';
import { SignJWT } from 'jose';
import { after, before, describe, it } from 'mocha';
import { eventually } from './support/eventually.ts';
import { send } from './support/http.ts';
import { apply, deleteNamespace, kubectl, tryApply } from './support/kubectl.ts';
import { ensureRelease } from './support/release.ts';
import { Shop, snapshotOf } from './support/shop.ts';

const namespace = 'route-filters';
const shop = new Shop(namespace);

const filter = (name, spec) => ({
  apiVersion: 'plimsoll.dev/v1alpha1',
  kind: 'RouteFilter',
  metadata: { namespace, name },
  spec,
});
const keySet = (key) => ({
  apiVersion: 'v1',
  kind: 'Secret',
  metadata: { namespace, name: 'keys' },
  stringData: { 'jwks.json': JSON.stringify({ keys: [{ kty: 'oct', k: key.toString('base64url') }] }) },
});
const tokenOf = async (key) => ({
  authorization: `Bearer ${await new SignJWT({ tenant: 'acme' }).setProtectedHeader({ alg: 'HS256' }).setExpirationTime('1h').sign(key)}`,
});

function resolvedRefsAre(ofFilter, ofRoute) {
  const reasonOf = ({ conditions }) => conditions.find(({ type }) => type === 'ResolvedRefs').reason;
  return eventually(async () => {
    const [own, { parents }] = await Promise.all([
      shop.statusOf('routefilter/guard'),
      shop.statusOf('httproute/guarded'),
    ]);
    expect([own, ...parents].map(reasonOf)).to.eql([ofFilter, ofRoute]);
  });
}

describe('a RouteFilter', () => {
  before(async () => {
    await ensureRelease();
    await shop.open();
  });
  after(() => deleteNamespace(namespace));

  it('is refused by the webhook with every problem, each under its field', async () => {
    const { ok, stderr } = await tryApply(
      filter('bad', { clientAddresses: { allow: ['10.0.0.0/33'] }, maxRequestBodySize: '10m' }),
    );
    expect(ok).to.equal(false);
    expect(stderr)
      .to.include('The RouteFilter "bad" is invalid')
      .and.include('spec.clientAddresses.allow[0]: "10.0.0.0/33" has a prefix longer')
      .and.include('spec.maxRequestBodySize: "10m"');
  });

  it('guards a route with the keys of a Secret, and closes it while they or the filter are missing', async () => {
    const urls = await shop.urls('guarded');
    const answers = (status, headers = {}) =>
      eventually(async () => {
        const replies = await Promise.all(urls.map((url) => send(url, { headers })));
        expect(replies.map((reply) => reply.status)).to.eql([status, status]);
      });
    const route = shop.route('guarded');
    route.spec.rules[0].filters = [
      { type: 'ExtensionRef', extensionRef: { group: 'plimsoll.dev', kind: 'RouteFilter', name: 'guard' } },
    ];
    const deny = Array.from({ length: 10_000 }, (_, n) => `198.18.${n >> 8}.${n & 255}/32`);
    const jwt = {
      jwks: { secretRef: { name: 'keys' } },
      claimsToHeaders: [{ claim: 'tenant', header: 'x-tenant-id' }],
    };
    await apply([route, filter('guard', { clientAddresses: { deny }, maxRequestBodySize: 1024, jwt })]);
    await resolvedRefsAre('InvalidKeySetRef', 'InvalidFilter');
    await answers(500);

    const [key, nextKey] = [randomBytes(32), randomBytes(32)];
    const token = await tokenOf(key);
    await apply(keySet(key));
    await resolvedRefsAre('ResolvedRefs', 'ResolvedRefs');
    await answers(401);
    const { echo } = await send(urls[0], { headers: { ...token, 'x-tenant-id': 'globex' } });
    expect(echo.headers['x-tenant-id']).to.equal('acme');
    expect(await kubectl('get', '-n', namespace, 'routefilters')).to.match(
      /guard +clientAddresses,maxRequestBodySize,jwt +True +True/,
    );
    const snapshot = JSON.stringify(await snapshotOf(namespace, (await shop.proxies())[0]));
    expect(snapshot).to.include(`${namespace}/guard`).and.not.include(key.toString('base64url'));

    const nextToken = await tokenOf(nextKey);
    await apply(keySet(nextKey));
    await answers(200, nextToken);
    await answers(401, token);

    await kubectl('delete', '-n', namespace, 'routefilter/guard');
    await answers(500, nextToken);
  });
});
