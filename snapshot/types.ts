import type { PolicyFeatures } from '../crds/policy.ts';

export type { HashKey, LoadBalancing, SessionPersistence } from '../crds/policy.ts';

export interface Listener {
  /** `namespace/gateway/listener` */
  readonly name: string;
  readonly port: number;
  readonly protocol: 'HTTP' | 'HTTPS';
  /** Exact, or a wildcard such as `*.example.com`. Absent: every host. */
  readonly hostname?: string;
  /** Names in the `secrets` collection. Each holds a PEM private key followed by its PEM certificate chain. */
  readonly certificates?: readonly string[];
}

export interface Route {
  /** `Kind/namespace/name` */
  readonly name: string;
  /** Breaks ties between equal matches, before the name does. Absent: the newest. */
  readonly createdAt?: string;
  readonly attachments: readonly Attachment[];
  readonly rules: readonly Rule[];
}

export interface Attachment {
  readonly listener: string;
  /** The route's hostnames narrowed to the listener's. Never empty: `*` is every host. */
  readonly hostnames: readonly string[];
}

export interface Rule {
  /** Any one is enough. Never empty. */
  readonly matches: readonly Match[];
  /** With none, or none of any weight, the rule answers 500. */
  readonly backends: readonly Backend[];
  readonly timeouts?: { readonly requestMs?: number; readonly backendRequestMs?: number };
}

export interface Match {
  readonly path: { readonly type: 'Exact' | 'PathPrefix' | 'RegularExpression'; readonly value: string };
  readonly method?: string;
  /** Names are in lower case and appear once. */
  readonly headers?: readonly ValueMatch[];
  /** Names appear once. */
  readonly queryParams?: readonly ValueMatch[];
}

export interface ValueMatch {
  readonly type: 'Exact' | 'RegularExpression';
  readonly name: string;
  readonly value: string;
}

export interface Backend {
  /** The name of a `BackendCluster`. Absent: the reference is invalid, and its share of requests gets 500. */
  readonly cluster?: string;
  readonly weight: number;
}

/** One port of one Service, with the features that its winning policy sets. */
export interface BackendCluster extends PolicyFeatures {
  /** `namespace/service:port` */
  readonly name: string;
  /** Sorted by name. Endpoints that are neither ready nor serving are left out. */
  readonly endpoints: readonly Endpoint[];
  /** `namespace/name` of the winning policy. */
  readonly policy?: string;
  /** Present with `session_persistence`. */
  readonly sessionTerms?: SessionTerms;
}

export interface SessionTerms {
  /** Of Services that share a cookie name, the lowest in string order keeps it: policy precedence, then target order. */
  readonly rank: string;
  readonly absoluteMs?: number;
  readonly idleMs?: number;
}

export interface Endpoint {
  /** Its identity for the ring and for sessions: `namespace/pod`, else `address:port`. */
  readonly name: string;
  readonly address: string;
  readonly port: number;
  /** Terminating, but still serving. */
  readonly draining?: true;
}

/** What `GET /snapshots` returns. */
export interface Snapshot {
  readonly version: string;
  readonly listeners: readonly Listener[];
  readonly routes: readonly Route[];
  readonly backendClusters: readonly BackendCluster[];
}
