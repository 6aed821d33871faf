import http, { type IncomingMessage } from 'node:http';
import https from 'node:https';
import { text } from 'node:stream/consumers';
import { KubeConfig } from '@kubernetes/client-node';

/** The API server's refusal. `code` is the HTTP status. */
export class ApiError extends Error {
  readonly code: number;

  constructor(code: number, message: string) {
    super(message);
    this.code = code;
  }
}

export function isApiError(error: unknown, ...codes: number[]): error is ApiError {
  return error instanceof ApiError && codes.includes(error.code);
}

/** A verdict on a write, as of a schema, a quota, RBAC or an admission policy. It stands until someone acts. */
export function isRefusal(error: unknown): error is ApiError {
  return isApiError(error, 400, 403, 413, 422);
}

export interface ApiRequest {
  readonly method: string;
  readonly path: string;
  readonly query?: Readonly<Record<string, string | undefined>>;
  readonly accept?: string;
  readonly contentType?: string;
  readonly body?: unknown;
  /** For the whole exchange, the response's body included. */
  readonly timeoutMs: number;
  readonly signal?: AbortSignal;
}

async function refusal(response: IncomingMessage): Promise<ApiError> {
  const body = await text(response);
  const isStatus = response.headers['content-type']?.startsWith('application/json');
  const message = isStatus ? (JSON.parse(body) as { message?: string }).message : body.trim().slice(0, 200);
  return new ApiError(response.statusCode ?? 0, message || `HTTP ${response.statusCode}`);
}

/** Kept-alive connections to the API server. The library's own requests would each open a new one. */
export class Connection {
  readonly #config: KubeConfig;
  readonly #server: string;
  readonly #transport: typeof http | typeof https;
  readonly #agent: http.Agent;

  /** Uses `KUBECONFIG` or `~/.kube/config` where there is one, else the pod's ServiceAccount. */
  static fromEnvironment(): Connection {
    const config = new KubeConfig();
    config.loadFromDefault();
    return new Connection(config);
  }

  constructor(config: KubeConfig) {
    const cluster = config.getCurrentCluster();
    if (!cluster) throw new Error('the kubeconfig has no current cluster');
    this.#config = config;
    this.#server = cluster.server.replace(/\/$/, '');
    this.#transport = this.#server.startsWith('https:') ? https : http;
    // Idle connections are dropped before the API server, or a load balancer in front of it, would drop them.
    this.#agent = new this.#transport.Agent({ keepAlive: true, timeout: 45_000 });
  }

  /** Resolves with a successful response, whose body the caller must read or destroy. */
  async open(request: ApiRequest): Promise<IncomingMessage> {
    const { method, path, query = {}, accept = 'application/json', body, timeoutMs, signal } = request;
    const url = new URL(this.#server + path);
    for (const [name, value] of Object.entries(query)) if (value) url.searchParams.set(name, value);
    const headers: Record<string, string> = { accept, 'user-agent': 'plimsoll' };
    const payload = body === undefined ? undefined : Buffer.from(JSON.stringify(body));
    if (payload) {
      headers['content-type'] = request.contentType ?? 'application/json';
      // Node does not frame the body of a DELETE by itself.
      headers['content-length'] = String(payload.length);
    }
    const options: https.RequestOptions = { method, headers, signal };
    // Asked each time, since tokens and CA files are replaced while we run.
    await this.#config.applyToHTTPSOptions(options);
    signal?.throwIfAborted();

    const response = await new Promise<IncomingMessage>((resolve, reject) => {
      let incoming: IncomingMessage | undefined;
      const outgoing = this.#transport.request(url, { ...options, agent: this.#agent }, (answer) => {
        resolve((incoming = answer));
      });
      const timer = setTimeout(() => {
        (incoming ?? outgoing).destroy(new Error(`${method} ${path} took over ${Math.round(timeoutMs)} ms`));
      }, timeoutMs);
      // A watch is silent for long, so only TCP can tell early that its peer has gone.
      outgoing.on('socket', (socket) => socket.setKeepAlive(true, 5000));
      outgoing.on('error', reject).on('close', () => clearTimeout(timer));
      outgoing.end(payload);
    });
    if ((response.statusCode ?? 0) >= 300) throw await refusal(response);
    return response;
  }

  async json<T>(request: ApiRequest): Promise<T> {
    const body = await text(await this.open(request));
    return parseQuietly(body) as T;
  }

  close(): void {
    this.#agent.destroy();
  }
}

/** `JSON.parse` quotes its input when it fails, and the input may be a Secret. */
export function parseQuietly(json: string): unknown {
  try {
    return JSON.parse(json);
  } catch {
    throw new Error('the API server sent malformed JSON');
  }
}
