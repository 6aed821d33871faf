import type { Headers, RequestHead } from '../http/exchange.ts';
import { headerValue } from '../http/headers.ts';
import { MAX_HEAD_BYTES } from '../http/limits.ts';
import type { Client } from './client.ts';
import { cookieValues } from './cookies.ts';
import { schemeOf, withForwardingReplaced } from './forwarding-headers.ts';
import { hostOf } from './hostnames.ts';
import { mergeSlashes, normalisePath } from './path.ts';

/** A request as routing, balancing and sessions see it. */
export class Request {
  /** As it arrived. */
  readonly head: RequestHead;
  /** With the forwarding headers of an untrusted peer replaced. Never edited: backends are sent this very array. */
  readonly headers: Headers;
  readonly client: Client;
  readonly host: string;
  /** Normalised, as the backend gets it. */
  readonly path: string;
  /** What rules are matched against: `path` with repeated slashes merged. */
  readonly matchPath: string;
  /** With its `?`, or empty. */
  readonly search: string;
  /** Its `x-request-id`, if ids are on. */
  id: string | undefined = undefined;
  withoutHashKey: 'inTurn' | 'asEmpty' | undefined = undefined;
  #query: URLSearchParams | undefined = undefined;

  /** `undefined`: the path cannot be normalised. */
  static from(head: RequestHead, client: Client): Request | undefined {
    const mark = head.target.indexOf('?');
    const path = normalisePath(mark < 0 ? head.target : head.target.slice(0, mark));
    const search = mark < 0 ? '' : head.target.slice(mark);
    // Escaping can treble a path, and an HTTP/2 backend may end a shared connection over so long a field.
    if (path === undefined || path.length + search.length > MAX_HEAD_BYTES) return undefined;
    return new Request(head, client, path, search);
  }

  private constructor(head: RequestHead, client: Client, path: string, search: string) {
    this.head = head;
    this.headers = client.trusted ? head.headers : withForwardingReplaced(head, client);
    this.client = client;
    this.host = hostOf(head.authority);
    this.path = path;
    this.matchPath = mergeSlashes(path);
    this.search = search;
  }

  withPath(path: string): Request {
    return new Request(this.head, this.client, path, this.search);
  }

  /** `name` is in lower case. Rules can rely on `x-forwarded-proto`, even if a trusted proxy sends none. */
  header(name: string): string | undefined {
    if (name === 'host') return this.head.authority;
    return headerValue(this.headers, name) ?? (name === 'x-forwarded-proto' ? schemeOf(this.client) : undefined);
  }

  cookie(name: string): string | undefined {
    return cookieValues(this.header('cookie') ?? '', name)[0];
  }

  /** The first value, decoded. */
  queryParameter(name: string): string | undefined {
    this.#query ??= new URLSearchParams(this.search);
    return this.#query.get(name) ?? undefined;
  }

  get sourceAddress(): string {
    return this.client.sourceAddress(this.headers);
  }

  /** Whether the client used HTTPS, to us or to a trusted proxy in front of us. */
  get secure(): boolean {
    const forwarded = this.client.trusted ? this.header('x-forwarded-proto') : undefined;
    return forwarded === undefined ? this.client.secure : /^https\b/i.test(forwarded);
  }
}
