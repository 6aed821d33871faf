/** A proxy's admin API and live page, on loopback. */
export const ADMIN_PORT = 19080;
/** `/healthz`, `/readyz` and `/metrics`, on operator and proxy alike. */
export const METRICS_PORT = 19090;
