import { EXTERNAL_AUTH } from './route-filter.ts';
import { flag, number, oneOf, optional, port, text, Variants, type Infer } from './shape.ts';

const HEADER = { name: text, value: text };

/** Names are tokens in lower case, and none frames a message or is hop-by-hop. Values hold no control character. */
const HEADER_FILTER = { set: optional([HEADER]), add: optional([HEADER]), remove: optional([text]) };

const PATH_CHANGE = {
  /** Any text: the proxy escapes what a path cannot hold. */
  replacement: text,
  /** The rule's one path prefix. Only that is replaced. Absent: the whole path is replaced. */
  prefix: optional(text),
};

/** Filters apply in order: the rule's, then the backend's. */
export const FILTER = new Variants({
  RequestHeaderModifier: HEADER_FILTER,
  ResponseHeaderModifier: HEADER_FILTER,
  RequestRedirect: {
    statusCode: number,
    scheme: optional(oneOf('http', 'https')),
    hostname: optional(text),
    port: optional(port),
    path: optional(PATH_CHANGE),
  },
  URLRewrite: { hostname: optional(text), path: optional(PATH_CHANGE) },
  /** `fraction` is the part of the requests to copy, from 0 to 1. */
  RequestMirror: { cluster: text, http2: optional(flag), fraction: number },
  /** As in Gateway API, where `*` is a wildcard in each list. */
  CORS: {
    allowOrigins: optional([text]),
    allowMethods: optional([text]),
    allowHeaders: optional([text]),
    exposeHeaders: optional([text]),
    allowCredentials: optional(flag),
    maxAge: number,
  },
  ExternalAuth: EXTERNAL_AUTH,
  /** `name` is that of an entry of `routeFilters`. While there is none, the rule answers 500. */
  RouteFilter: { name: text },
});

export type Filter = Infer<typeof FILTER>;
export type FilterOf<Type extends Filter['type']> = Extract<Filter, { type: Type }>;
export type HeaderFilter = FilterOf<'RequestHeaderModifier' | 'ResponseHeaderModifier'>;
export type RedirectFilter = FilterOf<'RequestRedirect'>;
export type RewriteFilter = FilterOf<'URLRewrite'>;
export type MirrorFilter = FilterOf<'RequestMirror'>;
export type CorsFilter = FilterOf<'CORS'>;
export type Header = Infer<typeof HEADER>;
export type PathChange = Infer<typeof PATH_CHANGE>;
