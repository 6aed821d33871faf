import { STREAMED } from '../http/exchange.ts';
import type { Filter } from './filter.ts';
import { REFUSALS } from './refusals.ts';

export function maxRequestBodySize(maxBytes: number): Filter {
  return {
    onRequest(_head, _request, _resume, callbacks): undefined {
      callbacks.limitBody(maxBytes);
    },
    preview({ bodyLength = 0 }) {
      if (bodyLength === STREAMED) return { undecided: `the body may be over ${maxBytes} bytes` };
      return bodyLength > maxBytes ? REFUSALS.bodyTooLarge : undefined;
    },
  };
}
