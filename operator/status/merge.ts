import { NOTES_CONDITION } from '../translate/notes.ts';
import { CONTROLLER_NAME, MAX_ANCESTORS, type Condition, type Kind } from '../translate/translation.ts';

export type Status = Readonly<Record<string, unknown>>;

export interface StoredCondition extends Condition {
  readonly lastTransitionTime?: string;
}

interface WithConditions {
  readonly conditions?: readonly StoredCondition[];
}

interface Reference {
  readonly group?: string;
  readonly kind?: string;
  readonly namespace?: string;
  readonly name: string;
  readonly sectionName?: string;
  readonly port?: number;
}

/** An item of `parents` or `ancestors`, the lists that controllers share. */
interface Entry extends WithConditions {
  readonly controllerName: string;
  readonly parentRef?: Reference;
  readonly ancestorRef?: Reference;
}

interface ListenerStatus extends WithConditions {
  readonly name: string;
}

const SHARED_LISTS = ['parents', 'ancestors'] as const;

/** The fields that we own on our objects. They are removed when translation no longer sets them. */
const OWN_FIELDS: Partial<Record<Kind, readonly string[]>> = {
  GatewayClass: ['supportedFeatures'],
  Gateway: ['addresses', 'listeners', 'attachedListenerSets'],
  ListenerSet: ['listeners'],
  BackendLBPolicy: ['targets', 'strategy'],
  RouteFilter: ['parts'],
};

/** The condition types that we own. Others belong to other controllers, and are kept. */
const OWN_CONDITIONS = new Set([
  'Accepted',
  'Conflicted',
  'InsecureFrontendValidationMode',
  'OverlappingTLSConfig',
  'PartiallyInvalid',
  'Programmed',
  'Ready',
  'ResolvedRefs',
  'SupportedVersion',
  NOTES_CONDITION,
]);

/**
 * The status to store: `desired`, with everything that others wrote kept in its place. It equals `stored` when there
 * is nothing to write. Without `desired`, the object is not ours and only our entries go.
 */
export function mergeStatus(kind: Kind, stored: Status, desired: Status | undefined, now: string): Status {
  const merged: Record<string, unknown> = { ...stored };
  if (desired) {
    for (const field of OWN_FIELDS[kind] ?? []) delete merged[field];
    Object.assign(merged, withConditions(stored, desired, now));
    if (desired.listeners) {
      const old = new Map((stored.listeners as ListenerStatus[] | undefined)?.map((each) => [each.name, each]));
      merged.listeners = (desired.listeners as ListenerStatus[]).map((listener) =>
        withConditions(old.get(listener.name), listener, now),
      );
    }
  }
  for (const list of SHARED_LISTS) {
    const entries = mergeEntries((stored[list] ?? []) as Entry[], (desired?.[list] ?? []) as Entry[], now);
    // New entries come last, so a full list loses none that it had.
    if (list === 'ancestors') entries.splice(MAX_ANCESTORS);
    if (stored[list] || entries.length > 0) merged[list] = entries;
    else delete merged[list];
  }
  // As the API server would give it back: with no undefined member.
  return JSON.parse(JSON.stringify(merged)) as Status;
}

function withConditions<T extends WithConditions>(stored: WithConditions | undefined, desired: T, now: string): T {
  if (!desired.conditions) return desired;
  const unplaced = new Map(desired.conditions.map((condition) => [condition.type, condition]));
  const kept = (stored?.conditions ?? []).flatMap((old) => {
    const next = unplaced.get(old.type);
    if (!next) return OWN_CONDITIONS.has(old.type) ? [] : [old];
    unplaced.delete(old.type);
    return [{ ...next, lastTransitionTime: (next.status === old.status && old.lastTransitionTime) || now }];
  });
  const added = [...unplaced.values()].map((condition) => ({ ...condition, lastTransitionTime: now }));
  return { ...desired, conditions: [...kept, ...added] };
}

/** Keeps the stored order, so that two controllers do not keep reordering a list. */
function mergeEntries(stored: readonly Entry[], desired: readonly Entry[], now: string): Entry[] {
  const unplaced = [...desired];
  const kept = stored.flatMap((old) => {
    if (old.controllerName !== CONTROLLER_NAME) return [old];
    const index = unplaced.findIndex((entry) => referenceKey(entry) === referenceKey(old));
    return index < 0 ? [] : unplaced.splice(index, 1).map((entry) => withConditions(old, entry, now));
  });
  return [...kept, ...unplaced.map((entry) => withConditions(undefined, entry, now))];
}

function referenceKey({ parentRef, ancestorRef }: Entry): string {
  const reference: Partial<Reference> = parentRef ?? ancestorRef ?? {};
  const { group = 'gateway.networking.k8s.io', kind = 'Gateway', namespace, name, sectionName, port } = reference;
  return [group, kind, namespace, name, sectionName, port].join('/');
}
