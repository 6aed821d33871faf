import { fieldPath, type Path, type Problem } from '../../crds/validate.ts';
import type { Resources } from '../../operator/translate/resources.ts';
import { ROUTE_KINDS, type Kind, type ObjectKey } from '../../operator/translate/translation.ts';
import type { Finding } from '../finding.ts';

/** An object as an API server would store it, and where it was written. */
export type Manifest<K extends Kind = Kind> = {
  [P in K]: {
    readonly kind: P;
    readonly key: ObjectKey;
    /** Its `titleOf`. `run` looks every object up after each edit, and a string that is kept is hashed only once. */
    readonly title: string;
    readonly object: Resources[P];
    /** `file:line` of a field, or of its nearest parent if the field is absent. */
    readonly locate: (path: Path) => string;
  };
}[K];

export interface WrittenIngress {
  readonly written: Record<string, unknown>;
  readonly locate: Manifest['locate'];
}

/** `Kind namespace/name`: unique, and how messages name an object. */
export function titleOf({ kind, key }: { readonly kind: string; readonly key: ObjectKey }): string {
  return `${kind} ${key}`;
}

export function isRoute(manifest: Manifest): manifest is Manifest<(typeof ROUTE_KINDS)[number]> {
  return ROUTE_KINDS.some((kind) => kind === manifest.kind);
}

export function findingAt(
  { locate }: Pick<Manifest, 'locate'>,
  severity: Finding['severity'],
  { path, message }: Problem,
): Finding {
  return { severity, place: locate(path), message: path.length > 0 ? `${fieldPath(path)}: ${message}` : message };
}
