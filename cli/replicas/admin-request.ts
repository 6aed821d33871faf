import { once } from 'node:events';
import http, { type IncomingMessage } from 'node:http';
import https from 'node:https';
import { pipeline } from 'node:stream';
import { text } from 'node:stream/consumers';
import { createGunzip } from 'node:zlib';

export const TIMEOUT_MS = 15_000;

export interface AdminPort {
  readonly url: URL;
  /** It makes the connections, if they are not to go straight to `url`. */
  readonly agent?: http.Agent;
}

export interface AdminResponse {
  readonly status: number;
  /** Absent if it is not JSON. */
  readonly body: unknown;
  /** Of the body, without compression. */
  readonly bytes: number;
}

async function parse(response: IncomingMessage): Promise<AdminResponse> {
  const isCompressed = response.headers['content-encoding'] === 'gzip';
  // An error of either stream also ends the last, and is reported from there.
  const plain = await text(isCompressed ? pipeline(response, createGunzip(), () => {}) : response);
  const isJson = response.headers['content-type']?.startsWith('application/json');
  return { status: response.statusCode!, body: isJson ? JSON.parse(plain) : undefined, bytes: plain.length };
}

/** Posts `body` if there is one. Nothing on an admin port changes the proxy, so a request can be sent again. */
export async function askAdmin(admin: AdminPort, path: string, body?: unknown): Promise<AdminResponse> {
  const { url, agent = false } = admin;
  const signal = AbortSignal.timeout(TIMEOUT_MS);
  const request = (url.protocol === 'https:' ? https : http).request(new URL(path, url), {
    method: body === undefined ? 'GET' : 'POST',
    headers: { 'content-type': 'application/json', accept: 'application/json', 'accept-encoding': 'gzip' },
    signal,
    agent,
  });
  // An error after the response's head also ends its body, and is reported from there.
  request.on('error', () => {});
  try {
    const [response] = (await once(request.end(JSON.stringify(body)), 'response')) as [IncomingMessage];
    return await parse(response);
  } catch (error) {
    const { message, code } = error as NodeJS.ErrnoException;
    if (signal.aborted) throw new Error(`no answer in ${TIMEOUT_MS / 1000} s`);
    // The proxy may close an idle connection while a request is on its way.
    if (request.reusedSocket && request.socket?.readableEnded) return askAdmin(admin, path, body);
    throw new Error(message || code);
  }
}
