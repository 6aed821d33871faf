/** Of a key set that is fetched. */
export const MAX_KEY_SET_BYTES = 1024 * 1024;
/** From resolving the name to the last byte. */
export const KEY_SET_TIMEOUT_MS = 5000;
/** The least time between the end of a worker's fetch and its next of the same URI. */
export const KEY_SET_COOLDOWN_MS = 5000;
/** An older key set is fetched again, and is used meanwhile. */
export const KEY_SET_REFRESH_MS = 300_000;
/** An older key set verifies nothing. */
export const KEY_SET_MAX_AGE_MS = 600_000;
/** A token is tried with this many of the keys that fit its `kid` and `alg`. */
export const MAX_KEYS_TRIED = 8;
/** For each worker, of all filters together. */
export const MAX_TOKEN_CACHE_BYTES = 16 * 1024 * 1024;
/** For each worker and filter, as the memory budget weighs requests. It counts those whose client has left too. */
export const MAX_PENDING_BYTES = 64 * 1024 * 1024;
/** A new token's `nbf` may be this far ahead, since the issuer's clock may be. `exp` is exact. */
export const NOT_BEFORE_LEEWAY_MS = 5000;
