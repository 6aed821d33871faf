import type { Secret } from '../../snapshot/secret.ts';
import type { BackendCluster, Listener, Route, RouteFilter } from '../../snapshot/types.ts';
import { Clock } from './clock.ts';
import { Refusal } from './conditions.ts';
import type { ListenerClaim } from './conflicts.ts';
import { Groups, Table } from './graph.ts';
import { Note } from './notes.ts';
import type { Referrer, Resources } from './resources.ts';
import type {
  CertificateInfo,
  GatewayReport,
  ListenerSetReport,
  Parent,
  PolicyCandidate,
  PolicyReport,
  ServicePorts,
  SetAttachment,
  SetCandidate,
  SetParent,
  Slice,
  TlsCandidate,
  TlsPolicyReport,
} from './rows.ts';
import {
  KINDS,
  type AcceptedGateway,
  type AcceptedParameters,
  type DataPlaneState,
  type GatewayPlan,
  type Kind,
  type ObjectKey,
  type OnDemandKind,
  type Schema,
  type StatusChange,
} from './translation.ts';

/** Kubernetes names never contain a space. */
export function joinKey(...parts: readonly string[]): string {
  return parts.join(' ');
}

export function splitKey(key: string): [first: string, rest: string] {
  const split = key.indexOf(' ');
  return [key.slice(0, split), key.slice(split + 1)];
}

function sameSecret(a: Secret | Refusal, b: Secret | Refusal): boolean {
  if (a instanceof Refusal) return b instanceof Refusal && a.message === b.message;
  return !(b instanceof Refusal) && a.equals(b);
}

/** All the tables of a translation. Keys are `ObjectKey`s, unless a comment names the parts of a `joinKey`. */
export class Model {
  readonly inCluster: boolean;
  /** Listeners may not use the proxy's admin and metrics ports. */
  readonly reservesPorts: boolean;
  /** The patterns of `dataplane.config.external_names`. */
  readonly externalNames: readonly string[];

  readonly objects = Object.fromEntries(KINDS.map((kind) => [kind, new Table()])) as unknown as {
    readonly [K in Kind]: Table<Resources[K]>;
  };
  readonly clock = new Clock();
  readonly dataPlanes = new Table<DataPlaneState>();
  readonly lastAccepted = new Table<AcceptedGateway>();
  /** By kind. */
  readonly schemas = new Table<Schema>();

  /** Our classes only. */
  readonly classes = new Table<{ readonly accepted: boolean }>();
  readonly parameters = new Table<AcceptedParameters | Refusal>();
  /** By the reference that is permitted: see `grants.ts`. */
  readonly grants = new Groups<true>();
  readonly keyPairs = new Table<Secret | Refusal>(sameSecret);
  /** By Secret. */
  readonly certificates = new Table<CertificateInfo>();
  /** By name in `secrets`. */
  readonly keySets = new Table<Secret | Refusal>(sameSecret);
  /** By name in `secrets`. */
  readonly passwordFiles = new Table<Secret | Refusal>(sameSecret);
  /** PEM, by kind and key. */
  readonly caBundles = new Table<string | Refusal>();
  /** By kind and key. The objects that refer to that Secret or ConfigMap. */
  readonly lookups = new Groups<true>();
  /** By Gateway and port. */
  readonly servingListeners = new Groups<ListenerClaim>();
  readonly brokenListeners = new Groups<ListenerClaim>();
  /** By Gateway and listener name. A group, because a serving listener and a closed one come from different stages. */
  readonly listeners = new Groups<Listener>();
  /** By Gateway and name in `secrets`. The listeners and RouteFilters that need it. */
  readonly secretUsers = new Groups<true>();
  /** By kind and key. Ours only. */
  readonly parents = new Table<Parent>();
  readonly gatewayReports = new Table<GatewayReport>();
  /** By Gateway. */
  readonly ports = new Groups<GatewayPlan['ports'][number]>();
  readonly setParents = new Table<SetParent>();
  readonly setAttachments = new Table<SetAttachment>();
  /** By Gateway. */
  readonly setCandidates = new Groups<SetCandidate>();
  /** By Gateway and ListenerSet. For each of the set's listeners. */
  readonly setConflicts = new Table<readonly (Refusal | undefined)[]>();
  readonly listenerSetReports = new Table<ListenerSetReport>();
  /** The accepted ListenerSets, by Gateway. */
  readonly attachedSets = new Groups<true>();
  /** The accepted routes, by the listener's name in the snapshot. */
  readonly attachedRoutes = new Groups<true>();
  readonly services = new Table<ServicePorts>();
  /** By Service. */
  readonly slices = new Groups<Slice>();
  /** By Service. The names in its `FQDN` slices that are not allowed. */
  readonly refusedNames = new Groups<string>();
  /** By Service. `hasOthers`: it also has a slice of addresses, or an allowed name. */
  readonly firstRefusedNames = new Table<{ readonly name: string; readonly hasOthers: boolean }>();
  /** By Service. */
  readonly candidates = new Groups<PolicyCandidate>();
  readonly policyReports = new Table<PolicyReport>();
  /** By Service, whether or not it exists. */
  readonly winners = new Table<PolicyCandidate>();
  /** By Service. */
  readonly tlsCandidates = new Groups<TlsCandidate>();
  readonly tlsPolicyReports = new Table<TlsPolicyReport>();
  /** By Service: at most one for each port name, and one for all ports. */
  readonly tlsWinners = new Table<readonly TlsCandidate[]>();
  /** By Gateway and Service with a BackendTLSPolicy. The routes that name it. */
  readonly tlsRoutes = new Groups<true>();
  /** By Service with a BackendTLSPolicy. */
  readonly tlsGateways = new Groups<ObjectKey>();
  /** By Gateway. The BackendTLSPolicies whose status has no room for it. */
  readonly fullPolicies = new Groups<ObjectKey>();
  /** Those that are valid and resolved. */
  readonly routeFilters = new Table<RouteFilter>();
  /** All that routes read of a RouteFilter: `true`, or why it cannot be used. */
  readonly filterOutcomes = new Table<true | Refusal>();
  /** By Gateway and RouteFilter. The routes that name it. */
  readonly filterRoutes = new Groups<true>();
  /** By Gateway and cluster. The routes and RouteFilters that send requests there. */
  readonly clusterRoutes = new Groups<true>();
  /** By cluster. The Gateways that need it. */
  readonly clusterGateways = new Groups<true>();
  readonly clusters = new Table<BackendCluster>();

  readonly plans = new Table<GatewayPlan>();
  /** By kind and key. */
  readonly statuses = new Table<Required<Pick<StatusChange, 'status' | 'errors' | 'notes'>>>();
  /** By kind and key. */
  readonly wanted = new Table<true>();
  /** By Gateway and entry name. */
  readonly entries = {
    listeners: new Table<Listener>(),
    routes: new Table<Route>(),
    routeFilters: new Table<RouteFilter>(),
    backendClusters: new Table<BackendCluster>(Object.is),
    secrets: new Table<Secret>((a, b) => a.equals(b)),
  };

  constructor(inCluster: boolean, reservesPorts: boolean, externalNames: readonly string[]) {
    this.inCluster = inCluster;
    this.reservesPorts = reservesPorts;
    this.externalNames = externalNames;
  }

  lookUp(kind: OnDemandKind, key: ObjectKey, by: Referrer): void {
    this.lookups.put(joinKey(kind, key), `${by.kind}/${by.namespace}/${by.name}`, true);
  }

  report(kind: Kind, key: string, status: Record<string, unknown>, problems: readonly (Refusal | undefined)[]): void {
    const errors = problems.flatMap((it) => (it instanceof Note ? [] : (it ?? [])));
    this.statuses.put(joinKey(kind, key), { status, errors, notes: problems.filter((it) => it instanceof Note) });
  }

  get footprint(): number {
    const stores: unknown[] = [this, this.objects, this.entries].flatMap((part) => Object.values(part));
    return stores
      .filter((store) => store instanceof Table || store instanceof Groups)
      .reduce((sum, store) => sum + store.footprint, 0);
  }
}
