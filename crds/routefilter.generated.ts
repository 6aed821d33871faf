// Generated from crds/routefilter.yaml by `npm run generate`. Do not edit.

/**
 * RouteFilter guards or rewrites the requests of each HTTPRoute or GRPCRoute rule that names it in an `ExtensionRef` filter. While it is missing, invalid or unresolved, those rules answer 500.
 */
export interface RouteFilter {
  /**
   * Always `plimsoll.dev/v1alpha1`.
   */
  apiVersion?: string;
  /**
   * Always `RouteFilter`.
   */
  kind?: string;
  spec: RouteFilterSpec;
  status?: RouteFilterStatus;
}
/**
 * One or more parts. They run in this order: `clientAddresses`, `maxRequestBodySize`, `clientCertificateHeaders`, `basicAuth`, `jwt`, `externalAuth`, `rateLimit`, `concurrencyLimit`, `rewrite`, `redirect`, `directResponse`.
 */
export interface RouteFilterSpec {
  /**
   * Answers 403 to a client whose address is denied, or is not allowed.
   */
  clientAddresses?: {
    /**
     * CIDRs or single addresses, such as `10.0.0.0/8` or `2001:db8::1`. By default every address is allowed.
     *
     * @maxItems 20000
     */
    allow?: string[];
    /**
     * CIDRs or single addresses to refuse, even if they are in `allow`.
     *
     * @maxItems 20000
     */
    deny?: string[];
  };
  /**
   * Answers 413 to a request with a larger body. A quantity, such as `10Mi`, or a number of bytes.
   */
  maxRequestBodySize?: number | string;
  /**
   * Request headers to set from the client's certificate, if the listener has verified one. Headers of these names that the client sent are always removed.
   */
  clientCertificateHeaders?: {
    /**
     * The header for the subject, such as `CN=ana,O=Example`.
     */
    subject?: string;
    /**
     * The header for the issuer.
     */
    issuer?: string;
    /**
     * The header for the certificate, as percent-encoded PEM.
     */
    certificate?: string;
    /**
     * The header that says `SUCCESS`, or `NONE` if there is no verified certificate.
     */
    verification?: string;
  };
  /**
   * Answers 401 to a request without a listed user's password. The backend gets no `Authorization`.
   */
  basicAuth?: {
    /**
     * A Secret in the filter's namespace, with the users and their password hashes.
     */
    secretRef: {
      /**
       * The Secret's name.
       */
      name: string;
    };
    /**
     * With `Htpasswd`, the default, the entry `auth` has a `USER:HASH` on each line. With `Map`, each entry's name is a user, and its value the hash.
     */
    format?: 'Htpasswd' | 'Map';
    /**
     * The realm of the challenge. The default is `plimsoll`.
     */
    realm?: string;
  };
  /**
   * Answers 401 to a request without a valid bearer token.
   */
  jwt?: {
    /**
     * The token's `iss` must equal this. By default it is not checked.
     */
    issuer?: string;
    /**
     * The token's `aud` must hold one of these. By default it is not checked.
     *
     * @minItems 1
     * @maxItems 32
     */
    audiences?: string[];
    /**
     * The JSON Web Key Set that verifies tokens. Set exactly one source.
     */
    jwks: {
      /**
       * An HTTPS URL, from which each proxy fetches the set.
       */
      uri?: string;
      /**
       * A ConfigMap in the filter's namespace, with the set in its entry `jwks.json`.
       */
      configMapRef?: {
        /**
         * The ConfigMap's name.
         */
        name: string;
      };
      /**
       * A Secret in the filter's namespace, with the set in its entry `jwks.json`.
       */
      secretRef?: {
        /**
         * The Secret's name.
         */
        name: string;
      };
    };
    /**
     * Request headers to set from the token. A header of the same name that the client sent is removed, even if the token lacks the claim.
     *
     * @maxItems 32
     */
    claimsToHeaders?: {
      /**
       * The claim's name, such as `sub`, or a path into nested objects, such as `org.id`.
       */
      claim: string;
      /**
       * The header's name, such as `x-tenant-id`.
       */
      header: string;
    }[];
  };
  /**
   * Asks an auth service about each request, as Gateway API's `ExternalAuth` filter does. Nothing passes while the service fails.
   */
  externalAuth?: {
    /**
     * With `HTTP`, a 200 lets the request pass. `GRPC` is Envoy's `ext_authz` protocol.
     */
    protocol: 'HTTP' | 'GRPC';
    /**
     * The auth service. Its BackendTLSPolicy and BackendLBPolicy apply.
     */
    backendRef: {
      /**
       * Its API group. A Service's is empty, which is the default.
       */
      group?: string;
      /**
       * Always `Service`, which is the default.
       */
      kind?: string;
      /**
       * By default the filter's own. Another one needs a ReferenceGrant from the kind `RouteFilter` of the group `plimsoll.dev`.
       */
      namespace?: string;
      /**
       * The Service's name.
       */
      name: string;
      /**
       * The Service's port.
       */
      port: number;
    };
    /**
     * Settings for the protocol `HTTP`.
     */
    http?: {
      /**
       * A prefix for the request's path, such as `/check`. By default there is none.
       */
      path?: string;
      /**
       * Calls one fixed path, with all of the request's headers, and describes the request in `X-Forwarded-*` and `X-Original-*` headers. Any 2xx then lets it pass. Not with `path`, `allowedHeaders` or `forwardBody`.
       */
      forwardAuth?: {
        /**
         * The path to call, with any query, such as `/oauth2/auth`.
         */
        path: string;
        /**
         * The call's `Host`, with any port. The default is the request's.
         */
        host?: string;
        /**
         * The call's method. The default is `GET`.
         */
        method?: 'GET' | 'HEAD' | 'POST';
      };
      /**
       * Turns the service's 401 into a 302 to this URL template, such as `/oauth2/start?rd={path}{query}`. It has the variables of `redirect.location`.
       */
      signInUrl?: string;
      /**
       * The request headers to send to the auth service, besides `Host` and `Authorization`.
       *
       * @maxItems 64
       */
      allowedHeaders?: string[];
      /**
       * The headers to copy from the auth service's 200 into the request. By default none.
       *
       * @maxItems 64
       */
      allowedResponseHeaders?: string[];
    };
    /**
     * Settings for the protocol `GRPC`.
     */
    grpc?: {
      /**
       * The request headers to send to the auth service. By default all.
       *
       * @maxItems 64
       */
      allowedHeaders?: string[];
    };
    /**
     * Sends the request's body to the auth service too.
     */
    forwardBody?: {
      /**
       * In bytes, at most 8388608. A larger body gets 413. With 0, the default, no body is sent.
       */
      maxSize?: number;
    };
  };
  /**
   * Answers 429 with `Retry-After` to requests above a rate. Rules that name one filter share its counts.
   */
  rateLimit?: {
    /**
     * The requests that each key may send in each `per`.
     */
    requests: number;
    /**
     * The period, such as `1s` or `1m`. At most `24h`.
     */
    per: string;
    /**
     * The most requests that a key may send at once. The default is `requests`.
     */
    burst?: number;
    /**
     * The key. By default all requests count together.
     */
    by?: {
      /**
       * What tells clients apart, as in a BackendLBPolicy's `consistentHash`.
       */
      keyType: 'SourceIP' | 'Header' | 'Hostname' | 'Cookie' | 'QueryParameter' | 'Path';
      /**
       * The header, in any letter case. Required when `keyType` is `Header`.
       */
      headerName?: string;
      /**
       * The application's cookie. Required when `keyType` is `Cookie`.
       */
      cookieName?: string;
      /**
       * The query parameter. Required when `keyType` is `QueryParameter`.
       */
      queryParameterName?: string;
    };
    /**
     * CIDRs or single addresses of clients that are neither limited nor counted.
     *
     * @maxItems 20000
     */
    exempt?: string[];
    /**
     * `Replica`, the default, counts in each proxy replica. `Gateway` counts for all replicas together, in the Valkey or Redis of `dataplane.config.rate_limit.url`. While that is away, each replica limits by itself.
     */
    scope?: 'Replica' | 'Gateway';
  };
  /**
   * Answers 429 while a key has too many requests in flight in one proxy replica. Rules that name one filter share its counts.
   */
  concurrencyLimit?: {
    /**
     * The requests that each key may have in flight. An upgraded connection is one.
     */
    requests: number;
    /**
     * The key. By default all requests count together.
     */
    by?: {
      /**
       * What tells clients apart, as in a BackendLBPolicy's `consistentHash`.
       */
      keyType: 'SourceIP' | 'Header' | 'Hostname' | 'Cookie' | 'QueryParameter' | 'Path';
      /**
       * The header, in any letter case. Required when `keyType` is `Header`.
       */
      headerName?: string;
      /**
       * The application's cookie. Required when `keyType` is `Cookie`.
       */
      cookieName?: string;
      /**
       * The query parameter. Required when `keyType` is `QueryParameter`.
       */
      queryParameterName?: string;
    };
    /**
     * CIDRs or single addresses of clients that are neither limited nor counted.
     *
     * @maxItems 20000
     */
    exempt?: string[];
  };
  /**
   * Changes the path that the backend gets. The result is normalised like any path.
   */
  rewrite?: {
    /**
     * An RE2 pattern, such as `^/api/(.*)`. Without `^`, it may match anywhere in the path. A path that it does not match stays as it is.
     */
    pattern: string;
    /**
     * What replaces the first match, such as `/v2/$1`. The rest of the path stays. `$1` to `$9` are the pattern's groups.
     */
    replacement: string;
  };
  /**
   * Answers with a redirect to a URL that may hold parts of the request.
   */
  redirect?: {
    /**
     * A URL, or a path, with any of `{scheme}`, `{host}`, `{hostname}`, `{path}`, `{query}`, `{method}`, and the groups of `pattern` as `$1` to `$9`.
     */
    location: string;
    /**
     * An RE2 pattern. A request whose path it does not match is not redirected.
     */
    pattern?: string;
    /**
     * The status. The default is 302.
     */
    statusCode?: 301 | 302 | 303 | 307 | 308;
  };
  /**
   * Answers the request in place of a backend.
   */
  directResponse?: {
    /**
     * The status.
     */
    statusCode: number;
    /**
     * Plain text. By default there is none. A `ResponseHeaderModifier` can set another type.
     */
    body?: string;
  };
}
/**
 * The filter's state. Plimsoll writes it.
 */
export interface RouteFilterStatus {
  /**
   * The parts that it sets, for `kubectl get`.
   */
  parts?: string;
  /**
   * `Accepted`: the filter is valid. `ResolvedRefs`: its key set, its users and its auth service exist and may be used. Unless both are true, the rules that name it answer 500.
   *
   * @maxItems 8
   */
  conditions?: {
    /**
     * What the condition is about.
     */
    type: string;
    /**
     * Whether the condition is true.
     */
    status: 'True' | 'False' | 'Unknown';
    /**
     * The reason, as one CamelCase word.
     */
    reason: string;
    /**
     * A human-readable explanation.
     */
    message: string;
    /**
     * The `metadata.generation` that this condition is based on.
     */
    observedGeneration?: number;
    /**
     * When `status` last changed.
     */
    lastTransitionTime: string;
  }[];
}
