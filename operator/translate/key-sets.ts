// The JSON Web Key Sets (RFC 7517) that RouteFilters take from Secrets and ConfigMaps.
import { createPublicKey, type JsonWebKey } from 'node:crypto';
import { MAX_KEYS, wellFormedKeys } from '../../snapshot/key-set.ts';
import { Secret } from '../../snapshot/secret.ts';
import { isRecord } from '../../snapshot/shape.ts';
import { unlessThrown } from './certificates.ts';
import { Refusal } from './conditions.ts';
import type { Model } from './model.ts';
import type { Referrer, Resources } from './resources.ts';
import type { OnDemandKind } from './translation.ts';

const ENTRY = 'jwks.json';
const REASON = 'InvalidKeySetRef';

/** RFC 7518 demands these sizes, in 3.2 and 3.3. */
const MIN_HMAC_BYTES = 32;
const MIN_RSA_BITS = 2048;

/** Its name in the snapshot. A certificate's has one slash less, so one Secret can hold both. */
function keySetName(kind: OnDemandKind, key: string): string {
  return `${kind}/${key}`;
}

function verifiesSignatures(jwk: JsonWebKey): boolean {
  if (jwk.use === 'enc') return false;
  if (jwk.kty === 'oct') return typeof jwk.k === 'string' && Buffer.byteLength(jwk.k, 'base64url') >= MIN_HMAC_BYTES;
  const key = unlessThrown(() => createPublicKey({ key: jwk, format: 'jwk' }));
  return key !== undefined && (key.asymmetricKeyDetails?.modulusLength ?? Infinity) >= MIN_RSA_BITS;
}

/** Only the keys that can verify a token are kept, as RFC 7517 advises. Messages never quote the entry. */
function parseKeySet(kind: OnDemandKind, key: string, entry: string | undefined): Secret | Refusal {
  const refuse = (problem: string): Refusal => new Refusal(REASON, `${kind} ${key} ${problem}.`);
  if (entry === undefined) return refuse(`has no entry ${ENTRY}; put the key set there, as UTF-8 text`);
  const text = new TextDecoder().decode(Buffer.from(entry, kind === 'Secret' ? 'base64' : 'utf8'));
  const set = unlessThrown((): unknown => JSON.parse(text));
  if (!isRecord(set) || !Array.isArray(set.keys) || !set.keys.every(isRecord)) {
    return refuse(`has no JSON Web Key Set in ${ENTRY}; put UTF-8 JSON of the form {"keys": [...]} there`);
  }
  if (set.keys.some((jwk) => 'd' in jwk)) return refuse(`has a private key in ${ENTRY}; put only its public key there`);
  if (set.keys.length > MAX_KEYS) return refuse(`has more than ${MAX_KEYS} keys in ${ENTRY}; remove the old ones`);
  const keys = wellFormedKeys(set.keys).filter(verifiesSignatures);
  if (keys.length > 0) return new Secret(JSON.stringify({ keys }));
  return refuse(
    `has no key in ${ENTRY} that can verify a token; add an EC or Ed25519 key, an RSA key of at least ` +
      `${MIN_RSA_BITS} bits, or an oct key of at least ${MIN_HMAC_BYTES} bytes`,
  );
}

export function readKeySet(model: Model, kind: OnDemandKind, key: string, { data }: Resources[OnDemandKind]): void {
  model.keySets.put(keySetName(kind, key), parseKeySet(kind, key, data?.[ENTRY]));
}

/** Returns the key set's name in the snapshot. */
export function resolveKeySet(model: Model, from: Referrer, kind: OnDemandKind, name: string): string | Refusal {
  const key = `${from.namespace}/${name}`;
  model.lookUp(kind, key, from);
  const keySet = model.keySets.get(keySetName(kind, key));
  if (keySet) return keySet instanceof Refusal ? keySet : keySetName(kind, key);
  return new Refusal(REASON, `${kind} ${key} does not exist; create it with the entry ${ENTRY}, or correct the name.`);
}
