import { X509Certificate } from 'node:crypto';
import { createSecureContext, type ConnectionOptions, type PeerCertificate, type SecureContext } from 'node:tls';
import { isDeepStrictEqual } from 'node:util';
import type { Secret } from '../../snapshot/secret.ts';
import type { BackendTls } from '../../snapshot/types.ts';

type AltName = NonNullable<BackendTls['subjectAltNames']>[number];

/** Node writes a name that holds a comma or a quote as a JSON string, with the comma escaped. */
function altNamesOf({ subjectaltname = '' }: PeerCertificate, prefix: string): string[] {
  return subjectaltname
    .split(', ')
    .filter((entry) => entry.startsWith(prefix))
    .map((entry) => entry.slice(prefix.length))
    .map((name) => (name.startsWith('"') ? (JSON.parse(name) as string) : name));
}

function hasAltName(certificate: PeerCertificate, { type, value }: AltName): boolean {
  if (type === 'URI') return altNamesOf(certificate, 'URI:').includes(value);
  if (value.startsWith('*.')) return altNamesOf(certificate, 'DNS:').some((name) => name.endsWith(value.slice(1)));
  return new X509Certificate(certificate.raw).checkHost(value, { subject: 'never' }) !== undefined;
}

/** How to speak TLS to one cluster with one client certificate. It stays the same object until either changes. */
export class TlsProfile {
  readonly clientCertificate: string | undefined;
  readonly options: ConnectionOptions;
  /** Why no handshake can succeed. */
  readonly fault: string | undefined;
  /** For the dialer, which reports each kind of failure once. */
  readonly reported = new Set<string | undefined>();
  #spec: BackendTls;
  #pem: Secret | undefined;

  constructor(spec: BackendTls, clientCertificate: string | undefined, pem: Secret | undefined) {
    this.clientCertificate = clientCertificate;
    this.#spec = spec;
    this.#pem = pem;
    let secureContext;
    try {
      secureContext = this.#createContext();
    } catch (error) {
      this.fault = (error as Error).message;
      // This trusts no CA, so every handshake fails.
      secureContext = createSecureContext({ ca: [] });
    }
    this.options = { secureContext, servername: spec.hostname, rejectUnauthorized: !spec.insecureSkipVerify };
    const names = spec.subjectAltNames ?? [];
    if (names.length === 0) return;
    this.options.checkServerIdentity = (_hostname, certificate): Error | undefined =>
      names.some((name) => hasAltName(certificate, name))
        ? undefined
        : new Error("the certificate has none of the policy's subjectAltNames");
  }

  /** Each update of a cluster brings new objects. Equal ones replace ours, so the next check is quick. */
  holdsFor(spec: BackendTls, pem: Secret | undefined): boolean {
    if (spec !== this.#spec && !isDeepStrictEqual(spec, this.#spec)) return false;
    if (pem !== this.#pem && !pem?.equals(this.#pem)) return false;
    this.#spec = spec;
    this.#pem = pem;
    return true;
  }

  #createContext(): SecureContext {
    const { caCertificates } = this.#spec;
    const pem = this.#pem?.reveal();
    if (this.clientCertificate !== undefined && pem === undefined) throw new Error('the client certificate is missing');
    const trust = caCertificates === undefined ? {} : { ca: [caCertificates], allowPartialTrustChain: true };
    return createSecureContext({ ...trust, key: pem, cert: pem });
  }
}
