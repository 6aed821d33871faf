import { randomBytes } from 'node:crypto';
import { unwatchFile, watchFile } from 'node:fs';
import type { Logger } from '../../platform/log.ts';
import { isShortage } from '../../platform/shortage.ts';
import { plainMessage, readSettingsFile } from '../../platform/text-file.ts';
import { Secret } from '../../snapshot/secret.ts';
import { parseSessionKeys } from '../../snapshot/session-keys.ts';

const POLL_MS = 500;
const NO_KEY_WARNING =
  'session persistence using auto-generated key; configure sharedSecret or sharedSecretFile for multi-replica deployments';

export function readKeyFile(path: string): Secret {
  let text: string;
  try {
    text = readSettingsFile(path).toString();
  } catch (error) {
    throw new Error(`cannot read the session key file ${path}: ${plainMessage(error)}`, { cause: error });
  }
  parseSessionKeys(text, path);
  return new Secret(text);
}

/** Decides which session keys a replica uses: its file's, else the operator's, else a temporary one. */
export class SessionKeySource {
  readonly #path: string | undefined;
  readonly #log: Logger;
  #keys: Secret | undefined;

  /** Throws if the file is unusable. */
  constructor(path: string | undefined, log: Logger) {
    this.#path = path;
    this.#log = log;
    this.#keys = path === undefined ? undefined : readKeyFile(path);
  }

  /** Polls, since a mounted Secret changes by a swap of symlinks that a watch on the file would miss. */
  follow(onChange: () => void): () => void {
    const path = this.#path;
    if (path === undefined) return () => {};
    let retry: NodeJS.Timeout | undefined;
    const reload = (isRetry: boolean): void => {
      clearTimeout(retry);
      try {
        this.#keys = readKeyFile(path);
        onChange();
      } catch (error) {
        const { message, cause } = error as Error;
        // The file may never change again, and a replica that missed a rotation would lose sessions.
        const isPassing = isShortage(cause);
        if (isPassing) retry = setTimeout(reload, POLL_MS, true).unref();
        if (!isPassing || !isRetry) this.#log.error(`${message}; the previous key stays in use`);
      }
    };
    const onEdit = (): void => reload(false);
    watchFile(path, { interval: POLL_MS, persistent: false }, onEdit);
    return () => {
      unwatchFile(path, onEdit);
      clearTimeout(retry);
    };
  }

  current(fromOperator: Secret | undefined): Secret {
    if (this.#path === undefined && fromOperator) this.#keys = fromOperator;
    if (!this.#keys) {
      this.#log.warn(NO_KEY_WARNING);
      this.#keys = new Secret(randomBytes(32).toString('hex'));
    }
    return this.#keys;
  }
}
