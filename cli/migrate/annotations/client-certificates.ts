import { find, type Context } from '../context.ts';
import type { Filter } from '../filters.ts';
import type { Host } from '../hosts.ts';
import type { Named } from '../output.ts';
import type { Source } from '../source.ts';

const [SECRET, VERIFY] = ['auth-tls-secret', 'auth-tls-verify-client'];

function obstacleTo(context: Context, source: Source, hasOwnCertificate: boolean): [string, string] | undefined {
  const secret = source.reference(SECRET);
  if (!secret) return [SECRET, 'It must be NAMESPACE/NAME; correct it.'];
  if ((source.text(VERIFY) ?? 'on') !== 'on')
    return [
      VERIFY,
      'An optional certificate is not verified, so a backend could not trust it. Use `on`, or pass TLS through.',
    ];
  if (context.options.gateway)
    return [SECRET, 'Give the host a Gateway with this CA in spec.tls.frontend, or migrate it without --gateway.'];
  if (!hasOwnCertificate) return [SECRET, 'The host has no certificate of its own; name one in spec.tls.'];
  const data = find(context, 'Secret', secret)?.data;
  if (data?.['ca.crl']) return [SECRET, 'Its revocation list is not read. Replace the CA, or pass TLS through.'];
  if (!data) source.mark(SECRET, 'differs', 'The Secret is not in these files; a ca.crl in it would not be read.');
  return undefined;
}

/** The CA that every client of the host needs. If that cannot be carried, the whole host is closed. */
export function clientCaOf(context: Context, host: Host, hasOwnCertificate: boolean): Named | undefined {
  const [source, ...others] = host.sources.filter((it) => it.has(SECRET));
  const stray = host.sources.find((it) => !it.has(SECRET) && (it.peek(VERIFY) ?? 'off') !== 'off');
  if (!source) return stray?.mark(VERIFY, 'closes', `Without ${SECRET} nothing is verified; add it, or remove this.`);
  if (source.peek(VERIFY) === 'off') return undefined;
  for (const other of others) {
    if (other.text(SECRET) !== source.peek(SECRET))
      other.mark(SECRET, 'lost', `On ${host.name}, the CA of ${source.ingress.title} applies; use the same.`);
  }
  source.text('auth-tls-verify-depth');
  const obstacle = obstacleTo(context, source, hasOwnCertificate);
  if (obstacle) source.mark(obstacle[0], 'closes', obstacle[1]);
  if (obstacle || source.peek('auth-tls-match-cn')) host.isClosed = true;
  return obstacle ? undefined : source.reference(SECRET);
}

/** nginx tells every backend of the host about the certificate, and drops the client's own headers of these names. */
export function certificateHeaderFilters(host: Host): Filter[] {
  const isWhole = host.sources.find((it) => it.has(SECRET))?.flag('auth-tls-pass-certificate-to-upstream');
  const clientCertificateHeaders = {
    verification: 'ssl-client-verify',
    subject: 'ssl-client-subject-dn',
    issuer: 'ssl-client-issuer-dn',
    ...(isWhole && { certificate: 'ssl-client-cert' }),
  };
  return [{ suffix: 'client-certificate', spec: { clientCertificateHeaders } }];
}
