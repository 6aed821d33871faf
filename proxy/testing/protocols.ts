// Every kind of traffic behind one interface. `startPod` gives a pod that says its name and then keeps the call open.
// `call` resolves with `{ pod, cookies, close }`; without a `pod`, it was refused, and `refusal` says how.
import { once } from 'node:events';
import { request } from 'node:http';
import { connect, createServer } from 'node:http2';
import { Client, credentials, Metadata, Server, ServerCredentials } from '@grpc/grpc-js';
import { startPod } from './backends.ts';
import { dial, dialTls, heard, startStreamPod, startUdpPod, udpClient } from './streams.ts';
import { onTeardown } from './teardown.ts';

const METHOD = '/shop.Orders/Watch';
const same = (bytes) => bytes;
const localEndpoint = (name, port) => ({ name: `ns/${name}`, address: '127.0.0.1', port });

function httpOutcome(status, headers, close) {
  return { pod: headers['x-pod'], cookies: headers['set-cookie'], refusal: status, close };
}

const http1 = {
  listener: { protocol: 'HTTP' },
  keyType: 'Header',
  refusal: 503,
  startPod: (name) => startPod(name, (_request, response) => response.write('open')),
  async call(port, { key, headers }) {
    const sent = request({ host: '127.0.0.1', port, agent: false, headers: { ...headers, 'x-key': key } });
    const [response] = await once(sent.on('error', () => {}).end(), 'response');
    return httpOutcome(response.statusCode, response.headers, () => sent.destroy());
  },
};

/** All calls share a connection, so that they show balancing per call. */
function sharing(open) {
  const byPort = new Map();
  return (port) => {
    if (!byPort.has(port)) byPort.set(port, open(port));
    return byPort.get(port);
  };
}

const sessionTo = sharing((port) => {
  const session = connect(`http://127.0.0.1:${port}`).on('error', () => {});
  onTeardown(() => session.destroy());
  return session;
});

const http2 = {
  ...http1,
  http2: true,
  async startPod(name) {
    const server = createServer().on('sessionError', () => {});
    server.on('stream', (stream) => stream.on('error', () => {}).respond({ 'x-pod': name }));
    await once(server.listen(0, '127.0.0.1'), 'listening');
    onTeardown(() => server.close());
    return { name, endpoint: localEndpoint(name, server.address().port) };
  },
  async call(port, { key, headers }) {
    const stream = sessionTo(port).request({ ...headers, 'x-key': key });
    const [response] = await once(stream, 'response');
    return httpOutcome(response[':status'], response, () => stream.destroy());
  },
};

const channelTo = sharing((port) => {
  const client = new Client(`127.0.0.1:${port}`, credentials.createInsecure(), { 'grpc.enable_http_proxy': 0 });
  onTeardown(() => client.close());
  return client;
});

const grpc = {
  ...http2,
  refusal: 14,
  async startPod(name) {
    const server = new Server();
    server.register(METHOD, (call) => call.write(Buffer.from(name)), same, same, 'serverStream');
    const port = await new Promise((resolve) => {
      server.bindAsync('127.0.0.1:0', ServerCredentials.createInsecure(), (_error, bound) => resolve(bound));
    });
    onTeardown(() => server.forceShutdown());
    return { name, endpoint: localEndpoint(name, port) };
  },
  call(port, { key, headers }) {
    const metadata = Metadata.fromHttp2Headers({ ...headers, 'x-key': key });
    const call = channelTo(port).makeServerStreamRequest(METHOD, same, same, Buffer.alloc(0), metadata);
    const outcome = { close: () => call.cancel() };
    return new Promise((resolve) => {
      call.on('metadata', (answer) => (outcome.cookies = answer.get('set-cookie')));
      call.on('data', (name) => resolve({ ...outcome, pod: String(name) }));
      call.on('error', ({ code }) => resolve({ ...outcome, pod: undefined, refusal: code }));
    });
  },
};

const streamOutcome = async (socket) => ({
  pod: await heard(socket),
  refusal: 'closed',
  close: () => socket.destroy(),
});

const tcp = {
  listener: { protocol: 'TCP' },
  // There is no header, so the source address is hashed.
  keyType: 'Header',
  keyOf: (index) => `127.0.0.${index + 1}`,
  refusal: 'closed',
  startPod: (name) => startStreamPod(name),
  call: (port, { key }) => streamOutcome(dial(port, { localAddress: key })),
};

const terminate = {
  ...tcp,
  listener: { protocol: 'TLS', certificates: ['certificate'] },
  keyType: 'Hostname',
  keyOf: undefined,
  call: (port, { key }) => streamOutcome(dialTls(port, key)),
};

const passthrough = {
  ...terminate,
  listener: { protocol: 'TLS' },
  startPod: (name, tls) => startStreamPod(name, { tls }),
};

const udp = {
  ...tcp,
  listener: { protocol: 'UDP' },
  keyType: 'Hostname',
  startPod: (name) => startUdpPod(name),
  async call(port, { key }) {
    const client = await udpClient(port, { from: key });
    return { pod: await client.ask(), client, close() {} };
  },
};

export const PROTOCOLS = {
  'HTTP/1.1': http1,
  'HTTP/2': http2,
  gRPC: grpc,
  TCP: tcp,
  'TLS passthrough': passthrough,
  'TLS terminate': terminate,
  UDP: udp,
};
