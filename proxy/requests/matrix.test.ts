import { expect } from 'chai';
import { after, afterEach, before, beforeEach, describe, it } from 'mocha';
import { freePort } from '../../platform/testing/free-port.ts';
import { until } from '../../platform/testing/until.ts';
import { startGateway } from '../testing/gateway.ts';
import { Jar, countEach, times } from '../testing/jar.ts';
import { PROTOCOLS } from '../testing/protocols.ts';
import { Replica } from '../testing/replica.ts';
import { cluster, hashBy, limit, route, rule, sticky, strategy } from '../testing/snapshots.ts';
import { certificateFor, udpClient } from '../testing/streams.ts';
import { teardown } from '../testing/teardown.ts';

describe('one policy on every kind of route', () => {
  let gateway, certificate;
  let serial = 0;
  before(async () => ([gateway, certificate] = await Promise.all([startGateway(), certificateFor('shop.example')])));
  after(teardown);

  for (const [kind, protocol] of Object.entries(PROTOCOLS)) {
    describe(kind, () => {
      const { listener, keyOf = (index) => `tenant-${index}.example` } = protocol;
      const isHttp = listener.protocol === 'HTTP';
      const open = [];
      // Each test has Services of its own, so that turns and counts start afresh.
      let port, pods, a, b;
      before(async () => {
        port = await freePort();
        pods = await Promise.all(times(3, (index) => protocol.startPod(`pod-${index}`, certificate)));
      });
      beforeEach(() => ([a, b] = [`a${++serial}`, `b${serial}`]));
      const closeAll = () => open.splice(0).forEach((outcome) => outcome.close());
      afterEach(closeAll);

      function load(weights, ...clusters) {
        const { matches, backends } = rule(weights);
        const spec = {
          matches: isHttp ? matches : [],
          backends: backends.map((ref) => ({ ...ref, http2: protocol.http2 })),
        };
        const entries = [{ name: kind, port, ...listener }, route(spec, { listener: kind }), ...clusters];
        return gateway.load(entries, { certificate: certificate.secret });
      }
      const serve = (policy, endpoints = pods) => load({ [a]: 1 }, cluster(a, endpoints, policy));

      /** The call stays open. */
      async function call({ key = keyOf(0), jar } = {}) {
        const outcome = await protocol.call(port, { key, headers: jar?.headers });
        jar?.store(outcome.cookies);
        open.push(outcome);
        return outcome;
      }

      async function podsOf(count, optionsOf = () => ({})) {
        const reached = [];
        for (let index = 0; index < count; index++) reached.push((await call(optionsOf(index))).pod);
        return reached;
      }

      it('splits by weight, and gives nothing to weight 0', async () => {
        const clusters = [a, b, 'idle'].map((service, index) => cluster(service, [pods[index]]));
        await load({ [a]: 30, [b]: 70, idle: 0 }, ...clusters);
        expect(countEach(await podsOf(10))).to.eql({ 'pod-0': 3, 'pod-1': 7 });
      });

      it('RoundRobin takes turns', async () => {
        await serve(strategy('RoundRobin'));
        expect(await podsOf(6)).to.eql(times(6, (index) => `pod-${index % 3}`));
      });

      it('Random reaches every pod, but not in turn', async () => {
        await serve(strategy('Random'), pods.slice(0, 2));
        const reached = await podsOf(32);
        expect(countEach(reached)).to.have.keys('pod-0', 'pod-1');
        expect(reached.some((pod, index) => pod === reached[index + 1])).to.equal(true);
      });

      it('LeastRequest fills the emptier pod first', async () => {
        await serve(strategy('LeastRequest'), pods.slice(0, 1));
        await podsOf(3);
        await serve(strategy('LeastRequest'), pods.slice(0, 2));
        expect(await podsOf(3)).to.eql(['pod-1', 'pod-1', 'pod-1']);
        expect(await podsOf(2)).to.have.members(['pod-0', 'pod-1']);
      });

      it("ConsistentHash follows the ring's mapping", async () => {
        await serve(hashBy(protocol.keyType, 'x-key'));
        const ring = new Replica([route(rule({ a: 1 })), cluster('a', pods, hashBy('Header', 'x-key'))]);
        const owners = times(12, (index) => ring.send({ headers: { 'x-key': keyOf(index) } }).pod);
        expect(new Set(owners).size).to.be.above(1);
        expect(await podsOf(12, (index) => ({ key: keyOf(index) }))).to.eql(owners);
      });

      it('the breaker refuses at its limit, and lets in again', async () => {
        await serve(limit(2), pods.slice(0, 1));
        expect(await podsOf(2)).to.eql(['pod-0', 'pod-0']);
        if (listener.protocol === 'UDP') {
          // A refusal is silence, and a flow cannot hang up: it ends with its endpoint.
          (await udpClient(port)).tell('surplus');
          await open[0].client.ask();
          expect(pods[0].seen).not.to.include('surplus');
        } else {
          expect(await call()).to.include({ pod: undefined, refusal: protocol.refusal });
        }
        expect(await gateway.inFlight(a)).to.equal(2);
        closeAll();
        await serve(limit(2), pods.slice(1, 2));
        await until(async () => (await gateway.inFlight(a)) === 0);
        expect(await podsOf(2)).to.eql(['pod-1', 'pod-1']);
      });

      if (!isHttp) return;

      it('a session stays with its pod, and moves once when that goes', async () => {
        await serve(sticky());
        const jar = new Jar();
        expect(countEach(await podsOf(4, () => ({ jar })))).to.eql({ 'pod-0': 4 });
        await serve(sticky(), pods.slice(1));
        const moved = await podsOf(4, () => ({ jar }));
        expect(moved[0]).to.be.oneOf(['pod-1', 'pod-2']);
        expect(countEach(moved)).to.eql({ [moved[0]]: 4 });
      });
    });
  }
});
