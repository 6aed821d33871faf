import type { IListenerNamespaces } from '@kubernetes-models/gateway-api/gateway.networking.k8s.io/v1/ListenerNamespaces';
import { precedenceKey } from '../../crds/precedence.ts';
import { condition, Refusal, verdict } from './conditions.ts';
import { Claims, claimsOf, findConflicts, type Claim } from './conflicts.ts';
import { dataPlaneOf, listenerStatuses, whyProxiesPending } from './gateway-status.ts';
import type { GatewayTls } from './gateway-tls.ts';
import { checkListeners, type ListenerOwner } from './listeners.ts';
import { joinKey, type Model } from './model.ts';
import { admitsNamespace } from './namespaces.ts';
import { blame, publishParent, type ListenerReport } from './parent.ts';
import { GATEWAY_GROUP, type Metadata, type Resources } from './resources.ts';
import type { ObjectKey } from './translation.ts';

/** What ListenerSets need to know of a Gateway of ours. */
export interface Host {
  readonly namespace: string;
  readonly accepted: boolean;
  readonly namespaces: IListenerNamespaces;
  readonly claims: readonly Claim[];
  readonly tls: GatewayTls;
}

/** An admitted ListenerSet's bid for ports and hostnames. */
export interface SetCandidate {
  readonly key: ObjectKey;
  readonly rank: string;
  readonly claims: readonly Claim[];
}

/** A ListenerSet whose parent is a Gateway of ours. */
export interface Admission {
  readonly set: Resources['ListenerSet'];
  readonly gateway: ObjectKey;
  readonly refusal?: Refusal;
}

/** A ListenerSet's status, short of what its routes and proxies add. */
export interface ListenerSetReport {
  readonly metadata: Metadata;
  readonly gateway: ObjectKey;
  readonly accepted: boolean;
  readonly flaw?: Refusal;
  readonly causes: readonly (Refusal | undefined)[];
  readonly listeners: readonly ListenerReport[];
}

function checkAdmission(model: Model, gateway: ObjectKey, host: Host, namespace: string): Refusal | undefined {
  if (!admitsNamespace(model, host.namespaces, host.namespace, namespace)) {
    const message = `Gateway ${gateway} takes no ListenerSet from namespace ${namespace}; widen its allowedListeners.`;
    return new Refusal('NotAllowed', message);
  }
  if (host.accepted) return undefined;
  return new Refusal('ParentNotAccepted', `Gateway ${gateway} is not accepted; see its status.`);
}

export function admitListenerSet(model: Model, key: string, set: Resources['ListenerSet']): void {
  const { metadata, spec } = set;
  const { group = GATEWAY_GROUP, kind = 'Gateway', namespace = metadata.namespace, name } = spec.parentRef;
  const gateway = `${namespace}/${name}`;
  const host = group === GATEWAY_GROUP && kind === 'Gateway' && model.hosts.get(gateway);
  if (!host) return;
  const refusal = checkAdmission(model, gateway, host, metadata.namespace)?.at('spec', 'parentRef');
  model.admissions.put(key, { set, gateway, refusal });
  if (refusal) return;
  // Among ListenerSets of one age, Gateway API ranks by namespace before name.
  const rank = precedenceKey({ ...metadata, name: key });
  model.setCandidates.put(gateway, key, { key, rank, claims: claimsOf(spec.listeners) });
}

/** The Gateway's own listeners come first, then the older ListenerSet's. */
export function settleConflicts(model: Model, gateway: string): void {
  const held = new Claims(model.hosts.get(gateway)?.claims.map((it) => ({ ...it, name: `${it.name} of the Gateway` })));
  for (const { key, claims } of model.setCandidates.members(gateway).toSorted((a, b) => (a.rank < b.rank ? -1 : 1))) {
    model.setConflicts.put(joinKey(gateway, key), findConflicts(claims, held));
    // One with a broken certificate keeps its claim, so that no other namespace can take over its hostname.
    for (const claim of claims.filter((it) => !held.conflictOf(it))) {
      held.add({ ...claim, name: `${claim.name} of ListenerSet ${key}` });
    }
  }
}

export function translateListenerSet(model: Model, key: string, { set, gateway, refusal }: Admission): void {
  const { metadata, spec } = set;
  const host = model.hosts.get(gateway);
  if (!host) return;
  const owner: ListenerOwner = {
    kind: 'ListenerSet',
    metadata,
    listeners: refusal ? [] : spec.listeners,
    conflicts: model.setConflicts.get(joinKey(gateway, key)) ?? [],
    tls: host.tls,
  };
  const checked = checkListeners(model, owner);
  const accepted = checked.some(({ usable }) => usable);
  if (accepted) model.attachedSets.put(gateway, key, true);
  model.listenerSetReports.put(key, {
    metadata,
    gateway,
    accepted,
    flaw:
      refusal ??
      blame(
        'ListenersNotValid',
        'that are not valid',
        checked.filter(({ usable }) => !usable),
      ),
    causes: [refusal, ...checked.flatMap(({ causes }) => causes)],
    listeners: publishParent(model, gateway, owner, checked, !refusal),
  });
}

export function reportListenerSet(model: Model, key: string, report: ListenerSetReport): void {
  const { metadata, accepted, flaw } = report;
  const state = dataPlaneOf(model, report.gateway);
  const status = {
    conditions: [
      condition(metadata, 'Accepted', accepted, flaw ?? { reason: 'Accepted', message: 'The ListenerSet is valid.' }),
      verdict(metadata, 'Programmed', accepted ? whyProxiesPending(state) : flaw, 'The ListenerSet is serving.'),
    ],
    ...(report.listeners.length > 0 && { listeners: listenerStatuses(model, metadata, report.listeners, state) }),
  };
  model.report('ListenerSet', key, status, report.causes);
}
