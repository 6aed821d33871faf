import type { FixedResponse } from '../../snapshot/route-filter.ts';
import type { Filter, FilterAnswer } from './filter.ts';

export function directResponse({ statusCode, body }: FixedResponse): Filter {
  const bytes = body ? Buffer.from(body) : undefined;
  const answer = (): FilterAnswer => ({
    status: statusCode,
    headers: bytes ? ['content-type', 'text/plain; charset=utf-8'] : [],
    body: bytes,
    reason: 'a filter answers it',
  });
  return { onRequest: answer, preview: answer };
}
