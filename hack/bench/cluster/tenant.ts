import { createInterface } from 'node:readline';
import { setTimeout as sleep } from 'node:timers/promises';
import { KubeClient } from '../../../operator/kube/client.ts';
import { Connection } from '../../../operator/kube/connection.ts';
import { pathOf, RESOURCES } from '../../../operator/kube/resources.ts';
import type { Condition, KubeObject } from '../../../operator/translate/translation.ts';
import { inParallel } from '../../batches.ts';
import type { Manifest } from '../objects.ts';

export const api = new KubeClient(Connection.fromEnvironment());

const WRITERS = 8;

export class Overdue extends Error {
  constructor(seconds: number) {
    super(`over ${seconds} s`);
  }
}

export function orOverdue<T>(result: Promise<T>): Promise<T | Overdue> {
  return result.catch((error: unknown) => {
    if (error instanceof Overdue) return error;
    throw error;
  });
}

/** Asks again and again, and returns the first answer that is not false or undefined. */
export async function until<T>(
  seconds: number,
  pauseMs: number,
  ask: () => Promise<T | false | undefined>,
): Promise<T> {
  const deadline = performance.now() + seconds * 1000;
  for (;;) {
    const answer = await ask();
    if (answer !== false && answer !== undefined) return answer;
    if (performance.now() > deadline) throw new Overdue(seconds);
    await sleep(pauseMs);
  }
}

interface RouteEvent {
  readonly object: KubeObject & { status?: { parents?: { conditions: Condition[] }[] } };
}

/** The namespace of one implementation's Gateway. */
export class Tenant {
  readonly namespace: string;

  constructor(namespace: string) {
    this.namespace = namespace;
  }

  async open(): Promise<void> {
    await api.create(RESOURCES.Namespace, { metadata: { name: this.namespace } });
  }

  #own(object: Manifest): Manifest {
    const namespace = object.metadata.namespace && this.namespace;
    return { ...object, metadata: { ...object.metadata, namespace } };
  }

  async create(objects: readonly Manifest[]): Promise<void> {
    await inParallel(objects, WRITERS, (object) => api.create(RESOURCES[object.kind], this.#own(object)));
  }

  async update(object: Manifest): Promise<void> {
    const own = this.#own(object);
    await api.patch(RESOURCES[own.kind], own.metadata, own);
  }

  /** Resolves when `count` routes with this `batch` label are accepted. `signal` ends the wait with its reason. */
  async accepted(batch: string, count: number, signal: AbortSignal): Promise<void> {
    const accepted = new Set<string>();
    const path = pathOf(RESOURCES.HTTPRoute, { namespace: this.namespace });
    const query = { watch: 'true', labelSelector: `batch=${batch}` };
    try {
      // A busy API server may end a watch.
      for (;;) {
        const events = await api.connection.open({ method: 'GET', path, query, timeoutMs: 3_600_000, signal });
        const lines = createInterface(events).on('error', () => {});
        for await (const line of lines) {
          const { metadata, status } = (JSON.parse(line) as RouteEvent).object;
          const conditions = status?.parents?.[0]?.conditions ?? [];
          if (conditions.some((is) => is.type === 'Accepted' && is.status === 'True')) accepted.add(metadata.name);
          if (accepted.size === count) return void events.destroy();
        }
      }
    } catch (error) {
      signal.throwIfAborted();
      throw error;
    }
  }
}
