import type { Headers } from '../http/exchange.ts';
import { causeNamed, type Cause, type LocalError } from './causes.ts';

/** An answer that the proxy gives itself. Its `details` are fixed, so they can leak no address and echo no input. */
export interface LocalReply extends LocalError {
  readonly proxyStatus: string;
  readonly body: Buffer;
  /** Further headers, such as `retry-after`. A `content-type` among them replaces plain text's. */
  readonly headers?: Headers;
  /** For a gRPC client, if not the one that goes with `status`. */
  readonly grpcStatus?: number;
}

/** `cause` is for the metrics and the access log. `error` is for `Proxy-Status`, and is one of RFC 9209's types. */
export function reply(status: number, cause: Cause['name'], error: string, details: string): LocalReply {
  return {
    status,
    cause: causeNamed(cause),
    details,
    proxyStatus: `plimsoll; error=${error}; details="${details}"`,
    body: Buffer.from(`${details}\n`),
  };
}
