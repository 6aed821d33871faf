import { once } from 'node:events';
import { text } from 'node:stream/consumers';
import { expect } from 'chai';
import { afterEach, describe, it } from 'mocha';
import { until } from '../../../platform/testing/until.ts';
import { startPod, startPods, startRawPod } from '../../testing/backends.ts';
import { startGateway } from '../../testing/gateway.ts';
import { times } from '../../testing/jar.ts';
import { cluster, hashBy, limit, named, route, routeFilter, rule, sticky } from '../../testing/snapshots.ts';
import { teardown } from '../../testing/teardown.ts';
import { MAX_AUTH_BODY_BYTES } from './limits.ts';

const SETTINGS = { protocol: 'HTTP', cluster: 'ns/auth:80' };
const allow = (_request, response) => response.end();

/** `authPods` is a handler for one, or a list. */
async function start(authPods, settings = {}, { authPolicy, handler, policy, pods, more } = {}) {
  const pod = await startPod('a', handler);
  const auth = Array.isArray(authPods) ? authPods : [await startPod('auth', authPods)];
  const gateway = await startGateway([
    routeFilter('auth', { externalAuth: { ...SETTINGS, ...settings } }),
    route(rule({ a: 1 }, {}, { filters: [named('auth')], ...more })),
    cluster('a', pods ?? [pod], policy),
    cluster('auth', auth, authPolicy),
  ]);
  return { gateway, pod, auth: auth[0] };
}

describe('external auth over HTTP', () => {
  afterEach(teardown);

  it('sends the method, host, prefixed path and allowed headers, and nothing else', async () => {
    const { gateway, auth } = await start(allow, {
      pathPrefix: 'check/',
      allowedHeaders: ['cookie', 'x-forwarded-for'],
    });
    const headers = {
      host: 'shop.example',
      authorization: 'Basic YTpi',
      cookie: 'a=1',
      'x-other': '1',
      'x-forwarded-for': '192.0.2.1',
    };
    const response = await gateway.send('/x/../../orders?page=2', { method: 'PUT', headers, body: 'order' });
    expect([response.status, `${response.bytes}`]).to.eql([200, 'order']);
    expect(auth.seen.map(({ method, url }) => [method, url])).to.eql([['PUT', '/check/orders?page=2']]);
    expect({ ...auth.seen[0].headers }).to.eql({
      host: 'shop.example',
      authorization: 'Basic YTpi',
      cookie: 'a=1',
      'x-forwarded-for': '127.0.0.1',
      'content-length': '0',
    });
  });

  it("copies only the allowed headers of the response, and never takes the client's in their place", async () => {
    const handler = (_request, response) =>
      response.writeHead(200, { 'x-user': 'ana', 'x-other': '1', 'x-hop': '1', connection: 'x-hop' }).end();
    const { gateway, pod } = await start(handler, { allowedResponseHeaders: ['x-user', 'x-role', 'x-hop'] });
    const response = await gateway.send('/', { headers: { 'x-user': 'root', 'x-role': 'admin', x_role: 'admin' } });
    const seen = Object.entries(pod.seen[0].headers).filter(([name]) => /^x(?!-forwarded)/.test(name));
    expect(seen).to.eql([['x-user', 'ana']]);
    expect(response.headers).not.to.have.any.keys('x-user', 'x-other');
  });

  it('hashes by a header of the auth service', async () => {
    const handler = (request, response) => response.setHeader('x-user', request.headers.authorization).end();
    const options = { pods: await startPods('pod', 4), policy: hashBy('Header', 'x-user') };
    const { gateway } = await start(handler, { allowedResponseHeaders: ['x-user'] }, options);
    const podOf = async (authorization, forged) =>
      (await gateway.send('/', { headers: { authorization, 'x-user': forged } })).pod;
    expect(new Set(await Promise.all(times(12, (index) => podOf('ana', `user-${index}`)))).size).to.equal(1);
    expect(new Set(await Promise.all(times(12, (index) => podOf(`user-${index}`, 'ana')))).size).to.be.above(1);
  });

  it("gives the client a denial's status, headers and body, also for an upgrade", async () => {
    const headers = { location: '/login', 'set-cookie': ['a=1', 'b=2'], 'content-type': 'text/html' };
    const { gateway, pod, auth } = await start((_request, response) =>
      response.writeHead(302, headers).end('<p>Log in'),
    );
    for (const sent of [{}, { connection: 'upgrade', upgrade: 'websocket' }]) {
      const response = await gateway.send('/', { headers: sent });
      expect([response.status, `${response.bytes}`]).to.eql([302, '<p>Log in']);
      expect(response.headers).to.deep.include(headers);
    }
    expect([pod.seen, auth.seen[1].headers.upgrade]).to.eql([[], undefined]);
  });

  it('keeps the verdict of a response whose body has no end', async () => {
    const { gateway } = await start((request, response) => {
      response.writeHead(Number(request.url.slice(1)), { 'content-encoding': 'gzip', 'x-why': 'long' });
      response.write(Buffer.alloc(MAX_AUTH_BODY_BYTES + 1));
    });
    const { status, headers, bytes } = await gateway.send('/401');
    expect([status, headers['x-why'], headers['content-encoding'], bytes.length]).to.eql([401, 'long', undefined, 0]);
    expect((await gateway.send('/200')).pod).to.equal('a');
    expect(await gateway.inFlight('auth')).to.equal(0);
  });

  it("gives the client the cookies of a 200 in a private response, and no session of the auth service's pods", async () => {
    const handler = (_request, response) =>
      response.writeHead(200, { 'cache-control': 'public, max-age=9', 'set-cookie': 'app=1' }).end();
    const refresh = (_request, response) => response.setHeader('set-cookie', ['a=1', 'b=2']).end();
    const { gateway } = await start(refresh, {}, { handler, authPolicy: sticky() });
    const { cookies, headers } = await gateway.send('/');
    expect([cookies, headers['cache-control']]).to.eql([['app=1', 'a=1', 'b=2'], 'private, max-age=9']);
  });

  it('passes nothing when the service fails or answers nonsense', async () => {
    let reply;
    const raw = await startRawPod('auth', (socket) => socket.once('data', () => socket.end(reply)));
    const { gateway, pod } = await start([raw], { allowedHeaders: ['content-type'] });
    const replies = [
      '',
      'nonsense\r\n\r\n',
      'HTTP/1.1 200 OK\r\ncontent-length: 10\r\n\r\ncut',
      'HTTP/1.1 100 Continue\r\n\r\n',
      'HTTP/1.1 101 Switching Protocols\r\nconnection: upgrade\r\nupgrade: x\r\n\r\n',
      'HTTP/1.1 200 OK\r\ngrpc-status: 12\r\n\r\n',
      'HTTP/1.1 202 Accepted\r\n\r\ninternal',
      'HTTP/1.1 500 Oops\r\n\r\ninternal',
    ];
    for (reply of replies) {
      const { status, bytes } = await gateway.send('/');
      expect([status, `${bytes}`], reply).to.eql([503, 'the auth service gave no verdict\n']);
      // The proxy's own answer to a gRPC client has the status 200.
      const { headers } = await gateway.send('/', { headers: { 'content-type': 'application/grpc' } });
      expect(headers['grpc-status'], reply).to.equal('14');
    }
    expect(pod.seen).to.eql([]);
    expect(gateway.logLines.find(({ msg }) => msg.includes('no verdict'))).to.include({
      filter: 'ns/auth',
      cluster: 'ns/auth:80',
    });
  });

  it('passes nothing when the service has no pod, or is not in the snapshot', async () => {
    for (const settings of [{}, { cluster: 'ns/absent:80' }]) {
      const { gateway, pod } = await start([], settings);
      expect([(await gateway.send('/')).status, pod.seen]).to.eql([503, []]);
    }
  });

  it('balances, fails over and keeps its connections', async () => {
    const pods = await startPods('auth', 3, allow);
    pods[2].stop();
    const { gateway } = await start(pods);
    for (let i = 0; i < 12; i++) expect((await gateway.send('/')).status).to.equal(200);
    expect(pods[0].seen.length + pods[1].seen.length).to.equal(12);
    expect(pods.map(({ connections }) => connections)).to.eql([1, 1, 0]);
  });

  it("keeps the service's limit, and frees its permit when the client leaves", async () => {
    const { gateway, auth, pod } = await start(undefined, {}, { authPolicy: limit(1) });
    const held = gateway.open('/hold').end();
    await until(() => auth.held.length === 1);
    expect((await gateway.send('/')).status).to.equal(503);
    held.destroy();
    await until(() => auth.held.length === 0);
    expect([(await gateway.send('/')).status, pod.seen.length]).to.eql([200, 1]);
  });

  it('asks once for a request that is retried', async () => {
    let attempts = 0;
    const handler = (_request, response) => response.writeHead(++attempts === 1 ? 503 : 200).end();
    const { gateway, auth } = await start(
      allow,
      {},
      { handler, more: { retry: { codes: [503], attempts: 1, backoffMs: 1 } } },
    );
    expect([(await gateway.send('/')).status, attempts, auth.seen.length]).to.eql([200, 2, 1]);
  });

  it('forwards a body up to its limit, of stated length or not, and refuses a longer one', async () => {
    const bodies = [];
    const record = async (request, response) => {
      bodies.push([request.headers['content-length'], await text(request)]);
      response.end();
    };
    const { gateway, pod } = await start(record, { forwardBodyBytes: 200_000 });
    const body = 'ab'.repeat(100_000);
    for (const headers of [{}, { 'transfer-encoding': 'chunked' }]) {
      expect(`${(await gateway.send('/', { method: 'POST', headers, body })).bytes}`).to.equal(body);
      expect((await gateway.send('/', { method: 'POST', headers, body: `${body}c` })).status).to.equal(413);
    }
    const waiting = gateway.open('/', { method: 'POST', headers: { expect: '100-continue', 'content-length': 2 } });
    await once(waiting, 'continue');
    expect(await text((await once(waiting.end('ok'), 'response'))[0])).to.equal('ok');
    await gateway.send('/');
    expect(bodies).to.eql([
      ['200000', body],
      ['200000', body],
      ['2', 'ok'],
      ['0', ''],
    ]);
    expect(pod.seen).to.have.length(4);
  });
});
