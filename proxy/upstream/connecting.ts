/** Long enough to survive one lost SYN, which the kernel sends again after a second. */
export const CONNECT_TIMEOUT_MS = 2000;
/** For TLS with a backend, and again for its first frame of HTTP/2. */
export const HANDSHAKE_TIMEOUT_MS = 10_000;
