/** Of one filter on one worker. Requests with the same credentials count once. */
export const MAX_PENDING_PASSWORDS = 32;
/** An MD5 check runs on the worker's thread, and takes longer for a longer password. */
export const MAX_PASSWORD_BYTES = 256;
/** A worker checks no password for this long after a wrong one, so that guesses leave time for other requests. */
export const WRONG_PASSWORD_PAUSE_MS = 20;
