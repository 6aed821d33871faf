import { packTallies, REQUESTS_CELL, Tally, unpackTallies } from '../../telemetry/recent/tally.ts';
import { seriesKey } from '../../telemetry/recent/traffic.ts';
import type { KeyedSeries, Series, Step } from '../../telemetry/recent/types.ts';
import type { ProxyState } from './reading-types.ts';

const keyed = (...series: Series): KeyedSeries => ({ key: seriesKey(...series), series });

/** By the key of each endpoint whose port prefers the proxy's zone, the `zone` series that it counts for. */
export function zoneSeriesOf({ services, zone: own }: ProxyState): Map<string, KeyedSeries> {
  const sides = new Map<string, KeyedSeries>();
  for (const { ports } of services) {
    for (const { name: cluster, endpoints } of ports.filter(({ zone }) => zone)) {
      const [same, other] = [keyed('zone', cluster, 'same'), keyed('zone', cluster, 'other')];
      for (const { name, address, port, zone } of endpoints)
        sides.set(seriesKey('endpoint', cluster, name, address, port), own && zone === own ? same : other);
    }
  }
  return sides;
}

/** Once replicas' steps are added up, an endpoint's counts no longer say whether an attempt stayed in its zone. */
export function withZoneCounts(step: Step, sides: ReadonlyMap<string, KeyedSeries>): Step {
  if (sides.size === 0) return step;
  const tallies = new Map<KeyedSeries, Tally>();
  let tally: Tally | undefined;
  const attempts = { add: (cell: number, count?: number) => (cell === REQUESTS_CELL && tally?.add(cell, count)) || 0 };
  unpackTallies(step.words, (index) => {
    const side = sides.get(step.series[index]!.key);
    if (side && !tallies.has(side)) tallies.set(side, new Tally());
    tally = side && tallies.get(side);
    return attempts;
  });
  const added = packTallies(tallies.values());
  const words = new Uint32Array(step.words.length + added.length);
  words.set(step.words);
  words.set(added, step.words.length);
  return { at: step.at, series: [...step.series, ...tallies.keys()], words };
}
