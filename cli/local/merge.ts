import { precedenceKey } from '../../crds/precedence.ts';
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

function oldestFirst({ manifests, gateways }: OfflineCluster): [Manifest<'Gateway'>, SnapshotState][] {
  return [...manifests.values()]
    .filter((manifest) => manifest.kind === 'Gateway')
    .toSorted((a, b) => (precedenceKey(a.object.metadata) < precedenceKey(b.object.metadata) ? -1 : 1))
    .flatMap((gateway) => {
      const state = gateways.get(gateway.key);
      return state ? [[gateway, state]] : [];
    });
}

function clash(a: Listener, b: Listener): boolean {
  return a.port === b.port && (a.protocol !== b.protocol || a.hostname === b.hostname);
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
    for (const [index, { name }] of gateway.object.spec.listeners.entries()) {
      const listener = state.listeners.get(`${gateway.key}/${name}`);
      if (!listener) continue;
      const path = ['spec', 'listeners', index, 'port'];
      const rival = [...listeners.values()].find((other) => clash(other, listener));
      if (rival) {
        const fix = rival.protocol === listener.protocol ? 'another port or hostname' : 'another port';
        const message = `is not served, since listener ${rival.name} already has port ${rival.port}; give it ${fix}`;
        findings.push(findingAt(gateway, 'error', { path, message }));
        continue;
      }
      listeners.set(listener.name, listener);
      if (!ports.has(listener.port)) ports.set(listener.port, gateway.locate(path));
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
