import { Secret } from './secret.ts';

/** The entry of the `secrets` collection that holds the credentials for the store of Gateway-wide rate limits. */
export const STORE_CREDENTIALS = 'rate-limit-store';

export interface StoreCredentials {
  readonly password?: string;
  /** PEM. Absent: the system's roots. */
  readonly ca?: string;
}

export function packStoreCredentials(url: string, credentials: StoreCredentials): Secret {
  return new Secret(JSON.stringify({ url, ...credentials }));
}

/** They are for the release's store only. A Gateway may have another, which must not be sent the password. */
export function storeCredentialsFor(url: string, packed: Secret | undefined): StoreCredentials {
  try {
    const credentials = JSON.parse(packed?.reveal() ?? '{}') as StoreCredentials & { url?: string };
    return credentials.url === url ? credentials : {};
  } catch {
    // The parser's own message would quote the text.
    throw new Error("the snapshot's credentials are not JSON");
  }
}

/** Without the line break that `echo` and editors add. */
export function passwordIn(text: string): string | undefined {
  return text.replace(/[\r\n]+$/, '') || undefined;
}
