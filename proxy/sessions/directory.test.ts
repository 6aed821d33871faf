import { expect } from 'chai';
import { describe, it } from 'mocha';
import { Jar, times } from '../testing/jar.ts';
import { Replica } from '../testing/replica.ts';
import { cluster, pods, route, rule, sticky } from '../testing/snapshots.ts';

/** One policy's targets in order, each under its own path. */
const targets = (names, hostnames = {}) =>
  names.flatMap((name, index) => [
    route(rule({ [name]: 1 }, { prefix: `/${name}` }), { name, hostnames: hostnames[name] }),
    cluster(name, pods(name, 5), sticky({ sessionName: 'shop', idleTimeout: '10s' }), { rank: `${index}` }),
  ]);
const nameGiven = (replica, service, host) => replica.send({ target: `/${service}`, host }).cookies[0].split('=')[0];

describe('Services that share a sessionName', () => {
  it('leave it to the first, and add a stable suffix for the others', () => {
    const replica = new Replica(targets(['b', 'a']));
    expect([nameGiven(replica, 'b'), nameGiven(replica, 'a')]).to.eql(['shop', 'shop-09ac74bb']);
  });

  it('all keep it under hostnames that they do not share', () => {
    const replica = new Replica(targets(['a', 'b'], { a: ['*.a.example'], b: ['b.example', 'www.a.example'] }));
    expect(nameGiven(replica, 'b', 'b.example')).to.equal('shop');
    expect(nameGiven(replica, 'b', 'www.a.example')).to.match(/^shop-/);
  });

  it('do not count a Service as its own rival when its pods change during a request', () => {
    const [replica, jar] = [new Replica(targets(['a'])), new Jar()];
    replica.send({ jar, target: '/a' });
    replica.now += 4000;
    const [routed, service] = targets(['a']);
    const meanwhile = () => replica.load([routed, { ...service, endpoints: pods('a', 6) }]);
    expect(replica.send({ jar, target: '/a', meanwhile }).cookies).to.have.length(1);
    expect([...jar.cookies.keys()]).to.eql(['shop']);
  });

  it('lose no session as targets are added, reordered and removed, through re-issues', () => {
    const [replica, jar, homes] = [new Replica([]), new Jar(), {}];
    for (const order of [['b'], ['a', 'b'], ['b', 'a'], ['c', 'a', 'b'], ['a', 'b'], ['b']]) {
      replica.load(targets(order));
      times(4, () => {
        replica.now += 4000;
        for (const name of order) {
          const { pod } = replica.send({ jar, target: `/${name}` });
          expect(pod, order.join()).to.equal((homes[name] ??= pod));
        }
      });
    }
  });
});
