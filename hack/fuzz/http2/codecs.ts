// The proxy's HTTP/2 codecs on transports in memory.
import { OPENING as OPENING_USAGE } from '../../../proxy/budget/usage.ts';
import type { Downstream, RequestHandler, RequestHead } from '../../../proxy/http/exchange.ts';
import type { ClientConnection } from '../../../proxy/http1/client-connection.ts';
import { Http2ClientConnection } from '../../../proxy/http2/client-connection.ts';
import { SETTINGS } from '../../../proxy/http2/frames.ts';
import { Http2ServerConnection } from '../../../proxy/http2/server-connection.ts';
import { DEAF, ignore, openBackend, PEER, recording, type BodySink, type Relayed } from '../http/codecs.ts';
import { messageOf } from '../http/message.ts';
import { MemoryTransport } from '../memory-transport.ts';
import { demand, feed } from '../target.ts';
import { STREAM_IDS } from './generate.ts';
import { frame, OPENING } from './wire.ts';

export const GET: RequestHead = {
  method: 'GET',
  target: '/',
  authority: 'a',
  headers: [],
  bodyLength: undefined,
  upgrade: undefined,
  acceptsTrailers: false,
};

/** With what the codec wrote to its peer. */
export type Http2Relayed = Relayed & { answer: string };

/** Counts the handlers that have yet to hear their last call. */
class Handlers {
  #open = 0;

  /** Returns a check for each call of a new handler. */
  add(): (isLast?: boolean) => void {
    let isOver = false;
    this.#open++;
    return (isLast = false) => {
      demand(!isOver, 'a handler is called after its end');
      isOver = isLast;
      if (isLast) this.#open--;
    };
  }

  demandAllOver(): void {
    demand(this.#open === 0, 'a handler outlives its connection');
  }
}

/** Reads a client's frames, cut at `cuts`, and sends each request on in HTTP/1.1. Then the connection is lost. */
export function relayHttp2Requests(input: string, cuts: readonly number[]): Http2Relayed {
  const [client, handlers] = [new MemoryTransport(), new Handlers()];
  const relayed: Relayed = { messages: [], refused: false, open: true, sent: [] };
  const backends: [ClientConnection, MemoryTransport][] = [];
  const createExchange = (downstream: Downstream): RequestHandler => {
    const hear = handlers.add();
    let body: BodySink;
    return {
      heldBytes: 0,
      usage: OPENING_USAGE,
      onRequestHead(head) {
        const message = messageOf(`${head.method} ${head.target} ${head.authority}`, head.headers);
        const [connection] = backends[backends.push(openBackend(ignore)) - 1]!;
        relayed.messages.push(message);
        body = recording(message, connection.send(head, DEAF));
      },
      onRequestData: (chunk) => (hear(), body.data(chunk)),
      onRequestEnd(trailers) {
        hear(true);
        body.end(trailers);
        downstream.head({ status: 204, headers: [], bodyLength: 0, upgrade: undefined });
        downstream.end();
      },
      onClientAbort: () => (hear(true), void (relayed.refused = true)),
      onClientDrain: ignore,
    };
  };
  createExchange.onBadRequest = (): undefined => void (relayed.refused = true);
  const server = new Http2ServerConnection(client.transport, PEER, createExchange);
  client.onData(Buffer.from(OPENING, 'latin1'));
  feed(input, cuts, client.onData);
  server.writer.buffer.flush();
  relayed.open = client.writable;
  server.onClose();
  handlers.demandAllOver();
  for (const [connection, backend] of backends) {
    connection.writeBuffer.flushQueued();
    relayed.sent.push(backend.written);
  }
  return { ...relayed, answer: client.written };
}

/** Reads a backend's answers to a request on each of `STREAM_IDS`, cut at `cuts`. Then the connection is lost. */
export function readHttp2Responses(input: string, cuts: readonly number[]): Http2Relayed {
  const [backend, handlers] = [new MemoryTransport(), new Handlers()];
  const relayed: Relayed = { messages: [], refused: false, open: true, sent: [] };
  const connection = new Http2ClientConnection(backend.transport, { onReady: ignore, onClosed: ignore });
  backend.onData(Buffer.from(frame(SETTINGS, 0, 0), 'latin1'));
  for (const id of STREAM_IDS) {
    const hear = handlers.add();
    let body: BodySink;
    connection.send(GET, {
      onResponseHead({ status, headers }) {
        hear();
        const message = { ...messageOf(`${id} ${status}`, headers), whole: status < 200 };
        relayed.messages.push(message);
        body = recording(message, { data: () => true, end: ignore });
      },
      onResponseData: (chunk) => (hear(), body.data(chunk)),
      onResponseEnd: (trailers) => (hear(true), body.end(trailers)),
      onUpstreamAbort: () => (hear(true), void (relayed.refused = true)),
      onUpstreamDrain: ignore,
    });
  }
  feed(input, cuts, backend.onData);
  connection.writer.buffer.flush();
  relayed.open = backend.writable;
  connection.onClose();
  handlers.demandAllOver();
  demand(connection.active === 0, 'a stream outlives its connection');
  return { ...relayed, answer: backend.written };
}
