import type { ErrorCount, Series, Timeline, Traffic } from './types.ts';

export const seriesKey = (...series: Series): string => JSON.stringify(series);

export const errorsIn = (traffic: Pick<Traffic, 'errors'> | undefined): number =>
  traffic?.errors?.reduce((sum, { count }) => sum + count, 0) ?? 0;

export function sumTraffic(parts: readonly (Traffic | undefined)[]): Traffic {
  let requests = 0;
  let errors: Map<string, ErrorCount> | undefined;
  let latency: Record<string, number> | undefined;
  let timeline: Record<string, Timeline[number]> | undefined;
  for (const part of parts) {
    if (!part) continue;
    requests += part.requests;
    for (const error of part.errors ?? []) {
      const key = `${error.status} ${error.cause}`;
      const { count = 0, lastAt = 0 } = (errors ??= new Map()).get(key) ?? {};
      errors.set(key, { ...error, count: count + error.count, lastAt: Math.max(lastAt, error.lastAt) });
    }
    for (const [bound, count] of Object.entries(part.latency ?? {})) {
      (latency ??= {})[bound] = (latency[bound] ?? 0) + count;
    }
    for (const [start, [all, failed]] of Object.entries(part.timeline ?? {})) {
      const sums = (timeline ??= {})[start] ?? [0, 0];
      timeline[start] = [sums[0] + all, sums[1] + failed];
    }
  }
  return {
    requests,
    ...(errors && { errors: [...errors.values()] }),
    ...(latency && { latency }),
    ...(timeline && { timeline }),
  };
}

/** The upper bound of the bucket that holds this quantile, in ms. */
export function latencyQuantile({ latency = {} }: Traffic, quantile: number): number | undefined {
  // Whole numbers as keys come in ascending order.
  const buckets = Object.entries(latency);
  let left = quantile * buckets.reduce((sum, [, count]) => sum + count, 0);
  const found = buckets.find(([, count]) => (left -= count) <= 0);
  return found && Number(found[0]);
}
