import { expect } from 'chai';
import { afterEach, describe, it } from 'mocha';
import { until } from '../../platform/testing/until.ts';
import { startPod } from '../testing/backends.ts';
import { startGateway } from '../testing/gateway.ts';
import { cluster, named, route, routeFilter, rule } from '../testing/snapshots.ts';
import { teardown } from '../testing/teardown.ts';

const TRACE = '4bf92f3577b34da6a3ce929d0e0e4736';
const PARENT = '00f067aa0ba902b7';
const given = (flags, version = '00') => `${version}-${TRACE}-${PARENT}-${flags}`;

/** `forward` resolves to the trace headers that the pod gets. Only 127.0.0.2 is trusted. */
async function start(sampleRatio, filters, ...more) {
  const [pod, sink] = [await startPod('a'), await startPod('collector', (_request, response) => response.end())];
  const tracing = { endpoint: `http://${sink.endpoint.address}:${sink.endpoint.port}`, sampleRatio };
  const settings = { tracing: sampleRatio === undefined ? undefined : tracing, trustedProxies: ['127.0.0.2/32'] };
  const gateway = await startGateway([route(rule({ a: 1 }, {}, { filters })), cluster('a', [pod]), ...more], settings);
  return async (headers, { trusted = false } = {}) => {
    await gateway.send('/', { headers, localAddress: trusted ? '127.0.0.2' : '127.0.0.1' });
    const { traceparent, tracestate } = pod.seen.at(-1).headers;
    const [, traceId, parentId, flags] = /^00-([\da-f]{32})-([\da-f]{16})-(0\d)$/.exec(traceparent) ?? [];
    return { traceparent, traceId, parentId, flags, tracestate };
  };
}

describe('trace headers', () => {
  afterEach(teardown);

  it('pass untouched while tracing is off', async () => {
    const forward = await start(undefined);
    const headers = { traceparent: 'nonsense', tracestate: 'a=1' };
    expect(await forward(headers)).to.include(headers);
    expect((await forward({})).traceparent).to.equal(undefined);
  });

  for (const [ratio, flags] of [
    [0, '00'],
    [1, '01'],
  ]) {
    it(`continue or restart a trace at a ratio of ${ratio}, and only a trusted proxy's decision stands`, async () => {
      const forward = await start(ratio);
      for (const theirs of ['00', '01']) {
        const headers = { traceparent: given(theirs), tracestate: ['a=1, b=2', 'c=3'] };
        for (const trusted of [false, true]) {
          const sent = await forward(headers, { trusted });
          expect(sent).to.include({ traceId: TRACE, flags: trusted ? theirs : flags, tracestate: 'a=1, b=2, c=3' });
          expect(sent.parentId).not.to.equal(PARENT);
        }
      }
      const later = await forward({ traceparent: `${given('ff', 'cc')}-more` }, { trusted: true });
      expect(later).to.include({ traceId: TRACE, flags: '03' });

      const twice = [`${given('01', 'cc')}-more`, given('01')];
      for (const traceparent of [[], '', given('01', 'ff'), given('01').toUpperCase(), `${given('01')}-x`, twice]) {
        const sent = await forward({ traceparent, tracestate: 'a=1' }, { trusted: true });
        expect(sent).to.include({ flags, tracestate: undefined });
        expect(sent.traceId).not.to.equal(TRACE);
      }
    });
  }

  it("give a client the ratio's chance, whatever its trace id", async () => {
    const forward = await start(0.5);
    for (const traceId of [`${'0'.repeat(31)}1`, 'f'.repeat(32)]) {
      let sampled = 0;
      for (let n = 0; n < 100; n++)
        sampled += Number((await forward({ traceparent: `00-${traceId}-${PARENT}-01` })).flags);
      expect(sampled).to.be.within(20, 80);
    }
  });

  it("give an auth service and a mirror the proxy's decision, not the client's", async () => {
    const [auth, mirror] = [await startPod('auth'), await startPod('mirror')];
    const externalAuth = { protocol: 'HTTP', cluster: 'ns/auth:80', allowedHeaders: ['traceparent'] };
    const filters = [named('auth'), { type: 'RequestMirror', cluster: 'ns/mirror:80', fraction: 1 }];
    const more = [routeFilter('auth', { externalAuth }), cluster('auth', [auth]), cluster('mirror', [mirror])];
    const sent = await (await start(0, filters, ...more))({ traceparent: given('01') });
    await until(() => mirror.seen[0]);
    expect(sent.flags).to.equal('00');
    for (const { seen } of [auth, mirror]) expect(seen[0].headers.traceparent).to.equal(sent.traceparent);
  });

  it('stay away from a backend if a filter removes them', async () => {
    const forward = await start(1, [{ type: 'RequestHeaderModifier', set: [], add: [], remove: ['traceparent'] }]);
    expect((await forward({ traceparent: given('01') })).traceparent).to.equal(undefined);
  });
});
