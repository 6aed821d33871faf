// The servers and locations that ingress-nginx makes of all Ingresses together.
import type { IIngressBackend } from 'kubernetes-models/networking.k8s.io/v1/IngressBackend';
import type { Path } from '../../crds/validate.ts';
import { isHostname } from './ingress.ts';
import { listOf, type Source } from './source.ts';

export interface Target {
  readonly source: Source;
  /** The field of the Ingress that it comes from. */
  readonly at: Path;
  readonly backend?: IIngressBackend;
}

export interface Location extends Target {
  readonly path: string;
  /** ingress-nginx takes `ImplementationSpecific` for `Prefix`. */
  readonly isExact: boolean;
  /** The `/` of a host that lists none. It has the annotations and default backend of the host's first Ingress. */
  readonly isImplied?: boolean;
  canary?: Target;
  isClosed?: boolean;
}

export interface Host {
  /** Empty for the rules without a host, which serve the names that no other rule has. */
  readonly name: string;
  readonly aliases: string[];
  /** By precedence. */
  readonly sources: Source[];
  /** By `slotOf`. */
  readonly locations: Map<string, Location>;
  isClosed?: boolean;
}

export const ROOT = slotOf({ path: '/', isExact: false });

/** `/a` and `/a/` are one prefix in an HTTPRoute, but two regular expressions. */
function slotOf({ path, isExact }: Pick<Location, 'path' | 'isExact'>): string {
  return `${isExact ? '=' : '^'}${path}`;
}

function locationsOf(source: Source): (readonly [host: string, Location])[] {
  const { rules = [], defaultBackend: backend } = source.ingress.spec;
  const root = { source, at: ['spec', 'defaultBackend'], backend, path: '/', isExact: false, isImplied: true };
  if (rules.length === 0) return backend ? [['', { ...root, isImplied: false }]] : [];
  return rules.flatMap(({ host = '', http }, rule) => [
    [host, { ...root, at: backend ? root.at : ['spec', 'rules', rule] }] as const,
    ...(http?.paths ?? []).map(({ path, pathType, backend: own }, index) => {
      const at = ['spec', 'rules', rule, 'http', 'paths', index];
      return [host, { source, at, backend: own, path: path || '/', isExact: pathType === 'Exact' }] as const;
    }),
  ]);
}

/** Reports a path that another already has. */
export function lose(loser: Location, winner: Location): void {
  const [ours, theirs] = [loser.source.ingress, winner.source.ingress];
  if (ours === theirs) {
    loser.source.mark(loser.at, 'differs', 'Another path of this Ingress matches the same requests, and gets them.');
  } else if (ours.created && theirs.created && ours.created > theirs.created) {
    const text = `${theirs.title} is older and has this host and path, so it gets the requests; remove one.`;
    loser.source.mark(loser.at, 'lost', text);
  } else {
    // The one that is served today may be the one with a guard.
    winner.isClosed = true;
    const text = `${theirs.title} has this host and path too, and the files do not say which is served; remove one.`;
    loser.source.mark(loser.at, 'closes', text);
  }
}

function place(host: Host, location: Location): void {
  const slot = slotOf(location);
  const held = host.locations.get(slot);
  if (location.isImplied) {
    // Only the rules without a host have a root before any Ingress gives them one.
    if (!held || (host.name === '' && !held.backend)) host.locations.set(slot, location);
    else if (location.backend && held.isImplied && held.source !== location.source) {
      const text = `On ${host.name || 'other hosts'}, ${held.source.ingress.title} comes first, so this is not used.`;
      location.source.mark(location.at, 'differs', text);
    }
  } else if (held && !held.isImplied) lose(location, held);
  else host.locations.set(slot, location);
}

function attachCanary(hosts: ReadonlyMap<string, Host>, source: Source): void {
  for (const [name, location] of locationsOf(source)) {
    if (location.isImplied) continue;
    const main = hosts.get(name)?.locations.get(slotOf(location));
    if (!main?.backend) {
      const text = 'No other Ingress in these files has this host, path and path type; add the main Ingress.';
      source.mark(location.at, 'lost', text);
    } else if (main.canary) {
      const text = `${main.canary.source.ingress.title} is already the canary of this path; add a backendRef for this.`;
      source.mark(location.at, 'lost', text);
    } else main.canary = location;
  }
}

function addAliases(hosts: ReadonlyMap<string, Host>): void {
  const taken = new Set(hosts.keys());
  for (const host of hosts.values()) {
    const source = host.sources.find((candidate) => candidate.peek('server-alias'));
    for (const alias of listOf(source?.text('server-alias')?.toLowerCase().replace(/\s+/g, ','))) {
      if (!host.name || !isHostname(alias))
        source!.mark('server-alias', 'lost', 'Only hostnames can be aliases, and only of a host; list them as hosts.');
      else if (!taken.has(alias)) host.aliases.push(alias);
      taken.add(alias);
    }
  }
}

/** `sources` are in order of precedence. The result is sorted by name. */
export function hostsOf(sources: readonly Source[]): Map<string, Host> {
  const hosts = new Map<string, Host>();
  for (const source of sources.filter(({ isCanary }) => !isCanary)) {
    const locations = locationsOf(source);
    if (locations.length === 0) source.mark(['spec'], 'lost', 'It has neither rules nor a default backend; add one.');
    for (const [name, location] of locations) {
      const host: Host = hosts.get(name) ?? { name, aliases: [], sources: [], locations: new Map() };
      hosts.set(name, host);
      if (host.sources.at(-1) !== source) host.sources.push(source);
      place(host, location);
    }
  }
  for (const source of sources.filter(({ isCanary }) => isCanary)) attachCanary(hosts, source);
  const sorted = new Map([...hosts].toSorted(([a], [b]) => (a < b ? -1 : 1)));
  addAliases(sorted);
  return sorted;
}
