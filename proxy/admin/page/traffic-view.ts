import { startOf, windowStart } from '../../telemetry/recent/history.ts';
import { latencyQuantile } from '../../telemetry/recent/traffic.ts';
import type { ErrorCount, Traffic } from '../../telemetry/recent/types.ts';
import { groupBy, sumOf } from './groups.ts';
import { handshakesOf, isOfHandshake, listenerTitle, listenerTone } from './listener-trouble.ts';
import type { ErrorView, PlacedError, TrafficView } from './overview-types.ts';
import type { Report } from './report-types.ts';
import { isOngoing, rankOf, toneOf } from './trouble.ts';
import { CAUSE_TEXTS, titleOf } from './wording.ts';

/** Of one status and cause. The rest share a row, so that they hide no other cause. */
const MAX_PLACES = 3;

function errorView(error: ErrorCount, now: number): ErrorView {
  const { status, cause, count, lastAt } = error;
  const tone = isOngoing(error, now) ? toneOf(error) : undefined;
  return { status, cause, count, text: CAUSE_TEXTS[cause], agoMs: now - lastAt, tone };
}

const worstFirst = (a: ErrorView, b: ErrorView): number => rankOf(a.tone) - rankOf(b.tone) || b.count - a.count;

function columnsOf({ timeline }: Traffic, { at, windowMs }: Report, columnMs: number): TrafficView['columns'] {
  const first = startOf(windowStart(at, windowMs), columnMs);
  const length = 1 + Math.floor((at - first) / columnMs);
  return Array.from({ length }, (_, index) => timeline?.[(first + index * columnMs) / 1000] ?? [0, 0]);
}

/** Without `columnMs`, it has no columns. */
export function trafficView(given: Traffic | undefined, report: Report, columnMs?: number): TrafficView {
  const traffic = given ?? { requests: 0 };
  return {
    requests: traffic.requests,
    errors: (traffic.errors ?? []).map((error) => errorView(error, report.at)).toSorted(worstFirst),
    p50Ms: latencyQuantile(traffic, 0.5),
    p99Ms: latencyQuantile(traffic, 0.99),
    columns: columnMs ? columnsOf(traffic, report, columnMs) : undefined,
  };
}

function listenerErrors(report: Report): PlacedError[] {
  return report.listeners.flatMap((listener) =>
    (listener.traffic.errors ?? []).map((error) => ({
      ...errorView(error, report.at),
      ...(error.cause === 'bad_request' && { text: 'Malformed PROXY header' }),
      tone: isOngoing(error, report.at) ? listenerTone(error.cause, listener, report) : undefined,
      place: listenerTitle(listener),
      isService: false,
      requests: isOfHandshake(error.cause) ? handshakesOf(listener, report) : 0,
    })),
  );
}

/** Every error of the window, by its cause and its Service, route or listener. The worst is first. */
export function placedErrors(report: Report): PlacedError[] {
  const { services, elsewhere, at } = report;
  const ofRequests = [...services, ...elsewhere].flatMap((place) =>
    (place.traffic?.errors ?? []).map((error) => ({
      ...errorView(error, at),
      place: titleOf(place.name),
      isService: 'ports' in place,
      requests: place.traffic!.requests,
    })),
  );
  const all = [...ofRequests, ...listenerErrors(report)];
  return [...groupBy(all.toSorted(worstFirst), ({ status, cause }) => `${status} ${cause}`).values()]
    .flatMap((same) => {
      const rest = same.slice(MAX_PLACES);
      if (rest.length < 2) return same;
      const others = {
        ...rest[0]!,
        place: `${rest.length.toLocaleString('en')} others`,
        isService: false,
        count: sumOf(rest, ({ count }) => count),
        requests: sumOf(rest, ({ requests }) => requests),
        agoMs: Math.min(...rest.map(({ agoMs }) => agoMs)),
      };
      return [...same.slice(0, MAX_PLACES), others];
    })
    .toSorted(worstFirst);
}
