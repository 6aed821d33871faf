import { Agent } from 'node:http';
import { expect } from 'chai';
import { afterEach, describe, it } from 'mocha';
import { until } from '../../platform/testing/until.ts';
import { scrape } from '../telemetry/testing/scrape.ts';
import { startPod } from '../testing/backends.ts';
import { startGateway } from '../testing/gateway.ts';
import { onTeardown, teardown } from '../testing/teardown.ts';
import { MAX_WAITING_SPANS } from './limits.ts';
import { SpanExport } from './span-export.ts';

const tracingTo = ({ endpoint: { address, port } }) => ({ endpoint: `http://${address}:${port}/otlp`, sampleRatio: 1 });
const dropped = async (gateway) =>
  (await scrape(gateway)).find(({ name }) => name === 'plimsoll_tracing_dropped_spans_total')?.value;

/** Such a response never meets the exporter's own timeout. */
function trickle(_request, response) {
  const timer = setInterval(() => response.write('x'), 50);
  response.on('close', () => clearInterval(timer));
}

describe('the export of spans', () => {
  afterEach(teardown);

  it('has no metric while tracing is off', async () =>
    expect(await dropped(await startGateway([]))).to.equal(undefined));

  it('drops what a stuck collector leaves no room for, and gives up on it at shutdown', async () => {
    const collector = await startPod('collector', trickle);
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

  it('counts the spans that the collector rejects with status 200', async () => {
    // ExportTraceServiceResponse { partial_success: { rejected_spans: 1, error_message: 'too old' } }
    const partial = Buffer.from('\x0a\x0b\x08\x01\x12\x07too old');
    const collector = await startPod('collector', (_request, response) => response.end(partial));
    const gateway = await startGateway([], { tracing: tracingTo(collector) });
    await Promise.all([gateway.send(), gateway.send()]);
    await gateway.drain();
    expect(gateway.logLines.find(({ cause }) => cause)?.cause).to.equal('it rejected some: too old');
    expect(gateway.logLines.at(-1)).to.include({ msg: 'spans were dropped', spans: collector.seen.length });
  });

  it("warns of an export that outlasts the exporter's own timeout, and ends it", async () => {
    const collector = await startPod('collector', trickle);
    const warnings = [];
    const log = { warn: (fields) => warnings.push(fields), info() {} };
    const spans = new SpanExport(tracingTo(collector).endpoint, log, 500);
    onTeardown(() => spans.close());
    spans.backlog.add(1);
    spans.write(JSON.stringify({ traceId: '1'.repeat(32), spanId: '1'.repeat(16), method: 'GET', attempts: [] }));
    expect((await until(() => warnings[0])).cause).to.equal('no answer within 500 ms');
    await until(() => spans.backlog.waiting === 0);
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
