import type { BackendLBPolicySpec } from './backendlbpolicy.generated.ts';
import type { HashKey, SessionSpec } from './policy.ts';
import { checkAboveZero, checkToken, type Verdict } from './verdict.ts';

const HASH_PATH = ['spec', 'loadBalancing', 'consistentHash'];

const NAMED_KEYS = [
  { keyType: 'Header', field: 'headerName', what: 'header', example: 'x-tenant-id' },
  { keyType: 'Cookie', field: 'cookieName', what: 'cookie', example: 'user-id' },
  { keyType: 'QueryParameter', field: 'queryParameterName', what: 'parameter', example: 'tenant' },
] as const;

function isSessionItself(keyType: string, name: string, session: SessionSpec | undefined): boolean {
  if (session?.sessionName === undefined || keyType !== (session.type ?? 'Cookie')) return false;
  return keyType === 'Header' ? name.toLowerCase() === session.sessionName.toLowerCase() : name === session.sessionName;
}

function checkKey(key: HashKey, session: SessionSpec | undefined, verdict: Verdict): void {
  const { errors } = verdict;
  for (const { keyType, field, what, example } of NAMED_KEYS) {
    const [name, path] = [key[field], [...HASH_PATH, field]];
    if (keyType !== key.keyType) {
      // A headerName beside another key is ignored.
      if (name !== undefined && field !== 'headerName') {
        errors.push({ path, message: `does not apply when keyType is ${key.keyType}; remove it, or use ${keyType}` });
      }
    } else if (!name) {
      errors.push({
        path,
        message: `is required when keyType is ${keyType}; name the ${what} to hash, such as ${example}`,
      });
    } else if (isSessionItself(keyType, name, session)) {
      errors.push({ path, message: `is the session's own ${what}, which changes; hash one of the application's` });
    } else if (what !== 'parameter') {
      checkToken(name, what, path, verdict);
    }
  }
  if (key.onMissingKey === 'RoundRobin' && !NAMED_KEYS.some(({ keyType }) => keyType === key.keyType)) {
    errors.push({
      path: [...HASH_PATH, 'onMissingKey'],
      message: `never applies, since ${key.keyType} is never missing; remove it`,
    });
  }
}

export function checkBalancing(spec: BackendLBPolicySpec, verdict: Verdict): void {
  const { type = 'RoundRobin', consistentHash, slowStart } = spec.loadBalancing ?? {};
  const slowStartPath = ['spec', 'loadBalancing', 'slowStart'];
  if (type !== 'ConsistentHash') {
    const message = `is ignored, since the type is ${type}; remove it, or set the type to ConsistentHash`;
    if (consistentHash) verdict.warnings.push({ path: HASH_PATH, message });
    return checkAboveZero(slowStart?.window, [...slowStartPath, 'window'], 'or remove slowStart', verdict);
  }
  if (slowStart) {
    const message = 'cannot be combined with ConsistentHash, where a key has one pod; remove it, or use another type';
    verdict.errors.push({ path: slowStartPath, message });
  }
  if (consistentHash?.keyType)
    return checkKey(consistentHash, spec.session_persistence ?? spec.sessionPersistence, verdict);
  const message =
    'is required when the type is ConsistentHash; set it to SourceIP, Header, Hostname, Cookie or QueryParameter';
  verdict.errors.push({ path: [...HASH_PATH, 'keyType'], message });
}
