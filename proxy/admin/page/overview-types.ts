// What `GET /overview` answers. It is the page's own, and changes with it.

export interface OverviewQuery {
  /** Words that must all occur in a Service's name or policy, or in one endpoint's name, address or health. */
  readonly filter: string;
  /** From 0. */
  readonly page: number;
  /** The clusters to list with all their endpoints. */
  readonly open: readonly string[];
}

export interface Overview {
  readonly replica: string;
  /** The snapshot's. Empty until there is one. */
  readonly version: string;
  /** How far back recent traffic goes. */
  readonly windowMs: number;
  /** Of all Services, whatever the filter. */
  readonly totals: { readonly services: number; readonly troubled: number; readonly inFlight: number };
  readonly matching: number;
  readonly page: number;
  readonly pages: number;
  readonly services: readonly ServiceView[];
}

export interface ServiceView {
  readonly name: string;
  readonly policy?: string;
  readonly features: readonly string[];
  readonly troubles: readonly string[];
  readonly breaker: BreakerView;
  readonly ports: readonly PortView[];
}

export interface BreakerView {
  readonly inFlight: number;
  /** What this replica may have in flight. Absent: any number. */
  readonly limit?: number;
  /** With `scope: Gateway`: the whole, of which `limit` is this replica's share. */
  readonly gatewayLimit?: number;
  /** Its `limit` is `null` while none is needed, and applies to the `pending` requests. */
  readonly adaptive?: {
    readonly limit: number | null;
    readonly pending: number;
    readonly latencyMs?: number;
    readonly baselineMs?: number;
  };
  readonly queue?: { readonly length: number; readonly maxLength: number };
}

export interface PortView {
  /** The cluster's. */
  readonly name: string;
  readonly recentRequests: number;
  /** The other clusters that a rule puts on one ring with it. */
  readonly ringSharedWith: readonly string[];
  /** If it prefers the proxy's zone. `name` is absent while the proxy has none. The counts are of that zone. */
  readonly zone?: { readonly name?: string; readonly endpoints: number; readonly recentRequests: number };
  /** A line for each DNS name that gives it endpoints. */
  readonly externalNames?: readonly string[];
  /** How many endpoints it has. */
  readonly size: number;
  /** How many pass the filter. Only the first few are listed unless the port is open. */
  readonly matching: number;
  readonly foldable: boolean;
  readonly endpoints: readonly EndpointView[];
}

export interface EndpointView {
  readonly name: string;
  readonly address: string;
  /** Why it is unhealthy. Empty if it is not. */
  readonly faults: readonly string[];
  readonly draining: boolean;
  readonly inFlight: number;
  readonly recentRequests: number;
  /** The part of the port's keys that it owns now, from 0 to 1. Only with `ConsistentHash`. */
  readonly ringShare?: number;
  /** Only if its port prefers the proxy's zone. */
  readonly zone?: string;
  /** Only with `Adaptive`, or if its port prefers the proxy's zone. */
  readonly estimate?: { readonly latencyMs: number | null; readonly slowness: number; readonly failureRate: number };
}
