import { X509Certificate } from 'node:crypto';
import { pemBlocks } from '../../snapshot/certificate.ts';
import { qualifiedKind, Refusal, refusalsAt } from './conditions.ts';
import { checkGrant } from './grants.ts';
import { joinKey, type Model } from './model.ts';
import type { Referrer, Resources } from './resources.ts';
import type { OnDemandKind } from './translation.ts';

interface CaRef {
  readonly group: string;
  readonly kind: string;
  readonly namespace?: string;
  readonly name: string;
}

/** The CAs of the references that resolve. */
export interface CaBundle {
  readonly pem: string;
  readonly unresolved: readonly Refusal[];
  /** Present when there is no CA at all. */
  readonly noValidCa?: Refusal;
}

/** Only the certificates are kept, so that nothing else in the entry reaches a snapshot. */
function parseCaBundle(kind: OnDemandKind, key: string, entry = ''): string | Refusal {
  const refuse = (problem: string): Refusal =>
    new Refusal('InvalidCACertificateRef', `${kind} ${key} has ${problem} in ca.crt; put the CA's PEM there.`);
  const blocks = pemBlocks(kind === 'Secret' ? Buffer.from(entry, 'base64').toString() : entry);
  if (blocks.length === 0) return refuse('no certificate');
  try {
    return blocks.map((block) => new X509Certificate(block).toString()).join('');
  } catch {
    return refuse('a damaged certificate');
  }
}

export function readCaBundle(model: Model, kind: OnDemandKind, key: string, { data }: Resources[OnDemandKind]): void {
  model.caBundles.put(joinKey(kind, key), parseCaBundle(kind, key, data?.['ca.crt']));
}

function resolveCaRef(
  model: Model,
  from: Referrer,
  { group, kind, namespace = from.namespace, name }: CaRef,
  wrongKindReason: string,
): string | Refusal {
  if (group !== '' || (kind !== 'ConfigMap' && kind !== 'Secret')) {
    const message = `caCertificateRef ${name} is a ${qualifiedKind(group, kind)}; name a ConfigMap or a Secret instead.`;
    return new Refusal(wrongKindReason, message);
  }
  const denied = checkGrant(model, from, { kind, namespace, name });
  if (denied) return denied;
  const key = `${namespace}/${name}`;
  model.lookUp(kind, key, from);
  const message = `${kind} ${key} does not exist; create it with the entry ca.crt, or correct the name.`;
  return model.caBundles.get(joinKey(kind, key)) ?? new Refusal('InvalidCACertificateRef', message);
}

export function resolveCaBundle(
  model: Model,
  from: Referrer,
  refs: readonly CaRef[],
  wrongKindReason: string,
): CaBundle {
  const results = refs.map((ref) => resolveCaRef(model, from, ref, wrongKindReason));
  const pem = results.filter((result) => typeof result === 'string').join('');
  const message = 'No caCertificateRef is valid, so no peer can be trusted; see the ResolvedRefs condition.';
  return {
    pem,
    unresolved: refusalsAt(['caCertificateRefs'], results),
    ...(!pem && { noValidCa: new Refusal('NoValidCACertificate', message) }),
  };
}
