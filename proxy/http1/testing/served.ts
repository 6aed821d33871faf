import { createServer } from 'node:net';
import { NodeTransport } from '../../transport/node-transport.ts';
import { ServerConnection } from '../server-connection.ts';
import { PEER } from './relay.ts';
import { dial, listen, until } from './sockets.ts';

export const GET = 'GET / HTTP/1.1\r\nHost: a\r\n\r\n';
export const post = (lines) => `POST / HTTP/1.1\r\nHost: a\r\n${lines}\r\n\r\n`;
export const responseHead = (status, bodyLength = -1, headers = []) => ({
  status,
  headers,
  bodyLength,
  upgrade: undefined,
});

/** Records what a server codec tells its handler. */
export class Recorded {
  body = '';
  ended = false;
  aborts = 0;
  drains = 0;
  wantsMore = true;

  constructor(downstream, onHead) {
    this.downstream = downstream;
    this.onHead = onHead;
  }
  reply(text, status = 200) {
    this.downstream.head(responseHead(status, text.length));
    this.downstream.data(Buffer.from(text));
    this.downstream.end();
  }
  onRequestHead(head) {
    this.head = head;
    this.onHead?.(this);
  }
  onRequestData(chunk) {
    this.body += chunk.toString('latin1');
    return this.wantsMore;
  }
  onRequestEnd(trailers) {
    this.ended = true;
    this.trailers = trailers;
  }
  onCut(why) {
    this.cutFor = why;
  }
  onClientAbort() {
    this.aborts++;
  }
  onClientDrain() {
    this.drains++;
  }
}

/** One `ServerConnection` and a raw client that has sent `text`. */
export async function serve(text, onHead) {
  const served = { exchanges: [] };
  const server = createServer({ allowHalfOpen: true, noDelay: true }, (socket) => {
    served.socket = socket;
    served.connection = new ServerConnection(new NodeTransport(socket), PEER, (downstream) => {
      served.exchanges.push(new Recorded(downstream, onHead));
      return served.exchanges.at(-1);
    });
  });
  served.client = dial(await listen(server));
  served.exchange = async (index = 0) => {
    await until(() => served.exchanges[index]);
    return served.exchanges[index];
  };
  /** Sends, and waits until the codec has read it. */
  served.deliver = async (more) => {
    served.client.send(more);
    await until(() => served.socket.bytesRead === served.client.socket.bytesWritten);
  };
  let now = 0;
  /** Sweeps now, and again as if that much later. */
  served.pass = (ms) => {
    served.connection.sweep(now);
    served.connection.sweep((now += ms));
  };
  await until(() => served.connection);
  if (text) served.client.send(text);
  return served;
}
