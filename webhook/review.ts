import { isDeepStrictEqual } from 'node:util';
import type { BackendLBPolicySpec } from '../crds/backendlbpolicy.generated.ts';
import { describeProblems, fieldPath, validatePolicy, type Problem } from '../crds/validate.ts';

export interface AdmissionRequest {
  readonly uid: string;
  readonly operation: string;
  readonly object?: { readonly metadata?: { readonly name?: string }; readonly spec: BackendLBPolicySpec } | null;
  readonly oldObject?: { readonly spec?: unknown } | null;
}

export interface AdmissionResponse {
  readonly uid: string;
  readonly allowed: boolean;
  readonly warnings?: readonly string[];
  readonly status?: object;
}

/** The API server's own form for a bad object, so that kubectl lists each cause under its field. */
function invalid(name: string | undefined, errors: readonly Problem[]): object {
  const causes = errors.map(({ path, message }) => ({ reason: 'FieldValueInvalid', field: fieldPath(path), message }));
  return {
    status: 'Failure',
    code: 422,
    reason: 'Invalid',
    message: describeProblems(errors),
    details: { group: 'gateway.networking.k8s.io', kind: 'BackendLBPolicy', name, causes },
  };
}

/** Looks at nothing but the policy itself, so that the order of applying never matters. */
export function review({ uid, operation, object, oldObject }: AdmissionRequest): AdmissionResponse {
  // Labels and finalizers must stay editable on a policy that was stored invalid.
  if (!object || (operation === 'UPDATE' && isDeepStrictEqual(object.spec, oldObject?.spec))) {
    return { uid, allowed: true };
  }
  const { errors, warnings } = validatePolicy(object.spec);
  return {
    uid,
    allowed: errors.length === 0,
    ...(warnings.length > 0 && { warnings: warnings.map((warning) => describeProblems([warning])) }),
    ...(errors.length > 0 && { status: invalid(object.metadata?.name, errors) }),
  };
}
