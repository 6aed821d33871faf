import type { Headers } from '../http/exchange.ts';
import { withoutHeaders } from '../http/headers.ts';
import { markPrivate } from '../http/private-response.ts';
import type { Request } from '../routing/request.ts';
import type { HeldSession, SessionStore } from './affinity.ts';
import type { HeaderLine } from './carriers.ts';
import type { SessionConfig } from './session-config.ts';
import type { Session } from './token.ts';

/** The session headers of one response. A later line for a name replaces an earlier one. */
export class TokenChanges {
  readonly #lines = new Map<string, HeaderLine>();
  readonly #store: SessionStore;
  readonly #request: Request;
  readonly #displaced: readonly SessionConfig[];
  /** Their tokens are being expired or replaced, so they are not saved under another name. */
  readonly #ended: readonly HeldSession[];
  readonly #now: number;

  /** `displaced` are the Services whose plain name the application sets in this response. */
  constructor(
    store: SessionStore,
    request: Request,
    displaced: readonly SessionConfig[],
    ended: readonly HeldSession[],
    now: number,
  ) {
    this.#store = store;
    this.#request = request;
    this.#displaced = displaced;
    this.#ended = ended;
    this.#now = now;
    for (const { config, tokenName } of ended) this.#expire(config, tokenName);
    for (const config of displaced) this.#moveToSuffixedName(config);
  }

  /** Otherwise, if that Service returned to the route, its older session would move the client back. */
  expireWithdrawn(): void {
    if (this.#request.header('cookie') === undefined) return;
    for (const config of this.#store.directory.withdrawnFrom(this.#request.host)) {
      for (const name of config.names) if (this.#carried(config, name)) this.#expire(config, name);
    }
  }

  issue(config: SessionConfig, endpointId: string, createdAt: number): void {
    const { directory } = this.#store;
    const request = this.#request;
    const isDisplaced = this.#displaced.some(({ service }) => service === config.service);
    const name = isDisplaced ? config.suffixedName : directory.nameForClient(config, request);
    // A Service that held the plain name before a reordering must not lose its session.
    if (name === config.name && config.carrier.isCookie && request.header('cookie') !== undefined) {
      for (const rival of directory.rivalsOf(config, request.host)) this.#moveToSuffixedName(rival);
    }
    this.#write(config, name, { endpointId, createdAt, freshUntil: config.freshUntil(this.#now) });
  }

  addTo(headers: Headers): Headers {
    if (this.#lines.size === 0) return headers;
    // A backend that echoes request headers must not leave the client with two tokens.
    const marked = markPrivate(withoutHeaders(headers, (name) => this.#lines.get(name)?.[0] === name));
    for (const line of this.#lines.values()) marked.push(...line);
    return marked;
  }

  /** Never under a name that the application uses: its cookie may have replaced ours by the time that this arrives. */
  #expire(config: SessionConfig, name: string): void {
    if (name === config.name && this.#store.directory.isNameTaken(config, this.#request)) return;
    const line = config.carrier.expire(this.#request, name);
    if (line) this.#lines.set(name, line);
  }

  /** Saves the session under the plain name, which is about to be overwritten. */
  #moveToSuffixedName(config: SessionConfig): void {
    if (this.#ended.some((held) => held.config.service === config.service && held.tokenName === config.name)) return;
    const session = this.#carried(config, config.name);
    if (session && !this.#carried(config, config.suffixedName)) this.#write(config, config.suffixedName, session);
  }

  #carried(config: SessionConfig, name: string): Session | undefined {
    return config.carrier
      .read(this.#request, name)
      .map((value) => this.#store.keyring.open(value, config.service))
      .find((session) => session && config.isLive(session, this.#now));
  }

  #write(config: SessionConfig, name: string, session: Session): void {
    const value = this.#store.keyring.seal(session, config.service);
    this.#lines.set(name, config.write(this.#request, name, value, session, this.#now));
  }
}
