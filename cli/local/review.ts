import { validatePolicy, type Problem } from '../../crds/validate.ts';
import { SERVICE_NAME_LABEL } from '../../operator/translate/endpoints.ts';
import { GATEWAY_GROUP } from '../../operator/translate/resources.ts';
import { GATEWAY_CLASS_NAME } from '../../operator/translate/translation.ts';
import type { Finding } from '../finding.ts';
import { findingAt, titleOf, type Manifest } from '../manifests/manifest.ts';
import type { OfflineCluster } from './offline-cluster.ts';

/** In a cluster, an object that no controller claims just gets no status. Its author should hear why. */
function checkClaimed({ manifests }: OfflineCluster, manifest: Manifest): Problem[] {
  if (manifest.kind === 'Gateway') {
    const key = manifest.object.spec.gatewayClassName;
    if (key === GATEWAY_CLASS_NAME || manifests.has(titleOf({ kind: 'GatewayClass', key }))) return [];
    const message = `GatewayClass ${key} is not in these files; use ${GATEWAY_CLASS_NAME}, or add its manifest.`;
    return [{ path: ['spec', 'gatewayClassName'], message }];
  }
  if (manifest.kind !== 'HTTPRoute') return [];
  const { metadata, spec } = manifest.object;
  if (!spec.parentRefs?.length) return [{ path: ['spec', 'parentRefs'], message: 'is missing; name a Gateway.' }];
  return spec.parentRefs.flatMap(({ group, kind = 'Gateway', namespace = metadata.namespace, name }, index) => {
    const parent = titleOf({ kind, key: `${namespace}/${name}` });
    // A Service as a parent is a mesh's business.
    if (kind === 'Service' || (group === GATEWAY_GROUP && manifests.has(parent))) return [];
    const message =
      group === GATEWAY_GROUP && kind === 'Gateway'
        ? `${parent} is not in these files; add its manifest, or correct the name or namespace.`
        : `A parent must be of kind Gateway in group ${GATEWAY_GROUP}.`;
    return [{ path: ['spec', 'parentRefs', index], message }];
  });
}

/** A hand-written slice that reaches no port of a Service would otherwise show only as a 503. */
function checkSliceUse({ manifests }: OfflineCluster, { object }: Manifest<'EndpointSlice'>): Problem[] {
  if (object.addressType === 'FQDN')
    return [{ path: ['addressType'], message: 'FQDN slices are not used; list IP addresses' }];
  const name = object.metadata.labels?.[SERVICE_NAME_LABEL];
  if (!name)
    return [{ path: ['metadata', 'labels'], message: `names no Service; add the label ${SERVICE_NAME_LABEL}` }];
  const service = manifests.get(titleOf({ kind: 'Service', key: `${object.metadata.namespace}/${name}` }));
  if (service?.kind !== 'Service' || !object.endpoints?.length) return [];
  const names = (service.object.spec?.ports ?? []).map((port) => port.name ?? '');
  if (names.length === 0 || object.ports?.some((port) => port.port && names.includes(port.name ?? ''))) return [];
  const message = `has no port named like one of ${titleOf(service)}; name one ${names.map((it) => `"${it}"`).join(' or ')}`;
  return [{ path: ['ports'], message }];
}

function warningsOf(cluster: OfflineCluster, manifest: Manifest): Problem[] {
  if (manifest.kind === 'BackendLBPolicy') return validatePolicy(manifest.object.spec).warnings;
  return manifest.kind === 'EndpointSlice' ? checkSliceUse(cluster, manifest) : [];
}

/** All that there is to say about one object. An error means that it is not wholly accepted and resolved. */
export function review(cluster: OfflineCluster, manifest: Manifest): Finding[] {
  const causes = cluster.statuses.get(titleOf(manifest))?.causes ?? [];
  const errors = [
    ...causes.map(({ path, reason, message }) => ({ path, message: `${message} [${reason}]` })),
    ...checkClaimed(cluster, manifest),
  ];
  return [
    ...errors.map((problem) => findingAt(manifest, 'error', problem)),
    ...warningsOf(cluster, manifest).map((problem) => findingAt(manifest, 'warning', problem)),
  ];
}
