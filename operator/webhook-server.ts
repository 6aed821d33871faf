import type { RequestListener } from 'node:http';
import https from 'node:https';
import type { Socket } from 'node:net';
import { HANDSHAKE_MS, type KeyPair } from './servers.ts';

/** The API server drops a connection after 90 idle seconds, used or not. It must be the first to. */
const IDLE_MS = 120_000;

const ASK_AGAIN =
  'HTTP/1.1 503 Service Unavailable\r\nRetry-After: 0\r\nConnection: close\r\nContent-Length: 0\r\n\r\n';

/**
 * Keeps the API server's connections, to spare each review a handshake. A review that crosses a plain close fails, since
 * the API server repeats only those that are answered with `Retry-After`. So that is a closing connection's last word.
 */
export class WebhookServer extends https.Server {
  readonly #idle = new Set<Socket>();

  constructor(app: RequestListener, keyPair: KeyPair) {
    super({
      ...keyPair,
      handshakeTimeout: HANDSHAKE_MS,
      keepAliveTimeout: IDLE_MS,
      headersTimeout: IDLE_MS,
      requestTimeout: IDLE_MS,
    });
    this.on('secureConnection', (socket) => {
      // One that was accepted just before the close is about to carry a review.
      if (this.listening) this.#idle.add(socket.once('close', () => this.#idle.delete(socket)));
    });
    this.on('request', (request, response) => {
      const { socket } = request;
      if (socket.writableEnded) return void request.resume();
      this.#idle.delete(socket);
      response.once('finish', () => {
        if (!socket.writable) return;
        if (this.listening) this.#idle.add(socket);
        else socket.end(ASK_AGAIN);
      });
      app(request, response);
    });
  }

  /** `close` calls this. */
  override closeIdleConnections(): void {
    for (const socket of this.#idle) socket.end(ASK_AGAIN);
    this.#idle.clear();
  }
}
