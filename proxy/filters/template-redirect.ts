import type { TemplateRedirect } from '../../snapshot/route-filter.ts';
import type { RequestHead } from '../http/exchange.ts';
import { re2 } from '../routing/re2.ts';
import type { Request } from '../routing/request.ts';
import type { Filter, FilterAnswer } from './filter.ts';
import { urlTemplate } from './url-template.ts';

export function templateRedirect({ location, pattern, statusCode }: TemplateRedirect): Filter {
  const urlOf = urlTemplate(location);
  const expression = pattern === undefined ? undefined : re2().RE2JS.compile(pattern);
  const answer = (_head: RequestHead, request: Request): FilterAnswer | undefined => {
    // Repeated slashes count as one when a rule is matched, so they must not get a path past its redirect.
    const match =
      expression && [request.path, request.matchPath].map((path) => expression.matcher(path)).find((it) => it.find());
    if (expression && !match) return undefined;
    const url = urlOf(request, (index) => (match && index <= match.groupCount() && match.group(index)) || '');
    return { status: statusCode, headers: ['location', url], reason: 'a filter redirects it' };
  };
  return { onRequest: answer, preview: answer };
}
