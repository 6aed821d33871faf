/** Over all workers, from a request's end until the collector has answered. */
export const MAX_WAITING_SPANS = 8192;
export const MAX_ATTEMPT_SPANS = 32;
/** The exporter's wait for a silent collector, and its time for retries. */
export const EXPORT_TIMEOUT_MS = 10_000;
/** How long a proxy that is stopping waits for the collector. */
export const FLUSH_TIMEOUT_MS = 2000;
