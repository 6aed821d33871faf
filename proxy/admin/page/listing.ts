// Which endpoints a port lists, and in which order.
import { hostAndPort } from '../../../platform/http-syntax.ts';
import type { Traffic } from '../../telemetry/recent/types.ts';
import { sumOf } from './groups.ts';
import type { EndpointReport } from './report-types.ts';
import { healthOf, rankOf } from './trouble.ts';
import { CAUSE_TEXTS } from './wording.ts';

/** How many endpoints a port lists until it is opened. */
export const FOLDED_ENDPOINTS = 10;

/** Below this count, twice the mean can happen by chance. */
const MIN_HOT_COUNT = 10;

export function wordsMissingFrom(texts: readonly string[], words: readonly string[]): string[] {
  const text = texts.join(' ').toLowerCase();
  return words.filter((word) => !(word === 'healthy' ? text.replaceAll('unhealthy', '') : text).includes(word));
}

/** Only a pod can match these, since a Service has them in such texts as its count of unhealthy pods or the path of its check. */
export const isHealthWord = (word: string): boolean => word === 'healthy' || word === 'unhealthy';

export const errorWords = (traffic: Traffic | undefined): string[] =>
  traffic?.errors?.map(({ status, cause }) => `${status || ''} ${cause} ${CAUSE_TEXTS[cause]}`) ?? [];

/** One that has been removed is of interest only for its errors. */
export function endpointsMatching(endpoints: readonly EndpointReport[], words: readonly string[]): EndpointReport[] {
  return endpoints.filter((endpoint) => {
    const { name, address, port, zone = '', removed, traffic } = endpoint;
    if (removed && !traffic?.errors) return false;
    if (words.length === 0) return true;
    const { text, tone } = healthOf(endpoint);
    const texts = [
      name,
      hostAndPort(address, port),
      zone,
      text,
      tone === 'bad' ? 'unhealthy' : '',
      ...errorWords(traffic),
    ];
    return wordsMissingFrom(texts, words).length === 0;
  });
}

function hotBy(
  endpoints: readonly EndpointReport[],
  load: (one: EndpointReport) => number | undefined,
): (one: EndpointReport) => boolean {
  const mean = sumOf(endpoints, load) / endpoints.length;
  return (endpoint) => (load(endpoint) ?? 0) >= Math.max(MIN_HOT_COUNT, 2 * mean);
}

/** A long list starts with the unhealthy and then the slow, failed or overloaded, so that folding it hides none. */
export function notableFirst(
  endpoints: readonly EndpointReport[],
  keep: ReadonlySet<string>,
): readonly EndpointReport[] {
  if (endpoints.length <= FOLDED_ENDPOINTS) return endpoints;
  const tests = [hotBy(endpoints, ({ inFlight }) => inFlight), hotBy(endpoints, ({ traffic }) => traffic?.requests)];
  const rank = (one: EndpointReport): number => {
    if (keep.has(one.name)) return -1;
    const isNotable = one.traffic?.errors !== undefined || tests.some((test) => test(one));
    return Math.min(rankOf(healthOf(one).tone), rankOf(isNotable ? 'warn' : 'good'));
  };
  return endpoints
    .map((endpoint) => ({ endpoint, rank: rank(endpoint) }))
    .toSorted((a, b) => a.rank - b.rank)
    .map(({ endpoint }) => endpoint);
}
