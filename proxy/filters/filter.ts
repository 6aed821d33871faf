import type { Headers, RequestHead, ResponseHead } from '../exchange.ts';
import type { Request } from '../routing/request.ts';

/** What a filter can do to an exchange. */
export interface Filter {
  /** A response without a body, given in place of the backend's. */
  answer?(request: Request): ResponseHead | undefined;
  /** `head` is the backend's copy, to edit in place. */
  editRequest?(head: RequestHead, request: Request): void;
  editResponse?(headers: Headers, request: Request): Headers;
}

export function emptyResponse(status: number, headers: Headers): ResponseHead {
  return { status, headers, bodyLength: 0, upgrade: undefined };
}
