import { isOwnKind } from '../../crds/kinds.ts';
import type { Logger } from '../../platform/log.ts';
import type { DataplaneConfig } from '../../proxy/runtime/config.ts';
import type { Proxy } from '../../proxy/runtime/proxy.ts';
import { isEmptyDelta, SnapshotState, type Delta } from '../../snapshot/delta.ts';
import { serviceOf } from '../../snapshot/shares.ts';
import { describeFinding, isError, type Finding } from '../finding.ts';
import type { ManifestSet } from '../manifests/loader.ts';
import { findingAt, titleOf, type Manifest } from '../manifests/manifest.ts';
import { unappliedParameters } from './gateway-settings.ts';
import { mergeGateways, type Merged } from './merge.ts';
import { OfflineCluster } from './offline-cluster.ts';
import { review } from './review.ts';
import { validationOf } from './validation.ts';

function specErrors(manifest: Manifest): Finding[] {
  const noun = manifest.kind === 'BackendLBPolicy' ? 'policy' : 'object';
  return (validationOf(manifest)?.errors ?? []).map(({ path, message }) =>
    findingAt(manifest, 'error', { path, message: `${message}. The ${noun}'s last valid version stays in use` }),
  );
}

function emptyClusters({ manifests }: OfflineCluster, { state }: Merged): Finding[] {
  return Object.values(state.backendClusters ?? {}).flatMap((cluster) => {
    if (!cluster || cluster.endpoints.length > 0 || cluster.externalNames) return [];
    const service = manifests.get(titleOf({ kind: 'Service', key: serviceOf(cluster.name) }));
    const message = `${cluster.name} has no ready endpoint, so its requests get 503; list one in an EndpointSlice`;
    return service ? [findingAt(service, 'warning', { path: [], message })] : [];
  });
}

/** Keeps one proxy serving the latest manifests. */
export class LocalServer {
  readonly #proxy: Proxy;
  readonly #log: Logger;
  readonly #config: DataplaneConfig;
  readonly #cluster: OfflineCluster;
  readonly #served = new SnapshotState();
  /** The whole state, as it was last given to the proxy. */
  #published: Delta = {};
  #version = 0;
  #reported = new Set<string>();
  /** The errors and warnings of the manifests in force. */
  #problems: readonly string[] = [];

  constructor(proxy: Proxy, log: Logger, config: DataplaneConfig) {
    this.#config = config;
    this.#cluster = new OfflineCluster({ externalNames: config.externalNames });
    this.#proxy = proxy;
    this.#log = log;
  }

  get ports(): number[] {
    return [...new Set([...this.#served.listeners.values()].map(({ port }) => port))].toSorted((a, b) => a - b);
  }

  /** Returns an error for each port that could not be opened. If there is one, the previous config is restored. */
  async serve({ manifests, warnings }: ManifestSet): Promise<Finding[]> {
    const cluster = this.#cluster;
    const [lastManifests, lastState] = [cluster.manifests, this.#published];
    const { admitted, rejected } = this.#admit(manifests);
    cluster.replace(admitted);
    const merged = mergeGateways(cluster, this.#config);

    const failures = await this.#publish(merged.state);
    if (failures.length > 0) {
      cluster.replace(lastManifests);
      await this.#publish(lastState);
      return failures.map(({ port, message }) => ({
        severity: 'error',
        place: merged.ports.get(port) ?? 'plimsoll',
        message: `cannot open port ${port} (${message}); free it, or choose another`,
      }));
    }
    const reviews = [...admitted.values()].flatMap((manifest) => review(cluster, manifest));
    this.#report([
      ...warnings,
      ...rejected,
      ...reviews,
      ...merged.findings,
      ...emptyClusters(cluster, merged),
      ...unappliedParameters(cluster),
    ]);
    return [];
  }

  /** The live page shows these until an edit is applied. */
  onEditRefused(errors: readonly Finding[]): void {
    const refusals = errors.map((error) => `The edit is not applied. ${describeFinding(error)}`);
    this.#proxy.manifestProblems = [...refusals, ...this.#problems];
  }

  /** As the webhook would, this refuses to replace a valid object of our kinds with an invalid one. */
  #admit(manifests: ManifestSet['manifests']): { admitted: ManifestSet['manifests']; rejected: Finding[] } {
    let admitted: Map<string, Manifest> | undefined;
    const rejected: Finding[] = [];
    for (const [title, manifest] of manifests) {
      if (!isOwnKind(manifest.kind)) continue;
      const last = this.#cluster.manifests.get(title);
      if (!last || last.object === manifest.object) continue;
      const errors = specErrors(manifest);
      if (errors.length === 0 || specErrors(last).length > 0) continue;
      (admitted ??= new Map(manifests)).set(title, last);
      rejected.push(...errors);
    }
    return { admitted: admitted ?? manifests, rejected };
  }

  async #publish(state: Delta): ReturnType<Proxy['apply']> {
    const delta = this.#served.apply({ version: '', full: true, delta: state });
    this.#published = state;
    const first = this.#version === 0;
    if (!first && isEmptyDelta(delta)) return [];
    return this.#proxy.apply({ version: String(++this.#version), full: first, delta });
  }

  /** Logs each finding once for as long as it lasts. */
  #report(findings: readonly Finding[]): void {
    for (const finding of findings) {
      if (this.#reported.has(describeFinding(finding))) continue;
      this.#log[finding.severity === 'error' ? 'error' : 'warn'](`${finding.place}: ${finding.message}`);
    }
    this.#reported = new Set(findings.map(describeFinding));
    const problems = [...findings.filter(isError), ...findings.filter(({ severity }) => severity === 'warning')];
    this.#proxy.manifestProblems = this.#problems = problems.map(describeFinding);
  }
}
