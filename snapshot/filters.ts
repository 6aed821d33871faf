/** Filters apply in order: the rule's, then the backend's. */
export type Filter = HeaderFilter | RedirectFilter | RewriteFilter | MirrorFilter | CorsFilter;

/** Names are tokens in lower case, and none frames a message or is hop-by-hop. Values hold no control character. */
export interface HeaderFilter {
  readonly type: 'RequestHeaderModifier' | 'ResponseHeaderModifier';
  readonly set?: readonly Header[];
  readonly add?: readonly Header[];
  readonly remove?: readonly string[];
}

export interface Header {
  readonly name: string;
  readonly value: string;
}

export interface PathChange {
  /** Any text: the proxy escapes what a path cannot hold. */
  readonly replacement: string;
  /** The rule's one path prefix, which alone is replaced. Absent: the whole path is. */
  readonly prefix?: string;
}

export interface RedirectFilter {
  readonly type: 'RequestRedirect';
  readonly statusCode: number;
  readonly scheme?: 'http' | 'https';
  readonly hostname?: string;
  readonly port?: number;
  readonly path?: PathChange;
}

export interface RewriteFilter {
  readonly type: 'URLRewrite';
  readonly hostname?: string;
  readonly path?: PathChange;
}

export interface MirrorFilter {
  readonly type: 'RequestMirror';
  readonly cluster: string;
  readonly http2?: true;
  /** The part of the requests to copy, from 0 to 1. */
  readonly fraction: number;
}

/** As in Gateway API, where `*` is a wildcard in each list. */
export interface CorsFilter {
  readonly type: 'CORS';
  readonly allowOrigins?: readonly string[];
  readonly allowMethods?: readonly string[];
  readonly allowHeaders?: readonly string[];
  readonly exposeHeaders?: readonly string[];
  readonly allowCredentials?: boolean;
  readonly maxAge: number;
}
