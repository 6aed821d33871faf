// A JSON Web Key Set (RFC 7517), and the verification of a token with it, which `jose` does.
import type * as Jose from 'jose';
import { lazyPackage } from '../../../platform/lazy-package.ts';
import { MAX_KEYS, wellFormedKeys } from '../../../snapshot/key-set.ts';
import { MAX_KEYS_TRIED, NOT_BEFORE_LEEWAY_MS } from './limits.ts';

const importJose = lazyPackage<typeof Jose>('jose', import.meta.url);
let jose: typeof Jose;
let lastId = 0;

/** Call it before making a `KeySet`. */
export async function loadJose(): Promise<void> {
  jose = await importJose();
}

export interface Expected {
  /** Absent: its `iss` is not read. */
  readonly issuer?: string | undefined;
  /** The token must name one of them. Without any, its `aud` is not read. */
  readonly audiences?: readonly string[] | undefined;
}

export type Refusal = 'malformed' | 'algorithm' | 'unknownKey' | 'signature' | 'expired' | 'early' | 'iss' | 'aud';

const REFUSALS: Readonly<Record<string, Refusal>> = {
  ERR_JOSE_NOT_SUPPORTED: 'algorithm',
  ERR_JWKS_NO_MATCHING_KEY: 'unknownKey',
  ERR_JWS_INVALID: 'malformed',
  ERR_JWT_INVALID: 'malformed',
  ERR_JWT_EXPIRED: 'expired',
};

/** Any error but these is of the signature, or of a key that cannot be used. */
function refusalOf(error: unknown): Refusal {
  if (!(error instanceof jose.errors.JWTClaimValidationFailed)) {
    return REFUSALS[(error as { code?: string }).code ?? ''] ?? 'signature';
  }
  if (error.claim === 'iss' || error.claim === 'aud') return error.claim;
  return error.claim === 'nbf' ? 'early' : 'malformed';
}

/** RFC 7518, 3.2: an HMAC key is no shorter than the hash. */
const HMAC_KEY_BYTES = new Map([
  ['HS256', 32],
  ['HS384', 48],
  ['HS512', 64],
]);

export class KeySet {
  readonly id = ++lastId;
  readonly #publicKeyFor: ReturnType<typeof Jose.createLocalJWKSet>;
  readonly #hmacKeys: readonly Jose.JWK[];

  /** `undefined`: it is no key set, or too large. Unless it `isSecret`, anyone may have read it, so HMAC keys are ignored. */
  static parse(text: string, isSecret: boolean): KeySet | undefined {
    try {
      // `trim` also removes a byte order mark.
      const { keys } = JSON.parse(text.trim()) as Jose.JSONWebKeySet;
      return keys.length > MAX_KEYS ? undefined : new KeySet({ keys: wellFormedKeys(keys) }, isSecret);
    } catch {
      // The error would quote the text.
      return undefined;
    }
  }

  private constructor(set: Jose.JSONWebKeySet, isSecret: boolean) {
    this.#publicKeyFor = jose.createLocalJWKSet(set);
    this.#hmacKeys = set.keys.filter(({ kty, k }) => isSecret && kty === 'oct' && typeof k === 'string');
  }

  /** Gives the token's claims, or why it is refused. It never rejects. */
  async verify(token: string, { issuer, audiences = [] }: Expected): Promise<Jose.JWTPayload | Refusal> {
    const audience = audiences.length > 0 ? [...audiences] : undefined;
    const options = { issuer, audience, clockTolerance: NOT_BEFORE_LEEWAY_MS / 1000 };
    let refusal: Refusal = 'unknownKey';
    const keys = await this.#keysFor(token);
    if (typeof keys === 'string') return keys;
    for (const key of keys) {
      try {
        return (await jose.jwtVerify(token, key, options)).payload;
      } catch (error) {
        refusal = refusalOf(error);
        if (refusal !== 'signature') break;
      }
    }
    return refusal;
  }

  /** Only keys of the algorithm's own type, so a public key is never taken for an HMAC key. */
  async #keysFor(token: string): Promise<(Jose.CryptoKey | Jose.JWK)[] | Refusal> {
    let header: Jose.JWSHeaderParameters;
    try {
      header = jose.decodeProtectedHeader(token);
    } catch {
      return 'malformed';
    }
    if (this.#hmacKeys.length > 0 && HMAC_KEY_BYTES.has(header.alg!)) return this.#hmacKeysFor(header);
    try {
      return [await this.#publicKeyFor(header)];
    } catch (error) {
      if (!(error instanceof jose.errors.JWKSMultipleMatchingKeys)) return refusalOf(error);
      const keys = [];
      for await (const key of error) if (keys.push(key) === MAX_KEYS_TRIED) break;
      return keys;
    }
  }

  /** The key sets of `jose` hold public keys only. It checks such a key's `alg`, `use` and `key_ops` as it verifies. */
  #hmacKeysFor({ alg, kid }: Jose.JWSHeaderParameters): Jose.JWK[] {
    const fits = (key: Jose.JWK): boolean =>
      (kid === undefined || kid === key.kid) && Buffer.byteLength(key.k!, 'base64url') >= HMAC_KEY_BYTES.get(alg!)!;
    return this.#hmacKeys.filter(fits).slice(0, MAX_KEYS_TRIED);
  }
}
