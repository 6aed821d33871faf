import { KubeConfig, type V1Pod, type V1PodList } from '@kubernetes/client-node';
import { Connection } from '../../operator/kube/connection.ts';
import { podSelector } from '../../operator/provision/ownership.ts';
import { BadQuestion } from '../../proxy/explain/question.ts';
import { TIMEOUT_MS } from './admin-request.ts';
import type { GatewayName } from './gateway-name.ts';

export function loadKubeConfig(context: string | undefined): KubeConfig {
  const config = new KubeConfig();
  config.loadFromDefault();
  if (context !== undefined) {
    if (!config.getContextObject(context)) throw new BadQuestion(`the kubeconfig has no context ${context}`);
    config.setCurrentContext(context);
  }
  return config;
}

export function labelSelectorOf(gateway: GatewayName): string {
  return Object.entries(podSelector(gateway))
    .map((label) => label.join('='))
    .join(',');
}

/** It gets new connections. */
export function isServing({ metadata, status }: V1Pod): boolean {
  const ready = status?.conditions?.find(({ type }) => type === 'Ready');
  return !metadata?.deletionTimestamp && ready?.status === 'True';
}

/** A Gateway's proxy pods, in any state. Throws if it has none. */
export async function listPods(config: KubeConfig, gateway: GatewayName): Promise<V1Pod[]> {
  const { namespace, name } = gateway;
  const connection = new Connection(config);
  const { items } = await connection
    .json<V1PodList>({
      method: 'GET',
      path: `/api/v1/namespaces/${namespace}/pods`,
      query: { labelSelector: labelSelectorOf(gateway) },
      timeoutMs: TIMEOUT_MS,
    })
    .catch((error: NodeJS.ErrnoException) => {
      throw new Error(`cannot list pods at ${config.getCurrentCluster()!.server}: ${error.message || error.code}`);
    })
    .finally(() => connection.close());
  if (items.length === 0) throw new Error(`it has no proxy pod; see kubectl -n ${namespace} describe gateway ${name}`);
  return items;
}
