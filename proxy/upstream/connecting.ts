/** Long enough to survive one lost SYN, which the kernel sends again after a second. */
export const CONNECT_TIMEOUT_MS = 2000;
/** For TLS with a backend, and again for its first frame of HTTP/2. */
export const HANDSHAKE_TIMEOUT_MS = 10_000;

const SHORTAGES = new Set(['EMFILE', 'ENFILE', 'ENOMEM', 'ENOBUFS', 'EADDRNOTAVAIL', 'EADDRINUSE', 'EAGAIN']);

/** Running out of descriptors or ports says nothing about an endpoint, and must not cost its clients their sessions. */
export function isOurOwnFault(error: NodeJS.ErrnoException | undefined): boolean {
  return SHORTAGES.has(error?.code ?? '');
}
