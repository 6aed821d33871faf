import { statusLine } from './status-line.ts';

/** A message that we refuse. Its text goes into a header, so it is fixed and never quotes the input. */
export class ProtocolError extends Error {
  readonly status: number;

  constructor(details: string, status = 400) {
    super(details);
    this.status = status;
  }
}

export function formatRefusal({ status, message }: ProtocolError, withBody: boolean): string {
  return (
    statusLine(status) +
    `proxy-status: plimsoll; error=http_request_error; details="${message}"\r\n` +
    `content-type: text/plain\r\ncontent-length: ${message.length + 1}\r\nconnection: close\r\n\r\n` +
    (withBody ? `${message}\n` : '')
  );
}
