import type { BackendCluster } from './backend-cluster.ts';
import type { Listener } from './listener.ts';
import type { RouteFilter } from './route-filter.ts';
import type { Route } from './route.ts';

export type * from './backend-cluster.ts';
export type * from './listener.ts';
export type * from './route-filter.ts';
export type * from './route.ts';

/** What `GET /snapshots` returns. */
export interface Snapshot {
  readonly version: string;
  /** The proxy's own, if it knows it. */
  readonly zone?: string;
  readonly listeners: readonly Listener[];
  readonly routes: readonly Route[];
  /** Absent if there are none. */
  readonly routeFilters?: readonly RouteFilter[];
  readonly backendClusters: readonly BackendCluster[];
}
