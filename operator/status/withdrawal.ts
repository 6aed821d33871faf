import type { V1ManagedFieldsEntry } from '@kubernetes/client-node';
import { FIELD_MANAGER } from '../kube/client.ts';
import type { Condition, KubeObject } from '../translate/translation.ts';
import type { Status } from './merge.ts';

/** What the API server gives a new Gateway or ListenerSet. */
const UNCLAIMED: Status = {
  conditions: ['Accepted', 'Programmed'].map((type) => ({
    type,
    status: 'Unknown',
    reason: 'Pending',
    message: 'Waiting for controller',
  })),
};

interface FieldSet {
  readonly [step: string]: FieldSet | undefined;
}

/** Whoever changes a field becomes its manager, and another controller would word this one differently. */
function wordedAccepted({ manager, fieldsV1 }: V1ManagedFieldsEntry): boolean {
  const accepted = (fieldsV1 as FieldSet | undefined)?.['f:status']?.['f:conditions']?.['k:{"type":"Accepted"}'];
  return manager === FIELD_MANAGER && accepted?.['f:message'] !== undefined;
}

/**
 * The status for a Gateway or ListenerSet that is no longer ours, while it still shows our verdict. It is given once,
 * and never after the next controller's verdict, so the two cannot take turns at undoing each other.
 */
export function withdrawal({ metadata, status }: KubeObject): Status | undefined {
  const { managedFields = [] } = metadata as { managedFields?: readonly V1ManagedFieldsEntry[] };
  if (!managedFields.some(wordedAccepted)) return undefined;
  const { conditions = [] } = (status ?? {}) as { conditions?: readonly Condition[] };
  return conditions.some((it) => it.type === 'Accepted' && it.status !== 'Unknown') ? UNCLAIMED : undefined;
}
