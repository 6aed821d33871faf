// What `GET /overview` answers. It is the page's own, and changes with it.
import type { ErrorCause, Failure } from '../../telemetry/recent/types.ts';
import type { ReplicasView } from './replica-types.ts';
import type { BreakerReport, EndpointReport, PortReport } from './report-types.ts';

export interface OverviewQuery {
  /** Words that must all occur in a Service's name, policy or errors, or in one endpoint's name, address or health. */
  readonly filter: string;
  /** From 0. */
  readonly page: number;
  /** The clusters to list with all their endpoints. */
  readonly open: readonly string[];
  /** The names of Services and endpoints that the reader is pointing at. They stay listed, whatever their rank. */
  readonly keep: readonly string[];
  readonly windowMs: number;
  /** An earlier answer's, to see the same figures again. */
  readonly reading?: string;
  /** A reading that the page no longer needs, since its pause has ended. */
  readonly resumed?: string;
}

/** `bad`: a fault of the Gateway or of a backend. `warn`: a refusal, a wait or a risk. Absent: nothing is known. */
export type Tone = 'good' | 'warn' | 'bad' | undefined;

export interface Toned {
  readonly text: string;
  readonly tone: Tone;
}

export interface Overview {
  /** Names these figures. */
  readonly reading?: string;
  /** Empty for a sum of replicas. */
  readonly replica: string;
  /** The snapshot's. Empty until there is one. */
  readonly version: string;
  readonly shuttingDown: boolean;
  /** When it was read, by `Date.now()`. */
  readonly at: number;
  readonly windowMs: number;
  /** How much of the window has been counted. */
  readonly countedMs: number;
  readonly problems: readonly string[];
  // These ignore the filter.
  readonly verdict: Toned;
  readonly traffic: TrafficView;
  readonly errors: readonly PlacedError[];
  readonly failures: readonly FailureView[];
  readonly totals: { readonly services: number; readonly troubled: number; readonly inFlight: number };
  readonly matching: number;
  readonly page: number;
  readonly pages: number;
  readonly services: readonly ServiceView[];
  /** Only from `plimsoll dashboard`. */
  readonly replicas?: ReplicasView;
}

export interface TrafficView {
  readonly requests: number;
  /** The worst is first. */
  readonly errors: readonly ErrorView[];
  readonly p50Ms?: number;
  readonly p99Ms?: number;
  /** The whole window, from its start. Not for a pod. */
  readonly columns?: readonly (readonly [requests: number, errors: number])[];
}

export interface ErrorView extends Toned {
  readonly status: number;
  readonly cause: ErrorCause;
  readonly count: number;
  /** At most this long before the reading, the last one happened. */
  readonly agoMs: number;
}

export interface PlacedError extends ErrorView {
  /** A Service, route, listener or port, or a count of others. Empty if no route matched. */
  readonly place: string;
  readonly isService: boolean;
  /** All the requests of that place, or a listener's handshakes. 0: the errors are part of neither. */
  readonly requests: number;
}

export interface FailureView extends Failure, Toned {
  /** Its Service, route, listener or port. */
  readonly place?: string;
}

export interface ServiceView {
  readonly name: string;
  readonly policy?: string;
  readonly features: readonly string[];
  /** How its clients are failing or waiting. */
  readonly troubles: readonly Toned[];
  readonly warnings: readonly string[];
  readonly breaker: BreakerReport;
  readonly traffic: TrafficView;
  readonly splits: readonly SplitView[];
  readonly ports: readonly PortView[];
}

/** A Service's part of a rule with several backendRefs, from 0 to 1. */
export interface SplitView {
  readonly rule: string;
  readonly weight: number;
  /** Absent: the rule had no requests. */
  readonly share?: number;
}

export interface PortView extends Omit<PortReport, 'endpoints'> {
  /** The attempts at all of its endpoints. */
  readonly requests: number;
  /** How many endpoints it has. */
  readonly size: number;
  /** How many pass the filter. Only the first few are listed unless the port is open. */
  readonly matching: number;
  readonly foldable: boolean;
  readonly endpoints: readonly EndpointView[];
}

export interface EndpointView extends Pick<EndpointReport, 'name' | 'zone' | 'ringShare'> {
  /** With its port. */
  readonly address: string;
  readonly health: Toned;
  readonly inFlight: number;
  readonly traffic: TrafficView;
}
