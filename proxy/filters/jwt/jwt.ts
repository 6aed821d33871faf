import type { Jwt } from '../../../snapshot/route-filter.ts';
import { REQUEST_BYTES, weightOfHead } from '../../budget/memory-weights.ts';
import type { RequestHead } from '../../http/exchange.ts';
import { headerValue } from '../../http/headers.ts';
import type { Request } from '../../routing/request.ts';
import type { LocalReply } from '../../stats/local-reply.ts';
import type {
  Filter,
  FilterAnswer,
  FilterCallbacks,
  FilterContext,
  FilterResult,
  Preview,
  PreviewCallbacks,
} from '../filter.ts';
import { ProtectedHeaders } from '../protected-headers.ts';
import { claimHeaders } from './claims.ts';
import { InlineKeys, shareRemoteKeys, type KeySetSource } from './key-set-sources.ts';
import { loadJose } from './key-set.ts';
import { MAX_PENDING_BYTES, MAX_TOKEN_CACHE_BYTES } from './limits.ts';
import { JWT_REFUSALS } from './refusals.ts';
import { TokenCache, type VerifiedToken } from './token-cache.ts';

const BEARER = /^bearer(?: |$)/i;
/** Two `Authorization` headers do not match, so the backend cannot get another token than the one that was verified. */
const COMPACT_JWS = /^bearer +([\w-]+\.[\w-]*\.[\w-]*)$/i;

const cache = new TokenCache(MAX_TOKEN_CACHE_BYTES);
let lastId = 0;

function tokenOf(credentials: string): string | LocalReply {
  if (!BEARER.test(credentials)) return JWT_REFUSALS.missing;
  return COMPACT_JWS.exec(credentials)?.[1] ?? JWT_REFUSALS.malformed;
}

function mayNeedNewerKeys(result: VerifiedToken | LocalReply): boolean {
  // An issuer that gives its keys no `kid` has replaced one if the signature is wrong.
  return result === JWT_REFUSALS.noKeys || result === JWT_REFUSALS.unknownKey || result === JWT_REFUSALS.signature;
}

class JwtFilter implements Filter {
  readonly close: (() => void) | undefined = undefined;
  readonly #id = ++lastId;
  readonly #settings: Jwt;
  readonly #source: KeySetSource;
  readonly #names: ProtectedHeaders | undefined;
  #pendingBytes = 0;

  constructor(settings: Jwt, context: FilterContext) {
    const { jwks, claimsToHeaders = [] } = settings;
    this.#settings = settings;
    this.#names =
      claimsToHeaders.length > 0 ? new ProtectedHeaders(claimsToHeaders.map(({ header }) => header)) : undefined;
    if (jwks.uri === undefined) this.#source = new InlineKeys(() => context.secret(jwks.secret!));
    else ({ source: this.#source, release: this.close } = shareRemoteKeys(jwks.uri, context.services));
  }

  onRequest(
    head: RequestHead,
    _request: Request,
    resume: (answer?: FilterAnswer) => void,
    callbacks: FilterCallbacks,
  ): FilterResult {
    const credentials = headerValue(head.headers, 'authorization') ?? '';
    const cached = cache.get(credentials, this.#id);
    if (cached !== undefined) {
      const now = Date.now();
      if (this.#source.isDue(now)) void this.#source.refresh();
      if (cached.keySetId === this.#source.current(now)?.id) return this.#conclude(cached, now, callbacks);
    }
    const token = tokenOf(credentials);
    if (typeof token !== 'string') return token;
    const bytes = REQUEST_BYTES + weightOfHead(head);
    if (this.#pendingBytes + bytes > MAX_PENDING_BYTES) return JWT_REFUSALS.busy;
    this.#pendingBytes += bytes;
    void this.#verifyWithNewestKeys(token, credentials, callbacks)
      .catch(() => JWT_REFUSALS.malformed)
      .then((result) => {
        this.#pendingBytes -= bytes;
        return resume(this.#conclude(result, Date.now(), callbacks));
      });
    return 'pause';
  }

  async preview(head: RequestHead, _request: Request, callbacks: PreviewCallbacks): Promise<Preview> {
    const credentials = headerValue(head.headers, 'authorization') ?? '';
    const token = tokenOf(credentials);
    if (typeof token !== 'string') return token;
    const result = await this.#verify(token, credentials).catch(() => JWT_REFUSALS.malformed);
    if (this.#settings.jwks.uri !== undefined && mayNeedNewerKeys(result)) {
      return { undecided: 'the key set would be fetched to verify the token', sets: this.#names };
    }
    return this.#conclude(result, Date.now(), callbacks);
  }

  #conclude(result: VerifiedToken | LocalReply, now: number, callbacks: PreviewCallbacks): LocalReply | undefined {
    if ('cause' in result) return result;
    if (now >= result.expiresAt) return JWT_REFUSALS.expired;
    if (this.#names) callbacks.setHeaders(this.#names, result.headers);
    return undefined;
  }

  async #verifyWithNewestKeys(
    token: string,
    credentials: string,
    callbacks: FilterCallbacks,
  ): Promise<VerifiedToken | LocalReply> {
    let result = await this.#verify(token, credentials);
    const refreshed = mayNeedNewerKeys(result) || this.#source.isDue(Date.now()) ? this.#source.refresh() : undefined;
    if (refreshed && mayNeedNewerKeys(result)) {
      // The memory budget no longer counts a request that has ended, so it must not be held for a slow issuer.
      const ended = new Promise<true>((resolve) => callbacks.onCancel(() => resolve(true)));
      if (await Promise.race([refreshed, ended])) return result;
      result = await this.#verify(token, credentials);
    }
    if (!('cause' in result)) cache.add(result);
    return result;
  }

  /** It rejects if a claim is nested deeper than the stack. */
  async #verify(token: string, credentials: string): Promise<VerifiedToken | LocalReply> {
    await loadJose();
    const keys = this.#source.current(Date.now());
    if (!keys) return JWT_REFUSALS.noKeys;
    const claims = await keys.verify(token, this.#settings);
    // The keys have changed meanwhile.
    if (keys !== this.#source.current(Date.now())) return this.#verify(token, credentials);
    if (typeof claims === 'string') return JWT_REFUSALS[claims];
    const headers = claimHeaders(claims, this.#settings.claimsToHeaders);
    if (!headers) return JWT_REFUSALS.rounded;
    const expiresAt = (claims.exp ?? Infinity) * 1000;
    return { credentials, filterId: this.#id, keySetId: keys.id, expiresAt, headers };
  }
}

export function jwt(settings: Jwt, context: FilterContext): Filter {
  return new JwtFilter(settings, context);
}
