import { isOwnKind, validateSpec, type OwnKind } from '../../crds/kinds.ts';
import type { ValidationResult } from '../../crds/validation.ts';
import type { Manifest } from '../manifests/manifest.ts';

/** `run` reviews every object after each edit. */
const RESULTS = new WeakMap<object, ValidationResult>();

/** What the webhook would say. It sees only our own kinds. */
export function validationOf(manifest: Manifest): ValidationResult | undefined {
  if (!isOwnKind(manifest.kind)) return undefined;
  const { kind, object } = manifest as Manifest<OwnKind>;
  if (!RESULTS.has(object)) RESULTS.set(object, validateSpec(kind, object.spec));
  return RESULTS.get(object);
}
