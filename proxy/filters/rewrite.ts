import type { RewriteFilter } from '../../snapshot/filters.ts';
import type { RequestHead } from '../http/exchange.ts';
import type { Request } from '../routing/request.ts';
import type { Filter } from './filter.ts';
import { pathChanger } from './path-change.ts';

export function rewrite({ hostname, path }: RewriteFilter): Filter {
  const changePath = pathChanger(path);
  const edit = (head: RequestHead, request: Request): undefined => {
    if (path) head.target = changePath(request.path) + request.search;
    head.authority = hostname ?? head.authority;
  };
  return { onRequest: edit, preview: edit };
}
