import type { KubeConfig, V1Pod } from '@kubernetes/client-node';
import { Connection } from '../../operator/kube/connection.ts';
import { RESOURCES } from '../../operator/kube/resources.ts';
import { Watch } from '../../operator/kube/watch.ts';
import type { KubeObject } from '../../operator/translate/translation.ts';
import type { Logger } from '../../platform/log.ts';
import type { GatewayName } from '../replicas/gateway-name.ts';
import { labelSelectorOf } from '../replicas/pods.ts';
import { forwardAdminPort } from '../replicas/port-forward.ts';
import { Replica } from './replica.ts';
import { Sums } from './sums.ts';

/** Follows a Gateway's proxy pods. One that is deleted stays until its last answer is too old to count. */
export class ReplicaSet {
  readonly sums = new Sums();
  readonly #replicas = new Map<string, Replica>();
  readonly #connection: Connection;
  readonly #watch: Watch;

  constructor(config: KubeConfig, gateway: GatewayName, log: Logger) {
    const { namespace } = gateway;
    const onChange = (_key: string, pod: KubeObject | undefined, previous: KubeObject | undefined): void => {
      const { name } = (pod ?? previous)!.metadata;
      const replica =
        this.#replicas.get(name) ?? new Replica(name, forwardAdminPort(config, namespace, name), this.sums);
      this.#replicas.set(name, replica);
      replica.pod = pod as V1Pod | undefined;
      if (!pod) replica.admin.agent.destroy();
    };
    this.#connection = new Connection(config);
    const labelSelector = labelSelectorOf(gateway);
    this.#watch = new Watch(this.#connection, { resource: RESOURCES.Pod, namespace, labelSelector, log, onChange });
  }

  get whenListed(): Promise<void> {
    return this.#watch.whenSynced;
  }

  /** The API server is not answering, so pods may have come or gone. */
  get isStale(): boolean {
    return this.#watch.failingSince !== undefined;
  }

  /** By name. */
  list(): Replica[] {
    for (const [name, replica] of this.#replicas)
      if (replica.isForgotten(performance.now())) this.#replicas.delete(name);
    return [...this.#replicas.values()].toSorted((a, b) => (a.name < b.name ? -1 : 1));
  }

  close(): void {
    this.#watch.stop();
    this.#connection.close();
    for (const { admin } of this.#replicas.values()) admin.agent.destroy();
  }
}
