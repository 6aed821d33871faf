import type { RedirectFilter } from '../../snapshot/filters.ts';
import type { RequestHead } from '../http/exchange.ts';
import type { Request } from '../routing/request.ts';
import type { Filter, FilterAnswer } from './filter.ts';
import { pathChanger } from './path-change.ts';

const WELL_KNOWN_PORTS = { http: 80, https: 443 };

export function redirect(spec: RedirectFilter): Filter {
  const changePath = pathChanger(spec.path);
  const answer = (_head: RequestHead, { client, secure, host, path, search }: Request): FilterAnswer => {
    const scheme = spec.scheme ?? (secure ? 'https' : 'http');
    // Behind a proxy that ended TLS, our listener's port is not one that the client can use.
    const keepsListener = spec.scheme === undefined && secure === client.secure;
    const port = spec.port ?? (keepsListener ? client.localPort : WELL_KNOWN_PORTS[scheme]);
    const hostname = spec.hostname ?? host;
    const origin = hostname && `${scheme}://${hostname}${port === WELL_KNOWN_PORTS[scheme] ? '' : `:${port}`}`;
    const headers = ['location', origin + changePath(path) + search];
    return { status: spec.statusCode, headers, reason: 'a filter redirects it' };
  };
  return { onRequest: answer, preview: answer };
}
