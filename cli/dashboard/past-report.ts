import { sumOf } from '../../proxy/admin/page/groups.ts';
import type { Report, ServiceReport } from '../../proxy/admin/page/report-types.ts';
import { serviceColumnMs, startOf } from '../../proxy/telemetry/recent/history.ts';
import { STEP_MS } from '../../proxy/telemetry/recent/limits.ts';
import type { Timeline, Traffic } from '../../proxy/telemetry/recent/types.ts';

/** The parts of some traffic that are still in the window, from 0 to 1. */
interface Remainder {
  readonly requests: number;
  readonly errors: number;
}

type Column = readonly [atMs: number, counts: Timeline[number]];

function columnsOf({ timeline = {} }: Traffic): Column[] {
  return Object.entries(timeline).map(([second, counts]) => [Number(second) * 1000, counts]);
}

function timelineOf(columns: readonly Column[]): Timeline {
  return Object.fromEntries(columns.map(([at, counts]) => [at / 1000, counts]));
}

const countsIn = (columns: readonly Column[], index: 0 | 1): number => sumOf(columns, ([, counts]) => counts[index]);

/** `columns` is what is left of its timeline. */
function remainderOf({ requests, errors = [] }: Traffic, columns: readonly Column[], since: number): Remainder {
  const recentErrors = sumOf(errors, ({ count, lastAt }) => (lastAt >= since ? count : 0));
  return {
    requests: countsIn(columns, 0) / (requests || 1),
    errors: recentErrors > 0 ? Math.min(1, countsIn(columns, 1) / recentErrors) : 1,
  };
}

function scaled({ requests, errors = [], latency = {} }: Traffic, remainder: Remainder, since: number): Traffic {
  const part = (count: number): number => Math.round(count * remainder.requests);
  return {
    requests: part(requests),
    errors: errors
      .filter(({ lastAt }) => lastAt >= since)
      .map((each) => ({ ...each, count: Math.max(1, Math.round(each.count * remainder.errors)) })),
    latency: Object.fromEntries(Object.entries(latency).map(([bound, count]) => [bound, part(count)])),
  };
}

/** A Service's columns are wider than the Gateway's. The one that `since` falls in keeps the part that the Gateway's do. */
function serviceColumnCutter(report: Report, since: number, windowMs: number): (traffic: Traffic) => Column[] {
  const columnMs = serviceColumnMs(report.windowMs);
  const first = startOf(since, columnMs);
  const within = columnsOf(report.traffic).filter(([at]) => at >= first && at < first + columnMs);
  const kept = within.filter(([at]) => at >= since);
  const [requestsKept, errorsKept] = ([0, 1] as const).map(
    (index) => countsIn(kept, index) / (countsIn(within, index) || 1),
  );
  return (traffic) =>
    columnsOf(traffic)
      .filter(([at]) => at >= first)
      .map(([at, [requests, errors]]) => [
        startOf(Math.max(at, since), serviceColumnMs(windowMs)),
        at === first ? [Math.round(requests * requestsKept!), Math.round(errors * errorsKept!)] : [requests, errors],
      ]);
}

const isAny = ({ requests, errors }: Traffic): boolean => requests > 0 || Boolean(errors?.length);

/**
 * What still counts of a report that is `ageMs` old. Timelines give the requests and errors that are left of the
 * Gateway and of each Service. Pods, causes and latencies have none, and shrink in proportion.
 */
export function pastReport(report: Report, ageMs: number, windowMs: number): Report {
  const since = startOf(Math.round(report.at + ageMs), STEP_MS) + STEP_MS - windowMs;
  if (since <= report.since && windowMs === report.windowMs) return { ...report, gone: true };
  const cut = serviceColumnCutter(report, since, windowMs);
  const trim = (traffic: Traffic, columns = cut(traffic)): [Traffic, Remainder] => {
    const remainder = remainderOf(traffic, columns, since);
    return [{ ...scaled(traffic, remainder, since), timeline: timelineOf(columns) }, remainder];
  };
  const trimService = (service: ServiceReport): ServiceReport | [] => {
    if (!service.traffic) return [];
    const [traffic, remainder] = trim(service.traffic);
    if (!isAny(traffic)) return [];
    const ports = service.ports.map((port) => ({
      ...port,
      zone: port.zone && { ...port.zone, requests: Math.round(port.zone.requests * remainder.requests) },
      endpoints: port.endpoints.flatMap((one) =>
        one.traffic ? { ...one, traffic: scaled(one.traffic, remainder, since) } : [],
      ),
    }));
    return { ...service, traffic, ports };
  };
  const [traffic, remainder] = trim(
    report.traffic,
    columnsOf(report.traffic).filter(([at]) => at >= since),
  );
  return {
    ...report,
    gone: true,
    windowMs,
    since: Math.max(since, report.since),
    traffic,
    services: report.services.flatMap(trimService),
    elsewhere: report.elsewhere
      .map((one) => ({ ...one, traffic: trim(one.traffic)[0] }))
      .filter((one) => isAny(one.traffic)),
    splits: report.splits.map((split) => ({
      ...split,
      backends: split.backends.map((one) => ({ ...one, requests: Math.round(one.requests * remainder.requests) })),
    })),
    failures: report.failures.filter(({ at }) => at >= since),
  };
}
