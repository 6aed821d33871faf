import { isDeepStrictEqual } from 'node:util';
import { precedenceKey } from '../../crds/precedence.ts';
import type { Path } from '../../crds/validate.ts';
import { closedListeners } from '../../operator/translate/closed-listeners.ts';
import { ClaimIndex, type ListenerClaim } from '../../operator/translate/conflicts.ts';
import { SnapshotState, type Delta } from '../../snapshot/delta.ts';
import { ipProtocolOf } from '../../snapshot/listener.ts';
import type { Listener, Route } from '../../snapshot/types.ts';
import type { Finding } from '../finding.ts';
import { findingAt, type Manifest } from '../manifests/manifest.ts';
import { clustersOf, trustOf, type SharedSettings } from './gateway-settings.ts';
import type { OfflineCluster } from './offline-cluster.ts';

/** The whole state of the one proxy that serves every Gateway. */
export interface Merged {
  readonly state: Delta;
  /** Where each port is declared, as `file:line`. */
  readonly ports: ReadonlyMap<number, string>;
  readonly findings: readonly Finding[];
}

interface DeclaredListener {
  readonly claim: ListenerClaim;
  /** Absent if the listener is not valid. */
  readonly listener?: Listener;
  readonly owner: Manifest;
  readonly path: Path;
}

function oldestFirst({ manifests, gateways, statuses }: OfflineCluster): [Manifest<'Gateway'>, SnapshotState][] {
  return [...manifests.values()]
    .filter((manifest) => manifest.kind === 'Gateway')
    .toSorted((a, b) => (precedenceKey(a.object.metadata) < precedenceKey(b.object.metadata) ? -1 : 1))
    .filter((gateway) => statuses.has(gateway.title))
    .map((gateway) => [gateway, gateways.get(gateway.key) ?? new SnapshotState()]);
}

/** The ListenerSets that a Gateway allows, whether or not they are accepted. */
function setsOf({ manifests, statuses }: OfflineCluster, gateway: Manifest<'Gateway'>): Manifest<'ListenerSet'>[] {
  return [...manifests.values()]
    .filter((manifest) => manifest.kind === 'ListenerSet')
    .filter((set) => {
      const { namespace = set.object.metadata.namespace, name } = set.object.spec.parentRef;
      const isAllowed = statuses.get(set.title)?.errors?.every(({ reason }) => reason !== 'NotAllowed');
      return `${namespace}/${name}` === gateway.key && isAllowed;
    });
}

/** A Gateway's listeners and those of its ListenerSets, each with where it is written. */
function listenersOf(cluster: OfflineCluster, gateway: Manifest<'Gateway'>, state: SnapshotState): DeclaredListener[] {
  const written = [gateway, ...setsOf(cluster, gateway)].flatMap((owner) =>
    owner.object.spec.listeners.map((spec, index) => {
      const name = owner === gateway ? `${gateway.key}/${spec.name}` : `${gateway.key}/${owner.key}/${spec.name}`;
      const entry = state.listeners.get(name);
      const path = ['spec', 'listeners', index, 'port'];
      return { claim: { ...spec, name }, listener: entry?.closed ? undefined : entry, owner, path };
    }),
  );
  // A Gateway whose edit is refused still serves the listeners that the edit removed.
  const removed = [...state.listeners.values()].filter(({ name }) => !written.some(({ claim }) => claim.name === name));
  const place = { owner: gateway, path: ['spec', 'listeners'] };
  return [...written, ...removed.map((it) => ({ claim: it, listener: it.closed ? undefined : it, ...place }))];
}

/** If the two listeners conflict, returns what to give the second one. */
function conflictFix(held: Listener, next: Listener): string | undefined {
  if (held.port !== next.port) return undefined;
  const conflict = new ClaimIndex([held]).conflictOf(next);
  if (conflict)
    return conflict.reason === 'HostnameConflict' && !['TCP', 'UDP'].includes(next.protocol)
      ? 'another port or hostname'
      : 'another port';
  const bothTcp = ipProtocolOf(held) === 'TCP' && ipProtocolOf(next) === 'TCP';
  if (bothTcp && !isDeepStrictEqual(held.trust, next.trust)) {
    return 'another port, or the same trusted_proxies and proxy_protocol';
  }
  const bothHttps = held.protocol === 'HTTPS' && next.protocol === 'HTTPS';
  const sameCheck = isDeepStrictEqual(held.clientValidation, next.clientValidation);
  return bothHttps && !sameCheck ? 'another port, or the same client certificate validation' : undefined;
}

/**
 * In a cluster each Gateway has its own address. Here they share one, so if two listeners conflict, the older
 * Gateway's is served. A listener that is not served still reserves its hostname, against other Gateways too.
 * A route, filter, cluster or secret stays for as long as any Gateway has it.
 */
export function mergeGateways(cluster: OfflineCluster, shared: SharedSettings): Merged {
  const gateways = oldestFirst(cluster);
  const listeners = new Map<string, Listener>();
  const routes = new Map<string, Route>();
  const ports = new Map<number, string>();
  const { clusters, findings } = clustersOf(cluster, shared);
  const claims: ListenerClaim[] = [];

  for (const [gateway, state] of gateways) {
    const trust = trustOf(cluster, gateway.key, shared);
    for (const { claim, listener: entry, owner, path } of listenersOf(cluster, gateway, state)) {
      claims.push(claim);
      if (!entry) continue;
      const listener = trust ? { ...entry, trust } : entry;
      const winner = [...listeners.values()].find((other) => conflictFix(other, listener));
      if (winner) {
        const fix = conflictFix(winner, listener);
        const message = `is not served, since listener ${winner.name} already has port ${winner.port}; give it ${fix}`;
        findings.push(findingAt(owner, 'error', { path, message }));
        continue;
      }
      listeners.set(listener.name, listener);
      if (!ports.has(listener.port)) ports.set(listener.port, owner.locate(path));
    }
    for (const route of state.routes.values()) {
      const served = route.attachments.filter(({ listener }) => listeners.has(listener));
      if (served.length === 0) continue;
      const earlier = routes.get(route.name)?.attachments ?? [];
      // The same object as at the last edit needs no comparing.
      const isWhole = earlier.length === 0 && served.length === route.attachments.length;
      routes.set(route.name, isWhole ? route : { ...route, attachments: [...earlier, ...served] });
    }
  }

  const unserved = claims.filter(({ name }) => !listeners.has(name));
  for (const closed of closedListeners(unserved, [...listeners.values()])) listeners.set(closed.name, closed);

  const state = {
    listeners: Object.fromEntries(listeners),
    routes: Object.fromEntries(routes),
    routeFilters: Object.fromEntries(gateways.flatMap(([, { routeFilters }]) => [...routeFilters])),
    backendClusters: clusters,
    secrets: Object.fromEntries(gateways.flatMap(([, { secrets }]) => [...secrets])),
  };
  return { state, ports, findings };
}
