import type { IListener } from '@kubernetes-models/gateway-api/gateway.networking.k8s.io/v1/Listener';
import { resolveCertificate, type Certificate } from './certificates.ts';
import { combine, condition, qualifiedKind, Refusal, refusalsAt, verdict } from './conditions.ts';
import { hostnamesOverlap } from './hostnames.ts';
import type { Model } from './model.ts';
import { GATEWAY_GROUP, type Resources } from './resources.ts';
import type { Condition } from './translation.ts';

/** The protocols that we serve, and the route kinds that each carries. */
const ROUTE_KINDS: ReadonlyMap<string, readonly string[]> = new Map([
  ['HTTP', ['HTTPRoute']],
  ['HTTPS', ['HTTPRoute']],
]);

const RESERVED_PORTS: ReadonlyMap<number, string> = new Map([
  [19080, 'admin API'],
  [19090, 'health checks and metrics'],
]);

export interface CheckedListener {
  readonly spec: IListener;
  readonly kinds: readonly string[];
  readonly certificates: readonly Certificate[];
  readonly accepted: boolean;
  readonly resolved: boolean;
  /** It is accepted and has what it needs, though perhaps not all that it names. */
  readonly usable: boolean;
  /** All but `Programmed`, which also depends on the proxies. */
  readonly conditions: readonly Condition[];
  readonly causes: readonly Refusal[];
}

function checkSupport(model: Model, gateway: Resources['Gateway'], listener: IListener): Refusal | undefined {
  const { protocol, port, tls } = listener;
  if (!ROUTE_KINDS.has(protocol)) {
    const supported = [...ROUTE_KINDS.keys()].join(' or ');
    return new Refusal('UnsupportedProtocol', `Protocol ${protocol} is not supported; use ${supported}.`, ['protocol']);
  }
  const reservedFor = model.inCluster && RESERVED_PORTS.get(port);
  if (reservedFor) {
    return new Refusal('PortUnavailable', `The proxy keeps port ${port} for its ${reservedFor}; use another.`, [
      'port',
    ]);
  }
  if (protocol !== 'HTTPS') return undefined;
  if (tls?.mode === 'Passthrough')
    return new Refusal('UnsupportedValue', 'HTTPS needs tls.mode Terminate.', ['tls', 'mode']);

  // Serving without the check would let in the very clients that it is meant to keep out.
  const frontend = gateway.spec.tls?.frontend;
  const clientCheck = frontend?.perPort?.find((entry) => entry.port === port)?.tls ?? frontend?.default;
  if (!clientCheck?.validation) return undefined;
  return new Refusal(
    'UnsupportedValue',
    'Client certificate validation is not supported, so this listener stays closed; remove it from spec.tls.frontend.',
  );
}

function checkConflict(listener: IListener, neighbours: readonly IListener[]): Refusal | undefined {
  const { port, protocol, hostname } = listener;
  const foreign = neighbours.find((other) => other.protocol !== protocol);
  if (foreign) {
    const message = `Listener ${foreign.name} uses port ${port} for ${foreign.protocol}; give each protocol its own port.`;
    return new Refusal('ProtocolConflict', message, ['port']);
  }
  const twin = neighbours.find((other) => other.hostname === hostname);
  if (!twin) return undefined;
  return new Refusal('HostnameConflict', `Listener ${twin.name} has the same port and hostname; change or remove one.`);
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
  { metadata }: Resources['Gateway'],
  { protocol, tls }: IListener,
): (Certificate | Refusal)[] {
  if (protocol !== 'HTTPS') return [];
  if (!tls?.certificateRefs?.length) {
    return [new Refusal('InvalidCertificateRef', 'HTTPS needs a certificate; name a Secret in tls.certificateRefs.')];
  }
  const from = { kind: 'Gateway', namespace: metadata.namespace, name: metadata.name };
  return tls.certificateRefs.map((ref) => resolveCertificate(model, from, ref));
}

function overlapConditions(
  { metadata }: Resources['Gateway'],
  listener: IListener,
  neighbours: IListener[],
): Condition[] {
  const overlapping = neighbours.filter(({ hostname }) => hostnamesOverlap(hostname, listener.hostname));
  if (listener.protocol !== 'HTTPS' || overlapping.length === 0) return [];
  const message =
    `Its hostname overlaps with that of ${overlapping.map(({ name }) => name).join(', ')}, so clients may reuse ` +
    "one listener's connection for the other; distinct hostnames or ports avoid that.";
  return [condition(metadata, 'OverlappingTLSConfig', true, { reason: 'OverlappingHostnames', message })];
}

export function checkListeners(model: Model, gateway: Resources['Gateway']): CheckedListener[] {
  const { metadata, spec } = gateway;
  const supported = spec.listeners.filter(({ protocol }) => ROUTE_KINDS.has(protocol));

  return spec.listeners.map((listener) => {
    const neighbours = supported.filter((other) => other !== listener && other.port === listener.port);
    const conflict = supported.includes(listener) ? checkConflict(listener, neighbours) : undefined;
    const refusal = checkSupport(model, gateway, listener) ?? conflict;
    const kinds = resolveKinds(listener);
    const refs = resolveCertificates(model, gateway, listener);
    const dangling = [
      ...refusalsAt(['tls', 'certificateRefs'], refs),
      ...refusalsAt(['allowedRoutes', 'kinds'], kinds),
    ];
    const unresolved = combine(dangling);
    const certificates = refs.flatMap((outcome) => (outcome instanceof Refusal ? [] : [outcome]));
    const noConflict = { reason: 'NoConflicts', message: 'No other listener conflicts with it.' };

    return {
      spec: listener,
      kinds: [...new Set(kinds.filter((kind) => typeof kind === 'string'))],
      certificates,
      accepted: !refusal,
      resolved: !unresolved,
      causes: refusal ? [refusal, ...dangling] : dangling,
      usable: !refusal && (refs.length === 0 || certificates.length > 0),
      conditions: [
        verdict(metadata, 'Accepted', refusal, 'The listener is valid.'),
        verdict(metadata, 'ResolvedRefs', unresolved, 'All references are resolved.'),
        condition(metadata, 'Conflicted', !!conflict, conflict ?? noConflict),
        ...(conflict ? [] : overlapConditions(gateway, listener, neighbours)),
      ],
    };
  });
}
