import { hash } from 'node:crypto';
import type { SessionPersistence, SessionTerms } from '../../snapshot/types.ts';
import { FOREVER, type Session } from './token.ts';

/** One Service's session policy: what its cookie is called, how long it lives and how it is written. */
export class CookieTerms {
  readonly service: string;
  readonly rank: string;
  /** Cookie names are a stored format. */
  readonly name: string;
  /** Used where another Service under the same hostname has a better claim to `name`. */
  readonly suffixedName: string;
  readonly #absoluteMs: number;
  readonly #idleMs: number;
  readonly #permanent: boolean;

  constructor(service: string, policy: SessionPersistence, { rank, absoluteMs, idleMs }: SessionTerms) {
    const digest = hash('sha256', service, 'hex');
    this.service = service;
    this.rank = rank;
    this.name = policy.sessionName ?? `plimsoll-${digest.slice(0, 12)}`;
    this.suffixedName = `${this.name}-${digest.slice(0, 8)}`;
    this.#absoluteMs = absoluteMs ?? Infinity;
    this.#idleMs = idleMs ?? Infinity;
    this.#permanent = policy.cookie.lifetimeType === 'Permanent';
  }

  isLive({ createdAt, freshUntil }: Session, now: number): boolean {
    return now - createdAt < this.#absoluteMs && now - freshUntil <= this.#idleMs;
  }

  /** A cookie is re-issued at most once in a tenth of the idle timeout, which is how late a session may end. */
  freshUntil(now: number): number {
    return Math.min(FOREVER, now + Math.floor(this.#idleMs / 10));
  }

  /** Its freshness has run out, or was granted under a longer idle timeout than today's. */
  isDueForRenewal({ freshUntil }: Session, now: number): boolean {
    return now > freshUntil || freshUntil > this.freshUntil(now);
  }

  setCookie(name: string, value: string, { createdAt }: Session, now: number, secure: boolean): string {
    const secondsLeft = Math.max(0, Math.ceil((Math.min(createdAt, now) + this.#absoluteMs - now) / 1000));
    return `${name}=${value}${this.#permanent ? `; Max-Age=${secondsLeft}` : ''}${attributes(secure)}`;
  }

  expireCookie(name: string, secure: boolean): string {
    return `${name}=; Max-Age=0${attributes(secure)}`;
  }
}

function attributes(secure: boolean): string {
  return `; Path=/; HttpOnly; SameSite=Lax${secure ? '; Secure' : ''}`;
}
