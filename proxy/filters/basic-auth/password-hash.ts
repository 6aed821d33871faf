// The libraries are loaded at first use, so that a proxy without basic auth pays nothing for them.
import { createHash, timingSafeEqual } from 'node:crypto';
import { createRequire } from 'node:module';
import type * as Bcrypt from 'bcrypt';

const require = createRequire(import.meta.url);

function rehash(password: Buffer, hash: string): string | Promise<string> {
  if (hash.startsWith('{SHA}')) return `{SHA}${createHash('sha1').update(password).digest('base64')}`;
  if (hash.startsWith('$2')) return (require('bcrypt') as typeof Bcrypt).hash(password, hash);
  return (require('apache-md5') as (password: string, salt: string) => string)(password.toString('latin1'), hash);
}

/** `hash` is of a kind that `htpasswd` writes. It rejects if the library cannot be loaded. */
export async function matchesHash(password: Buffer, hash: string): Promise<boolean> {
  // `htpasswd` writes 2y, which is another name for 2b.
  const known = hash.replace(/^\$2y\$/, '$$2b$$');
  const [expected, actual] = [Buffer.from(known), Buffer.from(await rehash(password, known))];
  return expected.length === actual.length && timingSafeEqual(expected, actual);
}
