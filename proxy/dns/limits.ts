/** A record is kept for its TTL, within these bounds. */
export const MIN_TTL_MS = 1000;
export const MAX_TTL_MS = 300_000;

/** After a failure, and while a name has no address. */
export const RETRY_MS = 2000;
/** For the records of one IP family, while a name has only the other's. */
export const OTHER_FAMILY_RETRY_MS = 30_000;

/** A larger burst overflows a socket's receive buffer. A slow query stops counting, so that it holds up no other name. */
export const MAX_QUERIES = 64;
export const SLOW_QUERY_MS = 100;

/** For each DNS server. The resolver tries twice, and adapts this to the server's speed. */
export const QUERY_TIMEOUT_MS = 2000;

/** How long a new proxy, or `explain`, waits for the first answers. */
export const FIRST_ANSWERS_MS = 5000;
