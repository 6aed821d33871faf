import type { Endpoint } from '../balancing/endpoint.ts';
import type { RequestHead, Upstream } from '../exchange.ts';
import type { Pool } from '../upstream/endpoint-pool.ts';

/** A pod that has sent this much of a body is working, and the rest is not waited for. */
export const MAX_CHECK_BODY_BYTES = 64 * 1024;

function checkRequest({ address, port, cluster: { spec } }: Endpoint): RequestHead {
  return {
    method: 'GET',
    target: spec.healthCheck!.path,
    authority: spec.tls?.hostname ?? `${address.includes(':') ? `[${address}]` : address}:${port}`,
    headers: ['user-agent', 'plimsoll-health-check'],
    bodyLength: undefined,
    upgrade: undefined,
    acceptsTrailers: false,
  };
}

/** One check, through a pool of its own, so that a stale connection is never held against the pod. */
export function passesCheck(endpoint: Endpoint, pool: Pool): Promise<boolean> {
  const request = checkRequest(endpoint);
  return new Promise((resolve) => {
    let upstream: Upstream | undefined;
    let status = 0;
    let bodyBytes = 0;
    let concluded = false;
    const conclude = (isWhole: boolean): void => {
      if (concluded) return;
      concluded = true;
      clearTimeout(timer);
      upstream?.abort();
      pool.retire();
      resolve(isWhole && status >= 200 && status < 400);
    };
    const fail = (): void => conclude(false);
    // A busy thread runs its timers before it reads what arrived meanwhile, so let it look once more.
    const timer = setTimeout(() => setImmediate(fail), endpoint.cluster.spec.durations?.checkTimeoutMs).unref();
    pool.connect({
      onNoConnection: fail,
      onConnection(connection) {
        if (concluded) return false;
        upstream = connection.send(request, {
          onResponseHead: (head) => void (status = head.status),
          onResponseData({ length }) {
            bodyBytes += length;
            if (bodyBytes >= MAX_CHECK_BODY_BYTES) setImmediate(conclude, true);
            return bodyBytes < MAX_CHECK_BODY_BYTES;
          },
          onResponseEnd: () => conclude(true),
          onUpstreamAbort: fail,
          onUpstreamDrain() {},
        });
        upstream.end();
        return true;
      },
    });
  });
}
