import type { IListener } from '@kubernetes-models/gateway-api/gateway.networking.k8s.io/v1/Listener';
import { ADMIN_PORT, METRICS_PORT } from '../../snapshot/ports.ts';
import type { Listener } from '../../snapshot/types.ts';
import { resolveCertificate } from './certificates.ts';
import { combine, condition, qualifiedKind, Refusal, refusalsAt, verdict } from './conditions.ts';
import { hostnameOf } from './conflicts.ts';
import type { ClientCheck, GatewayTls } from './gateway-tls.ts';
import { hostnamesOverlap } from './hostnames.ts';
import type { Model } from './model.ts';
import { GATEWAY_GROUP, type Metadata } from './resources.ts';
import type { Condition } from './translation.ts';

/** The protocols that we serve, and the route kinds that each carries. */
const ROUTE_KINDS: ReadonlyMap<string, readonly string[]> = new Map([
  ['HTTP', ['HTTPRoute', 'GRPCRoute']],
  ['HTTPS', ['HTTPRoute', 'GRPCRoute']],
  ['TLS', ['TLSRoute']],
  ['TCP', ['TCPRoute']],
  ['UDP', ['UDPRoute']],
]);

const RESERVED_PORTS: ReadonlyMap<number, string> = new Map([
  [ADMIN_PORT, 'admin API'],
  [METRICS_PORT, 'health checks and metrics'],
]);

/** A Gateway or a ListenerSet. */
export interface ListenerOwner {
  readonly kind: 'Gateway' | 'ListenerSet';
  readonly metadata: Metadata;
  readonly listeners: readonly IListener[];
  /** For each listener. */
  readonly conflicts: readonly (Refusal | undefined)[];
  readonly tls: GatewayTls;
}

export interface CheckedListener {
  readonly spec: IListener;
  readonly kinds: readonly string[];
  readonly entry: Omit<Listener, 'name'>;
  readonly conflict?: Refusal;
  readonly accepted: boolean;
  readonly resolved: boolean;
  /** It is accepted and has what it needs, though perhaps not all that it names. */
  readonly usable: boolean;
  /** All but `Programmed`, which also depends on the proxies. */
  readonly conditions: readonly Condition[];
  readonly causes: readonly Refusal[];
}

export function terminatesTls({ protocol, tls }: IListener): boolean {
  return protocol === 'HTTPS' || (protocol === 'TLS' && tls?.mode !== 'Passthrough');
}

function checkSupport(model: Model, { protocol, port, tls }: IListener): Refusal | undefined {
  if (!ROUTE_KINDS.has(protocol)) {
    const message = `Protocol ${protocol} is not supported; use one of ${[...ROUTE_KINDS.keys()].join(', ')}.`;
    return new Refusal('UnsupportedProtocol', message, ['protocol']);
  }
  const reservedFor = model.reservesPorts && protocol !== 'UDP' && RESERVED_PORTS.get(port);
  if (reservedFor) {
    const message = `The proxy keeps port ${port} for its ${reservedFor}; use another.`;
    return new Refusal('PortUnavailable', message, ['port']);
  }
  if (protocol !== 'HTTPS' || tls?.mode !== 'Passthrough') return undefined;
  return new Refusal('UnsupportedValue', 'HTTPS needs tls.mode Terminate.', ['tls', 'mode']);
}

function resolveKinds({ protocol, allowedRoutes }: IListener): (string | Refusal)[] {
  const carried = ROUTE_KINDS.get(protocol) ?? [];
  if (!allowedRoutes?.kinds?.length) return [...carried];
  return allowedRoutes.kinds.map(({ group = GATEWAY_GROUP, kind }) => {
    if (group === GATEWAY_GROUP && carried.includes(kind)) return kind;
    const message = `${qualifiedKind(group, kind)} is not supported on ${protocol}; remove it from allowedRoutes.kinds.`;
    return new Refusal('InvalidRouteKinds', message);
  });
}

function resolveCertificates(
  model: Model,
  { kind, metadata }: ListenerOwner,
  listener: IListener,
): (string | Refusal)[] {
  if (!terminatesTls(listener)) return [];
  const refs = listener.tls?.certificateRefs;
  if (!refs?.length) {
    const message = `${listener.protocol} needs a certificate; name a Secret in tls.certificateRefs.`;
    return [new Refusal('InvalidCertificateRef', message)];
  }
  return refs.map((ref) =>
    resolveCertificate(model, { kind, namespace: metadata.namespace, name: metadata.name }, ref),
  );
}

function overlapConditions({ metadata, listeners }: ListenerOwner, listener: IListener): Condition[] {
  const overlapping = listeners.filter(
    (other) =>
      other !== listener &&
      other.port === listener.port &&
      ['HTTPS', 'TLS'].includes(other.protocol) &&
      hostnamesOverlap(other.hostname, listener.hostname),
  );
  if (listener.protocol !== 'HTTPS' || overlapping.length === 0) return [];
  const message =
    `Its hostname overlaps with that of ${overlapping.map(({ name }) => name).join(', ')}, so clients may reuse ` +
    "one listener's connection for the other; distinct hostnames or ports avoid that.";
  return [condition(metadata, 'OverlappingTLSConfig', true, { reason: 'OverlappingHostnames', message })];
}

function clientCheckOf({ tls }: ListenerOwner, { protocol, port }: IListener): ClientCheck {
  return protocol === 'HTTPS' ? (tls.checksByPort.get(port) ?? tls.defaultCheck) : { unresolved: [] };
}

function entryOf(owner: ListenerOwner, listener: IListener, certificates: readonly string[]): CheckedListener['entry'] {
  const hostname = hostnameOf(listener);
  const clientValidation = clientCheckOf(owner, listener).validation;
  const { backendCertificate } = owner.tls;
  const encrypts = listener.protocol === 'HTTP' || terminatesTls(listener);
  return {
    port: listener.port,
    protocol: listener.protocol as Listener['protocol'],
    ...(hostname !== undefined && { hostname }),
    ...(certificates.length > 0 && { certificates }),
    ...(clientValidation && { clientValidation }),
    ...(encrypts && typeof backendCertificate === 'string' && { backendCertificate }),
  };
}

function distinctTexts(outcomes: readonly (string | Refusal)[]): string[] {
  return [...new Set(outcomes.filter((outcome) => typeof outcome === 'string'))];
}

export function checkListeners(model: Model, owner: ListenerOwner): CheckedListener[] {
  const { metadata } = owner;
  return owner.listeners.map((listener, index) => {
    const conflict = owner.conflicts[index];
    const clientCheck = clientCheckOf(owner, listener);
    const refusal = checkSupport(model, listener) ?? conflict ?? clientCheck.refusal;
    const kinds = resolveKinds(listener);
    const refs = resolveCertificates(model, owner, listener);
    const dangling = [
      ...refusalsAt(['tls', 'certificateRefs'], refs),
      ...refusalsAt(['allowedRoutes', 'kinds'], kinds),
    ];
    const unresolved = combine([...dangling, ...clientCheck.unresolved]);
    const certificates = distinctTexts(refs);
    const noConflict = { reason: 'NoConflicts', message: 'No other listener conflicts with it.' };

    return {
      spec: listener,
      kinds: distinctTexts(kinds),
      entry: entryOf(owner, listener, certificates),
      conflict,
      accepted: !refusal,
      resolved: !unresolved,
      causes: (refusal ? [refusal, ...dangling] : dangling).map((cause) => cause.at('spec', 'listeners', index)),
      usable: !refusal && (refs.length === 0 || certificates.length > 0),
      conditions: [
        verdict(metadata, 'Accepted', refusal, 'The listener is valid.'),
        verdict(metadata, 'ResolvedRefs', unresolved, 'All references are resolved.'),
        condition(metadata, 'Conflicted', !!conflict, conflict ?? noConflict),
        ...(conflict ? [] : overlapConditions(owner, listener)),
      ],
    };
  });
}
