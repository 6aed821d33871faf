import { expect } from 'chai';
import { describe, it } from 'mocha';
import { gatewayClass } from './testing/objects.ts';
import { messageOf, summary, World } from './testing/world.ts';

describe("a GatewayClass's SupportedVersion", () => {
  it('is false while any CRD is of another version or of none, and the class stays accepted', () => {
    const world = new World({ inCluster: true });
    const install = (key, bundleVersion) => world.apply([{ kind: 'Schema', key, value: { bundleVersion } }]);
    const status = () => world.status('GatewayClass', 'plimsoll');
    world.put(gatewayClass());
    install('Gateway', 'v1.7.1');
    expect(summary(status()).SupportedVersion).to.equal('True/SupportedVersion');
    for (const version of ['v1.2.1', 'v1.8.0', 'v1.60.0', undefined]) {
      install('TCPRoute', version);
      expect(summary(status())).to.eql({ Accepted: 'True/Accepted', SupportedVersion: 'False/UnsupportedVersion' });
      expect(messageOf(status(), 'SupportedVersion'))
        .to.include(`TCPRoute (${version ?? 'no bundle-version'}`)
        .and.include('supports Gateway API v1.6 and v1.7');
    }
    install('TCPRoute', 'v1.6.0');
    expect(summary(status()).SupportedVersion).to.equal('True/SupportedVersion');
  });

  it("comes with features by the names of the cluster's version", () => {
    const world = new World({ inCluster: true });
    world.put(gatewayClass());
    const renamedUnder = (bundleVersion) => {
      const value = { bundleVersion, hasRetry: true };
      world.apply(['GatewayClass', 'HTTPRoute'].map((key) => ({ kind: 'Schema', key, value })));
      const names = world.status('GatewayClass', 'plimsoll').supportedFeatures.map(({ name }) => name);
      return names.filter((name) => /Retry|Infrastructure/.test(name)).join(' ');
    };
    expect(['v1.6.3', 'v1.7.1'].map(renamedUnder)).to.eql([
      'GatewayInfrastructurePropagation HTTPRouteRetry HTTPRouteRetryBackendTimeout HTTPRouteRetryConnectionError',
      'GatewayInfrastructure HTTPRouteRetryCodes HTTPRouteRetryConnectionError',
    ]);
  });

  it('comes without supportedFeatures where the CRD would refuse our list', () => {
    const world = new World({ inCluster: true });
    world.put(gatewayClass());
    const fieldsUnder = (bundleVersion) => {
      world.apply([{ kind: 'Schema', key: 'GatewayClass', value: { bundleVersion } }]);
      return Object.keys(world.status('GatewayClass', 'plimsoll')).join();
    };
    expect(['v1.1.1', 'v1.10.0'].map(fieldsUnder)).to.eql(['conditions', 'conditions,supportedFeatures']);
  });
});
