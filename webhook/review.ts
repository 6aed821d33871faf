import { isDeepStrictEqual } from 'node:util';
import { DEFINITIONS, validateSpec, type OwnKind, type OwnSpecs } from '../crds/kinds.ts';
import { describeProblems, fieldPath, type Problem } from '../crds/validate.ts';

interface OwnObject {
  readonly kind: OwnKind;
  readonly metadata?: { readonly name?: string };
  readonly spec: OwnSpecs[OwnKind];
}

export interface AdmissionRequest {
  readonly uid: string;
  readonly operation: string;
  readonly object?: OwnObject | null;
  readonly oldObject?: { readonly spec?: unknown } | null;
}

export interface AdmissionResponse {
  readonly uid: string;
  readonly allowed: boolean;
  readonly warnings?: readonly string[];
  readonly status?: object;
}

/** The API server's own form for a bad object, so that kubectl lists each cause under its field. */
function invalid({ kind, metadata }: OwnObject, errors: readonly Problem[]): object {
  const causes = errors.map(({ path, message }) => ({ reason: 'FieldValueInvalid', field: fieldPath(path), message }));
  return {
    status: 'Failure',
    code: 422,
    reason: 'Invalid',
    message: describeProblems(errors),
    details: { group: DEFINITIONS[kind].apiVersion.split('/')[0], kind, name: metadata?.name, causes },
  };
}

/** Looks at nothing but the object itself, so that the order of applying never matters. */
export function review({ uid, operation, object, oldObject }: AdmissionRequest): AdmissionResponse {
  // Labels and finalizers must stay editable on an object that was stored invalid.
  if (!object || (operation === 'UPDATE' && isDeepStrictEqual(object.spec, oldObject?.spec))) {
    return { uid, allowed: true };
  }
  const { errors, warnings } = validateSpec(object.kind, object.spec);
  return {
    uid,
    allowed: errors.length === 0,
    ...(warnings.length > 0 && { warnings: warnings.map((warning) => describeProblems([warning])) }),
    ...(errors.length > 0 && { status: invalid(object, errors) }),
  };
}
