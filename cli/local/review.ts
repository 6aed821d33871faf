import type { Path, Problem } from '../../crds/validate.ts';
import { SERVICE_NAME_LABEL } from '../../operator/translate/endpoints.ts';
import { GATEWAY_GROUP } from '../../operator/translate/resources.ts';
import { GATEWAY_CLASS_NAME, type KubeObject } from '../../operator/translate/translation.ts';
import type { Finding } from '../finding.ts';
import { findingAt, isRoute, titleOf, type Manifest } from '../manifests/manifest.ts';
import { noteAnnotations } from '../manifests/skipped.ts';
import type { OfflineCluster } from './offline-cluster.ts';
import { validationOf } from './validation.ts';

function checkParent(
  { manifests }: OfflineCluster,
  kinds: readonly string[],
  { group, kind = 'Gateway', namespace, name }: { group?: string; kind?: string; namespace: string; name: string },
  path: Path,
): Problem[] {
  if (group !== GATEWAY_GROUP || !kinds.includes(kind)) {
    return [{ path, message: `A parent must be of kind ${kinds.join(' or ')} in group ${GATEWAY_GROUP}.` }];
  }
  const parent = titleOf({ kind, key: `${namespace}/${name}` });
  if (manifests.has(parent)) return [];
  return [{ path, message: `${parent} is not in these files; add its manifest, or correct the name or namespace.` }];
}

/** In a cluster, an object that no controller claims gets no status. This says why. */
function checkClaimed(cluster: OfflineCluster, manifest: Manifest): Problem[] {
  if (manifest.kind === 'Gateway') {
    const key = manifest.object.spec.gatewayClassName;
    if (key === GATEWAY_CLASS_NAME || cluster.manifests.has(titleOf({ kind: 'GatewayClass', key }))) return [];
    const message = `GatewayClass ${key} is not in these files; use ${GATEWAY_CLASS_NAME}, or add its manifest.`;
    return [{ path: ['spec', 'gatewayClassName'], message }];
  }
  const { namespace } = manifest.object.metadata;
  if (manifest.kind === 'ListenerSet') {
    return checkParent(cluster, ['Gateway'], { namespace, ...manifest.object.spec.parentRef }, ['spec', 'parentRef']);
  }
  if (!isRoute(manifest)) return [];
  const { parentRefs } = manifest.object.spec;
  if (!parentRefs?.length) return [{ path: ['spec', 'parentRefs'], message: 'is missing; name a Gateway.' }];
  return parentRefs.flatMap((ref, index) =>
    // A route with a Service as its parent is for a service mesh.
    ref.kind === 'Service'
      ? []
      : checkParent(cluster, ['Gateway', 'ListenerSet'], { namespace, ...ref }, ['spec', 'parentRefs', index]),
  );
}

/** Without this warning, the only sign of a slice that matches no Service port would be a 503. */
function checkSliceUse({ manifests }: OfflineCluster, { object }: Manifest<'EndpointSlice'>): Problem[] {
  const name = object.metadata.labels?.[SERVICE_NAME_LABEL];
  if (!name)
    return [{ path: ['metadata', 'labels'], message: `names no Service; add the label ${SERVICE_NAME_LABEL}` }];
  const service = manifests.get(titleOf({ kind: 'Service', key: `${object.metadata.namespace}/${name}` }));
  if (service?.kind !== 'Service' || !object.endpoints?.length) return [];
  if (service.object.spec?.type === 'ExternalName')
    return [{ path: ['endpoints'], message: `have no effect, since ${service.title} is of type ExternalName` }];
  const names = (service.object.spec?.ports ?? []).map((port) => port.name ?? '');
  if (names.length === 0 || object.ports?.some((port) => port.port && names.includes(port.name ?? ''))) return [];
  const message = `has no port with the name of a port of ${service.title}; name one ${names.map((it) => `"${it}"`).join(' or ')}`;
  return [{ path: ['ports'], message }];
}

/** The Service's port decides the protocol. */
function checkSliceProtocols({ manifests }: OfflineCluster, { object }: Manifest<'EndpointSlice'>): Problem[] {
  const key = `${object.metadata.namespace}/${object.metadata.labels?.[SERVICE_NAME_LABEL]}`;
  const service = manifests.get(titleOf({ kind: 'Service', key }));
  if (service?.kind !== 'Service') return [];
  return (object.ports ?? []).flatMap(({ name, appProtocol }, index) => {
    const own = service.object.spec?.ports?.find((port) => (port.name ?? '') === name);
    if (!appProtocol || !own || own.appProtocol === appProtocol) return [];
    return [{ path: ['ports', index, 'appProtocol'], message: `has no effect; set it on the port of Service ${key}` }];
  });
}

function warningsOf(cluster: OfflineCluster, manifest: Manifest): Problem[] {
  if (manifest.kind !== 'EndpointSlice') return validationOf(manifest)?.warnings ?? [];
  return [...checkSliceUse(cluster, manifest), ...checkSliceProtocols(cluster, manifest)];
}

/** All findings for one object. An error means that it is not fully accepted and resolved. */
export function review(cluster: OfflineCluster, manifest: Manifest): Finding[] {
  const { errors = [], notes = [] } = cluster.statuses.get(manifest.title) ?? {};
  const { annotations } = manifest.object.metadata as KubeObject['metadata'];
  const findings: Finding[] = [];
  for (const { path, reason, message } of errors)
    findings.push(findingAt(manifest, 'error', { path, message: `${message} [${reason}]` }));
  for (const problem of checkClaimed(cluster, manifest)) findings.push(findingAt(manifest, 'error', problem));
  for (const problem of warningsOf(cluster, manifest)) findings.push(findingAt(manifest, 'warning', problem));
  for (const problem of notes) findings.push(findingAt(manifest, 'note', problem));
  for (const problem of noteAnnotations(annotations)) findings.push(findingAt(manifest, 'note', problem));
  return findings;
}
