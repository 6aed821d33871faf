import { Refusal } from './conditions.ts';
import { joinKey, type Model } from './model.ts';
import { GATEWAY_GROUP, OWN_GROUP, type Referrer, type Resources } from './resources.ts';

/** A core object that is referred to. */
export interface ReferenceTarget {
  readonly kind: 'Service' | 'Secret' | 'ConfigMap';
  readonly namespace: string;
  readonly name: string;
}

const ANY_NAME = '';

function groupOf(referringKind: string): string {
  return referringKind === 'RouteFilter' ? OWN_GROUP : GATEWAY_GROUP;
}

/** Indexes a grant by each reference that it allows, so that a change reruns only the objects with such a reference. */
export function indexGrant(model: Model, key: string, { metadata, spec }: Resources['ReferenceGrant']): void {
  for (const from of spec.from.filter(({ group, kind }) => group === groupOf(kind))) {
    for (const to of spec.to.filter(({ group }) => !group)) {
      model.grants.put(joinKey(from.kind, from.namespace, to.kind, metadata.namespace, to.name ?? ANY_NAME), key, true);
    }
  }
}

export function checkGrant(model: Model, from: Referrer, to: ReferenceTarget): Refusal | undefined {
  const granted = (name: string): true | undefined =>
    model.grants.present.get(joinKey(from.kind, from.namespace, to.kind, to.namespace, name));
  if (from.namespace === to.namespace || granted(ANY_NAME) || granted(to.name)) return undefined;
  const group = groupOf(from.kind) === GATEWAY_GROUP ? '' : ` of group ${groupOf(from.kind)}`;
  return new Refusal(
    'RefNotPermitted',
    `${to.kind} ${to.namespace}/${to.name} is in another namespace; add a ReferenceGrant in ${to.namespace} ` +
      `from kind ${from.kind}${group} in namespace ${from.namespace} to kind ${to.kind}.`,
  );
}
