// The page's view of a report. It is filtered and paged here, so that a large Gateway's answer stays small.
import { hostAndPort } from '../../../platform/http-syntax.ts';
import { serviceOf } from '../../../snapshot/shares.ts';
import { serviceColumnMs } from '../../telemetry/recent/history.ts';
import { STEP_MS } from '../../telemetry/recent/limits.ts';
import type { Failure } from '../../telemetry/recent/types.ts';
import { sumOf } from './groups.ts';
import {
  endpointsMatching,
  errorWords,
  FOLDED_ENDPOINTS,
  isHealthWord,
  notableFirst,
  wordsMissingFrom,
} from './listing.ts';
import { listenerTitle, listenerTone } from './listener-trouble.ts';
import type {
  FailureView,
  Overview,
  OverviewQuery,
  PortView,
  ServiceView,
  SplitView,
  Toned,
} from './overview-types.ts';
import type { PortReport, Report, ServiceReport } from './report-types.ts';
import { placedErrors, trafficView } from './traffic-view.ts';
import { endpointWarnings, healthOf, rankOf, toneOf, troublesOf, verdictOf } from './trouble.ts';
import { CAUSE_TEXTS, titleOf } from './wording.ts';

const SERVICES_PER_PAGE = 50;
const SPLITS_PER_SERVICE = 3;

interface Listed {
  readonly service: ServiceReport;
  readonly troubles: readonly Toned[];
  readonly warnings: readonly string[];
  readonly rank: number;
  /** The filter's words that the Service itself does not match. An endpoint must. */
  readonly rest: readonly string[];
}

interface PortViewContext {
  readonly report: Report;
  readonly open: readonly string[];
  readonly keep: ReadonlySet<string>;
}

function listed(service: ServiceReport, words: readonly string[], now: number): Listed {
  const { ports, policy = '', features, traffic } = service;
  const troubles = troublesOf(service, now);
  const warnings = [...(service.warnings ?? []), ...endpointWarnings(service)];
  const texts = [
    ...ports.flatMap(({ name, externalNames = [] }) => [name, ...externalNames]),
    policy,
    ...features,
    ...troubles.map(({ text }) => text),
    ...warnings,
    ...errorWords(traffic),
  ];
  const rank = rankOf(troubles[0]?.tone) + Number(troubles.length + warnings.length === 0 && !traffic?.errors);
  const missing = words.length > 0 ? wordsMissingFrom(texts, words) : words;
  const rest = words.filter((word) => isHealthWord(word) || missing.includes(word));
  return { service, troubles, warnings, rank, rest };
}

const matches = ({ service, rest }: Listed): boolean =>
  rest.length === 0 || service.ports.some(({ endpoints }) => endpointsMatching(endpoints, rest).length > 0);

/** By Service, the busiest rule first. */
function splitViews({ splits }: Report): Map<string, SplitView[]> {
  const views = new Map<string, SplitView[]>();
  const totalled = splits.map((split) => ({ ...split, total: sumOf(split.backends, ({ requests }) => requests) }));
  for (const { route, rule, backends, total } of totalled.toSorted((a, b) => b.total - a.total)) {
    const weights = sumOf(backends, ({ weight }) => weight) || 1;
    for (const { cluster, weight, requests } of backends.filter((backend) => backend.cluster)) {
      const own = views.get(serviceOf(cluster)) ?? [];
      const share = total > 0 ? requests / total : undefined;
      const view = { rule: `${titleOf(route)}, rules[${rule}]`, weight: weight / weights, share };
      if (own.length < SPLITS_PER_SERVICE) views.set(serviceOf(cluster), [...own, view]);
    }
  }
  return views;
}

function portView(port: PortReport, all: PortViewContext, words: readonly string[]): PortView {
  const matching = notableFirst(endpointsMatching(port.endpoints, words), all.keep);
  const shown = all.open.includes(port.name) ? matching : matching.slice(0, FOLDED_ENDPOINTS);
  return {
    ...port,
    requests: sumOf(port.endpoints, ({ traffic }) => traffic?.requests),
    size: port.endpoints.filter(({ removed }) => !removed).length,
    matching: matching.length,
    foldable: matching.length > FOLDED_ENDPOINTS,
    endpoints: shown.map((endpoint) => {
      const { name, address, zone, ringShare, inFlight = 0, traffic } = endpoint;
      return {
        name,
        address: hostAndPort(address, endpoint.port),
        zone,
        ringShare,
        inFlight,
        health: healthOf(endpoint),
        traffic: trafficView(traffic, all.report),
      };
    }),
  };
}

function failureView(failure: Failure, report: Report): FailureView {
  const { cause, service, listener } = failure;
  const route = failure.route && titleOf(failure.route);
  const view = { ...failure, route, text: CAUSE_TEXTS[cause] };
  if (!listener) return { ...view, place: service ?? route, tone: toneOf(failure) };
  const own = report.listeners.find(({ name, port }) => name === listener.name && port === listener.port);
  return { ...view, place: listenerTitle(listener), tone: listenerTone(cause, own, report) };
}

export function overviewOf(report: Report, { filter, page: wanted, open, keep: kept }: OverviewQuery): Overview {
  const { replica, version, shuttingDown = false, at, windowMs, since, problems } = report;
  const words = filter.toLowerCase().match(/\S+/g) ?? [];
  const all = report.services.map((service) => listed(service, words, at));
  const matching = all
    .filter(matches)
    .toSorted((a, b) => a.rank - b.rank || (a.service.name < b.service.name ? -1 : 1));
  const pages = Math.max(1, Math.ceil(matching.length / SERVICES_PER_PAGE));
  const page = Math.min(wanted, pages - 1);
  const context = { report, open, keep: new Set(kept) };
  const shown = new Set([
    ...matching.filter(({ service }) => context.keep.has(service.name)),
    ...matching.slice(page * SERVICES_PER_PAGE, (page + 1) * SERVICES_PER_PAGE),
  ]);
  const splits = splitViews(report);
  const serviceView = ({ service, troubles, warnings, rest }: Listed): ServiceView => ({
    name: service.name,
    policy: service.policy,
    features: service.features,
    troubles,
    warnings,
    breaker: service.breaker,
    traffic: trafficView(service.traffic, report, serviceColumnMs(windowMs)),
    splits: splits.get(service.name) ?? [],
    ports: service.ports.map((port) => portView(port, context, rest)),
  });
  return {
    replica,
    version,
    shuttingDown,
    at,
    windowMs,
    countedMs: at - since,
    problems,
    verdict: verdictOf(report),
    traffic: trafficView(report.traffic, report, STEP_MS),
    errors: placedErrors(report),
    failures: report.failures.map((failure) => failureView(failure, report)),
    totals: {
      services: all.length,
      troubled: all.filter(({ troubles }) => troubles.length > 0).length,
      inFlight: sumOf(report.services, ({ breaker }) => breaker.inFlight),
    },
    matching: matching.length,
    page,
    pages,
    services: [...shown].slice(0, SERVICES_PER_PAGE).map(serviceView),
  };
}
