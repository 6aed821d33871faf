import { trueUnless } from './conditions.ts';
import type { Model } from './model.ts';
import type { Metadata } from './resources.ts';
import { GATEWAY_API_KINDS, type Condition } from './translation.ts';

const SUPPORTED = ['v1.6', 'v1.7'];

/** The class stays accepted with other versions: what they have in common with ours is served. */
export function supportedVersion(model: Model, metadata: Metadata): Condition {
  const others = GATEWAY_API_KINDS.flatMap((kind) => {
    const schema = model.schemas.get(kind);
    if (!schema || SUPPORTED.some((version) => schema.bundleVersion?.startsWith(`${version}.`))) return [];
    return [`${kind} (${schema.bundleVersion ?? 'no bundle-version annotation'})`];
  });
  const supports = `Plimsoll supports Gateway API ${SUPPORTED.join(' and ')}`;
  const message =
    `${supports}; install the CRDs of either. These have another version, so only what they have in common with ` +
    `those is served: ${others.join(', ')}.`;
  const refusal = others.length > 0 ? { reason: 'UnsupportedVersion', message } : undefined;
  return trueUnless(metadata, 'SupportedVersion', refusal, `${supports}, and has found no CRD of another version.`);
}

/** Before v1.2, `supportedFeatures` had another shape, so ours would make the API server reject the whole status. */
export function takesSupportedFeatures(model: Model): boolean {
  return !/^v(0|1\.[01])\./.test(model.schemas.get('GatewayClass')?.bundleVersion ?? '');
}
