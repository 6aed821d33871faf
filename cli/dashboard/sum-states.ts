// Several replicas' states as one. Limits add up, and what only some replicas see is said with their names.
import { groupBy, sumOf } from '../../proxy/admin/page/groups.ts';
import type {
  BreakerState,
  EndpointState,
  PortState,
  ProxyState,
  ServiceState,
} from '../../proxy/admin/page/reading-types.ts';

const MAX_NAMED_REPLICAS = 3;

/** One replica's view of something. */
interface Part<T> {
  readonly replica: string;
  readonly item: T;
}

/** The views of each child, in the order in which they first occur. */
function childrenOf<T, Child>(
  parts: readonly Part<T>[],
  children: (item: T) => readonly Child[],
  keyOf: (child: Child) => string,
): Part<Child>[][] {
  const all = parts.flatMap(({ replica, item }) => children(item).map((child) => ({ replica, item: child })));
  return [...groupBy(all, ({ item }) => keyOf(item)).values()];
}

const nameOf = ({ name }: { readonly name: string }): string => name;
const itemsOf = <T>(parts: readonly Part<T>[]): T[] => parts.map(({ item }) => item);

function union<T>(parts: readonly Part<T>[], texts: (item: T) => readonly string[] | undefined): string[] | undefined {
  if (parts.every(({ item }) => !texts(item)?.length)) return undefined;
  return childrenOf(parts, (item) => texts(item) ?? [], String).map((seen) => {
    const text = seen[0]!.item;
    if (seen.length === parts.length) return text;
    const names = seen.slice(0, MAX_NAMED_REPLICAS).map(({ replica }) => replica);
    return `${text} on ${seen.length} of ${parts.length}: ${names.join(', ')}${seen.length > names.length ? ', …' : ''}`;
  });
}

/** The highest, since the worst replica is the one to look at. */
function highest<T>(items: readonly T[], value: (item: T) => number | undefined): number | undefined {
  const values = items.flatMap((item) => value(item) ?? []);
  return values.length > 0 ? Math.max(...values) : undefined;
}

function sumEndpoint(parts: readonly Part<EndpointState>[]): EndpointState {
  const items = itemsOf(parts);
  const { name, address, port, zone } = items[0]!;
  const shares = items.flatMap(({ ringShare }) => ringShare ?? []);
  return {
    name,
    address,
    port,
    zone,
    draining: items.some(({ draining }) => draining),
    faults: union(parts, ({ faults }) => faults),
    passedCheck: items.some(({ passedCheck }) => passedCheck),
    lastAttemptFailed: items.some(({ lastAttemptFailed }) => lastAttemptFailed),
    ringShare: shares.length > 0 ? sumOf(shares, Number) / shares.length : undefined,
    slowness: highest(items, ({ slowness }) => slowness),
  };
}

function sumPort(parts: readonly Part<PortState>[]): PortState {
  const first = parts[0]!.item;
  const zone = first.zone && {};
  // Replicas that sent the same text share its objects.
  if (parts.every(({ item }) => item === first)) return { ...first, zone };
  return {
    ...first,
    zone,
    externalNames: union(parts, ({ externalNames }) => externalNames),
    endpoints: childrenOf(
      parts,
      ({ endpoints }) => endpoints,
      ({ name, address, port }) => `${name} ${address} ${port}`,
    ).map(sumEndpoint),
  };
}

function sumBreaker(items: readonly BreakerState[]): BreakerState {
  const adaptives = items.flatMap(({ adaptive }) => adaptive ?? []);
  // A replica that needs no adaptive limit has no part in the sum of those in force.
  const limited = adaptives.filter(({ limit }) => limit !== null);
  const queues = items.flatMap(({ queue }) => queue ?? []);
  return {
    limit: items.every(({ limit }) => limit !== undefined) ? sumOf(items, ({ limit }) => limit) : undefined,
    gatewayLimit: items[0]!.gatewayLimit,
    adaptive: adaptives[0] && {
      limit: limited.length > 0 ? sumOf(limited, ({ limit }) => limit!) : null,
      pending: sumOf(limited.length > 0 ? limited : adaptives, ({ pending }) => pending),
      latencyMs: highest(adaptives, ({ latencyMs }) => latencyMs),
      baselineMs: highest(adaptives, ({ baselineMs }) => baselineMs),
    },
    queue: queues[0] && {
      length: sumOf(queues, ({ length }) => length),
      maxLength: sumOf(queues, ({ maxLength }) => maxLength),
    },
  };
}

function sumService(parts: readonly Part<ServiceState>[]): ServiceState {
  const items = itemsOf(parts);
  return {
    ...items[0]!,
    features: union(parts, ({ features }) => features) ?? [],
    warnings: union(parts, ({ warnings }) => warnings),
    breaker: sumBreaker(items.map(({ breaker }) => breaker)),
    ports: childrenOf(parts, ({ ports }) => ports, nameOf).map(sumPort),
  };
}

const areSame = <T>(a: readonly Part<T>[], b: readonly Part<T>[]): boolean =>
  a.length === b.length && a.every(({ replica, item }, at) => replica === b[at]!.replica && item === b[at]!.item);

/** Sums a Service again only when a replica has sent it again. */
export class StateSums {
  #services = new Map<string, { readonly parts: readonly Part<ServiceState>[]; readonly sum: ServiceState }>();

  sum(states: readonly ProxyState[]): ProxyState {
    const parts = states.map((state) => ({ replica: state.replica, item: state }));
    this.#services = new Map(
      childrenOf(parts, ({ services }) => services, nameOf).map((service) => {
        const { name } = service[0]!.item;
        const last = this.#services.get(name);
        return [name, last && areSame(last.parts, service) ? last : { parts: service, sum: sumService(service) }];
      }),
    );
    return {
      replica: '',
      version: states.find(({ version }) => version)?.version ?? '',
      digest: '',
      shuttingDown: states.length > 0 && states.every(({ shuttingDown }) => shuttingDown),
      uncounted: states.length > 0 && states.every(({ uncounted }) => uncounted),
      problems: union(parts, ({ problems }) => problems) ?? [],
      services: [...this.#services.values()].map(({ sum }) => sum),
      splits: childrenOf(
        parts,
        ({ splits }) => splits,
        ({ route, rule }) => `${route} ${rule}`,
      ).map((split) => split[0]!.item),
    };
  }
}
