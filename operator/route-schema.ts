import type { V1CustomResourceDefinitionSpec } from '@kubernetes/client-node';
import type { Connection } from './kube/connection.ts';
import { RESOURCES } from './kube/resources.ts';
import { Watch, type WatchOptions } from './kube/watch.ts';
import type { Input, KubeObject } from './translate/translation.ts';

function hasRetry({ spec }: KubeObject): boolean {
  const { schema } = (spec as V1CustomResourceDefinitionSpec).versions.find(({ name }) => name === 'v1') ?? {};
  const rule = schema?.openAPIV3Schema?.properties?.spec?.properties?.rules?.items as
    | { properties?: object }
    | undefined;
  return 'retry' in (rule?.properties ?? {});
}

/** Follows the HTTPRoute CRD, since only Gateway API's experimental one lets a route ask for retries. */
export function watchRouteSchema(
  connection: Connection,
  options: Pick<WatchOptions<KubeObject>, 'log' | 'timing'>,
  onInput: (input: Input) => void,
): Watch {
  return new Watch(connection, {
    ...options,
    resource: RESOURCES.CustomResourceDefinition,
    fieldSelector: 'metadata.name=httproutes.gateway.networking.k8s.io',
    onChange: (_, crd) => onInput({ kind: 'Schema', key: 'HTTPRoute', value: crd && { hasRetry: hasRetry(crd) } }),
  });
}
