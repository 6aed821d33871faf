# The source of truth for RouteFilter. After an edit, run `npm run generate`.
# The schema checks structure only. Other rules belong to validate-route-filter.ts, which explains them better than CEL can.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: routefilters.plimsoll.dev
spec:
  group: plimsoll.dev
  scope: Namespaced
  names:
    kind: RouteFilter
    listKind: RouteFilterList
    plural: routefilters
    singular: routefilter
    categories: [gateway-api]
  versions:
    - name: v1alpha1
      served: true
      storage: true
      subresources:
        status: {}
      additionalPrinterColumns:
        - { name: Parts, type: string, jsonPath: .status.parts }
        - { name: Accepted, type: string, jsonPath: '.status.conditions[?(@.type=="Accepted")].status' }
        - { name: ResolvedRefs, type: string, jsonPath: '.status.conditions[?(@.type=="ResolvedRefs")].status' }
        - { name: Age, type: date, jsonPath: .metadata.creationTimestamp }
      schema:
        openAPIV3Schema:
          description: >-
            RouteFilter guards or rewrites the requests of each HTTPRoute or GRPCRoute rule that names it in an
            `ExtensionRef` filter. While it is missing, invalid or unresolved, those rules answer 500.
          type: object
          required: [spec]
          properties:
            apiVersion:
              description: Always `plimsoll.dev/v1alpha1`.
              type: string
            kind:
              description: Always `RouteFilter`.
              type: string
            metadata:
              type: object
            spec:
              description: >-
                One or more parts. They run in this order: `clientAddresses`, `maxRequestBodySize`,
                `clientCertificateHeaders`, `basicAuth`, `jwt`, `externalAuth`, `rateLimit`, `concurrencyLimit`,
                `rewrite`, `redirect`,
                `directResponse`.
              type: object
              properties:
                clientAddresses:
                  description: Answers 403 to a client whose address is denied, or is not allowed.
                  type: object
                  properties:
                    allow:
                      description: >-
                        CIDRs or single addresses, such as `10.0.0.0/8` or `2001:db8::1`. By default every address is
                        allowed.
                      type: array
                      maxItems: 20000
                      x-kubernetes-list-type: atomic
                      items: &cidr { type: string, maxLength: 64 }
                    deny:
                      description: CIDRs or single addresses to refuse, even if they are in `allow`.
                      type: array
                      maxItems: 20000
                      x-kubernetes-list-type: atomic
                      items: *cidr
                maxRequestBodySize:
                  description: >-
                    Answers 413 to a request with a larger body. A quantity, such as `10Mi`, or a number of bytes.
                  x-kubernetes-int-or-string: true
                  anyOf: [{ type: integer }, { type: string }]
                clientCertificateHeaders:
                  description: >-
                    Request headers to set from the client's certificate, if the listener has verified one. Headers of
                    these names that the client sent are always removed.
                  type: object
                  properties:
                    subject:
                      description: The header for the subject, such as `CN=ana,O=Example`.
                      type: string
                      maxLength: 256
                    issuer:
                      description: The header for the issuer.
                      type: string
                      maxLength: 256
                    certificate:
                      description: The header for the certificate, as percent-encoded PEM.
                      type: string
                      maxLength: 256
                    verification:
                      description: The header that says `SUCCESS`, or `NONE` if there is no verified certificate.
                      type: string
                      maxLength: 256
                basicAuth:
                  description: >-
                    Answers 401 to a request without a listed user's password. The backend gets no `Authorization`.
                  type: object
                  required: [secretRef]
                  properties:
                    secretRef:
                      description: A Secret in the filter's namespace, with the users and their password hashes.
                      type: object
                      required: [name]
                      properties:
                        name:
                          description: The Secret's name.
                          type: string
                          maxLength: 253
                          pattern: &name ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                    format:
                      description: >-
                        With `Htpasswd`, the default, the entry `auth` has a `USER:HASH` on each line. With `Map`,
                        each entry's name is a user, and its value the hash.
                      type: string
                      enum: [Htpasswd, Map]
                    realm:
                      description: The realm of the challenge. The default is `plimsoll`.
                      type: string
                      maxLength: 256
                jwt:
                  description: Answers 401 to a request without a valid bearer token.
                  type: object
                  required: [jwks]
                  properties:
                    issuer:
                      description: The token's `iss` must equal this. By default it is not checked.
                      type: string
                      minLength: 1
                      maxLength: 2048
                    audiences:
                      description: The token's `aud` must hold one of these. By default it is not checked.
                      type: array
                      minItems: 1
                      maxItems: 32
                      x-kubernetes-list-type: atomic
                      items: { type: string, minLength: 1, maxLength: 2048 }
                    jwks:
                      description: The JSON Web Key Set that verifies tokens. Set exactly one source.
                      type: object
                      properties:
                        uri:
                          description: An HTTPS URL, from which each proxy fetches the set.
                          type: string
                          minLength: 1
                          maxLength: 2048
                        configMapRef:
                          description: A ConfigMap in the filter's namespace, with the set in its entry `jwks.json`.
                          type: object
                          required: [name]
                          properties:
                            name:
                              description: The ConfigMap's name.
                              type: string
                              maxLength: 253
                              pattern: *name
                        secretRef:
                          description: A Secret in the filter's namespace, with the set in its entry `jwks.json`.
                          type: object
                          required: [name]
                          properties:
                            name:
                              description: The Secret's name.
                              type: string
                              maxLength: 253
                              pattern: *name
                    claimsToHeaders:
                      description: >-
                        Request headers to set from the token. A header of the same name that the client sent is
                        removed, even if the token lacks the claim.
                      type: array
                      maxItems: 32
                      x-kubernetes-list-type: atomic
                      items:
                        type: object
                        required: [claim, header]
                        properties:
                          claim:
                            description: The claim's name, such as `sub`, or a path into nested objects, such as `org.id`.
                            type: string
                            minLength: 1
                            maxLength: 256
                          header:
                            description: The header's name, such as `x-tenant-id`.
                            type: string
                            minLength: 1
                            maxLength: 256
                externalAuth:
                  description: >-
                    Asks an auth service about each request, as Gateway API's `ExternalAuth` filter does. Nothing
                    passes while the service fails.
                  type: object
                  required: [protocol, backendRef]
                  properties:
                    protocol:
                      description: With `HTTP`, a 200 lets the request pass. `GRPC` is Envoy's `ext_authz` protocol.
                      type: string
                      enum: [HTTP, GRPC]
                    backendRef:
                      description: The auth service. Its BackendTLSPolicy and BackendLBPolicy apply.
                      type: object
                      required: [name, port]
                      properties:
                        group:
                          description: Its API group. A Service's is empty, which is the default.
                          type: string
                          maxLength: 253
                        kind:
                          description: Always `Service`, which is the default.
                          type: string
                          minLength: 1
                          maxLength: 63
                        namespace:
                          description: >-
                            By default the filter's own. Another one needs a ReferenceGrant from the kind `RouteFilter`
                            of the group `plimsoll.dev`.
                          type: string
                          maxLength: 63
                          pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                        name:
                          description: The Service's name.
                          type: string
                          maxLength: 253
                          pattern: *name
                        port:
                          description: The Service's port.
                          type: integer
                          format: int32
                          minimum: 1
                          maximum: 65535
                    http:
                      description: Settings for the protocol `HTTP`.
                      type: object
                      properties:
                        path:
                          description: A prefix for the request's path, such as `/check`. By default there is none.
                          type: string
                          maxLength: 1024
                        forwardAuth:
                          description: >-
                            Calls one fixed path, with all of the request's headers, and describes the request in
                            `X-Forwarded-*` and `X-Original-*` headers. Any 2xx then lets it pass. Not with `path`,
                            `allowedHeaders` or `forwardBody`.
                          type: object
                          required: [path]
                          properties:
                            path:
                              description: The path to call, with any query, such as `/oauth2/auth`.
                              type: string
                              maxLength: 2048
                            host:
                              description: The call's `Host`, with any port. The default is the request's.
                              type: string
                              maxLength: 259
                              pattern: ^[a-zA-Z0-9]([-.a-zA-Z0-9]*)(:[0-9]{1,5})?$
                            method:
                              description: The call's method. The default is `GET`.
                              type: string
                              enum: [GET, HEAD, POST]
                        signInUrl:
                          description: >-
                            Turns the service's 401 into a 302 to this URL template, such as
                            `/oauth2/start?rd={path}{query}`. It has the variables of `redirect.location`.
                          type: string
                          maxLength: 2048
                        allowedHeaders:
                          description: The request headers to send to the auth service, besides `Host` and `Authorization`.
                          type: array
                          maxItems: 64
                          x-kubernetes-list-type: atomic
                          items: &header { type: string, maxLength: 256 }
                        allowedResponseHeaders:
                          description: The headers to copy from the auth service's 200 into the request. By default none.
                          type: array
                          maxItems: 64
                          x-kubernetes-list-type: atomic
                          items: *header
                    grpc:
                      description: Settings for the protocol `GRPC`.
                      type: object
                      properties:
                        allowedHeaders:
                          description: The request headers to send to the auth service. By default all.
                          type: array
                          maxItems: 64
                          x-kubernetes-list-type: atomic
                          items: *header
                    forwardBody:
                      description: Sends the request's body to the auth service too.
                      type: object
                      properties:
                        maxSize:
                          description: In bytes, at most 8388608. A larger body gets 413. With 0, the default, no body is sent.
                          type: integer
                          format: int32
                          minimum: 0
                          maximum: 2147483647
                rateLimit:
                  description: >-
                    Answers 429 with `Retry-After` to requests above a rate. Rules that name one filter share its counts.
                  type: object
                  required: [requests, per]
                  properties:
                    requests:
                      description: The requests that each key may send in each `per`.
                      type: integer
                      format: int32
                      minimum: 1
                      maximum: 1000000000
                    per:
                      description: The period, such as `1s` or `1m`. At most `24h`.
                      type: string
                      pattern: ^([0-9]{1,5}(h|m|s|ms)){1,4}$
                    burst:
                      description: The most requests that a key may send at once. The default is `requests`.
                      type: integer
                      format: int32
                      minimum: 1
                      maximum: 1000000000
                    by: &key
                      description: The key. By default all requests count together.
                      type: object
                      required: [keyType]
                      properties:
                        keyType:
                          description: What tells clients apart, as in a BackendLBPolicy's `consistentHash`.
                          type: string
                          enum: [SourceIP, Header, Hostname, Cookie, QueryParameter, Path]
                        headerName:
                          description: The header, in any letter case. Required when `keyType` is `Header`.
                          type: string
                          maxLength: 256
                        cookieName:
                          description: The application's cookie. Required when `keyType` is `Cookie`.
                          type: string
                          maxLength: 256
                        queryParameterName:
                          description: The query parameter. Required when `keyType` is `QueryParameter`.
                          type: string
                          maxLength: 256
                    exempt: &exempt
                      description: CIDRs or single addresses of clients that are neither limited nor counted.
                      type: array
                      maxItems: 20000
                      x-kubernetes-list-type: atomic
                      items: *cidr
                    scope:
                      description: >-
                        `Replica`, the default, counts in each proxy replica. `Gateway` counts for all replicas
                        together, in the Valkey or Redis of `dataplane.config.rate_limit.url`. While that is away, each
                        replica limits by itself.
                      type: string
                      enum: [Replica, Gateway]
                concurrencyLimit:
                  description: >-
                    Answers 429 while a key has too many requests in flight in one proxy replica. Rules that name one
                    filter share its counts.
                  type: object
                  required: [requests]
                  properties:
                    requests:
                      description: The requests that each key may have in flight. An upgraded connection is one.
                      type: integer
                      format: int32
                      minimum: 1
                      maximum: 1000000000
                    by: *key
                    exempt: *exempt
                rewrite:
                  description: Changes the path that the backend gets. The result is normalised like any path.
                  type: object
                  required: [pattern, replacement]
                  properties:
                    pattern:
                      description: >-
                        An RE2 pattern, such as `^/api/(.*)`. Without `^`, it may match anywhere in the path. A path
                        that it does not match stays as it is.
                      type: string
                      minLength: 1
                      maxLength: 1024
                    replacement:
                      description: >-
                        What replaces the first match, such as `/v2/$1`. The rest of the path stays. `$1` to `$9` are
                        the pattern's groups.
                      type: string
                      maxLength: 1024
                redirect:
                  description: Answers with a redirect to a URL that may hold parts of the request.
                  type: object
                  required: [location]
                  properties:
                    location:
                      description: >-
                        A URL, or a path, with any of `{scheme}`, `{host}`, `{hostname}`, `{path}`, `{query}`,
                        `{method}`, and the groups of `pattern` as `$1` to `$9`.
                      type: string
                      maxLength: 2048
                    pattern:
                      description: An RE2 pattern. A request whose path it does not match is not redirected.
                      type: string
                      minLength: 1
                      maxLength: 1024
                    statusCode:
                      description: The status. The default is 302.
                      type: integer
                      enum: [301, 302, 303, 307, 308]
                directResponse:
                  description: Answers the request in place of a backend.
                  type: object
                  required: [statusCode]
                  properties:
                    statusCode:
                      description: The status.
                      type: integer
                      format: int32
                      minimum: 200
                      maximum: 599
                    body:
                      description: Plain text. By default there is none. A `ResponseHeaderModifier` can set another type.
                      type: string
                      maxLength: 4096
            status:
              description: The filter's state. Plimsoll writes it.
              type: object
              properties:
                parts:
                  description: The parts that it sets, for `kubectl get`.
                  type: string
                conditions:
                  description: >-
                    `Accepted`: the filter is valid. `ResolvedRefs`: its key set, its users and its auth service
                    exist and may be used. Unless both are true, the rules that name it answer 500.
                  type: array
                  maxItems: 8
                  x-kubernetes-list-type: map
                  x-kubernetes-list-map-keys: [type]
                  items:
                    type: object
                    required: [type, status, reason, message, lastTransitionTime]
                    properties:
                      type:
                        description: What the condition is about.
                        type: string
                        maxLength: 316
                      status:
                        description: Whether the condition is true.
                        type: string
                        enum: ['True', 'False', Unknown]
                      reason:
                        description: The reason, as one CamelCase word.
                        type: string
                        minLength: 1
                        maxLength: 1024
                      message:
                        description: A human-readable explanation.
                        type: string
                        maxLength: 32768
                      observedGeneration:
                        description: The `metadata.generation` that this condition is based on.
                        type: integer
                        format: int64
                        minimum: 0
                      lastTransitionTime:
                        description: When `status` last changed.
                        type: string
                        format: date-time
