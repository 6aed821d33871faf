import type { Logger } from '../../platform/log.ts';
import { isApiError } from '../kube/connection.ts';
import type { Leadership } from '../kube/leader.ts';
import { RESOURCES } from '../kube/resources.ts';
import { Watch } from '../kube/watch.ts';
import { WorkQueue } from '../kube/work-queue.ts';
import { CONTROLLER_NAME, GATEWAY_CLASS_NAME } from '../translate/translation.ts';
import { MANAGED_BY } from './ownership.ts';

/**
 * Creates our GatewayClass whenever its kind is installed and it is missing, and never edits one that exists.
 * The chart cannot, since it may be installed before the CRDs. Returns a function that stops it.
 */
export function keepGatewayClass(leadership: Leadership, log: Logger): () => void {
  const queue = new WorkQueue<string>({
    concurrency: 1,
    work: async (name) => {
      if (!leadership.isLeader || !watch.served || watch.objects.has(name)) return;
      try {
        await leadership.client.create(RESOURCES.GatewayClass, {
          metadata: { name, labels: MANAGED_BY },
          spec: { controllerName: CONTROLLER_NAME },
        });
        log.info({ kind: 'GatewayClass', name }, 'created');
      } catch (error) {
        if (!isApiError(error, 409)) throw error;
      }
    },
    onError: (_, error) => log.warn({ error: String(error) }, 'could not create the GatewayClass; trying again'),
  });
  const check = (): void => queue.add(GATEWAY_CLASS_NAME);
  const watch = new Watch(leadership.client.connection, {
    resource: RESOURCES.GatewayClass,
    fieldSelector: `metadata.name=${GATEWAY_CLASS_NAME}`,
    log,
    onChange: check,
    onListed: check,
  });
  leadership.onChange(check);
  return () => {
    watch.stop();
    queue.clear();
  };
}
