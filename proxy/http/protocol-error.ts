import type { ResponseHead } from './exchange.ts';
import { REQUEST_ID } from './headers.ts';

/** A message that we refuse. Its text goes into a header, so it is fixed and never quotes the input. */
export class ProtocolError extends Error {
  readonly status: number;

  constructor(details: string, status = 400) {
    super(details);
    this.status = status;
  }
}

export function errorResponseOf(
  { status, message }: ProtocolError,
  requestId: string | undefined,
): { head: ResponseHead; body: Buffer } {
  const body = Buffer.from(`${message}\n`);
  const proxyStatus = `plimsoll; error=http_request_error; details="${message}"`;
  const headers = ['proxy-status', proxyStatus, 'content-type', 'text/plain'];
  if (requestId !== undefined) headers.push(REQUEST_ID, requestId);
  return { head: { status, headers, bodyLength: body.length, upgrade: undefined }, body };
}
