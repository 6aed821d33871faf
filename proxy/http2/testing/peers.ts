import { once } from 'node:events';
import http2 from 'node:http2';
import { freePort } from '../../../platform/testing/free-port.ts';
import { startPod } from '../../testing/backends.ts';
import { startGateway } from '../../testing/gateway.ts';
import { cluster, route, rule } from '../../testing/snapshots.ts';
import { certificateFor } from '../../testing/streams.ts';
import { onTeardown } from '../../testing/teardown.ts';

/** Makes a pod of any server. `sockets` are its open connections, and `connections` counts all that it has had. */
export async function podOf(server, name = 'a') {
  const pod = { server, connections: 0, sockets: new Set() };
  server.on('connection', (socket) => {
    pod.connections++;
    pod.sockets.add(socket);
    socket.on('error', () => {}).on('close', () => pod.sockets.delete(socket));
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  pod.endpoint = { name: `ns/${name}`, address: '127.0.0.1', port: server.address().port };
  pod.stop = () => {
    server.close();
    for (const socket of pod.sockets) socket.destroy();
  };
  onTeardown(pod.stop);
  return pod;
}

const ROOMY = { maxHeaderListPairs: 2000, maxSendHeaderBlockLength: 1 << 20 };

/** A pod on the core API of `node:http2`. */
export function startStreamPod(onStream, options, name) {
  const server = http2.createServer({ ...ROOMY, ...options });
  server.on('stream', (stream, ...head) =>
    onStream(
      stream.on('error', () => {}),
      ...head,
    ),
  );
  return podOf(server, name);
}

export function inHttp2(spec) {
  return { ...spec, backends: spec.backends.map((backend) => ({ ...backend, http2: true })) };
}

export function gatewayToHttp2(pods, policy, settings) {
  return startGateway([route(inHttp2(rule({ a: 1 }))), cluster('a', [pods].flat(), policy)], settings);
}

/** A proxy in front of a pod that speaks this version, and answers with a handler as of `node:http`. */
export async function gatewayTo(version, handler, settings) {
  if (version === 'HTTP/2') return gatewayToHttp2(await podOf(http2.createServer(ROOMY, handler)), {}, settings);
  return startGateway([route(rule({ a: 1 })), cluster('a', [await startPod('a', handler)])], settings);
}

/** As `gatewayToHttp2`, and also with TLS on `securePort`. */
export async function secureGatewayToHttp2(pod) {
  const [gateway, securePort, { secret }] = await Promise.all([
    startGateway(),
    freePort(),
    certificateFor('localhost'),
  ]);
  const rules = inHttp2(rule({ a: 1 }));
  const listener = { name: 'https', port: securePort, protocol: 'HTTPS', certificates: ['ours'] };
  const routes = [route(rules), route(rules, { name: 'https', listener: 'https' })];
  await gateway.load([listener, ...routes, cluster('a', [pod])], { ours: secret });
  return { ...gateway, securePort };
}

export function connectHttp2(port, tls) {
  const session = http2.connect(`${tls ? 'https' : 'http'}://127.0.0.1:${port}`, { ...ROOMY, ...tls });
  onTeardown(() => session.destroy());
  return session.on('error', () => {});
}

function collect(call, body, isWhole) {
  const chunks = [];
  call.received = () => Buffer.concat(chunks).toString('latin1');
  call.read = () =>
    new Promise((resolve) => {
      const finish = () => resolve({ ...call.head, body: call.received(), whole: isWhole(), trailers: call.trailers });
      body.on('data', (chunk) => chunks.push(chunk)).on('close', finish);
      if (body.destroyed) finish();
    });
}

/**
 * Opens a request. `call.request` takes its body, `call.end(trailers)` completes it and `call.abort()` cuts it.
 * `call.answered` resolves with the head, and `call.read()` then with the whole response.
 */
export function callHttp2(session, path = '/', { method = 'GET', headers } = {}) {
  const endStream = method === 'GET' || method === 'HEAD';
  const fields = { ':method': method, ':path': path, ...headers };
  const stream = session.request(fields, { endStream, waitForTrailers: !endStream }).on('error', () => {});
  const call = { request: stream, interim: [], abort: () => stream.close(http2.constants.NGHTTP2_CANCEL) };
  call.end = (trailers = {}) => stream.on('wantTrailers', () => stream.sendTrailers(trailers)).end();
  stream.on('headers', (head) => call.interim.push(head[':status']));
  stream.on('trailers', (trailers) => (call.trailers = Object.fromEntries(Object.entries(trailers))));
  call.answered = new Promise((resolve) => {
    stream.on('response', (head, flags, raw) =>
      resolve((call.head = { status: head[':status'], headers: head, flags, raw })),
    );
    stream.on('close', resolve);
  });
  collect(call, stream, () => stream.rstCode === 0 && call.head !== undefined);
  return call;
}

function callHttp1(gateway, path, options) {
  const request = gateway.open(path, options);
  const call = { request, interim: [], abort: () => request.destroy() };
  call.end = (trailers = {}) => (request.addTrailers(trailers), request.end());
  request.on('information', ({ statusCode }) => call.interim.push(statusCode)).flushHeaders();
  call.answered = new Promise((resolve) => {
    request.on('response', (response) => {
      response.on('error', () => {}).on('end', () => (call.trailers = response.trailers));
      collect(call, response, () => response.complete);
      resolve((call.head = { status: response.statusCode, headers: response.headers, raw: response.rawHeaders }));
    });
  });
  onTeardown(call.abort);
  return call;
}

export function callIn(version, gateway, path, options) {
  return version === 'HTTP/2'
    ? callHttp2(connectHttp2(gateway.port), path, options)
    : callHttp1(gateway, path, options);
}

export async function complete(call, body, trailers) {
  if (body !== undefined) call.request.write(body, 'latin1');
  call.end(trailers);
  await call.answered;
  return call.read();
}
