// Several replicas' reports as one. Counts add up, and what only some replicas see is said with their names.
import { latestFailures } from '../../telemetry/recent/failures.ts';
import { HISTORY_MS } from '../../telemetry/recent/limits.ts';
import { sumTraffic } from '../../telemetry/recent/traffic.ts';
import { groupBy, sumOf } from './groups.ts';
import {
  REPORT_FORMAT,
  type BreakerReport,
  type EndpointReport,
  type PortReport,
  type Report,
  type ServiceReport,
  type SplitReport,
} from './report-types.ts';

const MAX_NAMED_REPLICAS = 3;

/** One replica's view of something. */
interface Part<T> {
  readonly of: Report;
  readonly item: T;
}

/** The views of each child, in the order in which they first occur. */
function childrenOf<T, Child>(
  parts: readonly Part<T>[],
  children: (item: T) => readonly Child[],
  keyOf: (child: Child) => string,
): Part<Child>[][] {
  const all = parts.flatMap(({ of, item }) => children(item).map((child) => ({ of, item: child })));
  return [...groupBy(all, ({ item }) => keyOf(item)).values()];
}

const nameOf = ({ name }: { readonly name: string }): string => name;
const isPresent = ({ of }: Part<unknown>): boolean => !of.gone;
const itemsOf = <T>(parts: readonly Part<T>[]): T[] => parts.map(({ item }) => item);

function union<T>(parts: readonly Part<T>[], texts: (item: T) => readonly string[] | undefined): string[] | undefined {
  if (parts.every(({ item }) => !texts(item)?.length)) return undefined;
  return childrenOf(parts, (item) => texts(item) ?? [], String).map((seen) => {
    const text = seen[0]!.item;
    if (seen.length === parts.length) return text;
    const names = seen.slice(0, MAX_NAMED_REPLICAS).map(({ of }) => of.replica);
    return `${text} on ${seen.length} of ${parts.length}: ${names.join(', ')}${seen.length > names.length ? ', …' : ''}`;
  });
}

/** The highest, since the worst replica is the one to look at. */
function highest<T>(items: readonly T[], value: (item: T) => number | undefined): number | undefined {
  const values = items.flatMap((item) => value(item) ?? []);
  return values.length > 0 ? Math.max(...values) : undefined;
}

function sumEndpoint(all: readonly Part<EndpointReport>[]): EndpointReport {
  const parts = all.filter((part) => isPresent(part) && !part.item.removed);
  const items = itemsOf(parts);
  const traffic = sumTraffic(all.map(({ item }) => item.traffic));
  const { name, address, zone, ringShare } = items[0] ?? all[0]!.item;
  if (items.length === 0) return { name, address, removed: true, traffic };
  return {
    name,
    address,
    zone,
    draining: items.some(({ draining }) => draining),
    faults: union(parts, ({ faults }) => faults),
    passedCheck: items.some(({ passedCheck }) => passedCheck),
    lastAttemptFailed: items.some(({ lastAttemptFailed }) => lastAttemptFailed),
    latest: [sumOf(items, ({ latest }) => latest?.[0]), sumOf(items, ({ latest }) => latest?.[1])],
    inFlight: sumOf(items, ({ inFlight }) => inFlight),
    waiting: sumOf(items, ({ waiting }) => waiting),
    ringShare: ringShare === undefined ? undefined : sumOf(items, (item) => item.ringShare) / items.length,
    slowness: highest(items, ({ slowness }) => slowness),
    traffic,
  };
}

function sumPort(all: readonly Part<PortReport>[]): PortReport {
  const parts = all.filter(isPresent);
  const first = parts[0]!.item;
  return {
    ...first,
    zone: first.zone && { requests: sumOf(all, ({ item }) => item.zone?.requests) },
    externalNames: union(parts, ({ externalNames }) => externalNames),
    endpoints: childrenOf(
      all,
      ({ endpoints }) => endpoints,
      ({ name, address }) => `${name} ${address}`,
    ).map(sumEndpoint),
  };
}

function sumBreaker(items: readonly BreakerReport[]): BreakerReport {
  const adaptives = items.flatMap(({ adaptive }) => adaptive ?? []);
  // A replica that needs no adaptive limit has no part in the sum of those in force.
  const limited = adaptives.filter(({ limit }) => limit !== null);
  const queues = items.flatMap(({ queue }) => queue ?? []);
  return {
    inFlight: sumOf(items, ({ inFlight }) => inFlight),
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

function sumService(all: readonly Part<ServiceReport>[]): ServiceReport {
  const parts = all.filter(isPresent);
  const items = itemsOf(parts);
  return {
    ...items[0]!,
    features: union(parts, ({ features }) => features) ?? [],
    warnings: union(parts, ({ warnings }) => warnings),
    breaker: sumBreaker(items.map(({ breaker }) => breaker)),
    waiting: sumOf(items, ({ waiting }) => waiting),
    traffic: sumTraffic(all.map(({ item }) => item.traffic)),
    ports: childrenOf(all, ({ ports }) => ports, nameOf)
      .filter((port) => port.some(isPresent))
      .map(sumPort),
  };
}

function sumSplit(all: readonly Part<SplitReport>[]): SplitReport | [] {
  const first = all.find(isPresent)?.item;
  if (!first) return [];
  const byCluster = groupBy(
    all.flatMap(({ item }) => item.backends),
    ({ cluster }) => cluster,
  );
  const backends = first.backends.map((backend) => ({
    ...backend,
    requests: sumOf(byCluster.get(backend.cluster)!, ({ requests }) => requests),
  }));
  return { ...first, backends };
}

/** The reports must be of one window. */
export function sumReports(reports: readonly Report[]): Report {
  const all = reports.map((report) => ({ of: report, item: report }));
  const parts = all.filter(isPresent);
  const present = itemsOf(parts);
  const services = childrenOf(all, (report) => report.services, nameOf);
  const listed = new Map(
    services.filter((one) => one.some(isPresent)).map((one) => [one[0]!.item.name, sumService(one)]),
  );
  const unlisted = services.flatMap((one) => (one.some(isPresent) ? [] : itemsOf(one)));
  const elsewhere = [];
  for (const [name, same] of groupBy([...reports.flatMap((report) => report.elsewhere), ...unlisted], nameOf)) {
    // One replica may have removed a Service that another still has.
    const service = listed.get(name);
    const traffic = sumTraffic([service?.traffic, ...same.map((one) => one.traffic)]);
    if (service) listed.set(name, { ...service, traffic });
    else elsewhere.push({ name, traffic });
  }
  const at = highest(present, (report) => report.at) ?? Date.now();
  const windowMs = reports[0]?.windowMs ?? HISTORY_MS;
  const failures = reports.flatMap(({ replica, failures: own }) => own.map((failure) => ({ ...failure, replica })));
  return {
    format: REPORT_FORMAT,
    replica: '',
    version: present.find(({ version }) => version)?.version ?? '',
    shuttingDown: present.length > 0 && present.every(({ shuttingDown }) => shuttingDown),
    uncounted: present.length > 0 && present.every(({ uncounted }) => uncounted),
    at,
    windowMs,
    since: Math.max(at - windowMs, Math.min(at, ...reports.map(({ since }) => since))),
    problems: union(parts, ({ problems }) => problems) ?? [],
    traffic: sumTraffic(reports.map(({ traffic }) => traffic)),
    waiting: sumOf(present, ({ waiting }) => waiting),
    services: [...listed.values()],
    elsewhere,
    splits: childrenOf(
      all,
      ({ splits }) => splits,
      ({ route, rule }) => `${route} ${rule}`,
    ).flatMap(sumSplit),
    failures: latestFailures(failures.filter((failure) => failure.at > at - windowMs)),
  };
}
