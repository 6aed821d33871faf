import { once } from 'node:events';
import { createServer } from 'node:http';
import { connect } from 'node:net';
import { WebSocketServer } from 'ws';
import { startGateway } from '../../proxy/testing/gateway.ts';
import { onTeardown } from '../../proxy/testing/teardown.ts';

/**
 * An API server that has only the proxy pods of the Gateway shop/edge. It lists and watches them, and speaks the
 * kubelet's port-forward protocol: a channel byte, and first the port on each channel.
 *
 * A pod has its proxy's `adminPort`, and may be `unready`, `terminating` or in a `phase`. Its `fault` is `refuses`,
 * `forbidden`, `hangs` (after the handshake) or `stalls` (in it).
 */
export async function startProxyPods(box, initial = {}) {
  const pods = new Map(Object.entries(initial));
  const watchers = new Set();
  const sockets = new Set();
  let revision = 1;

  const objectOf = (name, { unready, terminating, phase = 'Running' }) => ({
    metadata: {
      name,
      namespace: 'shop',
      resourceVersion: String(revision),
      ...(terminating && { deletionTimestamp: '2030-01-01T00:00:00Z' }),
    },
    status: { phase, conditions: [{ type: 'Ready', status: unready || phase !== 'Running' ? 'False' : 'True' }] },
  });
  const announce = (type, name, pod) => {
    revision++;
    for (const watcher of watchers) watcher.write(`${JSON.stringify({ type, object: objectOf(name, pod) })}\n`);
  };
  const server = createServer((request, response) => {
    const query = new URL(request.url, 'http://api').searchParams;
    if (query.has('watch')) return watchers.add(response.on('close', () => watchers.delete(response)));
    const items = query.get('labelSelector').endsWith('=edge') ? [...pods].map((entry) => objectOf(...entry)) : [];
    return response.end(JSON.stringify({ metadata: { resourceVersion: String(revision) }, items }));
  });
  server.on('connection', (socket) => sockets.add(socket.on('error', () => {})));

  const api = {
    forwarded: [],
    /** From all admin ports. */
    bytes: 0,
    watchers,
    set(name, changes) {
      const type = pods.has(name) ? 'MODIFIED' : 'ADDED';
      pods.set(name, Object.assign(pods.get(name) ?? {}, changes));
      announce(type, name, pods.get(name));
    },
    remove(name) {
      announce('DELETED', name, pods.get(name));
      pods.delete(name);
    },
    stop() {
      server.close();
      for (const socket of sockets) socket.destroy();
    },
  };

  const forward = (tunnel, pod) => {
    const send = (channel, data) => tunnel.send(Buffer.concat([Buffer.from([channel]), Buffer.from(data)]));
    const refuse = () => send(1, 'error forwarding port 19080: connection refused');
    for (const channel of [0, 1]) send(channel, [0x88, 0x4a]);
    if (pod.fault === 'refuses') return refuse();
    const admin = connect(pod.adminPort, '127.0.0.1').on('error', refuse);
    admin.on('close', () => tunnel.close());
    admin.on('data', (data) => {
      api.bytes += data.length;
      send(0, data);
    });
    tunnel.on('message', (data) => pod.fault === 'hangs' || admin.write(data.subarray(1)));
    return tunnel.on('close', () => admin.destroy());
  };
  const tunnels = new WebSocketServer({ noServer: true, handleProtocols: () => 'v4.channel.k8s.io' });
  server.on('upgrade', (request, socket, head) => {
    api.forwarded.push(request.url);
    const pod = pods.get(request.url.split('/')[6]);
    if (!pod || pod.fault === 'forbidden') socket.end(`HTTP/1.1 ${pod ? 403 : 404} No\r\n\r\n`);
    else if (pod.fault !== 'stalls') tunnels.handleUpgrade(request, socket, head, (tunnel) => forward(tunnel, pod));
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTeardown(() => api.stop());

  const cluster = { server: `http://127.0.0.1:${server.address().port}`, 'insecure-skip-tls-verify': true };
  const kubeconfig = JSON.stringify({
    clusters: [{ name: 'test', cluster }],
    users: [{ name: 'test', user: {} }],
    contexts: [{ name: 'test', context: { cluster: 'test', user: 'test' } }],
    'current-context': 'test',
  });
  box.write({ kubeconfig });
  api.plimsoll = (...args) => box.plimsoll(args, '', { KUBECONFIG: box.path('kubeconfig') });
  return api;
}

/** Runs `plimsoll dashboard` for those pods. */
export async function startDashboard(api) {
  const running = api.plimsoll('dashboard', '--gateway', 'shop/edge', '--port', '0');
  await running.until(() => running.stdout.includes('\n'));
  const url = new URL(/http:\S+/.exec(running.stdout)[0]);
  const overview = async (query = '') => (await fetch(new URL(`overview?${query}`, url))).json();
  return Object.assign(running, { url, overview });
}

/** A real proxy, and what makes it a pod. */
export async function startProxyPod(entries, settings) {
  const gateway = await startGateway(entries, settings);
  return { gateway, adminPort: gateway.proxy.adminPort };
}
