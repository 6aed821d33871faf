import { generateKeyPairSync } from 'node:crypto';
import { expect } from 'chai';
import { describe, it } from 'mocha';
import { readObject } from '../../cli/manifests/objects.ts';
import { extensionRef, gateway, grant, hmacKeys, keySet, route, routeFilter, service, to } from './testing/objects.ts';
import { messageOf, summary, worldOf } from './testing/world.ts';

const guarded = route('r', { rules: [{ ...to('orders'), filters: [extensionRef('f')] }] });
const shop = (...objects) => worldOf(gateway(), service('orders'), guarded, ...objects);
const jwtFrom = (ref) => routeFilter('f', { jwt: { jwks: { [ref]: { name: 'keys' } } } });
const entryOf = (world) => world.config().routeFilters.get('shop/f');
const routeStatus = (world) => world.status('HTTPRoute', 'r').parents[0];

const jwkOf = (key) => key.export({ format: 'jwk' });
const ec = generateKeyPairSync('ec', { namedCurve: 'P-256' });

describe('translating a RouteFilter', () => {
  // A stored format: this test must not be edited to pass.
  it('reads every field of a filter that was stored with 0.4.0', () => {
    const backendRef = { group: '', kind: 'Service', namespace: 'shop', name: 'orders', port: 8080 };
    const by = { keyType: 'Cookie', cookieName: 'user' };
    const jwt = {
      issuer: 'a',
      audiences: ['b'],
      jwks: { uri: 'https://a.test' },
      claimsToHeaders: [{ claim: 'sub', header: 'x-user' }],
    };
    const lists = { allowedHeaders: ['cookie'], allowedResponseHeaders: ['x-role'] };
    const alike = {
      clientAddresses: { allow: ['10.0.0.0/8'], deny: ['::1'] },
      jwt,
      rewrite: { pattern: '^/(a)', replacement: '/b/$1' },
    };
    const spec = {
      ...alike,
      maxRequestBodySize: '2Ki',
      externalAuth: { protocol: 'HTTP', backendRef, http: { path: '/auth', ...lists }, forwardBody: { maxSize: 9 } },
      rateLimit: { requests: 5, per: '1m30s', burst: 7, by, scope: 'Gateway' },
    };
    const { stored, problems } = readObject({ apiVersion: 'plimsoll.dev/v1alpha1', ...routeFilter('f', spec) });
    expect(problems).to.eql([]);
    expect(entryOf(shop(stored.object))).to.eql({
      name: 'shop/f',
      ...alike,
      maxRequestBodySize: 2048,
      externalAuth: {
        protocol: 'HTTP',
        cluster: 'shop/orders:8080',
        pathPrefix: '/auth',
        ...lists,
        forwardBodyBytes: 9,
      },
      rateLimit: { requests: 5, perMs: 90_000, burst: 7, by, scope: 'Gateway' },
    });
  });

  it('answers an edit with the one entry, and no route or status of a route', () => {
    const world = shop(routeFilter('f', { maxRequestBodySize: '1Ki' }));
    const { deltas, statuses } = world.put(routeFilter('f', { maxRequestBodySize: '1.5k' }));
    expect(deltas.get('shop/public')).to.eql({
      routeFilters: { 'shop/f': { name: 'shop/f', maxRequestBodySize: 1500 } },
    });
    expect(statuses).to.eql([]);
  });

  it('withdraws a filter that becomes invalid or is deleted, while its rule goes on naming it', () => {
    const valid = routeFilter('f', { clientAddresses: { allow: ['10.0.0.0/8'] } });
    const invalid = routeFilter('f', { clientAddresses: { allow: ['10.0.0.0/88'] } });
    const world = shop(valid);
    const withdrawal = { routeFilters: { 'shop/f': null } };
    expect(world.put(invalid).deltas.get('shop/public')).to.eql(withdrawal);
    expect(summary(routeStatus(world)).ResolvedRefs).to.equal('False/InvalidFilter');
    world.put(valid);
    expect(summary(routeStatus(world)).ResolvedRefs).to.equal('True/ResolvedRefs');
    expect(world.remove(valid).deltas.get('shop/public')).to.eql(withdrawal);
    expect(summary(routeStatus(world)).ResolvedRefs).to.equal('False/FilterNotFound');
  });

  for (const [kind, ref] of [
    ['Secret', 'secretRef'],
    ['ConfigMap', 'configMapRef'],
  ]) {
    it(`wants its ${kind}, opens when that arrives, follows it, and lets it go`, () => {
      const world = shop(jwtFrom(ref));
      const name = `${kind}/shop/keys`;
      expect([...world.wanted]).to.eql([`${kind} shop/keys`]);
      expect(entryOf(world)).to.equal(undefined);

      world.put(keySet(kind, 'keys', hmacKeys('a')));
      expect(entryOf(world).jwt.jwks).to.eql({ secret: name });
      const { deltas, statuses } = world.put(keySet(kind, 'keys', hmacKeys('b')));
      expect([Object.keys(deltas.get('shop/public')), statuses]).to.eql([['secrets'], []]);
      expect(JSON.parse(world.config().secrets.get(name).reveal())).to.eql(hmacKeys('b'));
      expect(JSON.stringify([world.config().toSnapshot(), ...world.statuses])).not.to.include('bbbb');

      world.remove(jwtFrom(ref));
      expect([world.wanted.size, world.config().secrets.size]).to.eql([0, 0]);
    });

    it(`reads a ${kind} that was made from a file with a byte order mark and CRLF, and keeps the keys that verify`, () => {
      const keys = [{ kty: 'future' }, { ...jwkOf(ec.publicKey), use: 'enc' }, jwkOf(ec.publicKey)];
      const text = `\ufeff${JSON.stringify({ keys }, null, 2).replaceAll('\n', '\r\n')}\r\n`;
      const world = shop(jwtFrom(ref), keySet(kind, 'keys', text));
      expect(JSON.parse(world.config().secrets.get(`${kind}/shop/keys`).reveal())).to.eql({ keys: keys.slice(2) });
    });
  }

  for (const [what, content, advice] of [
    ['broken JSON', '{"keys": [{"kty": "oct", "k": hush}]}', 'no JSON Web Key Set'],
    ['UTF-16', Buffer.from(JSON.stringify(hmacKeys('a')), 'utf16le'), 'UTF-8'],
    ['a single key', { kty: 'oct', k: 'hush' }, '{"keys": [...]}'],
    ['a null key', { keys: [null] }, 'no JSON Web Key Set'],
    ['no key', { keys: [] }, 'can verify a token'],
    ['a short HMAC key', { keys: [{ kty: 'oct', k: 'hush' }] }, 'at least 32 bytes'],
    ['a short RSA key', { keys: [jwkOf(generateKeyPairSync('rsa', { modulusLength: 1024 }).publicKey)] }, '2048 bits'],
    ['too many keys', { keys: Array(257).fill(jwkOf(ec.publicKey)) }, 'more than 256 keys'],
    ['a huge RSA exponent', { keys: [{ kty: 'RSA', n: '_'.repeat(344), e: '_'.repeat(5000) }] }, 'can verify a token'],
    ['a key whose use is no text', { keys: [{ ...jwkOf(ec.publicKey), use: ['enc'] }] }, 'can verify a token'],
    ['a private key', { keys: [jwkOf(ec.privateKey)] }, 'only its public key'],
  ]) {
    it(`stays closed for a key set of ${what}, and says why in both statuses without quoting it`, () => {
      const world = shop(jwtFrom('secretRef'), keySet('Secret', 'keys', content));
      expect([entryOf(world), world.config().secrets.size]).to.eql([undefined, 0]);
      for (const status of [world.status('RouteFilter', 'f'), routeStatus(world)]) {
        expect(messageOf(status, 'ResolvedRefs')).to.include(advice).and.not.include('hush');
      }
    });
  }

  it('leaves out the members of a key that verifying does not read, however deep', () => {
    const deep = `"other":${'['.repeat(50_000)}${']'.repeat(50_000)},"kty"`;
    const text = JSON.stringify(hmacKeys('a')).replace('"kty"', deep);
    const world = shop(jwtFrom('secretRef'), keySet('Secret', 'keys', text));
    expect(JSON.parse(world.config().secrets.get('Secret/shop/keys').reveal())).to.eql(hmacKeys('a'));
  });

  for (const [value, closed] of [
    ['(?i)/admin(?!x).*', '.*'],
    ['/tools/(a|[|(]\\))(?!x)|/admin', '/tools/.*|/admin.*'],
    ['/admin|(?!x)', '.*'],
    [`/admin/${'.{1000}'.repeat(6)}`, '/admin/.*'],
  ]) {
    it(`closes all that the bad pattern ${value} of a guarded rule could have matched`, () => {
      const matches = [{ path: { type: 'RegularExpression', value } }];
      const world = shop(route('bad', { rules: [{ ...to('orders'), matches, filters: [extensionRef('f')] }] }));
      expect(world.config().routes.get('HTTPRoute/shop/bad').rules).to.eql([
        { matches: [{ path: { type: 'RegularExpression', value: closed } }], backends: [] },
      ]);
    });
  }

  it('opens when its auth service and the grant for it arrive, and closes when the grant goes', () => {
    const backendRef = { namespace: 'auth', name: 'login', port: 8080 };
    const world = shop(routeFilter('f', { externalAuth: { protocol: 'GRPC', backendRef } }));
    const permission = grant('auth/g', 'RouteFilter', { kind: 'Service' });
    const state = () => [
      summary(world.status('RouteFilter', 'f')).ResolvedRefs,
      !!entryOf(world),
      !!world.cluster('auth/login:8080'),
    ];
    expect(state()).to.eql(['False/RefNotPermitted', false, false]);
    world.put(permission);
    expect(state()).to.eql(['False/BackendNotFound', false, false]);
    world.put(service('auth/login'));
    expect(state()).to.eql(['True/ResolvedRefs', true, true]);
    world.remove(permission);
    expect(state()).to.eql(['False/RefNotPermitted', false, false]);
  });

  it('gives a filter and its keys only to the Gateways whose routes name it', () => {
    const open = route('open', { parentRefs: [{ name: 'other' }] });
    const world = shop(gateway('other'), open, jwtFrom('secretRef'), keySet('Secret', 'keys', hmacKeys('a')));
    const sizes = ({ routeFilters, secrets }) => [routeFilters.size, secrets.size];
    expect([sizes(world.config()), sizes(world.config('shop/other'))]).to.eql([
      [1, 1],
      [0, 0],
    ]);
  });
});
