import type { Listener } from '../../snapshot/types.ts';
import type { Section } from './attachment.ts';
import { condition, Refusal, verdict } from './conditions.ts';
import { checkListeners, type CheckedListener } from './listeners.ts';
import { joinKey, type Model } from './model.ts';
import type { Metadata, Resources } from './resources.ts';
import type { Condition, GatewayPlan } from './translation.ts';

/** A Gateway's status, short of what its routes and proxies add. */
export interface GatewayReport {
  readonly metadata: Metadata;
  readonly accepted: boolean;
  readonly requestedAddresses: readonly string[];
  readonly conditions: readonly Condition[];
  readonly causes: readonly (Refusal | undefined)[];
  readonly listeners: readonly { readonly section: Section; readonly conditions: readonly Condition[] }[];
}

function checkGateway({ spec }: Resources['Gateway'], classAccepted: boolean): Refusal | undefined {
  if (!classAccepted) {
    const message = `GatewayClass ${spec.gatewayClassName} is not accepted; see its status.`;
    return new Refusal('InvalidParameters', message, ['gatewayClassName']);
  }
  if (spec.infrastructure?.parametersRef) {
    const message = 'Plimsoll takes its settings from Helm values; remove spec.infrastructure.parametersRef.';
    return new Refusal('InvalidParameters', message, ['infrastructure', 'parametersRef']);
  }
  const foreign = spec.addresses?.find(({ type = 'IPAddress' }) => type !== 'IPAddress');
  if (!foreign) return undefined;
  const message = `An address of type ${foreign.type} cannot be assigned; remove it from spec.addresses.`;
  return new Refusal('UnsupportedAddress', message, ['addresses']);
}

function blame(reason: string, problem: string, listeners: readonly CheckedListener[]): Refusal | undefined {
  if (listeners.length === 0) return undefined;
  const names = listeners.map(({ spec }) => spec.name).join(', ');
  return new Refusal(reason, `Listeners ${problem}: ${names}; see status.listeners.`);
}

function planOf({ metadata, spec }: Resources['Gateway'], listeners: readonly CheckedListener[]): GatewayPlan {
  const ports = new Set(listeners.filter(({ accepted }) => accepted).map((listener) => listener.spec.port));
  return {
    namespace: metadata.namespace,
    name: metadata.name,
    ...(metadata.uid !== undefined && { uid: metadata.uid }),
    ports: [...ports].toSorted((a, b) => a - b).map((port) => ({ port, protocol: 'TCP' })),
    labels: spec.infrastructure?.labels ?? {},
    annotations: spec.infrastructure?.annotations ?? {},
  };
}

function publishListener(model: Model, gateway: string, name: string, { spec, certificates }: CheckedListener): void {
  for (const certificate of certificates) {
    model.entries.secrets.put(joinKey(gateway, certificate.name), certificate.keyPair);
  }
  model.entries.listeners.put(joinKey(gateway, name), {
    name,
    port: spec.port,
    protocol: spec.protocol as Listener['protocol'],
    ...(spec.hostname !== undefined && { hostname: spec.hostname }),
    ...(certificates.length > 0 && { certificates: [...new Set(certificates.map((it) => it.name))] }),
  });
}

export function translateGateway(model: Model, key: string, gateway: Resources['Gateway']): void {
  const { metadata, spec } = gateway;
  const gatewayClass = model.classes.get(spec.gatewayClassName);
  if (!gatewayClass) return;

  const checked = checkListeners(model, gateway);
  const refusal = checkGateway(gateway, gatewayClass.accepted);
  const accepted = !refusal && checked.some((listener) => listener.accepted);
  const unusable = checked.filter(({ usable }) => !usable);
  const unresolved = checked.filter(({ resolved }) => !resolved);

  const listeners = checked.map((listener) => {
    const { name, port, hostname, allowedRoutes } = listener.spec;
    const section: Section = {
      name,
      listener: `${key}/${name}`,
      port,
      hostname,
      kinds: listener.kinds,
      namespaces: allowedRoutes?.namespaces ?? {},
      served: accepted && listener.usable,
    };
    if (section.served) publishListener(model, key, section.listener, listener);
    return { section, conditions: listener.conditions };
  });

  model.plans.put(key, planOf(gateway, accepted ? checked : []));
  model.parents.put(joinKey('Gateway', key), {
    title: `Gateway ${key}`,
    namespace: metadata.namespace,
    gateway: key,
    sections: listeners.map(({ section }) => section),
  });

  const flaw = refusal ?? blame('ListenersNotValid', 'that are not valid', unusable);
  const dangling = blame('ListenersNotResolved', 'with unresolved references', unresolved);
  model.gatewayReports.put(key, {
    metadata,
    accepted,
    requestedAddresses: spec.addresses?.flatMap(({ value }) => value || []) ?? [],
    causes: [
      refusal?.at('spec'),
      ...checked.flatMap(({ causes }, index) => causes.map((cause) => cause.at('spec', 'listeners', index))),
    ],
    listeners,
    conditions: [
      condition(metadata, 'Accepted', accepted, flaw ?? { reason: 'Accepted', message: 'The Gateway is valid.' }),
      verdict(metadata, 'ResolvedRefs', dangling, 'All references are resolved.'),
    ],
  });
}
