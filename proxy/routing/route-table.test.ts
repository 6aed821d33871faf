import { expect } from 'chai';
import * as fc from 'fast-check';
import { describe, it } from 'mocha';
import { requestOf } from '../testing/replica.ts';
import { LISTENER, route, rule } from '../testing/snapshots.ts';
import { RouteTable } from './route-table.ts';

const exact = (name, value) => ({ type: 'Exact', name, value });
const pattern = (value) => ({ path: { type: 'RegularExpression', value } });

function tableOf(routes) {
  const table = new RouteTable();
  for (const [name, [match, options]] of Object.entries(routes))
    table.set(route(rule({}, match), { name, ...options }), [name]);
  return table;
}
const winner = (routes, request) => tableOf(routes).find(LISTENER, requestOf(request));

describe('RouteTable', () => {
  it('matches a prefix by whole segments, with or without its final slash', () => {
    for (const prefix of ['/api', '/api/']) {
      const found = ['/api', '/api/', '/api/v1?a', '/apiary', '/API', '/'].map((target) =>
        winner({ a: [{ prefix }] }, { target }),
      );
      expect(found).to.eql(['a', 'a', 'a', undefined, undefined, undefined]);
    }
  });

  it('gives gRPC calls to a GRPCRoute and the rest to an HTTPRoute at the same path, whichever is older', () => {
    const [older, newer] = [{ createdAt: '2020-01-01T00:00:00Z' }, { createdAt: '2021-01-01T00:00:00Z' }];
    const types = ['application/grpc', 'Application/GRPC+proto', 'application/grpc-web', 'application/json', undefined];
    for (const [first, second] of [
      [older, newer],
      [newer, older],
    ]) {
      const routes = { grpc: [{ grpc: true }, first], http: [{}, second] };
      const found = types.map((type) => winner(routes, { headers: type && { 'content-type': type } }));
      expect(found).to.eql(['grpc', 'grpc', 'grpc', 'http', 'http']);
    }
  });

  it("follows Gateway API's precedence, one criterion after another", () => {
    const headers = [exact('a', '1'), exact('b', '2')];
    const queryParams = [exact('q', 'x y')];
    const ranked = {
      exactHost: [{}, { hostnames: ['a.shop.example'] }],
      longWildcard: [{}, { hostnames: ['*.shop.example'] }],
      shortWildcard: [{}, { hostnames: ['*.example'] }],
      exactPath: [{ path: { type: 'Exact', value: '/a/b' } }],
      pattern: [pattern('/a/.')],
      longPrefix: [{ prefix: '/a' }],
      method: [{ method: 'GET' }],
      twoHeaders: [{ headers }],
      headerAndQuery: [{ headers: headers.slice(1), queryParams }],
      oneHeader: [{ headers: headers.slice(1) }],
      query: [{ queryParams }],
      zOldest: [{}, { createdAt: '2020-01-01T00:00:00Z' }],
      aNewer: [{}, { createdAt: '2021-01-01T00:00:00Z' }],
      bNewer: [{}, { createdAt: '2021-01-01T00:00:00Z' }],
      aNeverApplied: [{}],
    };
    const table = tableOf(Object.fromEntries(Object.entries(ranked).toReversed()));
    const request = requestOf({ host: 'A.Shop.example:8080', target: '/a/b?q=x+y&q=z', headers: { a: '1', b: '2' } });
    for (const name of Object.keys(ranked)) {
      expect(table.find(LISTENER, request)).to.equal(name);
      table.delete(`HTTPRoute/ns/${name}`);
    }
    expect(table.find(LISTENER, request)).to.equal(undefined);
  });

  it('takes the first of equal rules in a route', () => {
    const table = new RouteTable();
    table.set(route([rule({}), rule({})]), ['first', 'second']);
    expect(table.find(LISTENER, requestOf())).to.equal('first');
  });

  it('needs every part of a match', () => {
    const routes = { a: [{ method: 'POST', headers: [exact('x', 'é')], queryParams: [exact('q', '1')] }] };
    const good = { method: 'POST', headers: { x: Buffer.from('é').toString('latin1') }, target: '/?q=1' };
    expect(winner(routes, good)).to.equal('a');
    for (const bad of [{ method: 'GET' }, { headers: {} }, { target: '/?Q=1' }]) {
      expect(winner(routes, { ...good, ...bad })).to.equal(undefined);
    }
  });

  it('holds a regular expression to the whole value, and survives one that would backtrack for ever', () => {
    expect(winner({ a: [pattern('/a+')] }, { target: '/aab' })).to.equal(undefined);
    expect(winner({ a: [pattern('/(a+)+')] }, { target: `/${'a'.repeat(5000)}b` })).to.equal(undefined);
  });

  it("reads a header as characters for a regular expression, as the pattern's author does", () => {
    const routes = { a: [{ headers: [{ type: 'RegularExpression', name: 'city', value: 'Li[èé]ge.' }] }] };
    const headers = { city: Buffer.from('Liège…').toString('latin1') };
    expect(winner(routes, { headers })).to.equal('a');
  });

  it('agrees with a scan of all routes, after any edits', async () => {
    const path = fc.array(fc.constantFrom('a', 'b', 'ab'), { maxLength: 3 }).map((parts) => `/${parts.join('/')}`);
    const hostname = fc.constantFrom('*', '*.y', '*.x.y', 'x.y', 'w.x.y');
    const edit = fc.tuple(fc.constantFrom('p', 'q', 'r', 's', 't'), fc.option(fc.record({ prefix: path, hostname })));
    const holds = (edits, target, host) => {
      const table = new RouteTable();
      for (const [name, spec] of edits) {
        if (spec) table.set(route(rule({}, { prefix: spec.prefix }), { name, hostnames: [spec.hostname] }), [name]);
        else table.delete(`HTTPRoute/ns/${name}`);
      }
      const specificity = (name) => (name.startsWith('*') ? name.length : 99);
      const [expected] = [...new Map(edits)]
        .filter(
          ([, spec]) =>
            spec && (spec.hostname === host || (spec.hostname[0] === '*' && host.endsWith(spec.hostname.slice(1)))),
        )
        .filter(([, { prefix }]) => prefix === '/' || `${target}/`.startsWith(`${prefix}/`))
        .toSorted(
          ([m, a], [n, b]) =>
            specificity(b.hostname) - specificity(a.hostname) ||
            b.prefix.length - a.prefix.length ||
            m.localeCompare(n),
        );
      return table.find(LISTENER, requestOf({ target, host })) === expected?.[0];
    };
    const hosts = fc.constantFrom('y', 'x.y', 'w.x.y', 'v.w.x.y', 'wx.y');
    await fc.assert(fc.property(fc.array(edit), path, hosts, holds), { seed: 1, numRuns: 1000 });
  });
});
