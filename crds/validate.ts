import type { BackendLBPolicySpec } from './backendlbpolicy.generated.ts';
import { durationMs } from './duration.ts';
import { hasFeature, normalisePolicy } from './policy.ts';

export type Path = readonly (string | number)[];

export interface Problem {
  /** From the object's root, in the spelling that the user chose. */
  readonly path: Path;
  /** What is wrong, then the fix. */
  readonly message: string;
}

export interface Verdict {
  readonly errors: Problem[];
  readonly warnings: Problem[];
}

/** RFC 9110's token, which is also RFC 6265's cookie name. */
const TOKEN = /^[!#$%&'*+.^_`|~0-9A-Za-z-]+$/;
const TOKEN_FIX = "use only letters, digits and !#$%&'*+-.^_`|~";

function checkTargets({ targetRefs }: BackendLBPolicySpec, { errors }: Verdict): void {
  targetRefs.forEach(({ group = '', kind, name }, index) => {
    const path = ['spec', 'targetRefs', index];
    if (group !== '') {
      errors.push({
        path: [...path, 'group'],
        message: `${JSON.stringify(group)} is not the core group; set it to ""`,
      });
    }
    if (kind !== 'Service') {
      errors.push({ path: [...path, 'kind'], message: `${JSON.stringify(kind)} cannot be a target; name a Service` });
    }
    const first = targetRefs.findIndex((ref) => (ref.group ?? '') === group && ref.kind === kind && ref.name === name);
    if (first < index) {
      errors.push({
        path,
        message: `${JSON.stringify(name)} is already listed at index ${first}; remove one of the two`,
      });
    }
  });
}

function checkSession(
  session: NonNullable<BackendLBPolicySpec['session_persistence']>,
  path: Path,
  { errors, warnings }: Verdict,
): void {
  const { sessionName, absoluteTimeout, idleTimeout } = session;
  if (sessionName !== undefined && !TOKEN.test(sessionName)) {
    const message = `${JSON.stringify(sessionName)} is not a cookie name; ${TOKEN_FIX}`;
    errors.push({ path: [...path, 'sessionName'], message });
  }
  for (const field of ['absoluteTimeout', 'idleTimeout'] as const) {
    const timeout = session[field];
    if (timeout !== undefined && durationMs(timeout) === 0) {
      errors.push({ path: [...path, field], message: 'must be above zero; omit it for no limit' });
    }
  }
  if (session.cookie && session.cookieConfig) {
    errors.push({
      path: [...path, 'cookieConfig'],
      message: 'is another spelling of cookie; keep only one of the two',
    });
  }
  const permanent = [session.cookie, session.cookieConfig].some((cookie) => cookie?.lifetimeType === 'Permanent');
  if (permanent && absoluteTimeout === undefined) {
    const message = 'is required when lifetimeType is Permanent; set it, such as 24h, or use lifetimeType Session';
    errors.push({ path: [...path, 'absoluteTimeout'], message });
  }
  if (absoluteTimeout && idleTimeout && durationMs(idleTimeout) > durationMs(absoluteTimeout)) {
    const message = `${idleTimeout} is above absoluteTimeout ${absoluteTimeout}, so it never applies; lower or remove it`;
    warnings.push({ path: [...path, 'idleTimeout'], message });
  }
}

function checkBalancing({ loadBalancing }: BackendLBPolicySpec, { errors, warnings }: Verdict): void {
  const { type = 'RoundRobin', consistentHash } = loadBalancing ?? {};
  const { keyType, headerName } = consistentHash ?? {};
  const path = ['spec', 'loadBalancing', 'consistentHash'];
  if (type !== 'ConsistentHash') {
    const message = `is ignored, since the type is ${type}; remove it, or set the type to ConsistentHash`;
    if (consistentHash) warnings.push({ path, message });
  } else if (keyType === undefined) {
    const message = 'is required when the type is ConsistentHash; set it to SourceIP, Header or Hostname';
    errors.push({ path: [...path, 'keyType'], message });
  } else if (keyType === 'Header' && !headerName) {
    const message = 'is required when keyType is Header; name the header to hash, such as x-tenant-id';
    errors.push({ path: [...path, 'headerName'], message });
  } else if (keyType === 'Header' && !TOKEN.test(headerName!)) {
    const message = `${JSON.stringify(headerName)} is not a header name; ${TOKEN_FIX}`;
    errors.push({ path: [...path, 'headerName'], message });
  }
}

/** Checks all that the CRD's schema does not, in a spec that has passed that schema. */
export function validatePolicy(spec: BackendLBPolicySpec): Verdict {
  const verdict: Verdict = { errors: [], warnings: [] };
  checkTargets(spec, verdict);
  if (spec.session_persistence && spec.sessionPersistence) {
    const message = 'is another spelling of session_persistence; keep only one of the two';
    verdict.errors.push({ path: ['spec', 'sessionPersistence'], message });
  }
  for (const spelling of ['session_persistence', 'sessionPersistence'] as const) {
    const session = spec[spelling];
    if (session) checkSession(session, ['spec', spelling], verdict);
  }
  checkBalancing(spec, verdict);
  if (!hasFeature(normalisePolicy(spec).features)) {
    const message = 'sets no feature, so it has no effect; add session_persistence, loadBalancing or circuitBreaker';
    verdict.warnings.push({ path: ['spec'], message });
  }
  return verdict;
}

/** As Kubernetes writes one: `spec.targetRefs[0].kind`. */
export function fieldPath(path: Path): string {
  return path.map((step, index) => (typeof step === 'number' ? `[${step}]` : index ? `.${step}` : step)).join('');
}

export function describeProblems(problems: readonly Problem[]): string {
  return problems.map(({ path, message }) => `${fieldPath(path)}: ${message}`).join('. ');
}
