// cert-manager makes a Certificate for an annotated Ingress, and deletes it with the Ingress. This prints it instead.
import { groupBy, type Context } from '../context.ts';
import type { Source } from '../source.ts';

const PREFIX = 'cert-manager.io/';
const TLS_ACME = 'kubernetes.io/tls-acme';
const REPLACED = 'A Certificate is printed in its place.';
const FIELDS = { 'common-name': 'commonName', duration: 'duration', 'renew-before': 'renewBefore' };
const KEY_FIELDS = { algorithm: 'algorithm', encoding: 'encoding', size: 'size', 'rotation-policy': 'rotationPolicy' };

const SOLVERS =
  'cert-manager: before DNS moves, give each ACME issuer that solves HTTP-01 through an Ingress a gatewayHTTPRoute solver. Delete Ingresses with --cascade=orphan, to keep their Certificates.';

function read(source: Source, name: string): string | undefined {
  source.mark(PREFIX + name, 'differs', REPLACED);
  return source.peek(PREFIX + name);
}

function fieldsOf(source: Source, prefix: string, fields: Record<string, string>): object {
  return Object.fromEntries(
    Object.entries(fields).flatMap(([name, field]) => {
      const value = read(source, prefix + name);
      return value === undefined ? [] : [[field, field === 'size' ? Number(value) : value]];
    }),
  );
}

export function printCertificates({ options, output, report }: Context, source: Source, printed: Set<string>): void {
  const { namespace, title, spec } = source.ingress;
  const entries = (spec.tls ?? []).filter(({ hosts, secretName }) => secretName && hosts?.length);
  if (entries.length === 0) return;
  const [isAcme, issuer] = [source.peek(TLS_ACME) === 'true', read(source, 'issuer')];
  const clusterIssuer =
    read(source, 'cluster-issuer') ?? (isAcme && !issuer ? options.defaultClusterIssuer : undefined);
  const name = clusterIssuer ?? issuer;
  if (name === undefined) {
    if (!isAcme) return;
    const text = 'The default issuer is not known. Give --default-cluster-issuer, to get a Certificate.';
    return source.mark(TLS_ACME, 'lost', text);
  }
  report.note(SOLVERS);
  if (isAcme) source.mark(TLS_ACME, 'differs', REPLACED);
  const kind = clusterIssuer ? 'ClusterIssuer' : (read(source, 'issuer-kind') ?? 'Issuer');
  const issuerRef = { name, kind, group: read(source, 'issuer-group') ?? 'cert-manager.io' };
  const privateKey = fieldsOf(source, 'private-key-', KEY_FIELDS);
  const settings = { ...fieldsOf(source, '', FIELDS), ...(Object.keys(privateKey).length > 0 && { privateKey }) };
  const known =
    /\/((cluster-)?issuer(-kind|-group)?|common-name|duration|renew-before|private-key-.*|acme-challenge-type)$/;
  for (const other of source.names().filter((it) => it.startsWith(PREFIX) && !known.test(it)))
    source.mark(other, 'lost', 'It is not in the printed Certificate; add its field there.');
  for (const [secretName, group] of groupBy(entries, (entry) => entry.secretName!)) {
    // Two Certificates for one Secret would overwrite each other without end.
    if (printed.has(`${namespace}/${secretName}`)) continue;
    printed.add(`${namespace}/${secretName}`);
    const dnsNames = [...new Set(group.flatMap(({ hosts }) => hosts!))];
    output.add('Certificate', { namespace, name: secretName }, { secretName, dnsNames, issuerRef, ...settings }, title);
  }
}
