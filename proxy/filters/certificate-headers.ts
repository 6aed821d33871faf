import type { X509Certificate } from 'node:crypto';
import { percentEncoded } from '../../platform/http-syntax.ts';
import type { CertificateHeaders } from '../../snapshot/route-filter.ts';
import type { Headers } from '../http/exchange.ts';
import type { Filter } from './filter.ts';
import { ProtectedHeaders } from './protected-headers.ts';

/** Node gives a name's escaped parts on lines, and nothing for an empty name. RFC 2253 has them in reverse. */
function distinguishedName(lines = ''): string {
  const parts = lines.split('\n').map((line) => line.split(' + ').toReversed().join('+'));
  return parts
    .toReversed()
    .join(',')
    .replace(/[^ -~]+/g, (text) => percentEncoded(text).replaceAll('%', '\\'))
    .replace(/\\ $/, '\\20');
}

export function clientCertificateHeaders(settings: CertificateHeaders): Filter {
  const names = new ProtectedHeaders(Object.values(settings));
  const named = (values: CertificateHeaders): Headers =>
    Object.entries(values).flatMap(([field, value]) => {
      const name = settings[field as keyof CertificateHeaders];
      return name === undefined ? [] : [name, value];
    });
  const anonymous = named({ verification: 'NONE' });
  const known = new WeakMap<X509Certificate, Headers>();
  const headersOf = (certificate: X509Certificate): Headers => {
    const headers =
      known.get(certificate) ??
      named({
        subject: distinguishedName(certificate.subject),
        issuer: distinguishedName(certificate.issuer),
        certificate: encodeURIComponent(certificate.toString()),
        verification: 'SUCCESS',
      });
    known.set(certificate, headers);
    return headers;
  };
  return {
    onRequest(_head, { client: { certificate } }, _resume, callbacks) {
      callbacks.setHeaders(names, certificate ? headersOf(certificate) : anonymous);
      return undefined;
    },
    preview(_head, { client }, callbacks) {
      if (client.secure) return { undecided: "the client's certificate decides what it sets", sets: names };
      callbacks.setHeaders(names, anonymous);
      return undefined;
    },
  };
}
