// All that the live page can show of one replica at one moment. A sum of replicas has the same form.
// A state holds no count of requests, so it seldom changes and is seldom sent to a dashboard again.
import type { OverloadReading } from '../../telemetry/load-readings.ts';
import type { Recent } from '../../telemetry/recent/types.ts';

export interface Reading extends Recent {
  readonly state: ProxyState;
  /** By the key of a Service's or an endpoint's series, where it is above 0. */
  readonly inFlight: ReadonlyMap<string, number>;
  /** Likewise, the requests that have had no response for a long time. The empty key has all of them. */
  readonly waiting: ReadonlyMap<string, number>;
}

export interface ProxyState {
  /** Empty in a sum. */
  readonly replica: string;
  /** The snapshot's. Empty until there is one. */
  readonly version: string;
  /** Of the snapshot's content. Empty in a sum. */
  readonly digest: string;
  readonly zone?: string;
  /** In a sum: all replicas are. */
  readonly shuttingDown?: boolean;
  /** `request_metrics` is off, so it has no traffic. */
  readonly uncounted?: boolean;
  /** What is wrong with the configuration, as sentences. */
  readonly problems: readonly string[];
  readonly services: readonly ServiceState[];
  /** The rules with several backendRefs. */
  readonly splits: readonly SplitState[];
}

export interface SplitState {
  readonly route: string;
  readonly rule: number;
  /** `cluster` is empty for the invalid backendRefs. */
  readonly backends: readonly { readonly cluster: string; readonly weight: number }[];
}

export interface ServiceState {
  readonly name: string;
  readonly policy?: string;
  readonly features: readonly string[];
  /** Such as `Breaker full`: what may make clients fail, whether or not any has. */
  readonly warnings?: readonly string[];
  readonly breaker: BreakerState;
  readonly ports: readonly PortState[];
}

export interface BreakerState extends OverloadReading {
  /** What may be in flight. Absent: any number. */
  readonly limit?: number;
  /** With `scope: Gateway`: the whole, of which `limit` is the share of this replica, or of those summed. */
  readonly gatewayLimit?: number;
}

export interface PortState {
  /** The cluster's. */
  readonly name: string;
  /** The other clusters that a rule puts on one ring with it. */
  readonly ringSharedWith?: readonly string[];
  /** If it prefers the proxy's zone: that zone, and how many endpoints it has. A sum has neither. */
  readonly zone?: { readonly name?: string; readonly endpoints?: number };
  /** A line for each DNS name that gives it endpoints. */
  readonly externalNames?: readonly string[];
  /** How many pods are not listed because they are not ready. */
  readonly unready?: number;
  readonly endpoints: readonly EndpointState[];
}

export interface EndpointState {
  readonly name: string;
  readonly address: string;
  readonly port: number;
  /** Only if its port prefers the proxy's zone. */
  readonly zone?: string;
  readonly draining?: boolean;
  /** Why it is unhealthy. */
  readonly faults?: readonly string[];
  readonly passedCheck?: boolean;
  readonly lastAttemptFailed?: boolean;
  /** The part of the port's keys that it owns now, from 0 to 1. Only with `ConsistentHash`. */
  readonly ringShare?: number;
  /** How many times slower than the others it counts as. Only with `Adaptive` or zones. */
  readonly slowness?: number;
}
