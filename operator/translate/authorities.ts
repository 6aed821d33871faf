import { X509Certificate } from 'node:crypto';
import { qualifiedKind, Refusal, refusalsAt } from './conditions.ts';
import { checkGrant, type NamedReferrer } from './grants.ts';
import type { Model } from './model.ts';
import type { Resources } from './resources.ts';

const PEM_CERTIFICATE = /-----BEGIN CERTIFICATE-----[^-]*-----END CERTIFICATE-----/g;

interface AuthorityRef {
  readonly group: string;
  readonly kind: string;
  readonly namespace?: string;
  readonly name: string;
}

/** The CAs of the references that resolve. Each of the others is trusted for nothing. */
export interface Authorities {
  readonly pem: string;
  readonly unresolved: readonly Refusal[];
  /** Present when there is no CA at all. */
  readonly untrusting?: Refusal;
}

/** Only the certificates are kept, so that nothing else in the entry reaches a snapshot. */
export function readAuthorities(key: string, { data }: Resources['ConfigMap']): string | Refusal {
  const refuse = (problem: string): Refusal =>
    new Refusal('InvalidCACertificateRef', `ConfigMap ${key} has ${problem} in ca.crt; put the CA's PEM there.`);
  const blocks = data?.['ca.crt']?.match(PEM_CERTIFICATE);
  if (!blocks) return refuse('no certificate');
  try {
    return blocks.map((block) => new X509Certificate(block).toString()).join('');
  } catch {
    return refuse('a damaged certificate');
  }
}

function resolveAuthority(
  model: Model,
  from: NamedReferrer,
  { group, kind, namespace = from.namespace, name }: AuthorityRef,
  wrongKindReason: string,
): string | Refusal {
  if (group !== '' || kind !== 'ConfigMap') {
    const message = `caCertificateRef ${name} is a ${qualifiedKind(group, kind)}; name a ConfigMap instead.`;
    return new Refusal(wrongKindReason, message);
  }
  const denied = checkGrant(model, from, { kind, namespace, name });
  if (denied) return denied;
  const key = `${namespace}/${name}`;
  model.lookUp(kind, key, from);
  const message = `ConfigMap ${key} does not exist; create it with the entry ca.crt, or correct the name.`;
  return model.authorities.get(key) ?? new Refusal('InvalidCACertificateRef', message);
}

export function resolveAuthorities(
  model: Model,
  from: NamedReferrer,
  refs: readonly AuthorityRef[],
  wrongKindReason: string,
): Authorities {
  const outcomes = refs.map((ref) => resolveAuthority(model, from, ref, wrongKindReason));
  const pem = outcomes.filter((outcome) => typeof outcome === 'string').join('');
  const message = 'No caCertificateRef is valid, so no peer can be trusted; see the ResolvedRefs condition.';
  return {
    pem,
    unresolved: refusalsAt(['caCertificateRefs'], outcomes),
    ...(!pem && { untrusting: new Refusal('NoValidCACertificate', message) }),
  };
}
