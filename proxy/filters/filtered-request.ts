import type { KeySource } from '../balancing/key-reader.ts';
import type { Headers, RequestHead } from '../http/exchange.ts';
import { headerValue, withoutHeaders } from '../http/headers.ts';
import { cookieValues } from '../routing/cookies.ts';
import type { Request } from '../routing/request.ts';
import type { ProtectedHeaders } from './protected-headers.ts';

/**
 * A request as hashing, `fairBy` and rate limits see it: with the headers that filters have set. Its host, path, query
 * and address stay the client's. Routing never sees it, so that a retry cannot match another rule.
 */
export class FilteredRequest implements KeySource {
  /** Filters edit it. */
  readonly head: RequestHead;
  readonly #request: Request;
  readonly #earlier: KeySource;
  readonly #unfiltered: Headers;
  /** Those that the backend does not get, with the values that they had. */
  #hidden: Map<string, string | undefined> | undefined = undefined;

  /** `earlier` has the headers that `head` has now: for a backendRef's filters, those that the rule's have left. */
  constructor(request: Request, head: RequestHead, earlier: KeySource = request) {
    this.#earlier = earlier;
    this.head = head;
    this.#request = request;
    this.#unfiltered = head.headers;
  }

  /** Call it before they are removed from the head. */
  hide(names: readonly string[]): void {
    for (const name of names) (this.#hidden ??= new Map()).set(name, this.header(name));
  }

  setHeaders({ has }: ProtectedHeaders, values: Headers): void {
    const headers = withoutHeaders(this.head.headers, has);
    for (const text of values) headers.push(text);
    this.head.headers = headers;
    if (this.#hidden) for (const name of this.#hidden.keys()) if (has(name)) this.#hidden.delete(name);
  }

  header(name: string): string | undefined {
    if (this.head.headers === this.#unfiltered) return this.#earlier.header(name);
    const value = headerValue(this.head.headers, name);
    // The client's own lacks the hop that we add to a trusted proxy's forwarding headers.
    if (value === headerValue(this.#unfiltered, name)) return this.#earlier.header(name);
    return value ?? this.#hidden?.get(name);
  }

  cookie(name: string): string | undefined {
    return cookieValues(this.header('cookie') ?? '', name)[0];
  }

  queryParameter(name: string): string | undefined {
    return this.#request.queryParameter(name);
  }

  get host(): string {
    return this.#request.host;
  }

  get path(): string {
    return this.#request.path;
  }

  get sourceAddress(): string {
    return this.#request.sourceAddress;
  }

  get withoutHashKey(): KeySource['withoutHashKey'] {
    return this.#request.withoutHashKey;
  }

  set withoutHashKey(how: KeySource['withoutHashKey']) {
    this.#request.withoutHashKey = how;
  }
}
