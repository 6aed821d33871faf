// Annotations that are not in the table: misspelt ones, and those of other programs.
import { nearestName } from '../../manifests/spelling.ts';
import { TABLE, type Row } from './table.ts';

export const PREFIX = 'nginx.ingress.kubernetes.io/';

export const DNS_TARGET = 'external-dns.alpha.kubernetes.io/target';

const NAMES = TABLE.flatMap(({ names }) => names);
const CONTROLLER = /ingress|nginx|ngnix|traefik|haproxy|konghq|contour|apisix|zalando|pomerium|appgw|citrix|gke\.io/i;
const GUARD =
  /auth|(white|allow|deny|black|block)-?list|source-range|cidr|snippet|modsec|owasp|waf|jwt|oidc|satisfy|middleware|plugin|polic(y|ies)$|security|client-cert|mtls|skipper-filter|app-protect/i;
const GUARD_DIRECTIVE = /deny|auth|return|rewrite|lua|internal|limit|verify|secur|referer|include/i;

/** ExternalDNS reads these on a route. Its `target` it reads on the Gateway. */
export function isForRoutes(name: string): boolean {
  return name.startsWith('external-dns.alpha.kubernetes.io/') && name !== DNS_TARGET;
}

/** Traffic is served alike without it. If it was meant as a guard, a person must still see that it never was one. */
function unknownVerdict(name: string, value: string): Pick<Row, 'verdict' | 'text'> {
  const meant = nearestName(name, NAMES);
  const isSnippet = meant === 'server-snippet' || meant === 'configuration-snippet';
  const isGuard = isSnippet ? GUARD_DIRECTIVE.test(value) : GUARD.test(`${name} ${meant}`);
  const text = `ingress-nginx has no such annotation, and ignores it.${meant ? ` Did you mean ${meant}?` : ''}`;
  if (isGuard) return { verdict: 'closes', text: `${text} It may be meant as a guard; correct it, or remove it.` };
  return { verdict: /limit/.test(name) ? 'differs' : 'carried', text };
}

/** `hasTwin`: the Ingress also has ingress-nginx's annotation of this name, as charts for several controllers do. */
export function otherVerdict(name: string, value: string, hasTwin: boolean): Pick<Row, 'verdict' | 'text'> {
  if (!name.includes('/')) return unknownVerdict(name, value);
  const [domain = '', rest = ''] = name.split('/');
  if (name === 'kubernetes.io/ingress.class') return { verdict: 'carried', text: 'It selects the Ingress.' };
  if (isForRoutes(name)) return { verdict: 'carried', text: 'It is copied to the routes.' };
  if (name === DNS_TARGET) return { verdict: 'carried', text: 'It is copied to the Gateway.' };
  const isForController = domain === '' ? NAMES.includes(rest) : CONTROLLER.test(domain);
  if (!isForController) return { verdict: 'carried', text: 'It does not affect traffic, and is not copied.' };
  if (GUARD.test(rest) && !hasTwin) {
    const text = `It guards the Ingress under another controller. Write it as ${PREFIX}..., or remove it.`;
    return { verdict: 'closes', text };
  }
  return { verdict: 'differs', text: 'It is for another controller. It is dropped, since ingress-nginx ignores it.' };
}
