import { isDeepStrictEqual } from 'node:util';
import { precedenceKey } from '../../crds/precedence.ts';
import type { Path } from '../../crds/validate.ts';
import { Claims } from '../../operator/translate/conflicts.ts';
import type { Delta, SnapshotState } from '../../snapshot/delta.ts';
import type { Listener, Route } from '../../snapshot/types.ts';
import type { Finding } from '../finding.ts';
import { findingAt, type Manifest } from '../manifests/manifest.ts';
import type { OfflineCluster } from './offline-cluster.ts';

/** The whole state of the one proxy that serves every Gateway. */
export interface Merged {
  readonly state: Delta;
  /** Where each port is asked for, as `file:line`. */
  readonly ports: ReadonlyMap<number, string>;
  readonly findings: readonly Finding[];
}

interface Written {
  readonly listener: Listener;
  readonly owner: Manifest;
  readonly path: Path;
}

function oldestFirst({ manifests, gateways }: OfflineCluster): [Manifest<'Gateway'>, SnapshotState][] {
  return [...manifests.values()]
    .filter((manifest) => manifest.kind === 'Gateway')
    .toSorted((a, b) => (precedenceKey(a.object.metadata) < precedenceKey(b.object.metadata) ? -1 : 1))
    .flatMap((gateway) => {
      const state = gateways.get(gateway.key);
      return state ? [[gateway, state]] : [];
    });
}

/** A Gateway's listeners and those of its ListenerSets, each with where it is written. */
function listenersOf({ manifests }: OfflineCluster, gateway: Manifest<'Gateway'>, state: SnapshotState): Written[] {
  const sets = [...manifests.values()].filter((manifest) => manifest.kind === 'ListenerSet');
  return [gateway, ...sets].flatMap((owner) =>
    owner.object.spec.listeners.flatMap(({ name }, index) => {
      const listener = state.listeners.get(
        owner === gateway ? `${gateway.key}/${name}` : `${gateway.key}/${owner.key}/${name}`,
      );
      return listener ? [{ listener, owner, path: ['spec', 'listeners', index, 'port'] }] : [];
    }),
  );
}

/** The fix, if the two cannot both be served. */
function clash(held: Listener, next: Listener): string | undefined {
  if (held.port !== next.port) return undefined;
  const conflict = new Claims([held]).conflictOf(next);
  if (conflict)
    return conflict.reason === 'HostnameConflict' && !['TCP', 'UDP'].includes(next.protocol)
      ? 'another port or hostname'
      : 'another port';
  const bothHttps = held.protocol === 'HTTPS' && next.protocol === 'HTTPS';
  const sameCheck = isDeepStrictEqual(held.clientValidation, next.clientValidation);
  return bothHttps && !sameCheck ? 'another port, or the same client certificate validation' : undefined;
}

/**
 * In a cluster each Gateway has an address of its own. Here they share one, so of two listeners that clash the older
 * Gateway's is served. A route, cluster or secret stays for as long as any Gateway has it.
 */
export function mergeGateways(cluster: OfflineCluster): Merged {
  const gateways = oldestFirst(cluster);
  const listeners = new Map<string, Listener>();
  const routes = new Map<string, Route>();
  const ports = new Map<number, string>();
  const findings: Finding[] = [];

  for (const [gateway, state] of gateways) {
    for (const { listener, owner, path } of listenersOf(cluster, gateway, state)) {
      const rival = [...listeners.values()].find((other) => clash(other, listener));
      if (rival) {
        const fix = clash(rival, listener);
        const message = `is not served, since listener ${rival.name} already has port ${rival.port}; give it ${fix}`;
        findings.push(findingAt(owner, 'error', { path, message }));
        continue;
      }
      listeners.set(listener.name, listener);
      if (!ports.has(listener.port)) ports.set(listener.port, owner.locate(path));
    }
    for (const route of state.routes.values()) {
      const served = route.attachments.filter(({ listener }) => listeners.has(listener));
      const attachments = [...(routes.get(route.name)?.attachments ?? []), ...served];
      if (attachments.length > 0) routes.set(route.name, { ...route, attachments });
    }
  }

  const state = {
    listeners: Object.fromEntries(listeners),
    routes: Object.fromEntries(routes),
    backendClusters: Object.fromEntries(gateways.flatMap(([, { backendClusters }]) => [...backendClusters])),
    secrets: Object.fromEntries(gateways.flatMap(([, { secrets }]) => [...secrets])),
  };
  return { state, ports, findings };
}
