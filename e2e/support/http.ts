import { once } from 'node:events';
import { Agent, request, type IncomingHttpHeaders, type IncomingMessage } from 'node:http';
import { text } from 'node:stream/consumers';
import { parseSetCookie } from 'cookie';

export interface RequestOptions {
  method?: string;
  /** `host` may be among them. */
  headers?: Record<string, string>;
  body?: string;
  timeoutMs?: number;
}

/** A request as the echo backend saw it. */
export interface Echo {
  pod: string;
  service: string;
  url: string;
  headers: Record<string, string>;
}

export interface Reply {
  status: number;
  headers: IncomingHttpHeaders;
  body: string;
  /** Throws, naming the status and its cause, if the reply is not JSON. */
  readonly echo: Echo;
}

/** One request, never retried, on a connection of its own unless an agent is given. */
export async function send(url: string, options: RequestOptions = {}, agent: Agent | false = false): Promise<Reply> {
  const { method, headers, timeoutMs = 30_000 } = options;
  const outgoing = request(url, { method, headers, agent, signal: AbortSignal.timeout(timeoutMs) });
  // An error after the head also fails the reading of the body.
  outgoing.on('error', () => {}).end(options.body);
  const [response] = (await once(outgoing, 'response')) as [IncomingMessage];
  const body = await text(response);
  const reply: Reply = {
    status: response.statusCode!,
    headers: response.headers,
    body,
    get echo() {
      if (response.headers['content-type'] === 'application/json') return JSON.parse(body);
      throw new Error(`no backend answered: ${describeReply(reply)}`);
    },
  };
  return reply;
}

export function describeReply({ status, headers }: Reply) {
  return `${status} ${String(headers['proxy-status'] ?? '')}`.trim();
}

/** One visitor to one site: it keeps its cookies and its connections, whichever address it is sent to. */
export class Client {
  readonly cookies = new Map<string, string>();
  readonly #agent: Agent;

  constructor({ keepAlive = true } = {}) {
    this.#agent = new Agent({ keepAlive });
  }

  async send(url: string, options: RequestOptions = {}) {
    const cookie = [...this.cookies].map(([name, value]) => `${name}=${value}`).join('; ');
    const headers = { ...(cookie ? { cookie } : {}), ...options.headers };
    const reply = await send(url, { ...options, headers }, this.#agent);
    for (const line of reply.headers['set-cookie'] ?? []) {
      const { name, value = '', maxAge, expires } = parseSetCookie(line, { decode: (raw) => raw });
      const expired = maxAge === undefined ? expires !== undefined && expires <= new Date() : maxAge <= 0;
      if (expired) this.cookies.delete(name);
      else this.cookies.set(name, value);
    }
    return reply;
  }

  close() {
    this.#agent.destroy();
  }
}
