import { isDeepStrictEqual } from 'node:util';
import { Secret } from './secret.ts';
import type { BackendCluster, Listener, Route, RouteFilter, Snapshot } from './types.ts';

export interface Collections {
  listeners: Listener;
  routes: Route;
  routeFilters: RouteFilter;
  backendClusters: BackendCluster;
  secrets: Secret;
}

export const COLLECTIONS = ['listeners', 'routes', 'routeFilters', 'backendClusters', 'secrets'] as const;

/** New values by name; `null` removes. A delta is applied as a whole, between two requests. */
export type Delta = { [C in keyof Collections]?: Record<string, Collections[C] | null> };

export interface Update {
  readonly version: string;
  /** The delta is the entire state: whatever it does not name is gone. */
  readonly full: boolean;
  readonly delta: Delta;
}

type Entry = Collections[keyof Collections];

export function isEmptyDelta(delta: Delta): boolean {
  return COLLECTIONS.every((collection) => Object.keys(delta[collection] ?? {}).length === 0);
}

function sameEntry(held: Entry | undefined, next: Entry): boolean {
  return next instanceof Secret ? held instanceof Secret && next.equals(held) : isDeepStrictEqual(held, next);
}

function byName<T extends { name: string }>(entries: Map<string, T>): T[] {
  return [...entries.values()].toSorted((a, b) => (a.name < b.name ? -1 : 1));
}

/** The state that a sequence of updates adds up to. */
export class SnapshotState {
  version = '';
  readonly listeners = new Map<string, Listener>();
  readonly routes = new Map<string, Route>();
  readonly routeFilters = new Map<string, RouteFilter>();
  readonly backendClusters = new Map<string, BackendCluster>();
  readonly secrets = new Map<string, Secret>();

  /** Returns only what changed, so that a full state after a reconnect has no effect on the rest. */
  apply({ version, full, delta }: Update): Delta {
    this.version = version;
    const changed: Partial<Record<keyof Collections, Record<string, Entry | null>>> = {};
    for (const collection of COLLECTIONS) {
      const held: Map<string, Entry> = this[collection];
      const entries: Record<string, Entry | null> = delta[collection] ?? {};
      const remove = (name: string): void => {
        if (held.delete(name)) (changed[collection] ??= {})[name] = null;
      };
      if (full) for (const name of held.keys()) if (!Object.hasOwn(entries, name)) remove(name);
      for (const [name, entry] of Object.entries(entries)) {
        if (entry === null) remove(name);
        else if (!sameEntry(held.get(name), entry)) {
          held.set(name, entry);
          (changed[collection] ??= {})[name] = entry;
        }
      }
    }
    return changed as Delta;
  }

  toFullUpdate(): Update {
    const delta = Object.fromEntries(COLLECTIONS.map((name) => [name, Object.fromEntries<Entry>(this[name])]));
    return { version: this.version, full: true, delta };
  }

  toSnapshot(): Snapshot {
    return {
      version: this.version,
      listeners: byName(this.listeners),
      routes: byName(this.routes),
      ...(this.routeFilters.size > 0 && { routeFilters: byName(this.routeFilters) }),
      backendClusters: byName(this.backendClusters),
    };
  }
}

/** An update as plain data, with its secrets in the clear: only for the TLS stream and for worker threads. */
export interface PackedUpdate extends Omit<Update, 'delta'> {
  readonly delta: Omit<Delta, 'secrets'> & { secrets?: Record<string, string | null> };
}

function mapPresent<A, B>(entries: Record<string, A | null>, convert: (value: A) => B): Record<string, B | null> {
  return Object.fromEntries(
    Object.entries(entries).map(([name, value]) => [name, value === null ? null : convert(value)]),
  );
}

export function packUpdate({ version, full, delta: { secrets, ...rest } }: Update): PackedUpdate {
  return { version, full, delta: secrets ? { ...rest, secrets: mapPresent(secrets, (s) => s.reveal()) } : rest };
}

export function unpackUpdate({ version, full, delta: { secrets, ...rest } }: PackedUpdate): Update {
  return { version, full, delta: secrets ? { ...rest, secrets: mapPresent(secrets, (s) => new Secret(s)) } : rest };
}
