import { X509Certificate } from 'node:crypto';
import { isForServers, KEY_TYPES, keyTypeOf } from '../../snapshot/certificate.ts';
import type { Delta } from '../../snapshot/delta.ts';
import type { Secret } from '../../snapshot/secret.ts';
import type { Listener } from '../../snapshot/types.ts';
import type { ClientHello } from './client-hello.ts';
import { keyTypesOf } from './client-key-types.ts';

export interface Certificate {
  readonly pem: Secret;
  readonly leaf: X509Certificate;
  readonly keyType: string;
  readonly names: string;
  readonly isForServers: boolean;
  readonly validFrom: number;
  readonly validTo: number;
}

interface Demand {
  readonly serverName: string;
  readonly keyTypes: readonly string[];
  readonly now: number;
  /** Its names are the listener's default. */
  readonly first: Certificate;
}

/** One that does not parse counts as absent. */
function parse(pem: Secret): Certificate | undefined {
  let leaf: X509Certificate;
  try {
    leaf = new X509Certificate(pem.reveal());
  } catch {
    return undefined;
  }
  return {
    pem,
    leaf,
    keyType: keyTypeOf(leaf),
    names: leaf.subjectAltName ?? leaf.subject,
    isForServers: isForServers(leaf),
    validFrom: Date.parse(leaf.validFrom),
    validTo: Date.parse(leaf.validTo),
  };
}

const PARSED = new WeakMap<Secret, Certificate | undefined>();

/** Each is parsed once. */
export function certificateIn(pem: Secret | undefined): Certificate | undefined {
  if (pem && !PARSED.has(pem)) PARSED.set(pem, parse(pem));
  return pem && PARSED.get(pem);
}

/** Criteria in order of importance; higher is better. A verifying client fails if one of the first three is not met. */
function meritsOf(certificate: Certificate, { serverName, keyTypes, now, first }: Demand): number[] {
  const { leaf, keyType, validFrom, validTo } = certificate;
  const hasName = serverName !== '' && leaf.checkHost(serverName) !== undefined;
  const fitsBest = hasName
    ? leaf.checkHost(serverName, { wildcards: false }) !== undefined
    : certificate.names === first.names;
  return [
    Number(keyTypes.includes(keyType)),
    Number(hasName),
    Number(certificate.isForServers && validFrom <= now && now <= validTo),
    Number(fitsBest),
    -KEY_TYPES.indexOf(keyType),
    validTo,
  ];
}

function outranks(merits: readonly number[], others: readonly number[]): boolean {
  const place = merits.findIndex((merit, index) => merit !== others[index]);
  return place >= 0 && merits[place]! > others[place]!;
}

/** The snapshot's certificates, each parsed when it is first needed. */
export class Certificates {
  readonly #pems = new Map<string, Secret>();

  apply(secrets: Delta['secrets']): void {
    for (const [name, pem] of Object.entries(secrets ?? {})) {
      if (pem) this.#pems.set(name, pem);
      else this.#pems.delete(name);
    }
  }

  pemOf(name: string): Secret | undefined {
    return this.#pems.get(name);
  }

  /** The listener's best certificate for this client, name and time. Their order matters only if none has the name. */
  choose(listener: Listener, hello: ClientHello, now: number): Certificate | undefined {
    const all = (listener.certificates ?? []).flatMap((name) => certificateIn(this.#pems.get(name)) ?? []);
    if (all.length < 2) return all[0];
    const demand = { serverName: hello.serverName, keyTypes: keyTypesOf(hello), now, first: all[0]! };
    return all
      .map((certificate) => ({ certificate, merits: meritsOf(certificate, demand) }))
      .reduce((best, next) => (outranks(next.merits, best.merits) ? next : best)).certificate;
  }
}
