import { ServerCredentials } from '@grpc/grpc-js';
import { expect } from 'chai';
import * as fc from 'fast-check';
import { afterEach, describe, it } from 'mocha';
import { startPod } from '../../testing/backends.ts';
import { startGateway } from '../../testing/gateway.ts';
import { times } from '../../testing/jar.ts';
import { cluster, route, rule } from '../../testing/snapshots.ts';
import { teardown } from '../../testing/teardown.ts';
import { createAuthority } from '../../upstream/testing/authority.ts';
import { AUTHORIZATION, startAuthServer } from '../testing/auth-server.ts';
import { decodeCheckResponse } from './check-response.ts';
import { AUTH_TIMEOUT_MS, MAX_AUTH_BODY_BYTES } from './limits.ts';
import { loadProtobuf } from './protobuf.ts';

const OK = { status: { code: 0 } };
const option = (key, value, more = {}) => ({ header: { key, value }, ...more });
const encode = AUTHORIZATION.Check.responseSerialize;

async function start(decide, settings = {}, { handler, tls, credentials } = {}) {
  const [pod, auth] = await Promise.all([startPod('a', handler), startAuthServer(decide, credentials)]);
  const filters = [{ type: 'ExternalAuth', protocol: 'GRPC', cluster: 'ns/auth:80', http2: true, ...settings }];
  const entries = [
    route(rule({ a: 1 }, {}, { filters })),
    cluster('a', [pod]),
    { ...cluster('auth', [auth]), ...(tls && { tls }) },
  ];
  return { gateway: await startGateway(entries), pod, auth };
}

describe('external auth over gRPC', () => {
  afterEach(teardown);

  it('describes the request, with all its headers', async () => {
    const { gateway, auth } = await start(() => OK);
    const headers = { host: 'shop.example', 'x-list': ['a', 'b'], 'x-text': '\xc3\xa9', 'x-bytes': '\xff' };
    const response = await gateway.send('/x/../orders?page=2', { method: 'PUT', headers, body: Buffer.from('order') });
    expect([response.status, `${response.bytes}`]).to.eql([200, 'order']);
    const [{ source, destination, request }] = auth.seen;
    const { id, ...http } = request.http;
    expect(id).to.have.length(36);
    expect(request.time.seconds).to.be.closeTo(Date.now() / 1000, 60);
    expect([source.address.socketAddress.address, destination.address.socketAddress.portValue]).to.eql([
      '127.0.0.1',
      gateway.port,
    ]);
    expect(http).to.eql({
      method: 'PUT',
      path: '/orders?page=2',
      host: 'shop.example',
      scheme: 'http',
      size: 5,
      headers: {
        ':authority': 'shop.example',
        ':method': 'PUT',
        ':path': '/orders?page=2',
        ':scheme': 'http',
        'content-length': '5',
        'x-list': 'a,b',
        'x-text': 'é',
        'x-bytes': '\ufffd',
        'x-forwarded-for': '127.0.0.1',
        'x-forwarded-host': 'shop.example',
        'x-forwarded-proto': 'http',
      },
    });
  });

  it('sends only the allowed headers, and a body as text, and as bytes too if it is no text', async () => {
    const { gateway, auth } = await start(() => OK, { allowedHeaders: ['x-key'], forwardBodyBytes: 100_000 });
    const headers = { 'x-key': '1', authorization: 'secret' };
    for (const body of ['é'.repeat(50_000), Buffer.from([0x61, 0xff])]) {
      expect((await gateway.send('/', { method: 'POST', headers, body })).bytes).to.eql(Buffer.from(body));
    }
    const [first, second] = auth.seen.map(({ request }) => request.http);
    expect([first.headers, first.body, first.rawBody]).to.eql([{ 'x-key': '1' }, 'é'.repeat(50_000), undefined]);
    expect([second.body, second.rawBody]).to.eql(['a\ufffd', Buffer.from([0x61, 0xff])]);
  });

  it('makes the edits of an OK response', async () => {
    const okResponse = {
      headers: [
        option('X-User', 'first'),
        option('x-user', ' é '),
        option('x-list', 'b', { append: { value: true } }),
        option('x-role', 'guest', { appendAction: 1 }),
        { header: { key: 'x-raw', rawValue: Buffer.from([0xff]) } },
        ...[':path', 'host', 'content-length', 'transfer-encoding', 'connection'].map((name) => option(name, '1')),
      ],
      headersToRemove: ['Authorization', 'host'],
      responseHeadersToAdd: [
        option('set-cookie', 'a=1'),
        option('set-cookie', 'b=2'),
        option('x-pod', 'hidden', { appendAction: 2 }),
        option('x-absent', '1', { appendAction: 3 }),
      ],
      queryParametersToSet: [{ key: 'user', value: 'a&b é' }],
      queryParametersToRemove: ['token'],
    };
    const { gateway, pod } = await start(() => ({ ...OK, okResponse }));
    const headers = {
      host: 'shop.example',
      'x-user': 'root',
      x_user: 'root',
      'x-role': 'admin',
      'x-list': 'a',
      authorization: 'secret',
    };
    const response = await gateway.send('/a?%75ser=root&keep=%7e+&token=1&token', { headers });
    const [{ url, headers: seen }] = pod.seen;
    expect(url).to.equal('/a?keep=%7e+&user=a%26b%20%C3%A9');
    expect(Object.fromEntries(Object.entries(seen).filter(([name]) => !name.startsWith('x-forwarded')))).to.eql({
      host: 'shop.example',
      'x-user': '\xc3\xa9',
      'x-list': 'a, b',
      'x-role': 'guest',
      'x-raw': '\xff',
    });
    expect([response.cookies, response.pod, response.headers['x-absent']]).to.eql([
      ['a=1', 'b=2'],
      'hidden',
      undefined,
    ]);
    expect(response.headers['cache-control']).to.equal('private');
  });

  it("gives the client a denial's status, headers and body, or else 403", async () => {
    const headers = [
      option('Location', '/login'),
      option('set-cookie', 'a=1'),
      option('set-cookie', 'b=2'),
      option('content-length', '1'),
    ];
    const responses = {
      '/login': { status: { code: 16 }, deniedResponse: { status: { code: 302 }, headers, body: 'é' } },
      '/bare': { status: { code: 7 } },
      '/negative': { status: { code: -1 } },
      '/interim': { status: { code: 7 }, deniedResponse: { status: { code: 100 } } },
      '/ok-but-denied': { ...OK, deniedResponse: {} },
      '/denied-but-ok': { status: { code: 7 }, okResponse: {} },
    };
    const { gateway, pod } = await start(({ path }) => responses[path]);
    const { status, headers: got, cookies, bytes } = await gateway.send('/login');
    expect([status, got.location, cookies, `${bytes}`]).to.eql([302, '/login', ['a=1', 'b=2'], 'é']);
    for (const path of Object.keys(responses).slice(1)) expect((await gateway.send(path)).status, path).to.equal(403);
    const call = await gateway.send('/bare', { headers: { 'content-type': 'application/grpc' } });
    expect([call.headers['grpc-status'], pod.seen]).to.eql(['7', []]);
  });

  it('passes nothing when the service fails, hangs or answers nonsense', async function () {
    this.timeout(4 * AUTH_TIMEOUT_MS);
    const answers = [
      () => {},
      (call) => void call.call.sendStatus({ code: 13, details: 'broken' }),
      (call) => void call.call.sendStatus({ code: 0, details: 'no message' }),
      () => ({}),
      () => Buffer.from('nonsense'),
      () => Buffer.from([0x08, 0x00]),
      () => encode({ ...OK, okResponse: { headers: [option('x-user', 'ana')] } }).subarray(0, -1),
      () => ({ ...OK, errorResponse: {} }),
      () => ({ ...OK, okResponse: { headers: [option('x-user', 'a\r\nx-admin: 1')] } }),
      () => ({ ...OK, okResponse: { responseHeadersToAdd: [option('x user', 'a')] } }),
      () => ({ ...OK, okResponse: { headers: [option('x-user', 'a'.repeat(70_000))] } }),
      () => ({ status: { code: 7 }, deniedResponse: { headers: [option('location', '/\n')] } }),
      () => ({ status: { code: 0, message: 'a'.repeat(MAX_AUTH_BODY_BYTES) } }),
    ];
    const { gateway, pod, auth } = await start(({ path }, call) => answers[path.slice(1)](call));
    const responses = await Promise.all(answers.map((_, index) => gateway.send(`/${index}`)));
    auth.stop();
    responses.push(await gateway.send('/'));
    expect(responses.map(({ status }) => status)).to.eql(times(answers.length + 1, () => 503));
    expect([pod.seen, await gateway.inFlight('auth')]).to.eql([[], 0]);
  });

  it('gives each of many requests its own verdict', async () => {
    const { gateway } = await start(
      ({ path }) =>
        path.slice(1) % 2
          ? { status: { code: 7 } }
          : { ...OK, okResponse: { headers: [option(`x-${path.slice(1) % 3}`, path)] } },
      {},
      {
        handler: (request, response) => response.end(request.headers[`x-${request.url.slice(1) % 3}`]),
      },
    );
    const responses = await Promise.all(
      times(60, (index) => gateway.send(`/${index}`, { headers: { [`x-${index % 3}`]: 'forged' } })),
    );
    expect(responses.map(({ status, bytes }) => (status === 200 ? `${bytes}` : status))).to.eql(
      times(60, (index) => (index % 2 ? 403 : `/${index}`)),
    );
  });

  it("uses the service's TLS policy", async () => {
    const authority = await createAuthority('root');
    const { key, cert } = await authority.issue('auth.example');
    for (const [hostname, status] of [
      ['auth.example', 200],
      ['other.example', 503],
    ]) {
      const credentials = ServerCredentials.createSsl(null, [
        { private_key: Buffer.from(key), cert_chain: Buffer.from(cert) },
      ]);
      const { gateway } = await start(() => OK, {}, { credentials, tls: { hostname, caCertificates: authority.cert } });
      expect((await gateway.send('/')).status).to.equal(status);
    }
  });

  it('allows no damaged message that another decoder reads as a denial', async () => {
    await loadProtobuf();
    const whole = encode({
      status: { code: 7 },
      deniedResponse: { status: { code: 401 }, headers: [option('a', 'b')], body: 'no' },
    });
    const edits = fc.array(fc.tuple(fc.nat(whole.length - 1), fc.nat(255)), { maxLength: 3 });
    const property = fc.property(edits, fc.nat(whole.length), (changes, length) => {
      const message = Buffer.from(whole);
      for (const [at, byte] of changes) message[at] = byte;
      const ours = decodeCheckResponse(message.subarray(0, length));
      if (ours?.code !== 0 || ours.denied) return;
      const theirs = AUTHORIZATION.Check.responseDeserialize(message.subarray(0, length));
      expect([theirs.status.code ?? 0, theirs.deniedResponse]).to.eql([0, undefined]);
    });
    return fc.assert(property, { seed: 1, numRuns: 3000 });
  });
});
