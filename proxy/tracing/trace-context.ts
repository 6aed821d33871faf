// W3C Trace Context. The SDK's propagator is not used, since this runs for every request, and workers do not load the SDK.
import { randomFillSync } from 'node:crypto';
import type { Headers } from '../http/exchange.ts';

export const TRACEPARENT = 'traceparent';
const TRACESTATE = 'tracestate';

export const SAMPLED = 1;
/** The trace id is random. This flag must be passed on, and all others must be cleared. */
export const RANDOM = 2;

/** A later version may add fields. A comma means that the header came twice. */
const FORMAT = /^(?!ff)[\da-f]{2}-(?!0{32})[\da-f]{32}-(?!0{16})[\da-f]{16}-[\da-f]{2}(?:$|(?<!^00.{53})-[^,]*$)/;

export const isTraceparent = (value: string): boolean => FORMAT.test(value);
export const traceIdOf = (traceparent: string): string => traceparent.slice(3, 35);
export const parentIdOf = (traceparent: string): string => traceparent.slice(36, 52);
export const flagsOf = (traceparent: string): number => Number.parseInt(traceparent.slice(53, 55), 16);

export function formatTraceparent(traceId: string, spanId: string, flags: number): string {
  return `00-${traceId}-${spanId}-0${flags}`;
}

/** A `tracestate` belongs to the trace that it came with, so a new trace drops it. */
export function withTraceparent(headers: Headers, traceparent: string, keepsState: boolean): Headers {
  const result: Headers = [];
  for (let i = 0; i < headers.length; i += 2) {
    const name = headers[i]!;
    if (name !== TRACEPARENT && (keepsState || name !== TRACESTATE)) result.push(name, headers[i + 1]!);
  }
  result.push(TRACEPARENT, traceparent);
  return result;
}

/** Random digits, made in bulk. An id is a slice that keeps all of them in memory, so they are few. */
const DIGITS = 2048;
const bytes = Buffer.alloc(8 * DIGITS);
let bytesUsed = bytes.length;
let digits = '';
let digitsUsed = 0;

function randomHex(length: number): string {
  if (digitsUsed + length > digits.length) {
    if (bytesUsed === bytes.length) {
      randomFillSync(bytes);
      bytesUsed = 0;
    }
    digits = bytes.toString('hex', bytesUsed, (bytesUsed += DIGITS / 2));
    digitsUsed = 0;
  }
  return digits.slice(digitsUsed, (digitsUsed += length));
}

export const newTraceId = (): string => randomHex(32);
export const newSpanId = (): string => randomHex(16);
