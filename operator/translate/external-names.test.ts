import { expect } from 'chai';
import { describe, it } from 'mocha';
import { isAllowedName } from '../../platform/external-names.ts';
import {
  gateway,
  gatewayClass,
  http,
  pod,
  policy,
  route,
  routeOf,
  service,
  slice,
  tlsPolicy,
  to,
} from './testing/objects.ts';
import { messageOf, summary, World } from './testing/world.ts';

const external = (externalName, spec) => service('orders', { type: 'ExternalName', externalName, ...spec });
const names = (key, ...endpoints) => slice(key, 'orders', endpoints, { addressType: 'FQDN' });
const name = (address, conditions) => ({ addresses: [address], conditions });
const statusOf = (world) => world.status('HTTPRoute', 'r').parents[0];

function allowing(externalNames, ...objects) {
  const world = new World({ externalNames });
  world.put(gatewayClass(), gateway(), route('r'), ...objects);
  return world;
}

describe('the patterns of external_names', () => {
  for (const [pattern, allowed, refused] of [
    ['API.example.com.', ['api.example.com', 'api.EXAMPLE.com.'], ['a.api.example.com', 'api.example.com..']],
    ['*.example.com', ['a.example.com', 'a.b.example.com.'], ['example.com', 'badexample.com', '.example.com']],
    ['*.example.com', [], ['a.example.com.evil.test', 'evil.test\0.example.com', 'evil.test/.example.com']],
    ['*.2.1', [], ['192.0.2.1']],
    ['192.0.2.1', ['192.0.2.1'], ['192.0.2.10']],
    ['*', ['a', '192.0.2.1', '2001:db8::1'], ['', 'https://a.test', 'a.test:443', `${'a'.repeat(64)}.test`]],
  ]) {
    it(`take ${pattern} for ${allowed.join(', ') || 'no look-alike'}`, () => {
      expect([allowed, refused].flat().filter((one) => isAllowedName([pattern], one))).to.eql(allowed);
    });
  }
});

describe('an ExternalName Service', () => {
  it('is refused by default, with the way to allow it', () => {
    const world = allowing([], external('api.example.com'));
    expect(summary(statusOf(world)).ResolvedRefs).to.equal('False/InvalidKind');
    expect(messageOf(statusOf(world), 'ResolvedRefs')).to.match(/api\.example\.com.*dataplane\.config\.external_names/);
    expect(world.cluster()).to.equal(undefined);
  });

  it('gives its name, port and policy to a cluster, until it points to a name that is not allowed', () => {
    const stray = slice('s', 'orders', [pod('p', '10.0.0.1')]);
    const world = allowing(['*.example.com'], external('API.example.com.'), stray, policy('lb', ['orders']));
    const externalNames = [{ name: 'api.example.com', port: 8080 }];
    expect(world.cluster()).to.deep.include({ endpoints: [], externalNames, policy: 'shop/lb' });
    world.put(external('a.example.com', { ports: [{ port: 8080, targetPort: 9000 }] }));
    expect(world.cluster().externalNames).to.eql([{ name: 'a.example.com', port: 9000 }]);
    world.put(external('a.example.com', { ports: [{ port: 80 }] }));
    expect(summary(statusOf(world)).ResolvedRefs).to.equal('False/BackendNotFound');
    world.put(external('a.example.org'));
    expect(world.cluster()).to.equal(undefined);
  });

  it('has every TCP and UDP port if it lists none', () => {
    const listeners = [http(), { name: 'udp', protocol: 'UDP', port: 53 }];
    const world = allowing(
      ['*'],
      external('a.test', { ports: undefined }),
      gateway('public', listeners),
      routeOf('UDPRoute', 'u'),
    );
    for (const cluster of ['shop/orders:8080', 'shop/orders:8080/UDP'])
      expect(world.cluster(cluster).externalNames).to.eql([{ name: 'a.test', port: 8080 }]);
  });

  it('gets a note on port 443 until it has a BackendTLSPolicy', () => {
    const world = allowing(
      ['*'],
      external('a.test', { ports: [] }),
      route('r', { rules: [to('orders', { port: 443 })] }),
    );
    expect(messageOf(statusOf(world), 'plimsoll.dev/HasNotes')).to.include('unencrypted traffic on port 443');
    world.put(tlsPolicy('tls', { name: 'orders' }, { wellKnownCACertificates: 'System' }));
    expect(summary(statusOf(world))).to.have.keys('Accepted', 'ResolvedRefs');
    expect(world.cluster('shop/orders:443').tls).to.eql({ hostname: 'a.com' });
  });
});

describe('an FQDN slice', () => {
  it('gives its names by their conditions, each once', () => {
    const [unready, terminating] = [name('c.test', { ready: false }), name('d.test', { terminating: true })];
    const slices = [names('x', name('B.test.'), unready, terminating), names('y', name('b.test'), name('a.test'))];
    expect(allowing(['*.test'], service('orders'), ...slices).cluster().externalNames).to.eql([
      { name: 'a.test', port: 3000 },
      { name: 'b.test', port: 3000 },
      { name: 'd.test', port: 3000, draining: true },
    ]);
  });

  it('with a name that is not allowed refuses the reference, or is noted if the Service has other endpoints', () => {
    const world = allowing(['a.test'], service('orders'), names('x', name('b.test')));
    expect(messageOf(statusOf(world), 'ResolvedRefs')).to.match(/lists b\.test.*external_names/);
    world.put(names('x', name('b.test'), name('a.test')));
    expect(messageOf(statusOf(world), 'plimsoll.dev/HasNotes')).to.match(/lists b\.test.*external_names/);
    expect(world.cluster().externalNames).to.eql([{ name: 'a.test', port: 3000 }]);
    world.put(names('x', name('a.test')));
    expect(summary(statusOf(world))).to.eql({ Accepted: 'True/Accepted', ResolvedRefs: 'True/ResolvedRefs' });
  });
});
