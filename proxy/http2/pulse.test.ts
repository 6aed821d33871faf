import { connect } from 'node:net';
import { connect as connectTls, createServer } from 'node:tls';
import { afterEach, describe, it } from 'mocha';
import { selfSigned } from '../../platform/testing/key-pair.ts';
import { until } from '../../platform/testing/until.ts';
import { STREAMED } from '../exchange.ts';
import { times } from '../testing/jar.ts';
import { teardown } from '../testing/teardown.ts';
import { Http2ServerConnection } from './server-connection.ts';
import { DATA, END_STREAM, frame, HEADERS, headers, rawClient, WIDE_WINDOWS } from './testing/frames.ts';
import { podOf } from './testing/peers.ts';

const GET = { ':method': 'GET', ':scheme': 'https', ':path': '/', ':authority': 'a' };

describe('an HTTP/2 connection under TLS', () => {
  afterEach(teardown);

  it('is found dead when a write meets a reset', async () => {
    let connection;
    let response;
    let aborted = false;
    const handler = {
      onRequestHead() {},
      onRequestData: () => true,
      onRequestEnd() {},
      onClientDrain() {},
      onClientAbort: () => (aborted = true),
    };
    const server = createServer(await selfSigned('a'), (socket) => {
      connection = new Http2ServerConnection(socket, {}, (downstream) => ((response = downstream), handler));
    });
    const transport = connect((await podOf(server)).endpoint.port, '127.0.0.1');
    const client = rawClient(connectTls({ socket: transport, rejectUnauthorized: false }));
    client.send(...WIDE_WINDOWS, headers(1, GET, END_STREAM));
    await until(() => response);
    response.head({ status: 200, headers: [], bodyLength: STREAMED });
    await until(() => client.find(HEADERS));
    // Reading these pauses for a write, which fails, and nothing starts it again.
    client.send(headers(3, GET), ...times(8, () => frame(DATA, 0, 3, 'x'.repeat(16_000))));
    response.data(Buffer.alloc(100_000));
    transport.resetAndDestroy();
    await until(() => (connection.sweep(0), aborted));
  });
});
