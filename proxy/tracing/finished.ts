// What a worker tells the export thread of a sampled request. It holds only what the access log may show.
import type { Outcome } from '../balancing/strategy.ts';

interface Finished {
  spanId: string;
  /** Milliseconds since 1970, with a fraction. */
  start: number;
  end: number;
  status: number | undefined;
  grpcStatus: number | undefined;
  service: string | undefined;
  queuedMs: number | undefined;
}

export interface FinishedAttempt extends Finished {
  /** How many came before it. */
  index: number;
  endpoint: string;
  address: string;
  port: number;
  scheme: string;
  /** A filter changed the path, which the access log does not show then. */
  isRewritten: boolean;
  chosenBy: string;
  policy: string | undefined;
  connectedMs: number | undefined;
  outcome: Outcome;
  reason: string | undefined;
}

export interface FinishedRequest extends Finished {
  traceId: string;
  parentId: string | undefined;
  requestId: string | undefined;
  isGrpc: boolean;
  method: string;
  scheme: string;
  host: string | undefined;
  /** That of `Host`, or else the scheme's. */
  port: number;
  path: string | undefined;
  listenerPort: number;
  client: string;
  route: string | undefined;
  rule: number | undefined;
  session: string | undefined;
  hashKeyMissing: boolean | undefined;
  filter: string | undefined;
  cause: string | undefined;
  details: string | undefined;
  clientLeft: boolean | undefined;
  attempts: FinishedAttempt[];
}
