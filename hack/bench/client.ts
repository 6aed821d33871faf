// Single requests, to check that a proxy does a scenario's work.
import assert from 'node:assert/strict';
import { once } from 'node:events';
import http, { type IncomingHttpHeaders, type IncomingMessage } from 'node:http';
import http2 from 'node:http2';
import https from 'node:https';
import { buffer } from 'node:stream/consumers';

/** The response header that names the endpoint which answered. */
export const ENDPOINT_HEADER = 'x-endpoint';

/** The `Authorization` that the auth services refuse. */
export const FORBIDDEN = 'forbidden';

/** `host` and `:path` may be among them. */
export type RequestHeaders = Record<string, string>;

export interface Reply {
  readonly status: number;
  readonly headers: IncomingHttpHeaders;
  readonly bytes: number;
}

export type Ask = (url: string, headers: RequestHeaders) => Promise<Reply>;

/** A proxy that never answers must fail its scenario, not hang it. */
function inTime(): { signal: AbortSignal } {
  return { signal: AbortSignal.timeout(30_000) };
}

export const GRPC_PATH = '/shop.Orders/Get';
export const GRPC_HEADERS = { 'content-type': 'application/grpc', te: 'trailers' };

/** One framed message, of this size in all. */
export function grpcMessage(bytes: number): Buffer {
  const message = Buffer.alloc(bytes, 'x').fill(0, 0, 1);
  message.writeUInt32BE(bytes - 5, 1);
  return message;
}

export const get: Ask = async (url, { ':path': path = '/', ...headers }) => {
  const request = (url.startsWith('https:') ? https : http).get(url, { path, headers, ...inTime() });
  const [response] = (await once(request, 'response')) as [IncomingMessage];
  return { status: response.statusCode!, headers: response.headers, bytes: (await buffer(response)).length };
};

export async function getOn(session: http2.ClientHttp2Session, headers: RequestHeaders): Promise<Reply> {
  const stream = session.request(headers, inTime());
  const [head] = (await once(stream, 'response')) as [IncomingHttpHeaders];
  return { status: Number(head[':status']), headers: head, bytes: (await buffer(stream)).length };
}

export const getHttp2: Ask = async (url, headers) => {
  // The request fails too when its session does.
  const session = http2.connect(url).on('error', () => {});
  try {
    return await getOn(session, headers);
  } finally {
    session.destroy();
  }
};

export const callGrpc: Ask = async (url, headers) => {
  const session = http2.connect(url).on('error', () => {});
  try {
    const call = session.request({ ':method': 'POST', ':path': GRPC_PATH, ...GRPC_HEADERS, ...headers }, inTime());
    let outcome: IncomingHttpHeaders = {};
    call.on('trailers', (trailers: IncomingHttpHeaders) => (outcome = trailers)).end(grpcMessage(100));
    const [head] = (await once(call, 'response')) as [IncomingHttpHeaders];
    const bytes = (await buffer(call)).length;
    assert.equal(outcome['grpc-status'], '0', `${url} failed the call: ${JSON.stringify(head)}`);
    return { status: Number(head[':status']), headers: head, bytes };
  } finally {
    session.destroy();
  }
};
