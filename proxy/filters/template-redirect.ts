import type { TemplateRedirect } from '../../snapshot/route-filter.ts';
import type { RequestHead } from '../http/exchange.ts';
import type { Request } from '../routing/request.ts';
import type { Filter, FilterAnswer } from './filter.ts';
import { pathSearch } from './path-pattern.ts';
import { urlTemplate } from './url-template.ts';

export function templateRedirect({ location, pattern, statusCode }: TemplateRedirect): Filter {
  const urlOf = urlTemplate(location);
  const find = pattern === undefined ? undefined : pathSearch(pattern);
  const answer = (_head: RequestHead, request: Request): FilterAnswer | undefined => {
    const match = find?.(request.path);
    if (find && !match) return undefined;
    if (match && 'cause' in match) return match;
    const url = urlOf(request, (index) => match?.group(index) ?? '');
    return { status: statusCode, headers: ['location', url], reason: 'a filter redirects it' };
  };
  return { onRequest: answer, preview: answer };
}
