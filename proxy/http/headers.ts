import type { Headers, RequestHead, ResponseHead } from './exchange.ts';

export const REQUEST_ID = 'x-request-id';

/** All lines of a header as one value, or `undefined`. */
export function headerValue(headers: Headers, name: string): string | undefined {
  let value: string | undefined;
  for (let i = 0; i < headers.length; i += 2) {
    if (headers[i] !== name) continue;
    value = value === undefined ? headers[i + 1] : `${value}${name === 'cookie' ? '; ' : ','}${headers[i + 1]}`;
  }
  return value;
}

export function withoutHeaders(headers: Headers, isDropped: (name: string) => boolean): Headers {
  const kept: Headers = [];
  for (let i = 0; i < headers.length; i += 2) if (!isDropped(headers[i]!)) kept.push(headers[i]!, headers[i + 1]!);
  return kept;
}

export function isGrpc({ headers }: RequestHead | ResponseHead): boolean {
  return /^application\/grpc(?:$|[+;])/i.test(headerValue(headers, 'content-type') ?? '');
}
