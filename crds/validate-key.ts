import type { BackendLBPolicySpec } from './backendlbpolicy.generated.ts';
import type { HashKey } from './policy.ts';
import { checkToken, type Path, type ValidationResult } from './validation.ts';

type Sessions = Pick<BackendLBPolicySpec, 'session_persistence' | 'sessionPersistence'>;

const NAMED_KEYS = [
  { keyType: 'Header', field: 'headerName', what: 'header', example: 'x-tenant-id' },
  { keyType: 'Cookie', field: 'cookieName', what: 'cookie', example: 'user-id' },
  { keyType: 'QueryParameter', field: 'queryParameterName', what: 'parameter', example: 'tenant' },
] as const;

/** Only a key that has a name can be missing from a request. */
export function isNamedKey({ keyType }: HashKey): boolean {
  return NAMED_KEYS.some((named) => named.keyType === keyType);
}

function isSessionItself(keyType: string, name: string, spec: Sessions): boolean {
  const session = spec.session_persistence ?? spec.sessionPersistence;
  if (session?.sessionName === undefined || keyType !== (session.type ?? 'Cookie')) return false;
  return keyType === 'Header' ? name.toLowerCase() === session.sessionName.toLowerCase() : name === session.sessionName;
}

/** Checks the key of `consistentHash`, `fairBy` or a rate limit's `by`, whichever `keyPath` ends in. */
export function checkKey(key: HashKey, keyPath: Path, spec: Sessions, result: ValidationResult): void {
  const isHashed = keyPath.at(-1) === 'consistentHash';
  const verb = isHashed ? 'hash' : 'use';
  for (const { keyType, field, what, example } of NAMED_KEYS) {
    const [name, path] = [key[field], [...keyPath, field]];
    if (keyType !== key.keyType) {
      // `consistentHash.headerName` is ignored with another key type.
      if (name !== undefined && !(isHashed && field === 'headerName')) {
        result.error(path, `does not apply when keyType is ${key.keyType}; remove it, or use ${keyType}`);
      }
    } else if (!name) {
      result.error(path, `is required when keyType is ${keyType}; name the ${what} to ${verb}, such as ${example}`);
    } else if (isSessionItself(keyType, name, spec)) {
      result.error(path, `is the session's own ${what}, whose value changes; ${verb} an application's ${what}`);
    } else if (what !== 'parameter') {
      checkToken(name, what, path, result);
    }
  }
}
