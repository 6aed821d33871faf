/** How far back the history goes. */
export const HISTORY_MS = 300_000;
/** It is kept in steps of this length. */
export const STEP_MS = 5000;
/** Beyond this, the oldest steps are dropped early. */
export const MAX_HISTORY_BYTES = 16 * 2 ** 20;
export const MAX_FAILURES = 200;
/** Of one status and cause at one Service or route. */
export const MAX_FAILURES_OF_A_KIND = 3;
/** Of one status and cause anywhere. */
export const MAX_FAILURES_OF_A_CAUSE = 15;
/** A request without a response counts as waiting after this long. */
export const LONG_WAIT_MS = 5000;
