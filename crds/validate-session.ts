import { durationMs } from './duration.ts';
import type { SessionSpec } from './policy.ts';
import { checkAboveZero, checkToken, type Path, type Verdict } from './verdict.ts';

/** Headers that HTTP, gRPC or the proxy give a meaning of their own. */
const RESERVED_HEADER =
  /^(?:host|connection|keep-alive|upgrade|te|trailer|transfer-encoding|expect|date|vary|location|cookie|set-cookie|authorization|cache-control|forwarded|(?:content|proxy|grpc|x-forwarded)-.*|.*-bin)$/i;

/** Browsers drop a cookie that breaks these rules, which would turn stickiness off without a word. */
function checkAttributes(
  name: string,
  cookie: NonNullable<SessionSpec['cookie']>,
  path: Path,
  { errors }: Verdict,
): void {
  const prefix = /^__(?:Host|Secure)-/i.exec(name)?.[0];
  if (cookie.sameSite === 'None' && !cookie.secure) {
    errors.push({ path: [...path, 'secure'], message: 'must be true when sameSite is None; set it, or use Lax' });
  } else if (prefix && cookie.secure === false) {
    errors.push({
      path: [...path, 'secure'],
      message: `cannot be false for a name that starts with ${prefix}; remove it`,
    });
  }
  if (prefix?.toLowerCase() !== '__host-') return;
  const message = `is not allowed for a name that starts with ${prefix}; remove it, or use the prefix __Secure-`;
  if (cookie.domain !== undefined) errors.push({ path: [...path, 'domain'], message });
  if ((cookie.path ?? '/') !== '/') errors.push({ path: [...path, 'path'], message });
}

function checkCookie(session: SessionSpec, path: Path, verdict: Verdict): void {
  const { errors } = verdict;
  if (session.cookie && session.cookieConfig) {
    errors.push({
      path: [...path, 'cookieConfig'],
      message: 'is another spelling of cookie; keep only one of the two',
    });
  }
  for (const spelling of ['cookie', 'cookieConfig'] as const) {
    const cookie = session[spelling];
    if (!cookie) continue;
    if (session.type === 'Header') {
      errors.push({ path: [...path, spelling], message: 'does not apply when the type is Header; remove it' });
      continue;
    }
    checkAttributes(session.sessionName ?? '', cookie, [...path, spelling], verdict);
    if (cookie.lifetimeType === 'Permanent' && session.absoluteTimeout === undefined) {
      const message = 'is required when lifetimeType is Permanent; set it, such as 24h, or use lifetimeType Session';
      errors.push({ path: [...path, 'absoluteTimeout'], message });
    }
  }
}

export function checkSession(session: SessionSpec, path: Path, verdict: Verdict): void {
  const { sessionName, type, absoluteTimeout, idleTimeout } = session;
  if (sessionName !== undefined) {
    checkToken(sessionName, type === 'Header' ? 'header' : 'cookie', [...path, 'sessionName'], verdict);
    if (type === 'Header' && RESERVED_HEADER.test(sessionName)) {
      const message = `${JSON.stringify(sessionName)} has a meaning of its own; choose another header, such as x-session`;
      verdict.errors.push({ path: [...path, 'sessionName'], message });
    }
  }
  checkAboveZero(absoluteTimeout, [...path, 'absoluteTimeout'], 'omit it for no limit', verdict);
  checkAboveZero(idleTimeout, [...path, 'idleTimeout'], 'omit it for no limit', verdict);
  checkCookie(session, path, verdict);
  if (absoluteTimeout && idleTimeout && durationMs(idleTimeout) > durationMs(absoluteTimeout)) {
    const message = `${idleTimeout} is above absoluteTimeout ${absoluteTimeout}, so it never applies; lower or remove it`;
    verdict.warnings.push({ path: [...path, 'idleTimeout'], message });
  }
}
