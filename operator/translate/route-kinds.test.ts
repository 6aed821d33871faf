import { expect } from 'chai';
import { describe, it } from 'mocha';
import { RE2JS } from 're2js';
import { gateway, routeOf, service, slice, pod, to } from './testing/objects.ts';
import { summary, worldOf } from './testing/world.ts';

describe('translating GRPCRoutes', () => {
  const ruleFor = (method) => {
    const rules = [{ matches: [{ method }], ...to('orders') }];
    return worldOf(gateway(), service('orders'), routeOf('GRPCRoute', 'r', { rules }))
      .config()
      .routes.get('GRPCRoute/shop/r').rules[0];
  };

  it('matches methods as paths, and speaks HTTP/2 to backends', () => {
    const methods = [{ service: 'a.B', method: 'C' }, { service: '.a.B' }, { method: 'C' }, undefined];
    expect(methods.map((method) => ruleFor(method).matches[0])).to.eql(
      [
        { path: { type: 'Exact', value: '/a.B/C' } },
        { path: { type: 'PathPrefix', value: '/a.B' } },
        { path: { type: 'PathPrefix', value: '/' }, pathPattern: '/[^/]+/C' },
        { path: { type: 'PathPrefix', value: '/' } },
      ].map((match) => ({ ...match, grpc: true })),
    );
    expect(ruleFor(undefined).backends).to.eql([{ cluster: 'shop/orders:8080', http2: true, weight: 1 }]);
  });

  it('accepts one beside an HTTPRoute of the same hostname', () => {
    const spec = { hostnames: ['shop.example'], rules: [to('orders')] };
    const kinds = ['HTTPRoute', 'GRPCRoute'];
    const world = worldOf(gateway(), service('orders'), ...kinds.map((kind) => routeOf(kind, 'r', spec)));
    for (const kind of kinds) expect(summary(world.status(kind, 'r').parents[0]).Accepted).to.equal('True/Accepted');
    expect(world.config().routes.size).to.equal(2);
  });

  it('keeps each pattern, anchors and alternatives included, to its own segment', () => {
    const [{ pathPattern }] = ruleFor({ type: 'RegularExpression', service: '^a$|^b$', method: '^Get[^x]*$' }).matches;
    const paths = ['/a/Get', '/b/GetAll', '/c/Get', '/a/Put', '/a'];
    expect(paths.filter((path) => RE2JS.matches(pathPattern, path))).to.eql(['/a/Get', '/b/GetAll']);
  });
});

describe('translating stream routes', () => {
  const ports = (tcp, udp) => [
    { name: 'tcp', protocol: 'TCP', port: tcp },
    { name: 'udp', protocol: 'UDP', port: udp },
  ];
  const rules = [to('dns', { port: 53 })];

  it('keeps the TCP and UDP ports of one number apart, from the Service to the pods', () => {
    const world = worldOf(
      gateway('public', ports(53, 53)),
      service('dns', { ports: ports(53, 53) }),
      slice('s', 'dns', [pod('a', '10.0.0.1')], { ports: ports(1053, 2053) }),
      routeOf('TCPRoute', 'r', { rules }),
      routeOf('UDPRoute', 'r', { rules }),
    );
    const reached = [...world.config().routes.values()].map(({ attachments, rules: [{ matches, backends }] }) => [
      attachments.map(({ listener }) => listener),
      matches,
      world.cluster(backends[0].cluster).endpoints[0].port,
    ]);
    expect(reached).to.eql([
      [['shop/public/tcp'], [], 1053],
      [['shop/public/udp'], [], 2053],
    ]);
    expect(world.plans.get('shop/public').ports).to.eql(['TCP', 'UDP'].map((protocol) => ({ port: 53, protocol })));
  });

  it('serves the first of several rules, and says so', () => {
    const world = worldOf(gateway('public', ports(53, 53)), routeOf('TCPRoute', 'r', { rules: [...rules, ...rules] }));
    expect(world.config().routes.get('TCPRoute/shop/r').rules).to.have.length(1);
    expect(summary(world.status('TCPRoute', 'r').parents[0]).PartiallyInvalid).to.equal('True/UnsupportedValue');
  });
});
