import type { Resources } from '../../operator/translate/resources.ts';
import type { Kind } from '../../operator/translate/translation.ts';
import { titleOf, type Manifest } from '../manifests/manifest.ts';
import type { Named, Output } from './output.ts';
import type { Report } from './report.ts';

export interface Options {
  readonly gateway?: Named;
  readonly ingressClass?: string;
  readonly defaultSslCertificate?: Named;
  readonly defaultClusterIssuer?: string;
}

/** What every step of one migration reads and writes. */
export interface Context {
  readonly options: Options;
  readonly manifests: ReadonlyMap<string, Manifest>;
  readonly output: Output;
  readonly report: Report;
}

export function keyFor({ namespace, name }: Named): string {
  return `${namespace}/${name}`;
}

export function find<K extends Kind>({ manifests }: Context, kind: K, named: Named): Resources[K] | undefined {
  return manifests.get(titleOf({ kind, key: keyFor(named) }))?.object as Resources[K] | undefined;
}

export function groupBy<T>(items: Iterable<T>, keyOf: (item: T) => string): Map<string, T[]> {
  const groups = new Map<string, T[]>();
  for (const item of items) {
    const key = keyOf(item);
    if (!groups.get(key)?.push(item)) groups.set(key, [item]);
  }
  return groups;
}
