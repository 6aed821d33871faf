// Sessions and strategies, as the parts of a BackendLBPolicy.
import type { BackendLBPolicySpec } from '../../../crds/backendlbpolicy.generated.ts';
import { problemsWith } from '../output.ts';
import type { Source } from '../source.ts';

export type Session = NonNullable<BackendLBPolicySpec['session_persistence']>;
export type Strategy = NonNullable<BackendLBPolicySpec['loadBalancing']>;
type Hash = NonNullable<Strategy['consistentHash']>;

const SAME_SITE = ['Strict', 'Lax', 'None'] as const;
/** Browsers keep no cookie for longer. */
const MAX_COOKIE_SECONDS = 400 * 86_400;

function checked<T extends object>(source: Source, annotation: string, field: string, part: T): T | undefined {
  const problems = problemsWith('BackendLBPolicy', { targetRefs: [{ kind: 'Service', name: 'x' }], [field]: part });
  return problems ? source.mark(annotation, 'lost', `Its policy would be refused: ${problems}.`) : part;
}

function duration(seconds: number): string {
  const parts = { h: Math.floor(seconds / 3600), m: Math.floor(seconds / 60) % 60, s: seconds % 60 };
  return Object.entries(parts)
    .map(([unit, count]) => (count > 0 ? `${count}${unit}` : ''))
    .join('');
}

function cookieOf(source: Source): NonNullable<Session['cookie']> {
  const [path, domain] = [source.text('session-cookie-path'), source.text('session-cookie-domain')];
  const written = source.text('session-cookie-samesite')?.toLowerCase();
  const sameSite = SAME_SITE.find((value) => value.toLowerCase() === written);
  if (written && !sameSite) source.mark('session-cookie-samesite', 'lost', `Use one of ${SAME_SITE.join(', ')}.`);
  const secure = source.flag('session-cookie-secure');
  if (sameSite === 'None' && !secure)
    source.mark('session-cookie-samesite', 'differs', 'The cookie is Secure too, or browsers would refuse it.');
  return {
    ...(path && { path }),
    ...(domain && { domain: domain.replace(/^\./, '') }),
    ...(sameSite && { sameSite }),
    ...(secure !== undefined && { secure }),
    ...(sameSite === 'None' && { secure: true }),
  };
}

export function sessionOf(source: Source): Session | undefined {
  const type = source.text('affinity');
  if (type === undefined) return undefined;
  if (type !== 'cookie') return source.mark('affinity', 'lost', 'ingress-nginx knows only `cookie`; correct it.');
  if ((source.text('affinity-mode') ?? 'persistent') !== 'persistent')
    source.mark('affinity-mode', 'differs', 'Sessions stay where they are when pods are added.');
  source.flag('session-cookie-change-on-failure');
  source.flag('session-cookie-conditional-samesite-none');
  // A browser goes by Max-Age if a cookie has both.
  const seconds = source.number('session-cookie-max-age') ?? source.number('session-cookie-expires');
  const cookie = { ...(seconds && { lifetimeType: 'Permanent' as const }), ...cookieOf(source) };
  return checked(source, 'affinity', 'session_persistence', {
    sessionName: source.text('session-cookie-name') ?? 'INGRESSCOOKIE',
    ...(seconds && { absoluteTimeout: duration(Math.min(seconds, MAX_COOKIE_SECONDS)) }),
    ...(Object.keys(cookie).length > 0 && { cookie }),
  });
}

function hashOf(variable: string): Hash | undefined {
  if (/^(binary_)?remote_addr$/.test(variable)) return { keyType: 'SourceIP' };
  if (/^((best_)?http_)?host$/.test(variable)) return { keyType: 'Hostname' };
  if (/^(request_|document_)?uri$/.test(variable)) return { keyType: 'Path' };
  const [, kind, name = ''] = /^(http|cookie|arg)_(.+)$/.exec(variable) ?? [];
  if (kind === 'http') return { keyType: 'Header', headerName: name.replaceAll('_', '-') };
  if (kind === 'cookie') return { keyType: 'Cookie', cookieName: name };
  return kind ? { keyType: 'QueryParameter', queryParameterName: name } : undefined;
}

/** ingress-nginx uses a hash in place of `load-balance`, and sessions in place of both. */
export function strategyOf(source: Source): Strategy | undefined {
  const name = 'upstream-hash-by';
  const key = source.text(name);
  if (key === undefined) {
    if (source.text('load-balance') !== 'ewma') return undefined;
    source.mark(
      'load-balance',
      'differs',
      'It becomes `Adaptive`, which goes by failures and load as well as by time.',
    );
    return { type: 'Adaptive' };
  }
  // Fixed text around one variable does not change which requests share a key.
  const [, variable = ''] = /^[^$]*\$\{?(\w+)\}?[^$]*$/.exec(key) ?? [];
  const consistentHash = hashOf(variable);
  if (!consistentHash) {
    const text = 'A policy hashes one address, host, path, header, cookie or query parameter; choose one.';
    return source.mark(name, 'lost', text);
  }
  if (variable === 'request_uri') source.mark(name, 'differs', 'The query is not part of the key.');
  return checked<Strategy>(source, name, 'loadBalancing', { type: 'ConsistentHash', consistentHash });
}

/** Whether a canary has its own sessions, and not those of its main Ingress. */
export function keepsOwnSessions(canary: Source): boolean {
  return canary.text('affinity-canary-behavior') === 'legacy';
}
