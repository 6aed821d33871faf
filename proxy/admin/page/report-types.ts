// A reading's state, with its counts over one window.
import type { Failure, Traffic } from '../../telemetry/recent/types.ts';
import type { BreakerState, EndpointState, PortState, ProxyState, ServiceState, SplitState } from './reading-types.ts';

export interface Report extends ProxyState {
  /** When it was read, by `Date.now()`. */
  readonly at: number;
  readonly windowMs: number;
  /** Where its traffic begins: at the window's start, or later if the replica is young. */
  readonly since: number;
  /** All requests, whether or not they reached a Service. */
  readonly traffic: Traffic;
  /** How many of them have had no response for a long time. */
  readonly waiting?: number;
  readonly services: readonly ServiceReport[];
  /** The traffic of no listed Service. `name` is a route, a Service that has been removed, or empty if no route matched. */
  readonly elsewhere: readonly { readonly name: string; readonly traffic: Traffic }[];
  /** Those with a handshake or a failed connection in the window. */
  readonly listeners: readonly ListenerReport[];
  readonly splits: readonly SplitReport[];
  /** The newest is first. */
  readonly failures: readonly Failure[];
}

export interface ListenerReport {
  /** Empty for the port's connections that reached no listener. */
  readonly name: string;
  readonly port: number;
  /** Its `requests` are TLS handshakes, and its `errors` are connections that failed before a request or stream. */
  readonly traffic: Traffic;
}

export interface SplitReport extends SplitState {
  readonly backends: readonly (SplitState['backends'][number] & { readonly requests: number })[];
}

export interface ServiceReport extends ServiceState {
  readonly breaker: BreakerReport;
  readonly waiting?: number;
  readonly traffic?: Traffic;
  readonly ports: readonly PortReport[];
}

export interface BreakerReport extends BreakerState {
  readonly inFlight: number;
}

export interface PortReport extends PortState {
  /** `share` is the part of the attempts that stayed in the proxy's zone, from 0 to 1. */
  readonly zone?: PortState['zone'] & { readonly share?: number };
  readonly endpoints: readonly EndpointReport[];
}

export interface EndpointReport extends EndpointState {
  /** It has left the snapshot, but has traffic in the window. */
  readonly removed?: boolean;
  /** Its attempts of the last few seconds, whatever the window. */
  readonly latest?: readonly [succeeded: number, failed: number];
  readonly inFlight?: number;
  readonly waiting?: number;
  readonly traffic?: Traffic;
}
