import { Agent } from 'node:http';
import { expect } from 'chai';
import { afterEach, describe, it } from 'mocha';
import { until } from '../../platform/testing/until.ts';
import { scrape } from '../telemetry/testing/scrape.ts';
import { startPod } from '../testing/backends.ts';
import { startGateway } from '../testing/gateway.ts';
import { onTeardown, teardown } from '../testing/teardown.ts';
import { MAX_WAITING_SPANS } from './limits.ts';

const tracingTo = ({ endpoint: { address, port } }) => ({ endpoint: `http://${address}:${port}/otlp`, sampleRatio: 1 });
const dropped = async (gateway) =>
  (await scrape(gateway)).find(({ name }) => name === 'plimsoll_tracing_dropped_spans_total')?.value;

describe('the export of spans', () => {
  afterEach(teardown);

  it('has no metric while tracing is off', async () =>
    expect(await dropped(await startGateway([]))).to.equal(undefined));

  it('drops what a stuck collector leaves no room for, and gives up on it at shutdown', async () => {
    // A response that trickles never meets the exporter's own timeout.
    const collector = await startPod('collector', (_request, response) => {
      const trickle = setInterval(() => response.write('x'), 100);
      response.on('close', () => clearInterval(trickle));
    });
    const gateway = await startGateway([], { tracing: tracingTo(collector), workers: 2 });
    const agent = new Agent({ keepAlive: true, maxSockets: 8 });
    onTeardown(() => agent.destroy());
    const count = MAX_WAITING_SPANS + 100;
    const responses = await Promise.all(Array.from({ length: count }, () => gateway.send('/', { agent })));
    expect(responses.filter(({ status }) => status !== 404)).to.eql([]);
    expect(await dropped(gateway)).to.equal(100);
    expect((await until(() => collector.seen[0])).url).to.equal('/otlp/v1/traces');
    await gateway.drain();
    expect(gateway.logLines.at(-1)).to.include({ msg: 'spans were dropped', spans: count });
  });

  it('counts what the collector refuses, and logs when that begins and ends', async () => {
    let status = 400;
    const collector = await startPod('collector', (_request, response) => response.writeHead(status).end());
    const gateway = await startGateway([], { tracing: tracingTo(collector) });
    await gateway.send();
    const warning = await until(() => gateway.logLines.find(({ msg }) => msg === 'cannot send spans to the collector'));
    expect(warning.cause).to.equal('status 400');
    status = 200;
    await gateway.send();
    await until(() => gateway.logged.includes('the collector takes spans again'));
    expect(await dropped(gateway)).to.equal(1);
  });

  it('tries again after a lost connection', async () => {
    const collector = await startPod('collector', (request, response) =>
      collector.seen.length === 1 ? request.socket.destroy() : response.end(),
    );
    const gateway = await startGateway([], { tracing: tracingTo(collector) });
    await gateway.send();
    await until(() => collector.seen.length === 2);
    await gateway.drain();
    expect(gateway.logged).not.to.include('spans were dropped');
  });
});
