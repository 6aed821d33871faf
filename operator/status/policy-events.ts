import { randomBytes } from 'node:crypto';
import type { Logger } from '../../platform/log.ts';
import type { KubeClient } from '../kube/client.ts';
import { RESOURCES } from '../kube/resources.ts';
import { WorkQueue } from '../kube/work-queue.ts';
import { CONTROLLER_NAME, keyOf, type Condition, type KubeObject } from '../translate/translation.ts';
import type { Status } from './merge.ts';

interface Outcome {
  readonly type: 'Normal' | 'Warning';
  readonly reason: string;
  readonly message: string;
}

const PROBLEMS = ['Invalid', 'Conflicted', 'TargetNotFound'];
const MAX_MESSAGE = 1024;

/** One warning for each problem that a policy has, or else its acceptance. */
function outcomesOf(status: Status): Outcome[] {
  const holding = ((status.conditions ?? []) as Condition[]).filter((condition) => condition.status === 'True');
  const problems = holding.filter(({ type }) => PROBLEMS.includes(type));
  if (problems.length > 0) return problems.map(({ type, message }) => ({ type: 'Warning', reason: type, message }));
  return holding
    .filter(({ type }) => type === 'Accepted')
    .map(({ message }) => ({ type: 'Normal', reason: 'Accepted', message }));
}

/** Records an Event when a write changes a policy's outcome. Events are a courtesy: one that fails is not retried. */
export class PolicyEvents {
  readonly #queue: WorkQueue<{ policy: KubeObject; outcome: Outcome }>;

  constructor(client: KubeClient, log: Logger) {
    const warn = (policy: KubeObject, error: unknown): void =>
      log.warn({ policy: keyOf(policy), error: String(error) }, 'could not record an Event');
    this.#queue = new WorkQueue({
      concurrency: 2,
      work: async ({ policy, outcome }) => {
        await client.create(RESOURCES.Event, eventOf(policy, outcome)).catch((error) => warn(policy, error));
      },
      onError: ({ policy }, error) => warn(policy, error),
    });
  }

  record(policy: KubeObject, before: Status, after: Status): void {
    const identity = ({ type, reason, message }: Outcome): string => (type === 'Normal' ? reason : reason + message);
    const known = new Set(outcomesOf(before).map(identity));
    for (const outcome of outcomesOf(after)) if (!known.has(identity(outcome))) this.#queue.add({ policy, outcome });
  }

  clear(): void {
    this.#queue.clear();
  }
}

function eventOf(policy: KubeObject, { type, reason, message }: Outcome): Record<string, unknown> {
  const { namespace, name, uid } = policy.metadata;
  const { apiVersion, kind } = RESOURCES.BackendLBPolicy;
  const now = new Date().toISOString();
  const stem = name.slice(0, 200).replace(/[.-]+$/, '');
  return {
    metadata: { namespace, name: `${stem}.${randomBytes(8).toString('hex')}` },
    involvedObject: { apiVersion, kind, namespace, name, uid },
    type,
    reason,
    message: message.slice(0, MAX_MESSAGE),
    source: { component: 'plimsoll' },
    reportingComponent: CONTROLLER_NAME,
    firstTimestamp: now,
    lastTimestamp: now,
    count: 1,
  };
}
