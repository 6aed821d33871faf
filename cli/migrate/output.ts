import { createHash } from 'node:crypto';
import { isOwnKind, validateSpec } from '../../crds/kinds.ts';
import { describeProblems } from '../../crds/validate.ts';
import { GATEWAY_GROUP, OWN_GROUP } from '../../operator/translate/resources.ts';
import type { Kind, KubeObject } from '../../operator/translate/translation.ts';
import { API_VERSIONS } from '../manifests/fields.generated.ts';
import { titleOf, type Manifest } from '../manifests/manifest.ts';
import { readObject } from '../manifests/objects.ts';

export const MIGRATED_FROM = 'plimsoll.dev/migrated-from';

/** In the order of printing, so that what a route names is applied before the route. */
const PRINTED = [
  'GatewayParameters',
  'ReferenceGrant',
  'Certificate',
  'Service',
  'Gateway',
  'ListenerSet',
  'RouteFilter',
  'BackendLBPolicy',
  'BackendTLSPolicy',
  'HTTPRoute',
  'GRPCRoute',
  'TLSRoute',
] as const;
type PrintedKind = (typeof PRINTED)[number];

export interface Named {
  readonly namespace: string;
  readonly name: string;
}

export interface Printed {
  readonly apiVersion: string;
  readonly kind: PrintedKind;
  readonly metadata: Named & { readonly annotations: Readonly<Record<string, string>> };
  readonly spec: object;
}

/** Gateway API's bound on a route's rules and hostnames, a grant's targets, and a header modifier's lists. */
export const MAX_ITEMS = 16;
const MAX_NAME_LENGTH = 253;

export function chunks<T>(items: readonly T[], size: number): T[][] {
  return Array.from({ length: Math.ceil(items.length / size) }, (_, at) => items.slice(at * size, (at + 1) * size));
}

export function digest(text: string): string {
  return createHash('sha256').update(text).digest('hex').slice(0, 8);
}

export function shortened(name: string): string {
  if (name.length <= MAX_NAME_LENGTH) return name;
  return `${name.slice(0, MAX_NAME_LENGTH - 9).replace(/[-.]+$/, '')}-${digest(name)}`;
}

export function isMigrated({ object }: Manifest): boolean {
  return (object.metadata as KubeObject['metadata']).annotations?.[MIGRATED_FROM] !== undefined;
}

/** Why `check` would refuse an object with this spec. */
export function problemsWith(kind: Kind, spec: object): string | undefined {
  const { stored, problems } = readObject({ apiVersion: API_VERSIONS[kind][0], kind, metadata: { name: 'x' }, spec });
  const errors = stored && isOwnKind(kind) ? validateSpec(kind, spec as never).errors : problems;
  return errors.length > 0 ? describeProblems(errors) : undefined;
}

/** The objects to print. None takes the name of another, or of an object in the files that `migrate` did not print. */
export class Output {
  readonly #existing: ReadonlyMap<string, Manifest>;
  readonly #objects = new Map<string, Printed>();
  /** The names that may be used, by the namespaces and kinds of both sides. */
  readonly #grants = new Map<string, { from: object; kind: string; at: Named; names: Set<string> }>();

  constructor(existing: ReadonlyMap<string, Manifest>) {
    this.#existing = existing;
  }

  /** Returns its name. Adding the same object again changes nothing. */
  add(kind: PrintedKind, wish: Named, spec: object, from: string, annotations = {}): string {
    const { namespace } = wish;
    for (let name = shortened(wish.name); ; name = shortened(`${name}-${digest(from + JSON.stringify(spec))}`)) {
      const title = titleOf({ kind, key: `${namespace}/${name}` });
      const [printed, existing] = [this.#objects.get(title), this.#existing.get(title)];
      const isSame = printed?.metadata.annotations[MIGRATED_FROM] === from;
      if (isSame && JSON.stringify(printed.spec) === JSON.stringify(spec)) return name;
      if (printed || (existing && !isMigrated(existing))) continue;
      const apiVersion = kind === 'Certificate' ? 'cert-manager.io/v1' : API_VERSIONS[kind][0];
      const metadata = { name, namespace, annotations: { [MIGRATED_FROM]: from, ...annotations } };
      this.#objects.set(title, { apiVersion, kind, metadata, spec });
      return name;
    }
  }

  /** Returns the reference, and grants it if it crosses namespaces. */
  refer(fromKind: PrintedKind, namespace: string, kind: string, to: Named): { name: string; namespace?: string } {
    if (namespace === to.namespace) return { name: to.name };
    const from = { group: fromKind === 'RouteFilter' ? OWN_GROUP : GATEWAY_GROUP, kind: fromKind, namespace };
    const at = { namespace: to.namespace, name: `${namespace}-${fromKind}s-to-${kind}s`.toLowerCase() };
    const key = `${at.namespace}/${at.name}`;
    if (!this.#grants.has(key)) this.#grants.set(key, { from, kind, at, names: new Set() });
    this.#grants.get(key)!.names.add(to.name);
    return { name: to.name, namespace: to.namespace };
  }

  finish(): Printed[] {
    for (const { from, kind, at, names } of this.#grants.values()) {
      for (const some of chunks([...names].toSorted(), MAX_ITEMS)) {
        // Named for its targets, so that migrating other Ingresses later does not replace it.
        const wish = { ...at, name: `${at.name}-${digest(some.join())}` };
        const to = some.map((name) => ({ group: '', kind, name }));
        this.add('ReferenceGrant', wish, { from: [from], to }, 'ingress-nginx');
      }
    }
    const rank = ({ kind }: Printed): number => PRINTED.indexOf(kind);
    return [...this.#objects]
      .toSorted(([a, first], [b, second]) => rank(first) - rank(second) || (a < b ? -1 : 1))
      .map(([, object]) => object);
  }
}
