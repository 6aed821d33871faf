// The users and password hashes that a RouteFilter's `basicAuth` takes from a Secret. Messages never quote the Secret.
import type { BasicAuthSpec } from '../../crds/validate-auth.ts';
import { Secret } from '../../snapshot/secret.ts';
import type { BasicAuth } from '../../snapshot/route-filter.ts';
import { Refusal } from './conditions.ts';
import type { Model } from './model.ts';
import type { Referrer, Resources } from './resources.ts';

const ENTRY = 'auth';
const REASON = 'InvalidUsersRef';
const FIX = 'make it with `htpasswd -B`';

/** A check at bcrypt's cost 14 takes about a second, and other users' checks wait for it. */
const HASHES = [
  /^\$2[aby]\$(0[4-9]|1[0-4])\$[./A-Za-z0-9]{53}$/,
  /^\$(apr)?1\$[!-#%-~]{1,8}\$[./A-Za-z0-9]{22}$/,
  /^\{SHA\}[+/A-Za-z0-9]{27}=$/,
];

interface Row {
  readonly place: string;
  readonly user: string;
  readonly hash: string;
}

/** Its name in the snapshot. */
function nameOf(format: NonNullable<BasicAuthSpec['format']>, key: string): string {
  return `${format}/${key}`;
}

function decoded(entry = ''): string {
  return new TextDecoder().decode(Buffer.from(entry, 'base64'));
}

function rowsOfFile(text: string): Row[] {
  return text.split('\n').flatMap((line, index) => {
    const [user = '', hash = ''] = line.trim().split(':');
    return /^\s*(#|$)/.test(line) ? [] : { place: `line ${index + 1} of ${ENTRY}`, user, hash };
  });
}

function usersOf(key: string, rows: readonly Row[], lacks: string): Secret | Refusal {
  if (rows.length === 0) return new Refusal(REASON, `Secret ${key} has ${lacks}; ${FIX}.`);
  const bad = rows.find(({ hash }) => !HASHES.some((form) => form.test(hash)));
  if (!bad) return new Secret(JSON.stringify(rows.map(({ user, hash }) => [user, hash])));
  return new Refusal(REASON, `Secret ${key} has no bcrypt (up to cost 14), MD5 or SHA-1 hash in ${bad.place}; ${FIX}.`);
}

export function readPasswordFiles(model: Model, key: string, { data }: Resources['Secret']): void {
  const lines = rowsOfFile(decoded(data?.[ENTRY]));
  model.passwordFiles.put(nameOf('Htpasswd', key), usersOf(key, lines, `no user in its entry ${ENTRY}`));
  const entries = Object.entries(data ?? {}).map(([user, hash]) => ({
    place: 'an entry',
    user,
    hash: decoded(hash).trim(),
  }));
  model.passwordFiles.put(nameOf('Map', key), usersOf(key, entries, 'no entry'));
}

export function resolveBasicAuth(model: Model, from: Referrer, spec: BasicAuthSpec): BasicAuth | Refusal {
  const { secretRef, format = 'Htpasswd', realm = 'plimsoll' } = spec;
  const key = `${from.namespace}/${secretRef.name}`;
  model.lookUp('Secret', key, from);
  const secret = nameOf(format, key);
  const users =
    model.passwordFiles.get(secret) ??
    new Refusal(REASON, `Secret ${key} does not exist; create it, or correct the name.`);
  return users instanceof Refusal ? users.at('spec', 'basicAuth', 'secretRef') : { secret, realm };
}
