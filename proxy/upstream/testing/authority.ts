import 'reflect-metadata';
import { KeyObject } from 'node:crypto';
import * as x509 from '@peculiar/x509';

const ALGORITHM = { name: 'ECDSA', namedCurve: 'P-256', hash: 'SHA-256' };
const DAY_MS = 86_400_000;

async function issue(name, issuer, extensions, days) {
  const keys = await crypto.subtle.generateKey(ALGORITHM, true, ['sign', 'verify']);
  const certificate = await x509.X509CertificateGenerator.create({
    subject: `CN=${name}`,
    issuer: `CN=${issuer?.name ?? name}`,
    notBefore: new Date(Date.now() - 2 * DAY_MS),
    notAfter: new Date(Date.now() + days * DAY_MS),
    signingAlgorithm: ALGORITHM,
    publicKey: keys.publicKey,
    signingKey: (issuer?.keys ?? keys).privateKey,
    extensions,
  });
  const key = KeyObject.from(keys.privateKey).export({ type: 'pkcs8', format: 'pem' });
  return { name, keys, key, cert: `${certificate.toString('pem')}\n` };
}

/** A certificate authority, which is a root unless it has a parent. */
export async function createAuthority(name, parent) {
  const authority = await issue(name, parent, [new x509.BasicConstraintsExtension(true, undefined, true)], 1);
  authority.issue = async (subject, { dns = [subject], uris = [], days = 1 } = {}) => {
    const names = [...dns.map((value) => ({ type: 'dns', value })), ...uris.map((value) => ({ type: 'url', value }))];
    const { key, cert } = await issue(subject, authority, [new x509.SubjectAlternativeNameExtension(names)], days);
    return { key, cert };
  };
  return authority;
}
