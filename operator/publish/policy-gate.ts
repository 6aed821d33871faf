import type { PolicyFeatures } from '../../crds/policy.ts';
import type { Delta } from '../../snapshot/delta.ts';
import type { BackendCluster } from '../../snapshot/types.ts';
import type { ObjectKey } from '../translate/translation.ts';

export interface PolicyGateOptions {
  readonly storageOf: (policy: ObjectKey) => 'stored' | 'outdated' | 'never';
  /** The cluster as a Gateway's proxies have it. */
  readonly published: (gateway: ObjectKey, cluster: string) => BackendCluster | undefined;
  /** Called with the clusters that are released because the wait for a policy timed out. */
  readonly onTimeout: (deltas: Map<ObjectKey, Delta>) => void;
  readonly timeoutMs?: number;
}

const TIMEOUT_MS = 1000;

interface Wait {
  readonly isNew: boolean;
  readonly over: Promise<void>;
  readonly end: () => void;
}

/**
 * Holds back a policy change until the policy's status is stored. Until the status of a cluster's old and new policy is
 * stored, the cluster is published with its new endpoints and its old policy.
 */
export class PolicyGate {
  readonly #options: PolicyGateOptions;
  readonly #unstored = new Map<ObjectKey, Wait>();
  /** By Gateway and name, the clusters as translation wants them. */
  readonly #held = new Map<ObjectKey, Map<string, BackendCluster>>();

  constructor(options: PolicyGateOptions) {
    this.#options = options;
  }

  async whenReleased(gateway: ObjectKey): Promise<void> {
    if (this.#held.has(gateway)) await Promise.all([...this.#unstored.values()].map(({ over }) => over));
  }

  /**
   * Returns what may be published now: `deltas` without the policy changes that must wait, plus those whose wait has
   * ended. `policies` are those whose object or desired status has just changed.
   */
  pass(deltas: ReadonlyMap<ObjectKey, Delta>, policies: Iterable<ObjectKey>): Map<ObjectKey, Delta> {
    let anyStored = false;
    for (const policy of policies) anyStored = this.#track(policy) || anyStored;
    const passed = new Map<ObjectKey, Delta>();
    for (const [gateway, delta] of deltas) {
      const clusters = Object.entries(delta.backendClusters ?? {});
      const gated = clusters.map(([name, cluster]) => [name, this.#gate(gateway, name, cluster)] as const);
      passed.set(gateway, { ...delta, backendClusters: Object.fromEntries(gated) });
    }
    return anyStored ? this.#release(passed) : passed;
  }

  stop(): void {
    for (const wait of this.#unstored.values()) wait.end();
  }

  /** True if the policy was being waited for, and is now stored. */
  #track(policy: ObjectKey): boolean {
    const storage = this.#options.storageOf(policy);
    const waiting = this.#unstored.get(policy);
    if (storage === 'stored') waiting?.end();
    else if (!waiting) this.#unstored.set(policy, this.#wait(policy, storage === 'never'));
    return storage === 'stored' && waiting !== undefined;
  }

  #wait(policy: ObjectKey, isNew: boolean): Wait {
    let resolve: () => void;
    const end = (): void => {
      clearTimeout(timer);
      this.#unstored.delete(policy);
      resolve();
    };
    const timer = setTimeout(() => {
      end();
      this.#options.onTimeout(this.#release(new Map()));
    }, this.#options.timeoutMs ?? TIMEOUT_MS);
    return { isNew, end, over: new Promise((resolver) => (resolve = resolver)) };
  }

  #mustWait(gateway: ObjectKey, cluster: BackendCluster): boolean {
    const next = this.#unstored.get(cluster.policy ?? '');
    const published = this.#options.published(gateway, cluster.name);
    // A new cluster has no old policy to keep. It waits only for a new policy, not for an edit of an existing one.
    if (!published) return next?.isNew ?? false;
    return next !== undefined || this.#unstored.has(published.policy ?? '');
  }

  #gate(gateway: ObjectKey, name: string, cluster: BackendCluster | null): BackendCluster | null {
    if (!cluster || !this.#mustWait(gateway, cluster)) {
      this.#forget(gateway, name);
      return cluster;
    }
    this.#held.set(gateway, (this.#held.get(gateway) ?? new Map<string, BackendCluster>()).set(name, cluster));
    return withPolicyOf(this.#options.published(gateway, name), cluster);
  }

  #release(deltas: Map<ObjectKey, Delta>): Map<ObjectKey, Delta> {
    for (const [gateway, clusters] of this.#held) {
      for (const [name, cluster] of clusters) {
        if (this.#mustWait(gateway, cluster)) continue;
        this.#forget(gateway, name);
        const delta = deltas.get(gateway) ?? {};
        (delta.backendClusters ??= {})[name] = cluster;
        deltas.set(gateway, delta);
      }
    }
    return deltas;
  }

  #forget(gateway: ObjectKey, name: string): void {
    const clusters = this.#held.get(gateway);
    if (clusters?.delete(name) && clusters.size === 0) this.#held.delete(gateway);
  }
}

type PolicyField = keyof PolicyFeatures | 'policy' | 'outranked' | 'sessionTerms' | 'durations' | 'prefersSameZone';

/** Any other new field of `BackendCluster` does not compile until it is listed here or above. */
const NEVER_HELD: Record<Exclude<keyof BackendCluster, PolicyField>, true> = {
  name: true,
  endpoints: true,
  unreadyEndpoints: true,
  externalNames: true,
  defaultLimit: true,
  tls: true,
};

function withPolicyOf(published: BackendCluster | undefined, cluster: BackendCluster): BackendCluster {
  const own = Object.entries(cluster).filter(([field]) => field in NEVER_HELD);
  const kept = Object.entries(published ?? {}).filter(([field]) => !(field in NEVER_HELD));
  return Object.fromEntries([...own, ...kept]) as BackendCluster;
}
