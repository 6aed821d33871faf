import type { IBackendObjectReference } from '@kubernetes-models/gateway-api/gateway.networking.k8s.io/v1/BackendObjectReference';
import { canonicalName } from '../../platform/external-names.ts';
import { port as isPort } from '../../snapshot/shape.ts';
import { serviceOf } from '../../snapshot/shares.ts';
import { parseAppProtocol, type AppProtocol } from './app-protocol.ts';
import { tlsPolicyFor } from './backend-tls.ts';
import { qualifiedKind, Refusal } from './conditions.ts';
import { checkExternalNames } from './external-names.ts';
import { checkGrant } from './grants.ts';
import { joinKey, type Model } from './model.ts';
import { ignored, type Note } from './notes.ts';
import type { Referrer, Resources } from './resources.ts';
import type { ServicePorts } from './rows.ts';
import { noteServiceSettings } from './service-notes.ts';
import type { ObjectKey } from './translation.ts';

/** What a route sends to its backends. `TCP` includes TLS that is passed through. */
export type RouteProtocol = 'HTTP' | 'gRPC' | 'TerminatedTLS' | 'TCP' | 'UDP';

/** A route or a RouteFilter, as its backends see it. */
export interface ReferringRoute extends Referrer {
  readonly snapshotName: string;
  readonly gateways: readonly ObjectKey[];
  readonly protocol: RouteProtocol;
  /** The backend is an auth service, and `protocol` is that of the calls to it. */
  readonly callsAuthService?: true;
}

export interface ResolvedBackend {
  readonly target: { readonly cluster: string; readonly http2?: true };
  readonly notes: readonly Note[];
}

export type ServicePort = ServicePorts['ports'][number];

/** The appProtocols that each route protocol cannot use. Streams can use any. */
const UNSUPPORTED: Partial<Record<RouteProtocol, readonly AppProtocol['speaks'][]>> = {
  HTTP: ['other'],
  gRPC: ['other', 'http1'],
};
const UDP_SUFFIX = '/UDP';
const HTTPS_PORT = 443;

export function summariseService({ spec }: Resources['Service']): ServicePorts {
  const isExternal = spec?.type === 'ExternalName';
  return {
    ...(isExternal && { externalName: canonicalName(spec.externalName ?? '') }),
    primaryFamily: spec?.ipFamilies?.[0] ?? 'IPv4',
    kubeProxy: {
      sessionAffinity: spec?.sessionAffinity,
      internalTrafficPolicy: spec?.internalTrafficPolicy,
      trafficDistribution: spec?.trafficDistribution,
    },
    ports: (spec?.ports ?? []).map(({ name = '', port, protocol = 'TCP', appProtocol, targetPort }) => ({
      name,
      port,
      protocol,
      appProtocol,
      ...(isExternal && isPort(targetPort) && targetPort > 0 && { targetPort }),
    })),
  };
}

/** Those that may have this number. An ExternalName Service that lists no ports has them all. */
function portsOf({ externalName, ports }: ServicePorts, port: number | undefined): readonly ServicePort[] {
  if (externalName === undefined || ports.length > 0 || !port) return ports;
  return ['TCP', 'UDP'].map((protocol) => ({ name: '', port, protocol }));
}

/** A UDP port gets a suffix only if a TCP port has the same number. */
function clusterName(key: ObjectKey, service: ServicePorts, { port, protocol }: ServicePort): string {
  const shared = protocol === 'UDP' && portsOf(service, port).some((it) => it.port === port && it.protocol === 'TCP');
  return `${key}:${port}${shared ? UDP_SUFFIX : ''}`;
}

export function portOfCluster(cluster: string, service: ServicePorts): ServicePort | undefined {
  const key = serviceOf(cluster);
  const ports = portsOf(service, Number.parseInt(cluster.slice(key.length + 1)));
  return ports.find((port) => port.protocol !== 'SCTP' && clusterName(key, service, port) === cluster);
}

function findPort(
  key: string,
  service: ServicePorts,
  port: number | undefined,
  protocol: string,
): ServicePort | Refusal {
  const offered = portsOf(service, port).filter((candidate) => candidate.protocol === protocol);
  const found = offered.find((candidate) => candidate.port === port);
  if (found) return found;
  const problem = port === undefined ? 'is named without a port' : `has no ${protocol} port ${port}`;
  const fix = offered.length > 0 ? `use ${offered.map((it) => it.port).join(' or ')}` : 'add one to the Service';
  return new Refusal('BackendNotFound', `Service ${key} ${problem}; ${fix}.`, ['port']);
}

function describeProtocol(key: ObjectKey, { port, appProtocol }: ServicePort): string {
  return `Port ${port} of Service ${key} has appProtocol ${appProtocol}`;
}

function checkAppProtocol(
  { kind, protocol, callsAuthService }: ReferringRoute,
  key: ObjectKey,
  port: ServicePort,
): Refusal | undefined {
  if (!UNSUPPORTED[protocol]?.includes(parseAppProtocol(port.appProtocol).speaks)) return undefined;
  const names = protocol === 'gRPC' ? 'grpc or grpcs' : 'http, https, kubernetes.io/h2c or h2';
  const problem = callsAuthService
    ? `which an auth service of the protocol ${protocol.toUpperCase()} cannot have; name another port`
    : `which ${kind}s do not support; use another kind of route, such as a TCPRoute`;
  const message = `${describeProtocol(key, port)}, ${problem}, or correct appProtocol to ${names}.`;
  return new Refusal('UnsupportedProtocol', message);
}

function noteUnknownProtocol({ protocol }: ReferringRoute, key: ObjectKey, port: ServicePort): Note[] {
  if (!UNSUPPORTED[protocol] || parseAppProtocol(port.appProtocol).speaks !== 'unknown') return [];
  const message =
    `${describeProtocol(key, port)}, which is unknown, so the proxy uses ${protocol === 'gRPC' ? 'HTTP/2' : 'HTTP/1.1'}; ` +
    'to choose, set it to http, https, kubernetes.io/h2c or h2.';
  return [ignored(message)];
}

/** A port that expects TLS never gets unencrypted traffic. */
function checkEncryption(model: Model, key: string, port: ServicePort): Refusal | undefined {
  const policy = tlsPolicyFor(model, key, port.name);
  if (policy && !policy.tls) {
    const message = `BackendTLSPolicy ${policy.key}, for Service ${key}, is not valid; see its status.`;
    return new Refusal('InvalidBackendTLSPolicy', message);
  }
  if (policy || !parseAppProtocol(port.appProtocol).tls) return undefined;
  const message = `${describeProtocol(key, port)}; add a BackendTLSPolicy for it.`;
  return new Refusal('UnsupportedProtocol', message);
}

function speaksHttp2(protocol: RouteProtocol, { appProtocol }: ServicePort): boolean {
  return protocol === 'gRPC' || (protocol === 'HTTP' && parseAppProtocol(appProtocol).speaks === 'http2');
}

/** The port's number alone does not make the proxy use TLS. */
function noteHttpsPort(model: Model, key: ObjectKey, service: ServicePorts, found: ServicePort): Note[] {
  const { name, port, targetPort = port, appProtocol } = found;
  if (service.externalName === undefined || targetPort !== HTTPS_PORT) return [];
  if (appProtocol || tlsPolicyFor(model, key, name)) return [];
  return [ignored(`Service ${key} gets unencrypted traffic on port ${HTTPS_PORT}; add a BackendTLSPolicy for it.`)];
}

/** Finds the cluster for a backendRef. It reads no endpoints, so changes of pods rerun no route. */
export function resolveBackend(
  model: Model,
  from: ReferringRoute,
  { group = '', kind = 'Service', namespace = from.namespace, name, port }: IBackendObjectReference,
): ResolvedBackend | Refusal {
  if (group !== '' || kind !== 'Service') {
    return new Refusal('InvalidKind', `backendRef ${name} is a ${qualifiedKind(group, kind)}; name a Service instead.`);
  }
  // The grant comes first, so that a status reveals nothing about another namespace.
  const denied = checkGrant(model, from, { kind, namespace, name });
  if (denied) return denied;

  const key = `${namespace}/${name}`;
  const { protocol } = from;
  const encrypts = protocol !== 'TCP' && protocol !== 'UDP';
  if (encrypts && model.tlsWinners.get(key)) {
    for (const gateway of from.gateways) model.tlsRoutes.put(joinKey(gateway, key), from.snapshotName, true);
  }
  const service = model.services.get(key);
  if (!service) return new Refusal('BackendNotFound', `Service ${key} does not exist; create it, or correct the name.`);
  const notes = checkExternalNames(model, key, service);
  if (notes instanceof Refusal) return notes;
  const found = findPort(key, service, port, protocol === 'UDP' ? 'UDP' : 'TCP');
  if (found instanceof Refusal) return found;
  const refusal = checkAppProtocol(from, key, found) ?? (encrypts && checkEncryption(model, key, found));
  if (refusal) return refusal;
  if (encrypts) notes.push(...noteHttpsPort(model, key, service, found));
  return {
    target: { cluster: clusterName(key, service, found), ...(speaksHttp2(protocol, found) && { http2: true }) },
    notes: [...notes, ...noteUnknownProtocol(from, key, found), ...noteServiceSettings(model, key, service)],
  };
}
