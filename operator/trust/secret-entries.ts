import type { KubeObject } from '../translate/translation.ts';

export interface SecretObject extends KubeObject {
  readonly data?: Readonly<Record<string, string>>;
}

export const SECRET_LABELS = { 'app.kubernetes.io/name': 'plimsoll', 'app.kubernetes.io/managed-by': 'plimsoll' };

export function entryOf(secret: SecretObject, name: string): string {
  return Buffer.from(secret.data?.[name] ?? '', 'base64').toString();
}

/** A Secret's `data`, without the entries that are empty. */
export function secretData(entries: Readonly<Record<string, string | undefined>>): Record<string, string> {
  return Object.fromEntries(
    Object.entries(entries).flatMap(([name, text]) => (text ? [[name, Buffer.from(text).toString('base64')]] : [])),
  );
}
