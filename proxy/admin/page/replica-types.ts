// What `plimsoll dashboard` adds to the overview.

export interface ReplicasView {
  /** `namespace/name` */
  readonly gateway: string;
  /** How often each replica is read. Large reports are read less often. */
  readonly intervalMs: number;
  /** What the figures lack, as sentences. */
  readonly gaps: readonly string[];
  readonly pods: readonly ReplicaView[];
}

export type ReplicaState =
  | 'serving'
  | 'unready'
  | 'terminating'
  | 'starting'
  | 'connecting'
  | 'unreachable'
  | 'otherRelease'
  | 'gone';

export interface ReplicaView {
  readonly name: string;
  readonly state: ReplicaState;
  /** Why it is in that state. */
  readonly reason?: string;
  readonly zone?: string;
  /** These two are absent unless it answers. */
  readonly version?: string;
  readonly inFlight?: number;
  /** In the window. Absent if nothing is known of its traffic. */
  readonly traffic?: { readonly requests: number; readonly errors: number };
  /** How it differs from the others, as sentences. */
  readonly differences: readonly string[];
}
