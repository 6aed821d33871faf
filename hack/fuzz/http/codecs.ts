// The proxy's two HTTP/1.1 codecs, back to back on transports in memory.
import { OPENING } from '../../../proxy/budget/usage.ts';
import type { Downstream, RequestHandler, RequestHead, Upstream } from '../../../proxy/http/exchange.ts';
import { ClientConnection } from '../../../proxy/http1/client-connection.ts';
import { ServerConnection } from '../../../proxy/http1/server-connection.ts';
import { MemoryTransport } from '../memory-transport.ts';
import { feed } from '../target.ts';
import { endToEnd, messageOf, type Message } from './message.ts';

export const PEER = { address: '127.0.0.1', localPort: 80, secure: false, serverName: undefined };
export const ignore = (): void => {};

export interface Relayed {
  readonly messages: Message[];
  refused: boolean;
  /** The connection would be read further, or used for another request. */
  open: boolean;
  /** What was sent on: for each request, or for all responses together. */
  readonly sent: string[];
}

export function openBackend(onIdle: () => void): [ClientConnection, MemoryTransport] {
  const backend = new MemoryTransport();
  return [new ClientConnection(backend.transport, { onIdle, onClosed: ignore }), backend];
}

export type BodySink = Pick<Upstream, 'data' | 'end'>;

/** Notes a body in `message` on its way to `next`. */
export function recording(message: Message, next: BodySink): BodySink {
  return {
    data(chunk) {
      message.body += chunk.toString('latin1');
      return next.data(chunk);
    },
    end(trailers) {
      message.whole = true;
      message.trailers = trailers ?? [];
      next.end(trailers);
    },
  };
}

export const DEAF = {
  onResponseHead: ignore,
  onResponseData: () => true,
  onResponseEnd: ignore,
  onUpstreamAbort: ignore,
  onUpstreamDrain: ignore,
};

/** Reads what a client sends, cut at `cuts`, and answers each request as it ends. */
export function relayRequests(input: string, cuts: readonly number[]): Relayed {
  const client = new MemoryTransport();
  const relayed: Relayed = { messages: [], refused: false, open: true, sent: [] };
  const backends: [ClientConnection, MemoryTransport][] = [];
  const createExchange = (downstream: Downstream): RequestHandler => {
    let body: BodySink;
    // The codec reports no end for an upgrade, so its body is counted here.
    let left = Infinity;
    const handler: RequestHandler = {
      heldBytes: 0,
      usage: OPENING,
      onRequestHead(head) {
        const message = messageOf(`${head.method} ${head.target} ${head.authority}`, head.headers);
        const [connection, backend] = openBackend(ignore);
        relayed.messages.push(message);
        backends.push([connection, backend]);
        body = recording(message, connection.send(head, DEAF));
        if (head.upgrade !== undefined) left = head.bodyLength ?? 0;
        if (left === 0) handler.onRequestEnd(undefined);
      },
      onRequestData(chunk) {
        const wantsMore = body.data(chunk);
        left -= chunk.length;
        if (left === 0) handler.onRequestEnd(undefined);
        return wantsMore;
      },
      onRequestEnd(trailers) {
        body.end(trailers);
        downstream.head({ status: 204, headers: [], bodyLength: 0, upgrade: undefined });
        downstream.end();
      },
      onClientAbort: () => void (relayed.refused = true),
      onClientDrain: ignore,
    };
    return handler;
  };
  createExchange.onBadRequest = (): undefined => void (relayed.refused = true);
  new ServerConnection(client.transport, PEER, createExchange);
  feed(input, cuts, client.onData);
  relayed.open = client.writable;
  for (const [connection, backend] of backends) {
    connection.writeBuffer.flushQueued();
    relayed.sent.push(backend.written);
  }
  return relayed;
}

/** Reads a backend's answer to one request, cut at `cuts`. Then the connection is lost. */
export function relayResponses(method: string, input: string, cuts: readonly number[]): Relayed {
  const client = new MemoryTransport();
  const relayed: Relayed = { messages: [], refused: false, open: false, sent: [] };
  const [connection, backend] = openBackend(() => (relayed.open = true));
  const forward = (request: RequestHead, downstream: Downstream): void => {
    let body: BodySink;
    connection.send(request, {
      onResponseHead(head) {
        // A response's Host is passed on, but `endToEnd` leaves it out of what we are compared with.
        const headers = head.headers.includes('host') ? endToEnd(head.headers, []) : head.headers;
        const message = messageOf(String(head.status), headers);
        message.whole = head.status < 200;
        relayed.messages.push(message);
        body = recording(message, downstream);
        downstream.head(head);
      },
      onResponseData: (chunk) => body.data(chunk),
      onResponseEnd: (trailers) => body.end(trailers),
      onUpstreamAbort(failure) {
        relayed.refused = failure === 'malformed';
        downstream.abort();
      },
      onUpstreamDrain: ignore,
    });
  };
  const server = new ServerConnection(client.transport, PEER, (downstream) => ({
    heldBytes: 0,
    usage: OPENING,
    onRequestHead: (head) => forward(head, downstream),
    onRequestData: () => true,
    onRequestEnd: ignore,
    onClientAbort: ignore,
    onClientDrain: ignore,
  }));
  client.onData(Buffer.from(`${method} / HTTP/1.1\r\nHost: a\r\n\r\n`));
  connection.writeBuffer.flushQueued();
  feed(input, cuts, backend.onData);
  relayed.open &&= backend.writable;
  backend.handler.onClose();
  server.writeBuffer.flushQueued();
  relayed.sent.push(client.written);
  return relayed;
}
