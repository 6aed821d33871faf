import { once } from 'node:events';
import { createServer } from 'node:http';
import { connect, createServer as createTcpServer } from 'node:net';
import { Worker } from 'node:worker_threads';
import { onTeardown } from './teardown.ts';

/** A pod. It answers with its name and what it received; `/hold` waits for `release`. */
export async function startPod(name, handler) {
  const pod = { name, held: [], seen: [], connections: 0, peak: 0 };
  const sockets = new Set();
  const server = createServer((request, response) => {
    pod.seen.push(request);
    response.setHeader('x-pod', name);
    if (handler) return handler(request, response);
    if (!request.url.includes('/hold')) return request.pipe(response);
    pod.peak = Math.max(pod.peak, pod.held.push(response));
    return response.on('close', () => (pod.held = pod.held.filter((other) => other !== response)));
  });
  server.keepAliveTimeout = 0;
  server.on('connection', (socket) => {
    pod.connections++;
    sockets.add(socket);
  });
  pod.server = server;
  pod.release = () => pod.held.splice(0).forEach((response) => response.end());
  pod.start = () => once(server.listen(pod.endpoint?.port ?? 0, ownAddress(pod)), 'listening');
  pod.stop = () => {
    server.close();
    for (const socket of sockets) socket.destroy();
  };
  await pod.start();
  pod.endpoint = { name: `ns/${name}`, address: server.address().address, port: server.address().port };
  onTeardown(pod.stop);
  return pod;
}

/** While a pod is stopped, another socket could get its port. On Linux, an address of its own rules that out. */
function ownAddress(pod) {
  const octet = () => 1 + Math.floor(Math.random() * 250);
  return pod.endpoint?.address ?? (process.platform === 'linux' ? `127.${octet()}.${octet()}.${octet()}` : '127.0.0.1');
}

export const startPods = (prefix, count, handler) =>
  Promise.all(Array.from({ length: count }, (_, index) => startPod(`${prefix}-${index}`, handler)));

/** A backend that speaks bytes, for what `node:http` would never send. */
export async function startRawPod(name, onSocket) {
  const server = createTcpServer((socket) => onSocket(socket.on('error', () => {})));
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTeardown(() => server.close());
  return { name: `ns/${name}`, address: '127.0.0.1', port: server.address().port };
}

const FROZEN_SERVER = `
  const { parentPort, workerData: { name, gate } } = require('node:worker_threads');
  const server = require('node:http').createServer((request, response) => response.setHeader('x-pod', name).end());
  server.listen({ port: 0, host: '127.0.0.1', backlog: 1 }, () => {
    parentPort.postMessage(server.address().port);
    Atomics.wait(gate, 0, 0);
  });`;

/** A pod whose accept queue is full, so that connecting to it hangs until `thaw`. */
export async function startFrozenPod(name) {
  const gate = new Int32Array(new SharedArrayBuffer(4));
  const thread = new Worker(FROZEN_SERVER, { eval: true, workerData: { name, gate } });
  const [port] = await once(thread, 'message');
  const fillers = [connect(port, '127.0.0.1'), connect(port, '127.0.0.1')];
  await Promise.all(fillers.map((socket) => once(socket, 'connect')));
  const thaw = () => {
    Atomics.store(gate, 0, 1);
    Atomics.notify(gate, 0);
  };
  onTeardown(() => {
    for (const socket of fillers) socket.destroy();
    return thread.terminate();
  });
  return { name, thaw, endpoint: { name: `ns/${name}`, address: '127.0.0.1', port } };
}
