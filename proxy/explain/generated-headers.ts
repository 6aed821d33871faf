// The headers that the proxy makes anew for each request, before it routes: `x-request-id` and `traceparent`.
import { createHash } from 'node:crypto';
import type { RequestHead } from '../http/exchange.ts';
import { REQUEST_ID } from '../http/headers.ts';
import type { LiveSnapshot } from '../requests/live-snapshot.ts';
import { trustedRequestId, withRequestId } from '../requests/request-id.ts';
import type { Client } from '../routing/client.ts';
import { formatTraceparent, ownTraceparent, parentIn, setTraceparent, TRACEPARENT } from '../tracing/trace-context.ts';

/** How many values are tried on a regular expression. */
export const SAMPLES = 1000;

export interface GeneratingConfig {
  readonly requestId?: boolean;
  readonly tracing?: { readonly sampleRatio: number };
}

/** By the header's name. */
export type Generated = ReadonlyMap<string, string>;

/** A head as routing could see it. */
export interface Sample {
  readonly head: RequestHead;
  readonly generated: Generated;
}

/** Its values follow from `index`, so that all replicas give the same answer. */
function sampleOf({ requestId, tracing }: GeneratingConfig, head: RequestHead, client: Client, index: number): Sample {
  const hex = createHash('sha512').update(`${index}`).digest('hex');
  const generated = new Map<string, string>();
  let headers = [...head.headers];
  if (requestId) {
    const given = trustedRequestId(headers, client);
    const uuid = hex.replace(/^(.{8})(.{4})(.{3})(.{3})(.{12}).*/, `$1-$2-4$3-${'89ab'[index % 4]}$4-$5`);
    headers = withRequestId(headers, given ?? uuid);
    if (given === undefined) generated.set(REQUEST_ID, uuid);
  }
  if (tracing) {
    const parent = parentIn(headers);
    const fresh = formatTraceparent(hex.slice(-48, -16), hex.slice(-16), 0);
    const own = ownTraceparent(parent, client.trusted, (index + 0.5) / SAMPLES < tracing.sampleRatio, fresh);
    setTraceparent(headers, own, parent !== undefined);
    generated.set(TRACEPARENT, own);
  }
  return { head: { ...head, headers }, generated };
}

/** One will do unless a regular expression reads such a header, since no exact match can expect a random value. */
export function samplesOf(
  config: GeneratingConfig,
  { routes }: LiveSnapshot,
  head: RequestHead,
  client: Client,
): Sample[] {
  const { generated } = sampleOf(config, head, client, 0);
  const isMatched = routes.some(({ rules }) =>
    rules.some(({ spec }) =>
      spec.matches.some(({ headers }) => headers?.some(({ name, type }) => type !== 'Exact' && generated.has(name))),
    ),
  );
  return Array.from({ length: isMatched ? SAMPLES : 1 }, (_, index) => sampleOf(config, head, client, index));
}
