import type { Headers } from '../../http/exchange.ts';

/** The objects of one entry, and its place in a map. */
const ENTRY_BYTES = 256;
const HASHED_CHARACTERS = 12;

export interface VerifiedToken {
  /** The whole value of the `Authorization` header. */
  readonly credentials: string;
  /** Stands for the filter that verified it, with its issuer and audiences. */
  readonly filterId: number;
  /** The `id` of the key set that verified it. */
  readonly keySetId: number;
  /** By `Date.now()`. */
  readonly expiresAt: number;
  /** From its claims. */
  readonly headers: Headers;
}

/** A token ends in its signature, which is as good as random. Hashing all of it would cost a tenth of a request. */
function hashOf(credentials: string, filterId: number): number {
  let hash = filterId;
  for (let at = Math.max(0, credentials.length - HASHED_CHARACTERS); at < credentials.length; at++) {
    hash = Math.imul(hash ^ credentials.charCodeAt(at), 0x01000193);
  }
  return hash >>> 2;
}

/** The tokens that were used last. When half of the bytes are new ones, those that went unused meanwhile are dropped. */
export class TokenCache {
  #recent = new Map<number, VerifiedToken>();
  #older = new Map<number, VerifiedToken>();
  #recentBytes = 0;
  readonly #maxBytes: number;

  constructor(maxBytes: number) {
    this.#maxBytes = maxBytes;
  }

  /** The caller checks its expiry and its key set. */
  get(credentials: string, filterId: number): VerifiedToken | undefined {
    const hash = hashOf(credentials, filterId);
    const recent = this.#recent.get(hash);
    const token = recent ?? this.#older.get(hash);
    if (token === undefined || token.filterId !== filterId || token.credentials !== credentials) return undefined;
    if (recent === undefined) this.#keep(hash, token);
    return token;
  }

  add(token: VerifiedToken): void {
    // A header's value is a slice of its request's head, and would keep all of that alive.
    const credentials = Buffer.from(token.credentials, 'latin1').toString('latin1');
    this.#keep(hashOf(credentials, token.filterId), { ...token, credentials });
  }

  #keep(hash: number, token: VerifiedToken): void {
    const bytes = token.headers.reduce((sum, { length }) => sum + length, ENTRY_BYTES + token.credentials.length);
    if (this.#recentBytes + bytes > this.#maxBytes / 2) {
      this.#older = this.#recent;
      this.#recent = new Map();
      this.#recentBytes = 0;
    }
    this.#recent.set(hash, token);
    this.#recentBytes += bytes;
  }
}
