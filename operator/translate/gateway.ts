import { checkAddresses, chooseAddress } from './addresses.ts';
import { combine, condition, Refusal, resolvedRefs } from './conditions.ts';
import { claimsOf, findConflicts } from './conflicts.ts';
import { clientChecksOf, resolveGatewayTls } from './gateway-tls.ts';
import { checkListeners, type ListenerOwner } from './listeners.ts';
import type { Model } from './model.ts';
import { noteUnknownFields } from './notes.ts';
import { publishParent, summariseListeners } from './parent.ts';
import { lastAcceptedOf, lastAcceptedVersion, reportEditedListeners } from './refused-edit.ts';
import type { Metadata, Resources } from './resources.ts';
import type { GatewayReport, GatewayTls } from './rows.ts';
import type { AcceptedGateway, Condition } from './translation.ts';

const GATEWAY_FIELDS = ['gatewayClassName', 'listeners', 'addresses', 'infrastructure', 'allowedListeners', 'tls'];

function checkGateway({ spec }: Resources['Gateway'], classAccepted: boolean): Refusal | undefined {
  if (!classAccepted) {
    const message = `GatewayClass ${spec.gatewayClassName} is not accepted; see its status.`;
    return new Refusal('InvalidParameters', message, ['gatewayClassName']);
  }
  if (spec.infrastructure?.parametersRef) {
    const message = 'Plimsoll takes its settings from Helm values; remove spec.infrastructure.parametersRef.';
    return new Refusal('InvalidParameters', message, ['infrastructure', 'parametersRef']);
  }
  return checkAddresses(spec.addresses);
}

function planOf(
  { metadata, spec }: Resources['Gateway'],
  accepted: AcceptedGateway | undefined,
): GatewayReport['plan'] {
  const { labels = {}, annotations = {} } = (accepted?.spec ?? spec).infrastructure ?? {};
  return {
    namespace: metadata.namespace,
    name: metadata.name,
    ...(metadata.uid !== undefined && { uid: metadata.uid }),
    ...(accepted?.address && { address: accepted.address }),
    labels,
    annotations,
    ...(accepted && { accepted }),
  };
}

/** While `spec.addresses` has one that cannot be used, the Gateway keeps the address that it had. */
function accept(model: Model, key: string, { metadata, spec }: Resources['Gateway']): AcceptedGateway {
  const { address, unusable } = chooseAddress(spec.addresses);
  const kept = unusable && lastAcceptedOf(model, key, metadata)?.address;
  return { uid: metadata.uid, generation: metadata.generation, address: kept ?? address, spec };
}

export function planGateway(model: Model, key: string, { plan }: GatewayReport): void {
  const distinct = new Map(model.ports.members(key).map((it) => [`${it.protocol} ${it.port}`, it]));
  const ports = [...distinct.values()].toSorted((a, b) => a.port - b.port || (a.protocol < b.protocol ? -1 : 1));
  model.plans.put(key, { ...plan, ports });
}

function fallbackConditions(metadata: Metadata, tls: GatewayTls): Condition[] {
  if (!clientChecksOf(tls).some(({ validation }) => validation?.optional)) return [];
  const message = 'With AllowInsecureFallback, clients without a valid certificate are let in.';
  return [condition(metadata, 'InsecureFrontendValidationMode', true, { reason: 'ConfigurationChanged', message })];
}

export function translateGateway(model: Model, key: string, gateway: Resources['Gateway']): void {
  const { metadata, spec } = gateway;
  const gatewayClass = model.classes.get(spec.gatewayClassName);
  if (!gatewayClass) return;

  const tls = resolveGatewayTls(model, gateway);
  const conflicts = findConflicts(spec.listeners);
  const owner: ListenerOwner = { kind: 'Gateway', metadata, listeners: spec.listeners, conflicts, tls };
  const checked = checkListeners(model, owner);
  const refusal = checkGateway(gateway, gatewayClass.accepted);
  const accepted = !refusal && checked.some((listener) => listener.accepted);
  const earlier = accepted ? undefined : lastAcceptedVersion(model, key, owner);
  const served = earlier ?? { owner, checked, accepted: accepted ? accept(model, key, gateway) : undefined };
  const isOpen = served.accepted !== undefined;
  const listeners = publishParent(model, key, served.owner, served.checked, isOpen);
  model.setParents.put(key, {
    namespace: metadata.namespace,
    accepted: isOpen,
    namespaces: { from: 'None', ...(served.accepted?.spec ?? spec).allowedListeners?.namespaces },
    claims: claimsOf(served.owner.listeners),
    tls: served.owner.tls,
  });

  const invalid = refusal ?? summariseListeners(checked, 'usable');
  const ofBackend = tls.backendCertificate instanceof Refusal ? tls.backendCertificate : undefined;
  const ofFrontend = clientChecksOf(tls).flatMap(({ unresolved }) => unresolved);
  const unresolved = ofBackend ?? summariseListeners(checked, 'resolved') ?? combine(ofFrontend);
  model.gatewayReports.put(key, {
    metadata,
    accepted,
    servesEarlier: earlier !== undefined,
    takesListenerSets: !!spec.allowedListeners,
    plan: planOf(gateway, served.accepted),
    unusableAddress: chooseAddress(spec.addresses).unusable,
    problems: [refusal?.at('spec'), ofBackend, ...ofFrontend, ...checked.flatMap(({ problems }) => problems)],
    notes: noteUnknownFields(spec, GATEWAY_FIELDS).map((note) => note.at('spec')),
    listeners: earlier ? reportEditedListeners(key, checked, earlier) : listeners,
    conditions: [
      condition(metadata, 'Accepted', accepted, invalid ?? { reason: 'Accepted', message: 'The Gateway is valid.' }),
      resolvedRefs(metadata, unresolved),
      ...fallbackConditions(metadata, tls),
    ],
  });
}
