// W3C Trace Context. The SDK's propagator is not used, since this runs for every request, and workers do not load the SDK.
import { randomFillSync } from 'node:crypto';
import type { Headers } from '../http/exchange.ts';
import { headerValue } from '../http/headers.ts';

export const TRACEPARENT = 'traceparent';
const TRACESTATE = 'tracestate';

const SAMPLED = 1;
/** The trace id is random. This flag must be passed on, and all others must be cleared. */
const RANDOM = 2;

/** A later version may add fields. A comma means that the header came twice. */
const FORMAT = /^(?!ff)[\da-f]{2}-(?!0{32})[\da-f]{32}-(?!0{16})[\da-f]{16}-[\da-f]{2}(?:$|(?<!^00.{53})-[^,]*$)/;

export const isTraceparent = (value: string): boolean => FORMAT.test(value);
export const traceIdOf = (traceparent: string): string => traceparent.slice(3, 35);
export const parentIdOf = (traceparent: string): string => traceparent.slice(36, 52);
export const flagsOf = (traceparent: string): number => Number.parseInt(traceparent.slice(53, 55), 16);

/** Only for the proxy's own, whose flags are one decimal digit. */
export const isSampled = (own: string): boolean => (own.charCodeAt(54) & SAMPLED) !== 0;

/** The request's `traceparent`, if it is valid. */
export function parentIn(headers: Headers): string | undefined {
  const given = headerValue(headers, TRACEPARENT);
  return given !== undefined && isTraceparent(given) ? given : undefined;
}

export function formatTraceparent(traceId: string, spanId: string, flags: number): string {
  return `00-${traceId}-${spanId}-0${flags}`;
}

/** Edits `headers` in place. A `tracestate` belongs to the trace that it came with, so a new trace drops it. */
export function setTraceparent(headers: Headers, traceparent: string, keepsState: boolean): void {
  for (let i = headers.length - 2; i >= 0; i -= 2) {
    if (headers[i] === TRACEPARENT || (!keepsState && headers[i] === TRACESTATE)) headers.splice(i, 2);
  }
  headers.push(TRACEPARENT, traceparent);
}

const LENGTH = 55;
/** A value is a slice that keeps its whole run in memory, so runs are short. */
const RUN = 32 * LENGTH;
const values = Buffer.alloc(32 * RUN);
const random = Buffer.alloc(values.length / 2);
let valuesUsed = values.length;
let run = '';
let runUsed = 0;

function refill(): void {
  const [zero, dash] = [0x30, 0x2d];
  values.write(randomFillSync(random).toString('hex'), 'latin1');
  for (let at = 0; at < values.length; at += LENGTH) {
    values[at] = values[at + 1] = values[at + 53] = values[at + 54] = zero;
    values[at + 2] = values[at + 35] = values[at + 52] = dash;
  }
  valuesUsed = 0;
}

/** Of a new trace that is not sampled. Most requests need one, so they are made in bulk. */
export function newTraceparent(): string {
  if (runUsed === run.length) {
    if (valuesUsed === values.length) refill();
    run = values.toString('latin1', valuesUsed, (valuesUsed += RUN));
    runUsed = 0;
  }
  return run.slice(runUsed, (runUsed += LENGTH));
}

export const newSpanId = (): string => parentIdOf(newTraceparent());

/**
 * The `traceparent` of the proxy's own span. Its ids come from `fresh`, but a `parent`'s trace is continued. `isDrawn`
 * decides whether it is sampled, unless a trusted proxy has.
 */
export function ownTraceparent(
  parent: string | undefined,
  isTrusted: boolean,
  isDrawn: boolean,
  fresh: string,
): string {
  if (parent === undefined && !isDrawn) return fresh;
  const given = parent === undefined ? 0 : flagsOf(parent);
  const sampled = parent !== undefined && isTrusted ? given & SAMPLED : Number(isDrawn);
  return formatTraceparent(traceIdOf(parent ?? fresh), parentIdOf(fresh), (given & RANDOM) | sampled);
}
