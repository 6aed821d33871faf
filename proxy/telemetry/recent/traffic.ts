import { LATENCY_BOUNDS_MS } from './tally.ts';
import type { ErrorCount, Series, Traffic } from './types.ts';

export const seriesKey = (...series: Series): string => JSON.stringify(series);

export const errorsIn = (traffic: Pick<Traffic, 'errors'> | undefined): number =>
  traffic?.errors?.reduce((sum, { count }) => sum + count, 0) ?? 0;

/** Without their timelines. */
export function sumTraffic(parts: readonly (Traffic | undefined)[]): Traffic {
  let requests = 0;
  let errors: Map<string, ErrorCount> | undefined;
  const latency = LATENCY_BOUNDS_MS.map(() => 0);
  for (const part of parts) {
    if (!part) continue;
    requests += part.requests;
    for (const error of part.errors ?? []) {
      const key = `${error.status} ${error.cause}`;
      const { count = 0, lastAt = 0 } = (errors ??= new Map()).get(key) ?? {};
      errors.set(key, { ...error, count: count + error.count, lastAt: Math.max(lastAt, error.lastAt) });
    }
    part.latency?.forEach((count, bucket) => (latency[bucket]! += count));
  }
  return { requests, errors: errors && [...errors.values()], latency };
}

/** The upper bound of the bucket that holds this quantile, in ms. */
export function latencyQuantile({ latency = [] }: Traffic, quantile: number): number | undefined {
  let left = quantile * latency.reduce((sum, count) => sum + count, 0);
  return left > 0 ? LATENCY_BOUNDS_MS[latency.findIndex((count) => (left -= count) <= 0)] : undefined;
}
