// No field here may be `droppable`: a proxy that cannot apply all of a filter must close the rules that name it.
import { REQUEST_KEY } from './backend-cluster.ts';
import { flag, number, oneOf, optional, text, type Infer } from './shape.ts';

/** Header names are in lower case. */
export const EXTERNAL_AUTH = {
  protocol: oneOf('HTTP', 'GRPC'),
  /** The name of a `BackendCluster`. */
  cluster: text,
  /** Set for `GRPC`, or by the port's `appProtocol`. */
  http2: optional(flag),
  /** `http.path` */
  pathPrefix: optional(text),
  /** `http.allowedHeaders` or `grpc.allowedHeaders` */
  allowedHeaders: optional([text]),
  allowedResponseHeaders: optional([text]),
  /** `path` has its query. Without `host`, the request's. */
  forwardAuth: optional({ method: text, path: text, host: optional(text) }),
  /** A URL template. */
  signInUrl: optional(text),
  /** `forwardBody.maxSize`. Absent: the body is not forwarded. */
  forwardBodyBytes: optional(number),
};

const JWT = {
  issuer: optional(text),
  audiences: optional([text]),
  /** One of the two. `secret` is a name in the `secrets` collection, whose entry is the key set's JSON. */
  jwks: { uri: optional(text), secret: optional(text) },
  /** Header names are in lower case. */
  claimsToHeaders: optional([{ claim: text, header: text }]),
};

const RATE_LIMIT = {
  requests: number,
  perMs: number,
  burst: number,
  by: optional(REQUEST_KEY),
  /** CIDRs and single addresses. */
  exempt: optional([text]),
  scope: oneOf('Replica', 'Gateway'),
};

/** A valid RouteFilter whose references resolve. Any other has no entry. */
export const ROUTE_FILTER = {
  /** `namespace/name` */
  name: text,
  /** CIDRs and single addresses. Without `allow`, all that `deny` leaves are allowed. */
  clientAddresses: optional({ allow: optional([text]), deny: optional([text]) }),
  /** In bytes. */
  maxRequestBodySize: optional(number),
  /** Header names, in lower case. */
  clientCertificateHeaders: optional({
    subject: optional(text),
    issuer: optional(text),
    certificate: optional(text),
    verification: optional(text),
  }),
  /** `secret` is a name in the `secrets` collection, whose entry is the JSON of `[user, hash]` pairs. */
  basicAuth: optional({ secret: text, realm: text }),
  jwt: optional(JWT),
  externalAuth: optional(EXTERNAL_AUTH),
  rateLimit: optional(RATE_LIMIT),
  concurrencyLimit: optional({ requests: number, by: optional(REQUEST_KEY), exempt: optional([text]) }),
  rewrite: optional({ pattern: text, replacement: text }),
  /** `location` is a URL template. */
  redirect: optional({ location: text, pattern: optional(text), statusCode: number }),
  directResponse: optional({ statusCode: number, body: optional(text) }),
};

export type RouteFilter = Infer<typeof ROUTE_FILTER>;
export type ClientAddresses = NonNullable<RouteFilter['clientAddresses']>;
export type CertificateHeaders = NonNullable<RouteFilter['clientCertificateHeaders']>;
export type BasicAuth = NonNullable<RouteFilter['basicAuth']>;
export type TemplateRedirect = NonNullable<RouteFilter['redirect']>;
export type FixedResponse = NonNullable<RouteFilter['directResponse']>;
export type Jwt = Infer<typeof JWT>;
export type ExternalAuth = Infer<typeof EXTERNAL_AUTH>;
export type RateLimit = Infer<typeof RATE_LIMIT>;
export type ConcurrencyLimit = NonNullable<RouteFilter['concurrencyLimit']>;
export type PatternRewrite = NonNullable<RouteFilter['rewrite']>;
