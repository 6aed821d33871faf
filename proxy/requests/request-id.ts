import { randomUUID } from 'node:crypto';
import { ProtectedHeaders } from '../filters/protected-headers.ts';
import type { Headers } from '../http/exchange.ts';
import { headerValue, REQUEST_ID, withoutHeaders } from '../http/headers.ts';
import type { Client } from '../routing/client.ts';

/** Visible ASCII without a quote or backslash, and without the comma that joins two lines. */
const USABLE_ID = /^[!#-+\--[\]-~]{1,128}$/;

const isRequestId = new ProtectedHeaders([REQUEST_ID]).has;

export function trustedRequestId(headers: Headers, { trusted }: Client): string | undefined {
  const given = trusted ? headerValue(headers, REQUEST_ID) : undefined;
  return given !== undefined && USABLE_ID.test(given) ? given : undefined;
}

export function requestIdOf(headers: Headers, client: Client): string {
  return trustedRequestId(headers, client) ?? randomUUID();
}

export function withoutRequestId(headers: Headers): Headers {
  return withoutHeaders(headers, isRequestId);
}

/** With this id once, and no other in any spelling. */
export function withRequestId(headers: Headers, id: string): Headers {
  const result = withoutRequestId(headers);
  result.push(REQUEST_ID, id);
  return result;
}
