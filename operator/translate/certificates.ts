import { createPrivateKey, X509Certificate } from 'node:crypto';
import { createSecureContext } from 'node:tls';
import type { ISecretObjectReference } from '@kubernetes-models/gateway-api/gateway.networking.k8s.io/v1/SecretObjectReference';
import { Secret } from '../../snapshot/secret.ts';
import { qualifiedKind, Refusal } from './conditions.ts';
import { checkGrant } from './grants.ts';
import type { Model } from './model.ts';
import type { Referrer, Resources } from './resources.ts';

export function unlessThrown<T>(action: () => T): T | undefined {
  try {
    return action();
  } catch {
    return undefined;
  }
}

/** Refuses whatever a proxy could not load. Messages never quote the Secret. */
export function readKeyPair(key: string, { data }: Resources['Secret']): Secret | Refusal {
  const refuse = (problem: string): Refusal =>
    new Refusal('InvalidCertificateRef', `Secret ${key} ${problem}; make it again with \`kubectl create secret tls\`.`);
  const entry = (name: string): string => Buffer.from(data?.[name] ?? '', 'base64').toString();
  const [chain, keyText] = [entry('tls.crt'), entry('tls.key')];

  if ((chain + keyText).includes('-\0-\0-')) return refuse('holds UTF-16 text, which must be saved as UTF-8');
  const leaf = unlessThrown(() => new X509Certificate(chain));
  if (!leaf) return refuse('has no PEM certificate in tls.crt');
  const privateKey = unlessThrown(() => createPrivateKey(keyText));
  if (!privateKey) return refuse('has no unencrypted PEM private key in tls.key');
  if (!leaf.checkPrivateKey(privateKey)) return refuse('has a tls.key that does not belong to its tls.crt');

  const pem = `${privateKey.export({ type: 'pkcs8', format: 'pem' }).toString()}${chain}`;
  const usable = unlessThrown(() => createSecureContext({ key: pem, cert: pem }));
  return usable ? new Secret(pem) : refuse('has a key that is too weak for TLS, or a damaged certificate chain');
}

/** Returns the Secret's `ObjectKey`, which is also its name in the snapshot. */
export function resolveCertificate(
  model: Model,
  from: Referrer,
  { group = '', kind = 'Secret', namespace = from.namespace, name }: ISecretObjectReference,
): string | Refusal {
  if (group !== '' || kind !== 'Secret') {
    const message = `certificateRef ${name} is a ${qualifiedKind(group, kind)}; name a Secret instead.`;
    return new Refusal('InvalidCertificateRef', message);
  }
  const denied = checkGrant(model, from, { kind, namespace, name });
  if (denied) return denied;

  const key = `${namespace}/${name}`;
  model.lookUp(kind, key, from);
  const keyPair = model.keyPairs.get(key);
  if (!keyPair) {
    const message = `Secret ${key} does not exist; create it with \`kubectl create secret tls\`, or correct the name.`;
    return new Refusal('InvalidCertificateRef', message);
  }
  return keyPair instanceof Refusal ? keyPair : key;
}
