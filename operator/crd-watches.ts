import type { V1CustomResourceDefinitionSpec, V1JSONSchemaProps } from '@kubernetes/client-node';
import type { Connection } from './kube/connection.ts';
import { RESOURCES } from './kube/resources.ts';
import { Watch, type WatchOptions } from './kube/watch.ts';
import { GATEWAY_GROUP } from './translate/resources.ts';
import { GATEWAY_API_KINDS, type Input, type KubeObject, type Schema } from './translate/translation.ts';

const BUNDLE_VERSION = `${GATEWAY_GROUP}/bundle-version`;

/** The fields of each item of a list. */
function itemFields(list: V1JSONSchemaProps | undefined): Record<string, V1JSONSchemaProps> {
  return (list?.items as V1JSONSchemaProps | undefined)?.properties ?? {};
}

function schemaOf({ metadata, spec }: KubeObject): Schema {
  const { schema } = (spec as V1CustomResourceDefinitionSpec).versions.find(({ name }) => name === 'v1') ?? {};
  const rule = itemFields(schema?.openAPIV3Schema?.properties?.spec?.properties?.rules);
  return {
    bundleVersion: metadata.annotations?.[BUNDLE_VERSION],
    hasRetry: 'retry' in rule,
    hasExternalAuth: 'externalAuth' in itemFields(rule.filters),
  };
}

/**
 * Follows Gateway API's CRDs: for their versions, and for the fields that only some HTTPRoute CRDs have. Each is
 * watched by name, so that the operator needs no right to other CRDs.
 */
export function watchCrds(
  connection: Connection,
  options: Pick<WatchOptions<KubeObject>, 'log' | 'timing'>,
  onInput: (input: Input) => void,
): Watch[] {
  return GATEWAY_API_KINDS.map(
    (key) =>
      new Watch(connection, {
        ...options,
        resource: RESOURCES.CustomResourceDefinition,
        fieldSelector: `metadata.name=${RESOURCES[key].plural}.${GATEWAY_GROUP}`,
        onChange: (_, crd) => onInput({ kind: 'Schema', key, value: crd && schemaOf(crd) }),
      }),
  );
}
