// The words for load-reports.ts.
import type {
  BreakerReport,
  EstimateReport,
  FairKeyReport,
  KeyReport,
  QueueReport,
  ZoneReport,
} from './explanation.ts';

const KEY_TYPES: Readonly<Record<KeyReport['type'], string>> = {
  Header: 'header',
  Cookie: 'cookie',
  QueryParameter: 'query parameter',
  Hostname: 'the host',
  Path: 'the path',
  SourceIP: 'the source address',
};

export function keySource({ type, name }: Pick<KeyReport, 'type' | 'name'>): string {
  return name ? `${KEY_TYPES[type]} ${name}` : KEY_TYPES[type];
}

export function percentOf(probability: number): string {
  return probability < 0.0005 ? '<0.1%' : `${(100 * probability).toFixed(1)}%`;
}

export function describeBreaker({ inFlight, limit, gatewayLimit, adaptive, open }: BreakerReport): string[] {
  if (limit === null && !adaptive) return [`no limit, ${inFlight} in flight`];
  const share = gatewayLimit ? `, this replica's share of ${gatewayLimit}` : '';
  const state = `${open ? 'full' : 'has room'}, ${inFlight} in flight`;
  if (!adaptive) return [`${state} of ${limit}${share}`];
  return [
    `${state}, ${limit === null ? 'no ceiling' : `ceiling ${limit}${share}`}`,
    adaptive.limit === null
      ? 'adaptive limit: none is needed now'
      : `adaptive limit: ${adaptive.limit}, and ${adaptive.pending} wait for a response's head`,
  ];
}

function describeFairKey(key: FairKeyReport): string {
  const source = keySource(key);
  if (key.unknown) return `not known here: a filter or the proxy sets ${source}`;
  if (key.missing) return `${source} is missing, so it shares a key with all that lack it`;
  return `its key is ${key.value === undefined ? `the value of ${source}` : `${JSON.stringify(key.value)}, from ${source}`}`;
}

export function describeQueue({ length, maxLength, maxWait, key }: QueueReport): string[] {
  return [`${length} of ${maxLength} waiting, for up to ${maxWait}`, ...(key ? [describeFairKey(key)] : [])];
}

/** The headline for a request that is sure to join the queue. */
export function describeWait({ length, maxLength, maxWait, key }: QueueReport): string {
  if (length >= maxLength)
    return `Finds the queue full, so ${key ? 'the key with the most waiting' : 'it likely'} gets a 503`;
  const place =
    length === 0 ? 'first in line' : key ? `with ${length} more, whose keys take turns` : `behind ${length}`;
  return `Waits up to ${maxWait} for a permit, ${place}`;
}

export function describeEstimates(estimates: readonly EstimateReport[]): string[] {
  return estimates.map(({ name, cost, load, latencyMs, slowness, failureRate, sampleDue }) => {
    const facts = [
      `load ${load}`,
      latencyMs === null ? 'no latency yet' : `last took ${latencyMs} ms`,
      slowness > 1 && `${slowness.toFixed(1)} times slower than the others`,
      failureRate > 0 && `${Math.round(100 * failureRate)}% failing`,
      sampleDue && 'but due a sample',
    ];
    return `${name}: ${Number(cost.toFixed(1))} (${facts.filter(Boolean).join(', ')})`;
  });
}

export function describeZone({ name, endpointCount, probability }: ZoneReport): string {
  if (name === null) return 'the proxy has none, so none is preferred';
  const zone = `the proxy is in ${name}, with ${endpointCount} ready endpoint${endpointCount === 1 ? '' : 's'}`;
  if (probability === undefined) return zone;
  if (probability === 0 || probability === 1) return `${zone}; the request ${probability ? 'stays in' : 'leaves'} it`;
  return `${zone}; the request stays in it with a chance of ${percentOf(probability)}`;
}
