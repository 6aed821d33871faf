import type { ExternalAuth } from '../../../snapshot/route-filter.ts';
import type { RequestHead } from '../../http/exchange.ts';
import type { Request } from '../../routing/request.ts';
import type { CalledService, Filter, FilterAnswer, FilterCallbacks, FilterContext } from '../filter.ts';
import { AUTH_REFUSALS } from './check.ts';
import { grpcCheck } from './grpc-check.ts';
import { httpCheck } from './http-check.ts';
import { AUTH_TIMEOUT_MS, MAX_AUTH_BODY_BYTES } from './limits.ts';

/** A filter on one worker logs no more than one failure in this time. */
const WARNING_INTERVAL_MS = 10_000;

export function externalAuth(settings: ExternalAuth, { name, services }: FilterContext): Filter {
  const { cluster, forwardBodyBytes } = settings;
  const isGrpc = settings.protocol === 'GRPC';
  const protocol = isGrpc ? grpcCheck(settings) : httpCheck(settings);
  const service: CalledService = {
    cluster,
    http2: isGrpc || settings.http2 === true,
    timeoutMs: AUTH_TIMEOUT_MS,
    maxBodyBytes: MAX_AUTH_BODY_BYTES,
  };
  let warnedAt = -Infinity;

  const unavailable = (reason: string): FilterAnswer => {
    if (performance.now() - warnedAt >= WARNING_INTERVAL_MS) {
      warnedAt = performance.now();
      services.warn?.('an auth service gave no verdict', { filter: name || undefined, cluster, reason });
    }
    return AUTH_REFUSALS.unavailable;
  };

  const check = (
    head: RequestHead,
    request: Request,
    resume: (answer?: FilterAnswer) => void,
    callbacks: FilterCallbacks,
    body?: Buffer,
  ): void => {
    const loading = protocol.load?.();
    if (loading) return void loading.then(() => check(head, request, resume, callbacks, body));
    callbacks.call(service, protocol.encode(head, request, body), (response) => {
      const verdict = typeof response === 'string' ? response : protocol.judge(response, head, callbacks, request);
      resume(typeof verdict === 'string' ? unavailable(verdict) : verdict);
    });
  };

  return {
    onRequest(head, request, resume, callbacks) {
      if (!forwardBodyBytes) check(head, request, resume, callbacks);
      else
        callbacks.readBody(forwardBodyBytes, (body) =>
          check(head, request, resume, callbacks, body.length > 0 ? body : undefined),
        );
      return 'pause';
    },
    preview: () => ({ undecided: `the auth service ${cluster} decides`, sets: protocol.sets }),
  };
}
