import { isOwnKind } from '../../crds/kinds.ts';
import type { Problem } from '../../crds/validate.ts';
import { GATEWAY_GROUP } from '../../operator/translate/resources.ts';
import { KINDS, type Kind } from '../../operator/translate/translation.ts';
import { API_VERSIONS } from './fields.generated.ts';
import { noteSkipped } from './skipped.ts';
import { nearestName } from './spelling.ts';

const EXPERIMENTAL_GROUP = 'gateway.networking.x-k8s.io';

export function isNamespaced(kind: Kind): boolean {
  return kind !== 'GatewayClass' && kind !== 'Namespace';
}

function groupOf(apiVersion: string): string {
  return apiVersion.slice(0, Math.max(0, apiVersion.indexOf('/')));
}

/** Also a misspelt one, so that `migrate` refuses it and does not pass over it. */
export function isIngress({ apiVersion, kind }: Record<string, unknown>): boolean {
  const group = groupOf(typeof apiVersion === 'string' ? apiVersion : '');
  const isOfGroup = group === '' || nearestName(group, ['networking.k8s.io', 'extensions']) !== undefined;
  return isOfGroup && nearestName(String(kind), ['Ingress']) !== undefined;
}

/** Other projects have kinds named Gateway and Service too, but in groups with very different names. */
function isMeantFor(kind: Kind, apiVersion: string): boolean {
  const group = groupOf(apiVersion);
  const lookalikes = [
    groupOf(API_VERSIONS[kind][0]),
    'core',
    'networking.k8s.io',
    ...(isOwnKind(kind) ? [GATEWAY_GROUP] : []),
  ];
  return group === '' || nearestName(group, lookalikes) !== undefined;
}

/** Returns the kind to read a document as, or an error or warning. With none of these, the document is ignored. */
export function identify({ apiVersion, kind, spec }: Record<string, unknown>): {
  kind?: Kind;
  error?: Problem;
  warning?: Problem;
} {
  if (typeof kind !== 'string') return { error: { path: ['kind'], message: 'is required, such as HTTPRoute' } };
  const version = typeof apiVersion === 'string' ? apiVersion : '';
  const meant = nearestName(kind, KINDS) as Kind | undefined;
  const isExperimental = groupOf(version) === EXPERIMENTAL_GROUP && kind !== meant;
  if (!meant || !isMeantFor(meant, version) || isExperimental || kind === 'Endpoints') {
    return { warning: noteSkipped(groupOf(version), kind, spec) };
  }
  if (meant !== kind)
    return { error: { path: ['kind'], message: `"${kind}" is not a known kind; did you mean ${meant}?` } };
  if (API_VERSIONS[meant].includes(version)) return { kind: meant };
  const problem = version ? `${version} does not serve ${kind}` : 'is required';
  return { error: { path: ['apiVersion'], message: `${problem}; use ${API_VERSIONS[meant][0]}` } };
}
