import { expect } from 'chai';
import { describe, it } from 'mocha';
import { authority, gateway, keyPair, route, routeOf, service, tlsPolicy } from './testing/objects.ts';
import { summary, worldOf } from './testing/world.ts';

const ancestorsOf = (world, key) => world.status('BackendTLSPolicy', key).ancestors;
const system = (hostname, fields = {}) => ({ wellKnownCACertificates: 'System', hostname, ...fields });

describe('translating BackendTLSPolicies', () => {
  it('sends nothing to the Service until its CA is there', async () => {
    const world = worldOf(gateway(), route('r'), service('orders'), tlsPolicy('p', { name: 'orders' }));
    expect([...world.wanted]).to.eql(['ConfigMap shop/ca']);
    expect(world.config().routes.get('HTTPRoute/shop/r').rules[0].backends).to.eql([{ weight: 1 }]);
    expect(ancestorsOf(world, 'p').map(summary)).to.eql([
      { Accepted: 'False/NoValidCACertificate', ResolvedRefs: 'False/InvalidCACertificateRef' },
    ]);
    const { cert } = await keyPair();
    world.put(authority('ca', cert));
    expect(world.cluster().tls.caCertificates.trim()).to.equal(cert.trim());
  });

  it("prefers a port's policy to the Service's, and the first of two rivals", () => {
    const subjectAltNames = [{ type: 'URI', uri: 'spiffe://a/b' }];
    const port = { name: 'orders', sectionName: 'http' };
    const world = worldOf(gateway(), route('r'), service('orders'));
    world.put(
      tlsPolicy('a', { name: 'orders' }, system('a')),
      tlsPolicy('b', port, system('b', { subjectAltNames })),
      tlsPolicy('c', port, system('c')),
      tlsPolicy('d', { ...port, sectionName: 'typo' }, system('d')),
    );
    expect(world.cluster().tls).to.eql({ hostname: 'b', subjectAltNames: [{ type: 'URI', value: 'spiffe://a/b' }] });
    expect(['a', 'b', 'c', 'd'].map((key) => summary(ancestorsOf(world, key)[0]).Accepted)).to.eql([
      'True/Accepted',
      'True/Accepted',
      'False/Conflicted',
      'False/TargetNotFound',
    ]);
  });

  it('leaves a TCP route alone, and does not count its Gateway as an ancestor', () => {
    const listeners = [{ name: 'tcp', protocol: 'TCP', port: 1 }];
    const world = worldOf(
      gateway('public', listeners),
      routeOf('TCPRoute', 'r'),
      service('orders'),
      tlsPolicy('p', { name: 'orders' }),
    );
    expect(world.config().backendClusters).to.have.all.keys('shop/orders:8080');
    expect(ancestorsOf(world, 'p')).to.eql([]);
  });
});
