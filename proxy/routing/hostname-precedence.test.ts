import { expect } from 'chai';
import { describe, it } from 'mocha';
import { requestOf } from '../testing/replica.ts';
import { LISTENER, route, rule } from '../testing/snapshots.ts';
import { RouteTable } from './route-table.ts';
import { StreamTable } from './stream-table.ts';

const HOST = 'a.shop.example';
const RANKED = [HOST, '*.shop.example', '*.example', '*'];

/** The broader its hostname, the older a route is and the longer its path. */
const routes = RANKED.map((hostname, rank) => ({
  ...route(rule({}, { prefix: '/a'.repeat(rank) || '/' }), { name: hostname, createdAt: `${2030 - rank}` }),
  attachments: [{ listener: LISTENER, hostnames: [HOST], ...(hostname !== HOST && { routeHostnames: [hostname] }) }],
}));

describe("routes that a listener's hostname narrows to one host", () => {
  it('rank by their own hostnames for requests, before path and age', () => {
    const table = new RouteTable();
    routes.forEach((each, rank) => table.set(each, [RANKED[rank]]));
    const winners = routes.map(({ name }) => {
      const winner = table.find(LISTENER, requestOf({ host: HOST, target: '/a/a/a' }));
      table.delete(name);
      return winner;
    });
    expect(winners).to.eql(RANKED);
  });

  it('rank by their own hostnames for TLS connections, before age', () => {
    const table = new StreamTable();
    routes.forEach((each, rank) => table.add(each, RANKED[rank]));
    const winners = routes.map((each) => {
      const winner = table.find(LISTENER, HOST);
      table.delete(each);
      return winner;
    });
    expect(winners).to.eql(RANKED);
  });
});
