import { createHash } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Secret } from '../../../snapshot/secret.ts';
import { MAX_PENDING_PASSWORDS, WRONG_PASSWORD_PAUSE_MS } from './limits.ts';
import { matchesHash } from './password-hash.ts';

/** Runs one task at a time. */
class Turns {
  #last: Promise<unknown> = Promise.resolve();

  take<T>(task: () => Promise<T>): Promise<T> {
    const result = this.#last.then(task);
    this.#last = result.catch(() => {});
    return result;
  }
}

/** bcrypt shares Node's few threads with DNS and JWTs, so a worker checks one password at a time. */
const workerTurns = new Turns();

export interface Credentials {
  readonly user: string;
  readonly password: Buffer;
}

function digestOf({ user, password }: Credentials): string {
  return createHash('sha256').update(`${user}:`).update(password).digest('base64');
}

/** One version of a Secret's users, and the passwords that have been found right. */
export class Users {
  readonly secret: Secret;
  readonly #hashes: ReadonlyMap<string, string>;
  /** By user, so it cannot outgrow the Secret. */
  readonly #verified = new Map<string, string>();
  readonly #pending = new Map<string, Promise<boolean>>();
  /** Only one of its checks waits for the worker's turn, so guesses here do not hold up other filters. */
  readonly #turns = new Turns();

  constructor(secret: Secret) {
    this.secret = secret;
    // Of two lines for one user, the first counts, as in Apache and nginx.
    this.#hashes = new Map((JSON.parse(secret.reveal()) as [string, string][]).toReversed());
  }

  /** `true`: the same password was right before. `undefined`: too many are waiting. */
  check(credentials: Credentials): true | Promise<boolean> | undefined {
    const digest = digestOf(credentials);
    if (this.#verified.get(credentials.user) === digest) return true;
    const shared = this.#pending.get(digest);
    if (shared || this.#pending.size >= MAX_PENDING_PASSWORDS) return shared;
    const result = this.#turns
      .take(() => workerTurns.take(() => this.#verify(credentials, digest)))
      .finally(() => this.#pending.delete(digest));
    this.#pending.set(digest, result);
    return result;
  }

  async #verify({ user, password }: Credentials, digest: string): Promise<boolean> {
    const own = this.#hashes.get(user);
    // An unknown user is checked against another's hash, so that the time does not tell who exists.
    const [other = ''] = this.#hashes.values();
    const isRight = (await matchesHash(password, own ?? other)) && own !== undefined;
    if (isRight) this.#verified.set(user, digest);
    else await sleep(WRONG_PASSWORD_PAUSE_MS);
    return isRight;
  }
}
