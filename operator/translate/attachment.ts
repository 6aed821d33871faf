import type { IParentReference } from '@kubernetes-models/gateway-api/gateway.networking.k8s.io/v1/ParentReference';
import { Refusal } from './conditions.ts';
import { overlappingHostnames } from './hostnames.ts';
import { joinKey, type Model } from './model.ts';
import { allowsNamespace } from './namespaces.ts';
import { GATEWAY_GROUP, type Referrer } from './resources.ts';
import type { Parent, Section } from './rows.ts';

export interface SectionMatch {
  readonly section: Section;
  /** The route's own, which may be broader than the listener's. */
  readonly hostnames: readonly string[];
}

/** Absent: it does not exist or is another controller's, so its status is not ours to write. */
export function findParent(model: Model, route: Referrer, ref: IParentReference): Parent | undefined {
  const { group = GATEWAY_GROUP, kind = 'Gateway', namespace = route.namespace, name } = ref;
  return group === GATEWAY_GROUP ? model.parents.get(joinKey(kind, `${namespace}/${name}`)) : undefined;
}

function noSuchSection(parent: Parent, { sectionName, port }: IParentReference): Refusal {
  const sought = [sectionName && `named ${sectionName}`, port && `on port ${port}`].filter(Boolean).join(' ');
  const known = parent.sections.map((section) => `${section.name} (port ${section.port})`).join(', ');
  return new Refusal('NoMatchingParent', `${parent.title} has no listener ${sought}; choose from ${known}.`);
}

/** Finds the parent's listeners that accept the route. The first test that leaves none gives the reason. */
export function attach(
  model: Model,
  route: Referrer & { readonly hostnames?: readonly string[] },
  parent: Parent,
  ref: IParentReference,
): SectionMatch[] | Refusal {
  if (parent.sections.length === 0) {
    return new Refusal('NoMatchingParent', `${parent.title} is not accepted; see its status.`);
  }
  const named = parent.sections.filter(
    ({ name, port }) => name === (ref.sectionName ?? name) && port === (ref.port ?? port),
  );
  if (named.length === 0) return noSuchSection(parent, ref);

  const none = `No selected listener of ${parent.title}`;
  const ofKind = named.filter(({ kinds }) => kinds.includes(route.kind));
  if (ofKind.length === 0) {
    const message = `${none} allows the kind ${route.kind}; check its protocol and allowedRoutes.kinds.`;
    return new Refusal('NotAllowedByListeners', message);
  }

  const allowed = ofKind.filter((it) => allowsNamespace(model, it.namespaces, parent.namespace, route.namespace));
  if (allowed.length === 0) {
    const message = `${none} allows routes from namespace ${route.namespace}; change its allowedRoutes.namespaces.`;
    return new Refusal('NotAllowedByListeners', message);
  }

  const matches = allowed
    .map((section) => ({ section, hostnames: overlappingHostnames(section.hostname, route.hostnames) }))
    .filter(({ hostnames }) => hostnames.length > 0);
  if (matches.length > 0) return matches;
  const served = [...new Set(allowed.map(({ hostname }) => hostname))].join(', ');
  const message = `${none} serves any of the route's hostnames; use one within ${served}.`;
  return new Refusal('NoMatchingListenerHostname', message);
}
