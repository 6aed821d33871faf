// The snapshot's format. `listener.ts`, `route.ts`, `filters.ts`, `route-filter.ts` and `backend-cluster.ts` state each
// field once, and the types are inferred from that. Every field and enumerated value is a capability, which a proxy
// names in its hello.
//
// A proxy that lacks a capability gets the innermost fallback around it. So a new filter or field of a rule closes that
// rule, and a new strategy drops `loadBalancing`. Make a new field `droppable` or `informational` only if traffic is
// safe without it.
//
// A closed entry still matches its traffic, and refuses it. If it were left out, a broader entry would take that
// traffic, without the filters or the client validation.
import { BACKEND_CLUSTER, closeCluster } from './backend-cluster.ts';
import { closeListener, LISTENER } from './listener.ts';
import { ROUTE_FILTER } from './route-filter.ts';
import { closeRoute, ROUTE } from './route.ts';
import { Fallback } from './shape.ts';

export const SCHEMA = {
  listeners: new Fallback(LISTENER, 'it is closed', closeListener),
  routes: new Fallback(ROUTE, 'it is closed', closeRoute),
  routeFilters: new Fallback(ROUTE_FILTER, 'the rules that name it are closed'),
  backendClusters: new Fallback(BACKEND_CLUSTER, 'it has no endpoints', closeCluster),
};
