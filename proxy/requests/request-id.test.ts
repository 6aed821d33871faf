import { once } from 'node:events';
import { connect } from 'node:http2';
import { text } from 'node:stream/consumers';
import { expect } from 'chai';
import { afterEach, describe, it } from 'mocha';
import { until } from '../../platform/testing/until.ts';
import { startAuthServer } from '../filters/testing/auth-server.ts';
import { startLogging } from '../telemetry/testing/logging.ts';
import { startPod } from '../testing/backends.ts';
import { PROTOCOLS } from '../testing/protocols.ts';
import { cluster, named, route, routeFilter, rule } from '../testing/snapshots.ts';
import { dial } from '../testing/streams.ts';
import { onTeardown, teardown } from '../testing/teardown.ts';

const ID = 'x-request-id';
const UUID = /^[\da-f]{8}(-[\da-f]{4}){3}-[\da-f]{12}$/;

const start = (entries, settings = {}) => startLogging(entries, { requestId: true, ...settings });
const site = (pod, more = {}) => [route(rule({ a: 1 }, {}, more)), cluster('a', [pod])];
const idsAt = (pod) => pod.seen.map(({ headers }) => headers[ID]);
const loggedIds = async (gateway) => (await gateway.lines()).map(({ requestId }) => requestId);

async function callHttp2(port, headers) {
  const session = connect(`http://127.0.0.1:${port}`).on('error', () => {});
  onTeardown(() => session.destroy());
  const stream = session.request(headers).on('error', () => {});
  const [response] = await once(stream.end(headers[':method'] && Buffer.alloc(5)), 'response');
  stream.destroy();
  return response;
}

describe("a request's id", () => {
  afterEach(teardown);

  it('is off by default, and the header is then like any other', async () => {
    const pod = await startPod('a');
    const gateway = await startLogging(site(pod));
    expect((await gateway.send('/', { headers: { [ID]: 'mine' } })).headers).not.to.have.property(ID);
    await gateway.send();
    expect(idsAt(pod)).to.eql(['mine', undefined]);
    expect(await loggedIds(gateway)).to.eql([undefined, undefined]);
  });

  it("replaces the client's in any spelling or place, and the backend's", async () => {
    const pod = await startPod('a', (request, response) =>
      request.resume().on('end', () => response.setHeader(ID, 'own').end()),
    );
    const gateway = await start(site(pod));
    const request = gateway.open('/', {
      method: 'POST',
      headers: { [ID]: 'forged', x_request_id: 'forged', 'transfer-encoding': 'chunked' },
    });
    request.addTrailers({ [ID]: 'forged', 'x-sum': '1' });
    const [first] = await once(request.end('order'), 'response');
    const ids = [first.resume().headers[ID], (await callHttp2(gateway.port, { [ID]: 'forged' }))[ID]];
    for (const id of ids) expect(id).to.match(UUID);
    expect(ids[0]).not.to.equal(ids[1]);
    expect(idsAt(pod)).to.eql(ids);
    expect(pod.seen[0].rawHeaders).not.to.include('forged');
    expect(pod.seen[0].rawTrailers).to.eql(['x-sum', '1']);
    expect(await loggedIds(gateway)).to.eql(ids);
  });

  it("is the only one that the client gets, whatever the backend's interim heads and trailers say", async () => {
    const pod = await startPod('a', (_request, response) => {
      response.writeEarlyHints({ link: '</a>; rel=preload', [ID]: 'own' });
      response.write('part');
      response.addTrailers({ [ID]: 'own', 'x-sum': '1' });
      response.end();
    });
    const socket = dial((await start(site(pod))).port);
    socket.write('GET / HTTP/1.1\r\nhost: a\r\nte: trailers\r\nconnection: close\r\n\r\n');
    const response = await text(socket);
    expect(response).to.include('link: </a>').and.include('x-sum: 1');
    expect(response.match(/(?<=^x-request-id: ).*/gm).join()).to.match(UUID);
  });

  it("is a trusted proxy's, if that is one short word", async () => {
    const pod = await startPod('a');
    const gateway = await start(site(pod), { trustedProxies: ['127.0.0.1/32'] });
    const usable = ['Root=1-67891233-abcdef;Self=1', '|a.b_', 'a'.repeat(128)];
    const ids = [];
    for (const id of [...usable, '', 'a b', 'a"', 'a\\', '\xe9', ['a', 'b'], 'a'.repeat(129)]) {
      ids.push((await gateway.send('/', { headers: { [ID]: id } })).headers[ID]);
    }
    expect(ids.filter((id) => !UUID.test(id))).to.eql(usable);
    expect(idsAt(pod)).to.eql(ids);
    expect(await loggedIds(gateway)).to.eql(ids);
  });

  it('is the same for auth services, mirrors and retries, whatever filters do', async () => {
    const [web, mirror] = await Promise.all([startPod('web'), startPod('mirror')]);
    const pod = await startPod('a', (_request, response) =>
      response.writeHead(pod.seen.length === 1 ? 503 : 200).end(),
    );
    const grpcCalls = [];
    const grpc = await startAuthServer(
      (_http, call) => grpcCalls.push(call.metadata.get(ID)) && { status: { code: 0 } },
    );
    const add = [{ name: ID, value: 'added' }];
    const filters = [
      { type: 'RequestHeaderModifier', add },
      { type: 'ExternalAuth', protocol: 'HTTP', cluster: 'ns/web:80' },
      { type: 'ExternalAuth', protocol: 'HTTP', cluster: 'ns/web:80', forwardAuth: { method: 'GET', path: '/auth' } },
      { type: 'ExternalAuth', protocol: 'GRPC', cluster: 'ns/grpc:80', allowedHeaders: ['x-key'] },
      { type: 'RequestMirror', cluster: 'ns/mirror:80', fraction: 1 },
      { type: 'ResponseHeaderModifier', add },
    ];
    const others = Object.entries({ web, mirror, grpc }).map(([name, one]) => cluster(name, [one]));
    const gateway = await start([
      ...site(pod, { filters, retry: { codes: [503], attempts: 1, backoffMs: 1 } }),
      ...others,
    ]);
    const { status, headers } = await gateway.send();
    const id = headers[ID];
    await until(() => mirror.seen.length > 0);
    expect(status, headers['proxy-status']).to.equal(200);
    expect(id).to.match(UUID);
    expect([pod, web, mirror].map(idsAt)).to.eql([[id, id], [id, id], [id]]);
    expect(grpc.seen[0].request.http).to.deep.include({ id, headers: { [ID]: id } });
    expect(grpcCalls).to.eql([[id]]);
    expect(await loggedIds(gateway)).to.eql([id]);
  });

  it("is logged beside the id of the request's trace", async () => {
    const [pod, collector] = await Promise.all([
      startPod('a'),
      startPod('collector', (_request, response) => response.end('{}')),
    ]);
    const { address, port } = collector.endpoint;
    const gateway = await start(site(pod), { tracing: { endpoint: `http://${address}:${port}`, sampleRatio: 1 } });
    const { headers } = await gateway.send();
    const [line] = await gateway.lines();
    expect(line).to.include({ requestId: headers[ID], traceId: pod.seen[0].headers.traceparent.split('-')[1] });
  });

  it("is on a gRPC call's response, the backend's or the proxy's", async () => {
    const backends = [{ cluster: 'ns/a:80', weight: 1, http2: true }];
    const pod = await PROTOCOLS.gRPC.startPod('a');
    const gateway = await start([route(rule({}, { prefix: '/shop.Orders' }, { backends })), cluster('a', [pod])]);
    const call = (path) =>
      callHttp2(gateway.port, { ':method': 'POST', ':path': path, 'content-type': 'application/grpc', te: 'trailers' });
    const responses = [await call('/shop.Orders/Watch'), await call('/shop.Other/Watch')];
    expect(responses.map((response) => response['grpc-status'])).to.eql([undefined, '12']);
    for (const response of responses) expect(response[ID]).to.match(UUID);
    expect(await loggedIds(gateway)).to.have.members(responses.map((response) => response[ID]));
  });

  it("is on each of the proxy's own responses, also to a request that it cannot read", async () => {
    const gateway = await start([
      route([
        rule({ a: 1 }, { prefix: '/hold' }),
        rule({ empty: 1 }, { prefix: '/empty' }),
        rule({}, { prefix: '/direct' }, { filters: [named('direct')] }),
      ]),
      routeFilter('direct', { directResponse: { statusCode: 418 } }),
      cluster('a', [await startPod('a')]),
      cluster('empty', []),
    ]);
    const answers = [];
    for (const [line, rest = '\r\n'] of [
      ['GET /nowhere'],
      ['GET /empty'],
      ['GET /direct'],
      ['GET /%2F..%2F'],
      ['GET /', 'no colon\r\n\r\n'],
      ['PUT /hold', 'transfer-encoding: chunked\r\n\r\nno size\r\n'],
    ]) {
      const socket = dial(gateway.port);
      socket.write(`${line} HTTP/1.1\r\nhost: a\r\nconnection: close\r\n${rest}`);
      const response = await text(socket);
      answers.push([Number(response.slice(9, 12)), response.match(/(?<=^x-request-id: ).*/gm)?.join()]);
    }
    const tooMany = Object.fromEntries(Array.from({ length: 1100 }, (_, index) => [`x-${index}`, '']));
    const response = await callHttp2(gateway.port, tooMany);
    answers.push([response[':status'], response[ID]]);
    expect(answers.map(([status]) => status)).to.eql([404, 503, 418, 400, 400, 400, 431]);
    for (const [, id] of answers) expect(id).to.match(UUID);
    expect((await gateway.lines()).map(({ status, requestId }) => [status, requestId])).to.eql(answers);
  });
});
