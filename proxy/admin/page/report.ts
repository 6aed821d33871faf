import { summarise } from '../../telemetry/recent/history.ts';
import type { Summarised } from '../../telemetry/recent/summary.ts';
import { seriesKey, sumTraffic } from '../../telemetry/recent/traffic.ts';
import type { Series } from '../../telemetry/recent/types.ts';
import { groupBy, sumOf } from './groups.ts';
import type { PortState, Reading, ServiceState } from './reading-types.ts';
import type { EndpointReport, PortReport, Report, ServiceReport } from './report-types.ts';

/** Removes the series, so that what is left at the end is of nothing in the snapshot. */
type Take = (...series: Series) => Pick<EndpointReport, 'traffic' | 'latest' | 'inFlight' | 'waiting'>;

/** Only a listed endpoint has a zone, so the attempts at a removed one count on neither side. */
function zoneShare({ name, zone }: PortState, endpoints: readonly EndpointReport[], take: Take): number | undefined {
  const isSum = zone!.endpoints === undefined;
  const sideOf = (endpoint: EndpointReport): string => (zone!.name && endpoint.zone === zone!.name ? 'same' : 'other');
  const attempts = (side: 'same' | 'other'): number =>
    sumOf(
      isSum ? [take('zone', name, side)] : endpoints.filter((endpoint) => sideOf(endpoint) === side),
      ({ traffic }) => traffic?.requests,
    );
  const [same, other] = [attempts('same'), attempts('other')];
  return same + other > 0 ? same / (same + other) : undefined;
}

function portReport(port: PortState, take: Take): PortReport {
  const endpoints = port.endpoints.map((one) =>
    Object.assign(take('endpoint', port.name, one.name, one.address, one.port), one),
  );
  return { ...port, zone: port.zone && { ...port.zone, share: zoneShare(port, endpoints, take) }, endpoints };
}

function serviceReport(service: ServiceState, take: Take): ServiceReport {
  const { traffic, inFlight = 0, waiting } = take('service', service.name);
  const ports = service.ports.map((port) => portReport(port, take));
  return { ...service, breaker: { ...service.breaker, inFlight }, waiting, traffic, ports };
}

function withRemovedEndpoints(services: readonly ServiceReport[], left: readonly Summarised[]): ServiceReport[] {
  const removed = groupBy(
    left.flatMap(({ series, traffic }) => (series[0] === 'endpoint' ? { series, traffic } : [])),
    ({ series }) => series[1],
  );
  const of = (cluster: string): EndpointReport[] =>
    (removed.get(cluster) ?? []).map(({ series: [, , name, address, port], traffic }) => ({
      name,
      address,
      port,
      removed: true,
      traffic,
    }));
  return services.map((service) => ({
    ...service,
    ports: service.ports.map((port) => ({ ...port, endpoints: [...port.endpoints, ...of(port.name)] })),
  }));
}

export function reportOf(reading: Reading, windowMs: number): Report {
  const { at, state, inFlight, waiting } = reading;
  const { since, summaries, timeline, failures } = summarise(reading, windowMs);
  const take: Take = (...series) => {
    const key = seriesKey(...series);
    const { traffic, latest } = summaries.get(key) ?? {};
    summaries.delete(key);
    return { traffic, latest, inFlight: inFlight.get(key), waiting: waiting.get(key) };
  };
  const services = state.services.map((service) => serviceReport(service, take));
  const splits = state.splits.map(({ route, rule, backends }) => ({
    route,
    rule,
    backends: backends.map((one) => ({
      ...one,
      requests: take('split', route, rule, one.cluster).traffic?.requests ?? 0,
    })),
  }));
  const left = [...summaries.values()];
  const elsewhere = left.flatMap(({ series: [kind, name], traffic }) =>
    kind === 'service' || kind === 'elsewhere' ? { name, traffic } : [],
  );
  return {
    ...state,
    at,
    windowMs,
    since,
    traffic: { ...sumTraffic([...services, ...elsewhere].map(({ traffic }) => traffic)), timeline },
    waiting: waiting.get(''),
    services: withRemovedEndpoints(services, left),
    elsewhere,
    listeners: left.flatMap(({ series, traffic }) =>
      series[0] === 'listener' ? { name: series[1], port: series[2], traffic } : [],
    ),
    splits,
    failures,
  };
}
