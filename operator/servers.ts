import { once } from 'node:events';
import http, { type RequestListener } from 'node:http';
import https from 'node:https';
import type { Server, Socket } from 'node:net';
import tls from 'node:tls';
import type { Registry } from '@prometheus-io/client';
import express from 'express';

const HANDSHAKE_MS = 10_000;

export interface KeyPair {
  readonly cert: string;
  readonly key: string;
}

/** `unready` gives the reason, while there is one. */
export function createHealthServer(unready: () => string | undefined, registry: Registry): http.Server {
  const app = express().disable('x-powered-by').disable('etag');
  app.get('/healthz', (_request, response) => void response.type('text').send('ok\n'));
  app.get('/readyz', (_request, response) => {
    const reason = unready();
    response.status(reason ? 503 : 200);
    response.type('text').send(`${reason ?? 'ok'}\n`);
  });
  app.get('/metrics', async (_request, response) => {
    response.type(registry.contentType).send(await registry.metrics());
  });
  return http.createServer(app);
}

/**
 * Each connection carries one review. The API server does not retry one, so a connection that it kept would fail an
 * admission whenever this pod went away or closed it at the wrong moment.
 */
export function createWebhookServer(app: RequestListener, keyPair: KeyPair): https.Server {
  const options = { ...keyPair, handshakeTimeout: HANDSHAKE_MS, headersTimeout: 10_000, requestTimeout: 30_000 };
  return https.createServer(options, (request, response) => {
    response.setHeader('connection', 'close');
    app(request, response);
  });
}

export function createSnapshotServer(accept: (socket: Socket) => void, keyPair: KeyPair): tls.Server {
  return tls
    .createServer({ ...keyPair, handshakeTimeout: HANDSHAKE_MS }, accept)
    .on('tlsClientError', (_error, socket) => socket.destroy());
}

export async function listen(server: Server, port: number, host?: string): Promise<void> {
  await once(server.listen(port, host), 'listening');
}

/** Stops accepting, and lets the open connections finish for up to `graceMs`. */
export function close(server: Server, graceMs: number): Promise<void> {
  return new Promise((resolve) => {
    const timer = setTimeout(resolve, graceMs);
    server.close(() => {
      clearTimeout(timer);
      resolve();
    });
  });
}
