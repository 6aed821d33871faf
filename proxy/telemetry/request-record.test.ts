import { connect } from 'node:http2';
import { expect } from 'chai';
import { afterEach, describe, it } from 'mocha';
import { until } from '../../platform/testing/until.ts';
import { startPod } from '../testing/backends.ts';
import { cluster, hashBy, route, rule } from '../testing/snapshots.ts';
import { onTeardown, teardown } from '../testing/teardown.ts';
import { startLogging } from './testing/logging.ts';

const start = (pod, policy) => startLogging([route(rule({ a: 1 })), cluster('a', [pod], policy)]);
const overviewOf = async ({ proxy }) => (await fetch(`http://127.0.0.1:${proxy.adminPort}/overview?open=ns/a`)).json();

describe("a request's record", () => {
  afterEach(teardown);

  it('does not blame the client for what the proxy cuts at the end of a drain', async () => {
    const pod = await startPod('a');
    const gateway = await start(pod);
    const session = connect(`http://127.0.0.1:${gateway.port}`).on('error', () => {});
    onTeardown(() => session.destroy());
    session.request({ ':path': '/hold' }).on('error', () => {});
    gateway.open('/hold').end();
    await until(() => pod.held.length === 2);
    const ends = (await gateway.lines()).map(({ status, cause, clientLeft }) => [status, cause, clientLeft]);
    expect(ends).to.eql([0, 1].map(() => [503, 'drain_timeout', undefined]));
  });

  it("does not take a backend's own 499 for a client that left", async () => {
    const gateway = await start(await startPod('a', (_request, response) => response.writeHead(499).end()));
    await gateway.send();
    expect((await overviewOf(gateway)).failures).to.eql([]);
  });

  it('counts a resend to the same pod as an attempt there', async () => {
    const pod = await startPod('a', (request, response) =>
      pod.seen.length === 2 ? request.socket.destroy() : response.end(),
    );
    const gateway = await start(pod, hashBy('SourceIP'));
    for (let n = 0; n < 2; n++) await gateway.send();
    expect(pod.seen).to.have.length(3);
    const [service] = (await overviewOf(gateway)).services;
    expect([service, service.ports[0].endpoints[0]].map(({ traffic }) => traffic.requests)).to.eql([2, 3]);
  });

  it('gives no time to connect if the last attempt had no connection', async () => {
    const pod = await startPod('a', () => pod.stop());
    const retry = { codes: [], attempts: 1, backoffMs: 1 };
    const gateway = await startLogging([route(rule({ a: 1 }, {}, { retry })), cluster('a', [pod])]);
    await gateway.send();
    const [line] = await gateway.lines();
    expect(line).to.include({ cause: 'unreachable', retries: 1 }).and.not.have.property('connectedMs');
  });
});
