import { isPrivilegedAnnotation } from '../../crds/pod-metadata.ts';
import { checkAddresses, chooseAddress } from './addresses.ts';
import { combine, condition, Refusal, resolvedRefs } from './conditions.ts';
import { claimsOf, findConflicts } from './conflicts.ts';
import { clientChecksOf, resolveGatewayTls } from './gateway-tls.ts';
import { checkListeners, type ListenerOwner } from './listeners.ts';
import type { Model } from './model.ts';
import { ignored, noteUnknownFields, type Note } from './notes.ts';
import { resolveParameters } from './parameters.ts';
import { publishParent, summariseListeners } from './parent.ts';
import { lastAcceptedOf, lastAcceptedVersion, reportEditedListeners } from './refused-edit.ts';
import type { Metadata, Resources } from './resources.ts';
import type { GatewayReport, GatewayTls } from './rows.ts';
import type { AcceptedGateway, AcceptedParameters, Condition } from './translation.ts';

const GATEWAY_FIELDS = ['gatewayClassName', 'listeners', 'addresses', 'infrastructure', 'allowedListeners', 'tls'];

type Resolved = AcceptedParameters | Refusal | undefined;

function checkGateway(
  { spec }: Resources['Gateway'],
  classAccepted: boolean,
  parameters: Resolved,
): Refusal | undefined {
  if (!classAccepted) {
    const message = `GatewayClass ${spec.gatewayClassName} is not accepted; see its status.`;
    return new Refusal('InvalidParameters', message, ['gatewayClassName']);
  }
  return parameters instanceof Refusal ? parameters : checkAddresses(spec.addresses);
}

function planOf(
  { metadata, spec }: Resources['Gateway'],
  accepted: AcceptedGateway | undefined,
  resolved: Resolved,
): GatewayReport['plan'] {
  const parameters = accepted ? accepted.parameters : resolved;
  const { labels = {}, annotations = {} } = (accepted?.spec ?? spec).infrastructure ?? {};
  return {
    namespace: metadata.namespace,
    name: metadata.name,
    ...(metadata.uid !== undefined && { uid: metadata.uid }),
    ...(accepted?.address && { address: accepted.address }),
    labels,
    annotations,
    ...(parameters instanceof Refusal ? { lacksParameters: true } : parameters && { parameters: parameters.spec }),
    ...(accepted && { accepted }),
  };
}

/** While `spec.addresses` has one that cannot be used, the Gateway keeps the address that it had. */
function accept(
  model: Model,
  key: string,
  { metadata, spec }: Resources['Gateway'],
  parameters?: AcceptedParameters,
): AcceptedGateway {
  const { address, unusable } = chooseAddress(spec.addresses);
  const kept = unusable && lastAcceptedOf(model, key, metadata)?.address;
  return {
    uid: metadata.uid,
    generation: metadata.generation,
    address: kept ?? address,
    spec,
    ...(parameters && { parameters }),
  };
}

export function planGateway(model: Model, key: string, { plan }: GatewayReport): void {
  const distinct = new Map(model.ports.members(key).map((it) => [`${it.protocol} ${it.port}`, it]));
  const ports = [...distinct.values()].toSorted((a, b) => a.port - b.port || (a.protocol < b.protocol ? -1 : 1));
  model.plans.put(key, { ...plan, ports });
}

function annotationNotes({ spec }: Resources['Gateway']): Note[] {
  return Object.keys(spec.infrastructure?.annotations ?? {})
    .filter(isPrivilegedAnnotation)
    .map((key) => {
      const message = `The annotation ${key} is not put on the pods; only the Helm value dataplane.podAnnotations can set it.`;
      return ignored(message, ['infrastructure', 'annotations', key]);
    });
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
  const resolved = resolveParameters(model, gateway);
  const parameters = resolved instanceof Refusal ? undefined : resolved;
  const refusal = checkGateway(gateway, gatewayClass.accepted, resolved);
  const accepted = !refusal && checked.some((listener) => listener.accepted);
  const earlier = accepted ? undefined : lastAcceptedVersion(model, key, owner);
  const served = earlier ?? {
    owner,
    checked,
    accepted: accepted ? accept(model, key, gateway, parameters) : undefined,
  };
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
    plan: planOf(gateway, served.accepted, resolved),
    unusableAddress: chooseAddress(spec.addresses).unusable,
    problems: [refusal?.at('spec'), ofBackend, ...ofFrontend, ...checked.flatMap(({ problems }) => problems)],
    notes: [...noteUnknownFields(spec, GATEWAY_FIELDS), ...annotationNotes(gateway)].map((note) => note.at('spec')),
    listeners: earlier ? reportEditedListeners(key, checked, earlier) : listeners,
    conditions: [
      condition(metadata, 'Accepted', accepted, invalid ?? { reason: 'Accepted', message: 'The Gateway is valid.' }),
      resolvedRefs(metadata, unresolved),
      ...fallbackConditions(metadata, tls),
    ],
  });
}
