import type { Endpoint } from '../balancing/endpoint.ts';
import { HEALTHY, SUSPECT } from '../balancing/ledger.ts';
import type { Headers } from '../exchange.ts';
import { withoutHeaders } from '../headers.ts';
import type { Request } from '../routing/request.ts';
import type { Affinity, HeldSession, SessionStore } from './affinity.ts';
import type { HeaderLine } from './carriers.ts';
import { markPrivate } from './private-response.ts';
import type { Terms } from './terms.ts';
import type { Session } from './token.ts';

/** The session headers of one response. A later line for a name replaces an earlier one. */
class TokenChanges {
  readonly #lines = new Map<string, HeaderLine>();
  readonly #store: SessionStore;
  readonly #request: Request;
  readonly #now: number;

  constructor(store: SessionStore, request: Request, now: number) {
    this.#store = store;
    this.#request = request;
    this.#now = now;
  }

  expire(terms: Terms, name: string): void {
    const line = terms.carrier.expire(this.#request, name);
    if (line) this.#lines.set(name, line);
  }

  /** An older session on a Service that left the route would call the client back if the Service returned. */
  expireWithdrawn(): void {
    if (this.#request.header('cookie') === undefined) return;
    for (const terms of this.#store.directory.withdrawnFrom(this.#request.host)) {
      for (const name of terms.names) if (this.#carried(terms, name)) this.expire(terms, name);
    }
  }

  issue(terms: Terms, endpointId: string, createdAt: number, lost: readonly HeldSession[]): void {
    const name = this.#store.directory.nameFor(terms, this.#request.host);
    if (name === terms.name && terms.carrier.sharesJar) this.#rehouseRivals(terms, lost);
    this.#write(terms, name, { endpointId, createdAt, freshUntil: terms.freshUntil(this.#now) });
  }

  addTo(headers: Headers): Headers {
    if (this.#lines.size === 0) return headers;
    // A backend that echoes request headers must not leave the client with two tokens.
    const marked = markPrivate(withoutHeaders(headers, (name) => this.#lines.get(name)?.[0] === name));
    for (const line of this.#lines.values()) marked.push(...line);
    return marked;
  }

  /** A Service that held the plain name before a reordering moves its session out before the name is overwritten. */
  #rehouseRivals(terms: Terms, lost: readonly HeldSession[]): void {
    if (this.#request.header('cookie') === undefined) return;
    for (const rival of this.#store.directory.rivalsOf(terms, this.#request.host)) {
      if (lost.some((held) => held.terms.service === rival.service && held.tokenName === rival.name)) continue;
      const session = this.#carried(rival, rival.name);
      if (session && !this.#carried(rival, rival.suffixedName)) this.#write(rival, rival.suffixedName, session);
    }
  }

  #carried(terms: Terms, name: string): Session | undefined {
    return terms.carrier
      .read(this.#request, name)
      .map((value) => this.#store.keyring.open(value, terms.service))
      .find((session) => session && terms.isLive(session, this.#now));
  }

  #write(terms: Terms, name: string, session: Session): void {
    const value = this.#store.keyring.seal(session, terms.service);
    this.#lines.set(name, terms.write(this.#request, name, value, session, this.#now));
  }
}

function needsReissue({ terms, session }: HeldSession, now: number): boolean {
  return session.lacksKey || terms.isDueForRenewal(session, now);
}

/** Whether its clients move to other pods. */
function isDeserted({ gone, health, cluster }: Endpoint): boolean {
  return gone || ((health & ~SUSPECT) !== 0 && cluster.ready.some((other) => other.health === HEALTHY));
}

function mayRewrite(
  held: readonly HeldSession[],
  kept: HeldSession | undefined,
  answering: Endpoint | undefined,
): boolean {
  // Doubt does not end a session.
  if (!kept && held.some(({ standing }) => standing !== 'lost')) return false;
  // A slow response must not overwrite the cookie that the client has moved to since.
  const named = answering ?? kept?.endpoint;
  return named !== undefined && !isDeserted(named);
}

/**
 * Adds the cookies that a response owes its client. `answering` is the endpoint that answered; without one the reply is
 * the proxy's own, which keeps a session alive but neither begins nor ends one.
 */
export function withSessionCookies(
  headers: Headers,
  store: SessionStore,
  request: Request,
  { held, honoured }: Affinity,
  answering: Endpoint | undefined,
  now: number,
): Headers {
  const kept = honoured ?? (answering && held.find(({ endpoint }) => endpoint === answering));
  const reissue = kept !== undefined && needsReissue(kept, now);
  const terms = answering && store.directory.termsOf(answering.cluster.service.name);
  if (kept ? held.length === 1 && !reissue : held.length === 0 && !terms) return headers;
  if (!mayRewrite(held, kept, answering)) return headers;

  const changes = new TokenChanges(store, request, now);
  const lost = answering ? held.filter((one) => one.standing === 'lost' && one.tokenName !== kept?.tokenName) : [];
  for (const ended of lost) changes.expire(ended.terms, ended.tokenName);
  if (reissue) {
    changes.issue(kept.terms, kept.session.endpointId, kept.session.createdAt, lost);
  } else if (!kept && terms && !answering.draining) {
    changes.expireWithdrawn();
    changes.issue(terms, answering.id, now, lost);
  }
  return changes.addTo(headers);
}
