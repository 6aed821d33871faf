import type { Secret } from '../../snapshot/secret.ts';
import { packStoreCredentials, passwordIn } from '../../snapshot/store-credentials.ts';
import { RESOURCES } from '../kube/resources.ts';
import { Watch } from '../kube/watch.ts';
import { entryOf, type SecretObject, type SecretOwnerOptions } from './secret-entries.ts';

/** Follows the Secret with the credentials for the store of Gateway-wide rate limits, and keeps the last good ones. */
export class StoreSecret {
  readonly #options: SecretOwnerOptions;
  readonly #listeners: (() => void)[] = [];
  #watch: Watch<SecretObject> | undefined;
  #credentials: Secret | undefined;

  constructor(options: SecretOwnerOptions) {
    this.#options = options;
  }

  /** Resolves once the Secret has been looked for. Without it the proxies still serve, so that is only logged. */
  start(): Promise<void> {
    const { client, settings, log } = this.#options;
    const name = settings.dataplane.rateLimit?.existingSecret;
    const url = settings.dataplane.config.rate_limit?.url;
    if (!name || !url) return Promise.resolve();
    return new Promise((resolve) => {
      const read = (): void => {
        this.#read(`${settings.namespace}/${name}`, url);
        resolve();
      };
      this.#watch = new Watch<SecretObject>(client.connection, {
        resource: RESOURCES.Secret,
        namespace: settings.namespace,
        fieldSelector: `metadata.name=${name}`,
        log,
        onChange: read,
        onListed: read,
      });
    });
  }

  get credentials(): Secret | undefined {
    return this.#credentials;
  }

  onChange(listener: () => void): void {
    this.#listeners.push(listener);
  }

  stop(): void {
    this.#watch?.stop();
  }

  #read(key: string, url: string): void {
    const { log } = this.#options;
    const secret = this.#watch?.objects.get(key);
    const password = secret && passwordIn(entryOf(secret, 'password'));
    const ca = (secret && entryOf(secret, 'ca.crt')) || undefined;
    if (!password && !ca) {
      const problem = secret ? 'has neither the entry "password" nor "ca.crt"' : 'does not exist';
      return log.error(`Secret ${key}, which dataplane.rateLimit.existingSecret names, ${problem}`);
    }
    const credentials = packStoreCredentials(url, { password, ca });
    if (credentials.equals(this.#credentials)) return;
    this.#credentials = credentials;
    log.info({ secret: key }, "loaded the rate limit store's credentials");
    for (const listener of this.#listeners) listener();
  }
}
