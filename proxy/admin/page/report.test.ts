import { once } from 'node:events';
import { connect } from 'node:net';
import { expect } from 'chai';
import { afterEach, describe, it } from 'mocha';
import { freePort } from '../../../platform/testing/free-port.ts';
import { until } from '../../../platform/testing/until.ts';
import { startPod, startPods } from '../../testing/backends.ts';
import { startGateway } from '../../testing/gateway.ts';
import { cluster, limit, route, rule, sticky } from '../../testing/snapshots.ts';
import { teardown } from '../../testing/teardown.ts';

const ask = ({ proxy }, path) => fetch(`http://127.0.0.1:${proxy.adminPort}${path}`);
const overviewOf = async (gateway) => (await ask(gateway, '/overview')).json();
const errorsOf = (traffic) => (traffic?.errors ?? []).map(({ status, cause, count }) => `${count} ${status} ${cause}`);

describe("a replica's report", () => {
  afterEach(teardown);

  it('counts what all workers send to each pod, and for the Service what the breaker refuses', async () => {
    const backends = await startPods('a', 2);
    const entries = [route(rule({ a: 1 })), cluster('a', backends, { ...sticky(), ...limit(2) })];
    const gateway = await startGateway(entries, { workers: 2 });
    for (let sent = 0; sent < 10; sent++) await gateway.send();
    const served = backends.map(({ seen }) => seen.length);
    await until(async () => (await gateway.inFlight('a')) === 0);
    for (let held = 0; held < 2; held++) gateway.open('/hold').end();
    await until(() => backends.flatMap(({ held }) => held).length === 2);
    expect((await gateway.send()).status).to.equal(503);

    const [service] = (await overviewOf(gateway)).services;
    const { endpoints } = service.ports[0];
    expect(service).to.deep.include({
      name: 'ns/a',
      policy: 'ns/a',
      features: ['RoundRobin', 'Sticky by cookie'],
      warnings: ['Breaker full'],
      breaker: { inFlight: 2, limit: 2 },
    });
    expect([service.traffic.requests, ...errorsOf(service.traffic)]).to.eql([11, '1 503 breaker_open']);
    expect(endpoints.map(({ traffic }) => traffic?.requests ?? 0)).to.eql(served);
    expect(endpoints.flatMap(({ traffic }) => errorsOf(traffic))).to.eql([]);
    expect(endpoints.map(({ inFlight = 0 }) => inFlight)).to.eql(backends.map(({ held }) => held.length));
    for (const path of ['/overview?page=-1', '/overview?window=x', '/overview?window=301']) {
      expect((await ask(gateway, path)).status).to.equal(400);
    }
  });

  it('gives a refused request no latency', async () => {
    const gateway = await startGateway([route(rule({ a: 1 })), cluster('a', [])]);
    await gateway.send();
    const { traffic } = await overviewOf(gateway);
    expect([traffic.requests, traffic.p50Ms]).to.eql([1, undefined]);
  });

  it('blames a retried failure on its pod alone', async () => {
    const backends = [await startPod('bad', (_, response) => response.writeHead(500).end()), await startPod('good')];
    const retry = { attempts: 1, codes: [500], backoffMs: 0 };
    const gateway = await startGateway([route(rule({ a: 1 }, {}, { retry })), cluster('a', backends)]);
    for (let sent = 0; sent < 4; sent++) expect((await gateway.send()).status).to.equal(200);
    const { traffic, failures, services } = await overviewOf(gateway);
    expect([traffic.requests, errorsOf(traffic), failures]).to.eql([4, [], []]);
    const [bad, good] = services[0].ports[0].endpoints.map((endpoint) => endpoint.traffic);
    expect([errorsOf(bad), good.requests]).to.eql([[`${backends[0].seen.length} 0 retried`], 4]);
  });

  it('has timeouts, clients that left, malformed requests and refused streams', async () => {
    const [pod, port] = [await startPod('a'), await freePort()];
    const gateway = await startGateway([
      route([rule({ a: 1 }), rule({ a: 1 }, { prefix: '/brief' }, { timeouts: { requestMs: 20 } })]),
      { name: 'ns/gateway/tcp', port, protocol: 'TCP' },
      { ...route({ ...rule({ b: 1 }), matches: [] }, { listener: 'ns/gateway/tcp' }), name: 'TCPRoute/ns/raw' },
      cluster('a', [pod]),
      cluster('b', []),
    ]);
    const leaving = gateway.open('/hold').end();
    await until(() => pod.held.length === 1);
    leaving.socket.resetAndDestroy();
    await until(() => pod.held.length === 0);
    await gateway.send('/brief/hold');
    await once(connect(gateway.port, '127.0.0.1').end('nonsense\r\n\r\n').resume(), 'close');
    await new Promise((resolve) => connect(port, '127.0.0.1').on('error', resolve).on('close', resolve).resume());
    const { traffic, failures } = await overviewOf(gateway);
    expect(traffic.requests).to.equal(4);
    expect(failures.map(({ status, cause, endpoint, service }) => [status, cause, endpoint ?? service])).to.eql([
      [0, 'no_endpoint', 'ns/b'],
      [400, 'bad_request', undefined],
      [504, 'timeout', 'ns/a'],
      [499, 'client_left', 'ns/a'],
    ]);
  });

  it('says so if requests are not counted', async () => {
    const gateway = await startGateway([], { requestMetrics: false });
    await gateway.send();
    const { verdict } = await overviewOf(gateway);
    expect(verdict).to.eql({ text: 'Requests are not counted, since request_metrics is off' });
  });
});
