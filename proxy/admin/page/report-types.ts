// What `GET /report` answers: all that the live page shows of one replica. A sum of replicas has the same form.
// Fields that would be 0, false or empty are left out, since a dashboard fetches every replica's again and again.
import type { OverloadReading } from '../../telemetry/load-readings.ts';
import type { Failure, Traffic } from '../../telemetry/recent/types.ts';

/** Raise it when a report can no longer be summed with those of the last release. */
export const REPORT_FORMAT = 1;

export interface Report {
  readonly format: number;
  /** Empty in a sum. */
  readonly replica: string;
  /** The snapshot's. Empty until there is one. */
  readonly version: string;
  readonly zone?: string;
  /** In a sum: all replicas are. */
  readonly shuttingDown?: boolean;
  /** Set by whoever sums: it is the last report of a replica that has gone, so only its traffic and failures count. */
  readonly gone?: boolean;
  /** `request_metrics` is off, so it has no traffic. */
  readonly uncounted?: boolean;
  /** When it was read, by `Date.now()`. */
  readonly at: number;
  /** The window that was asked for. */
  readonly windowMs: number;
  /** Where its traffic begins: at the window's start, or later if the replica is young. */
  readonly since: number;
  /** What is wrong with the configuration, as sentences. */
  readonly problems: readonly string[];
  /** All requests, whether or not they reached a Service. */
  readonly traffic: Traffic;
  /** How many of them have had no response for a long time. */
  readonly waiting?: number;
  readonly services: readonly ServiceReport[];
  /** The traffic of no listed Service. `name` is a route, a Service that has been removed, or empty if no route matched. */
  readonly elsewhere: readonly { readonly name: string; readonly traffic: Traffic }[];
  /** The rules with several backendRefs. */
  readonly splits: readonly SplitReport[];
  /** The newest is first. */
  readonly failures: readonly Failure[];
}

/** What one replica answers. The added fields are for comparing it with others, and with its own earlier reports. */
export interface ReplicaReport extends Report {
  /** Of the snapshot's content. */
  readonly digest: string;
  /** New at each start. */
  readonly instance: string;
}

export interface SplitReport {
  readonly route: string;
  readonly rule: number;
  /** `cluster` is empty for the invalid backendRefs. */
  readonly backends: readonly { readonly cluster: string; readonly weight: number; readonly requests: number }[];
}

export interface ServiceReport {
  readonly name: string;
  readonly policy?: string;
  readonly features: readonly string[];
  /** Such as `Breaker full`: what may make clients fail, whether or not any has. */
  readonly warnings?: readonly string[];
  readonly breaker: BreakerReport;
  readonly waiting?: number;
  readonly traffic?: Traffic;
  readonly ports: readonly PortReport[];
}

export interface BreakerReport extends OverloadReading {
  readonly inFlight: number;
  /** What may be in flight. Absent: any number. */
  readonly limit?: number;
  /** With `scope: Gateway`: the whole, of which `limit` is the share of this replica, or of those summed. */
  readonly gatewayLimit?: number;
}

export interface PortReport {
  /** The cluster's. */
  readonly name: string;
  /** The other clusters that a rule puts on one ring with it. */
  readonly ringSharedWith?: readonly string[];
  /** If it prefers the proxy's zone: that zone's endpoints and their requests. A sum has only `requests`. */
  readonly zone?: { readonly name?: string; readonly endpoints?: number; readonly requests: number };
  /** A line for each DNS name that gives it endpoints. */
  readonly externalNames?: readonly string[];
  /** How many pods are not listed because they are not ready. */
  readonly unready?: number;
  readonly endpoints: readonly EndpointReport[];
}

export interface EndpointReport {
  readonly name: string;
  readonly address: string;
  /** Only if its port prefers the proxy's zone. */
  readonly zone?: string;
  /** It has left the snapshot, but has traffic in the window. */
  readonly removed?: boolean;
  readonly draining?: boolean;
  /** Why it is unhealthy. */
  readonly faults?: readonly string[];
  readonly passedCheck?: boolean;
  readonly lastAttemptFailed?: boolean;
  /** Its attempts of the last few seconds, whatever the window. */
  readonly latest?: readonly [succeeded: number, failed: number];
  readonly inFlight?: number;
  readonly waiting?: number;
  /** The part of the port's keys that it owns now, from 0 to 1. Only with `ConsistentHash`. */
  readonly ringShare?: number;
  /** How many times slower than the others it counts as. Only with `Adaptive` or zones. */
  readonly slowness?: number;
  readonly traffic?: Traffic;
}
