import { expect } from 'chai';
import { describe, it } from 'mocha';
import { caConfigMap, gateway, keyPair, route, service, tlsPolicy } from './testing/objects.ts';
import { summary, worldOf } from './testing/world.ts';

const ancestorsOf = (world, key) => world.status('BackendTLSPolicy', key).ancestors;

describe('translating BackendTLSPolicies', () => {
  it('sends nothing to the Service until its CA is there', async () => {
    const world = worldOf(gateway(), route('r'), service('orders'), tlsPolicy('p', { name: 'orders' }));
    expect([...world.wanted]).to.eql(['ConfigMap shop/ca']);
    expect(world.config().routes.get('HTTPRoute/shop/r').rules[0].backends[0]).to.have.keys('weight', 'problem');
    expect(ancestorsOf(world, 'p').map(summary)).to.eql([
      { Accepted: 'False/NoValidCACertificate', ResolvedRefs: 'False/InvalidCACertificateRef' },
    ]);
    const { cert } = await keyPair();
    world.put(caConfigMap('ca', cert));
    expect(world.cluster().tls.caCertificates.trim()).to.equal(cert.trim());
  });
});
