import { proxyName } from '../../operator/provision/names.ts';
import type { Explanation } from '../../proxy/explain/explanation.ts';
import type { Asked } from '../../proxy/explain/question.ts';
import type { GatewayName } from '../replicas/gateway-name.ts';
import { isServing, listPods, loadKubeConfig } from '../replicas/pods.ts';
import { forwardAdminPort } from '../replicas/port-forward.ts';
import { explainFromReplicas } from './from-replicas.ts';

export async function explainFromGateway(
  asked: Asked,
  gateway: GatewayName,
  context: string | undefined,
): Promise<Explanation> {
  const { namespace, name } = gateway;
  const config = loadKubeConfig(context);
  const pods = (await listPods(config, gateway)).filter(isServing).map(({ metadata }) => metadata!.name!);
  if (pods.length === 0) {
    throw new Error(`no proxy pod is ready; see kubectl -n ${namespace} logs deployment/${proxyName(name)}`);
  }
  const ports = new Map(pods.map((pod) => [pod, forwardAdminPort(config, namespace, pod)]));
  try {
    return await explainFromReplicas(asked, ports);
  } finally {
    for (const { agent } of ports.values()) agent.destroy();
  }
}
