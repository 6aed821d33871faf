import type { Problem } from '../../crds/validate.ts';
import { GATEWAY_GROUP } from '../../operator/translate/resources.ts';
import { KINDS, type Kind } from '../../operator/translate/translation.ts';
import { nearestName } from './spelling.ts';

const GATEWAY_VERSIONS = [`${GATEWAY_GROUP}/v1`, `${GATEWAY_GROUP}/v1beta1`] as const;

/** What a cluster serves, the preferred version first. */
export const API_VERSIONS: Readonly<Record<Kind, readonly [string, ...string[]]>> = {
  GatewayClass: GATEWAY_VERSIONS,
  Gateway: GATEWAY_VERSIONS,
  HTTPRoute: GATEWAY_VERSIONS,
  ReferenceGrant: GATEWAY_VERSIONS,
  BackendLBPolicy: [`${GATEWAY_GROUP}/v1alpha2`],
  Namespace: ['v1'],
  Service: ['v1'],
  EndpointSlice: ['discovery.k8s.io/v1'],
  Secret: ['v1'],
};

/** Kinds that their author expects to steer traffic, so that skipping them deserves a word. */
const UNSERVED_KINDS = ['GRPCRoute', 'TLSRoute', 'TCPRoute', 'UDPRoute', 'ListenerSet', 'BackendTLSPolicy'];

export function isNamespaced(kind: Kind): boolean {
  return kind !== 'GatewayClass' && kind !== 'Namespace';
}

function groupOf(apiVersion: string): string {
  return apiVersion.slice(0, Math.max(0, apiVersion.indexOf('/')));
}

/** Other projects have kinds named Gateway and Service too, in groups that look nothing like these. */
function isMeantFor(kind: Kind, apiVersion: string): boolean {
  const group = groupOf(apiVersion);
  const lookalikes = [groupOf(API_VERSIONS[kind][0]), 'core', 'networking.k8s.io'];
  return group === '' || nearestName(group, lookalikes) !== undefined;
}

/** The kind to read a document as, or what to say of it instead. With nothing, it is none of our business. */
export function identify(apiVersion: unknown, kind: unknown): { kind?: Kind; error?: Problem; warning?: Problem } {
  if (typeof kind !== 'string') return { error: { path: ['kind'], message: 'is required, such as HTTPRoute' } };
  const version = typeof apiVersion === 'string' ? apiVersion : '';
  if (UNSERVED_KINDS.includes(kind)) {
    return { warning: { path: ['kind'], message: `${kind} is not supported, so it is skipped` } };
  }
  if (kind === 'Endpoints' && version === 'v1') {
    return { warning: { path: ['kind'], message: 'Endpoints is skipped; list the addresses in an EndpointSlice' } };
  }

  const meant = nearestName(kind, KINDS) as Kind | undefined;
  if (!meant || !isMeantFor(meant, version)) return {};
  if (meant !== kind) return { error: { path: ['kind'], message: `${kind} is no kind; did you mean ${meant}?` } };
  if (API_VERSIONS[meant].includes(version)) return { kind: meant };
  const problem = version ? `${version} does not serve ${kind}` : 'is required';
  return { error: { path: ['apiVersion'], message: `${problem}; use ${API_VERSIONS[meant][0]}` } };
}
