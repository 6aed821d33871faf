import { createServer } from 'node:net';
import { expect } from 'chai';
import { after, afterEach, before, beforeEach } from 'mocha';
import { until } from '../../../platform/testing/until.ts';
import { startGateway } from '../../testing/gateway.ts';
import { cluster, route, rule } from '../../testing/snapshots.ts';
import { teardown } from '../../testing/teardown.ts';
import { closeAll, dial, listen, watch } from './sockets.ts';

export const ok = (lines, body = '') => `HTTP/1.1 200 OK\r\n${lines}\r\n\r\n${body}`;
export const OK = ok('Content-Length: 2', 'ok');
export const get = (target, lines = '') => `GET ${target} HTTP/1.1\r\nHost: a\r\n${lines}\r\n`;

/** Without the headers that the proxy adds to every request. */
export const plain = (text) => text.replace(/^x-forwarded-.*\r\n/gm, '');

/** A real proxy for the tests of one `describe`, with bytes on both sides of it. Each test has a backend of its own. */
export function useWires() {
  const wires = {
    gateway: undefined,
    endpoint: undefined,
    /** The backend's connections, in the order that they were opened. */
    backends: [],
    load: (rules, policy) => wires.gateway.load([route(rules), cluster('a', [wires.endpoint], policy)]),
    send(text) {
      const client = dial(wires.gateway.port);
      client.send(text);
      return client;
    },
    backendWith: (text) => until(() => wires.backends.find((backend) => backend.text.includes(text))),
    /** Returns once the backend has sent `response`. */
    async exchange(request, response) {
      const client = wires.send(request);
      const backend = await wires.backendWith('\r\n\r\n');
      backend.send(response);
      return { client, backend };
    },
    /** Sends a request from a new client, and returns the connection that carried it. */
    async next() {
      const client = wires.send(get('/next'));
      const backend = await wires.backendWith('GET /next ');
      backend.send(ok('Content-Length: 4', 'next'));
      await client.received('\r\n\r\nnext');
      return backend;
    },
    /** A later request is all that the backend gets, beside what came on the connection `known`. */
    async expectNothingForwarded(known) {
      await wires.next();
      const texts = wires.backends.filter((backend) => backend !== known).map(({ text }) => plain(text));
      expect(texts).to.eql(['GET /next HTTP/1.1\r\nhost: a\r\n\r\n']);
    },
  };
  before(async () => (wires.gateway = await startGateway()));
  beforeEach(async () => {
    const backends = (wires.backends = []);
    const port = await listen(
      createServer({ allowHalfOpen: true, noDelay: true }, (socket) => backends.push(watch(socket))),
    );
    wires.endpoint = { name: `ns/a-${port}`, address: '127.0.0.1', port };
    await wires.load(rule({ a: 1 }));
  });
  afterEach(closeAll);
  after(teardown);
  return wires;
}
