# Generated from crds/backendlbpolicy.yaml by `npm run generate`. Do not edit.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: backendlbpolicies.gateway.networking.k8s.io
  labels:
    gateway.networking.k8s.io/policy: Direct
  annotations:
    api-approved.kubernetes.io: unapproved, defined by Plimsoll
    gateway.networking.k8s.io/bundle-version: v1.7.1
    gateway.networking.k8s.io/channel: standard
spec:
  group: gateway.networking.k8s.io
  scope: Namespaced
  names:
    kind: BackendLBPolicy
    listKind: BackendLBPolicyList
    plural: backendlbpolicies
    singular: backendlbpolicy
    shortNames:
      - blbpolicy
    categories:
      - gateway-api
  versions:
    - name: v1alpha2
      served: true
      storage: true
      subresources:
        status: {}
      additionalPrinterColumns:
        - name: Targets
          type: string
          jsonPath: .status.targets
        - name: Strategy
          type: string
          jsonPath: .status.strategy
        - name: Accepted
          type: string
          jsonPath: .status.conditions[?(@.type=="Accepted")].status
        - name: Reason
          type: string
          jsonPath: .status.conditions[?(@.type=="Accepted")].reason
        - name: Age
          type: date
          jsonPath: .metadata.creationTimestamp
      schema:
        openAPIV3Schema:
          description: "BackendLBPolicy says how a Service's traffic is spread over its pods, kept sticky and capped. Each Service
            gets one policy, whole: the oldest valid one that sets a feature."
          type: object
          required:
            - spec
          properties:
            apiVersion:
              description: Always `gateway.networking.k8s.io/v1alpha2`.
              type: string
            kind:
              description: Always `BackendLBPolicy`.
              type: string
            metadata:
              type: object
            spec:
              description: The Services to act on, and optional features. An omitted feature keeps the gateway's default.
              type: object
              required:
                - targetRefs
              properties:
                targetRefs:
                  description: Services in the policy's namespace. Each gets the policy on its own, with its own cookie and its own limit.
                    They need not exist yet.
                  type: array
                  minItems: 1
                  maxItems: 16
                  x-kubernetes-list-type: atomic
                  items:
                    type: object
                    required:
                      - kind
                      - name
                    properties:
                      group:
                        description: The target's API group. A Service's is empty.
                        type: string
                        default: ""
                        maxLength: 253
                      kind:
                        description: Always `Service`.
                        type: string
                        minLength: 1
                        maxLength: 63
                      name:
                        description: The Service's name.
                        type: string
                        minLength: 1
                        maxLength: 253
                session_persistence:
                  description: Keeps each client on one pod, by a signed cookie or header. A session overrides route weights and the
                    load-balancing strategy. `{}` turns it on with the defaults.
                  type: object
                  properties:
                    sessionName:
                      description: The cookie's or header's name. By default it is `plimsoll-` and a stable digest of the Service's name.
                        Where Services under one hostname share a cookie name, all but the first add a suffix to it. So
                        does a Service whose application sets that name itself.
                      type: string
                      minLength: 1
                      maxLength: 128
                    type:
                      description: Where the session is carried. The default is `Cookie`. With `Header`, for gRPC and API clients, the client
                        sends back the latest value that it got in the header `sessionName`.
                      type: string
                      enum:
                        - Cookie
                        - Header
                    absoluteTimeout:
                      description: The longest life of a session, even an active one, such as `30m` or `1h30m`. By default there is no limit.
                      type: string
                      pattern: ^([0-9]{1,5}(h|m|s|ms)){1,4}$
                    idleTimeout:
                      description: "A session ends after this long without a request, such as `10m`: never earlier, and at most a tenth later.
                        By default there is no limit."
                      type: string
                      pattern: ^([0-9]{1,5}(h|m|s|ms)){1,4}$
                    cookie:
                      description: The cookie's attributes.
                      type: object
                      properties:
                        lifetimeType:
                          description: "`Session`, the default, lets the browser drop the cookie when it closes. `Permanent` sets `Max-Age` to
                            what is left of `absoluteTimeout`, which it requires."
                          type: string
                          enum:
                            - Session
                            - Permanent
                        path:
                          description: The paths that the browser sends it to. The default is `/`.
                          type: string
                          maxLength: 1024
                          pattern: ^/[!-:<-~]*$
                        domain:
                          description: Sends it to this domain and its subdomains, such as `example.com`. By default only the host that set it
                            gets it.
                          type: string
                          maxLength: 253
                          pattern: ^\.?[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                        sameSite:
                          description: Whether other sites' requests carry it. The default is `Lax`. `None` requires `secure`.
                          type: string
                          enum:
                            - Strict
                            - Lax
                            - None
                        secure:
                          description: Whether it is for HTTPS only. By default it is when the client used HTTPS, or when its name starts with
                            `__Secure-` or `__Host-`.
                          type: boolean
                    cookieConfig:
                      description: Another spelling of `cookie`, as in Gateway API 1.1 and 1.2. Use only one of the two.
                      type: object
                      properties:
                        lifetimeType:
                          description: "`Session`, the default, lets the browser drop the cookie when it closes. `Permanent` sets `Max-Age` to
                            what is left of `absoluteTimeout`, which it requires."
                          type: string
                          enum:
                            - Session
                            - Permanent
                        path:
                          description: The paths that the browser sends it to. The default is `/`.
                          type: string
                          maxLength: 1024
                          pattern: ^/[!-:<-~]*$
                        domain:
                          description: Sends it to this domain and its subdomains, such as `example.com`. By default only the host that set it
                            gets it.
                          type: string
                          maxLength: 253
                          pattern: ^\.?[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                        sameSite:
                          description: Whether other sites' requests carry it. The default is `Lax`. `None` requires `secure`.
                          type: string
                          enum:
                            - Strict
                            - Lax
                            - None
                        secure:
                          description: Whether it is for HTTPS only. By default it is when the client used HTTPS, or when its name starts with
                            `__Secure-` or `__Host-`.
                          type: boolean
                sessionPersistence:
                  description: Another spelling of `session_persistence`, as in Gateway API 1.1 and 1.2. Use only one of the two.
                  type: object
                  properties:
                    sessionName:
                      description: The cookie's or header's name. By default it is `plimsoll-` and a stable digest of the Service's name.
                        Where Services under one hostname share a cookie name, all but the first add a suffix to it. So
                        does a Service whose application sets that name itself.
                      type: string
                      minLength: 1
                      maxLength: 128
                    type:
                      description: Where the session is carried. The default is `Cookie`. With `Header`, for gRPC and API clients, the client
                        sends back the latest value that it got in the header `sessionName`.
                      type: string
                      enum:
                        - Cookie
                        - Header
                    absoluteTimeout:
                      description: The longest life of a session, even an active one, such as `30m` or `1h30m`. By default there is no limit.
                      type: string
                      pattern: ^([0-9]{1,5}(h|m|s|ms)){1,4}$
                    idleTimeout:
                      description: "A session ends after this long without a request, such as `10m`: never earlier, and at most a tenth later.
                        By default there is no limit."
                      type: string
                      pattern: ^([0-9]{1,5}(h|m|s|ms)){1,4}$
                    cookie:
                      description: The cookie's attributes.
                      type: object
                      properties:
                        lifetimeType:
                          description: "`Session`, the default, lets the browser drop the cookie when it closes. `Permanent` sets `Max-Age` to
                            what is left of `absoluteTimeout`, which it requires."
                          type: string
                          enum:
                            - Session
                            - Permanent
                        path:
                          description: The paths that the browser sends it to. The default is `/`.
                          type: string
                          maxLength: 1024
                          pattern: ^/[!-:<-~]*$
                        domain:
                          description: Sends it to this domain and its subdomains, such as `example.com`. By default only the host that set it
                            gets it.
                          type: string
                          maxLength: 253
                          pattern: ^\.?[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                        sameSite:
                          description: Whether other sites' requests carry it. The default is `Lax`. `None` requires `secure`.
                          type: string
                          enum:
                            - Strict
                            - Lax
                            - None
                        secure:
                          description: Whether it is for HTTPS only. By default it is when the client used HTTPS, or when its name starts with
                            `__Secure-` or `__Host-`.
                          type: boolean
                    cookieConfig:
                      description: Another spelling of `cookie`, as in Gateway API 1.1 and 1.2. Use only one of the two.
                      type: object
                      properties:
                        lifetimeType:
                          description: "`Session`, the default, lets the browser drop the cookie when it closes. `Permanent` sets `Max-Age` to
                            what is left of `absoluteTimeout`, which it requires."
                          type: string
                          enum:
                            - Session
                            - Permanent
                        path:
                          description: The paths that the browser sends it to. The default is `/`.
                          type: string
                          maxLength: 1024
                          pattern: ^/[!-:<-~]*$
                        domain:
                          description: Sends it to this domain and its subdomains, such as `example.com`. By default only the host that set it
                            gets it.
                          type: string
                          maxLength: 253
                          pattern: ^\.?[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                        sameSite:
                          description: Whether other sites' requests carry it. The default is `Lax`. `None` requires `secure`.
                          type: string
                          enum:
                            - Strict
                            - Lax
                            - None
                        secure:
                          description: Whether it is for HTTPS only. By default it is when the client used HTTPS, or when its name starts with
                            `__Secure-` or `__Host-`.
                          type: boolean
                loadBalancing:
                  description: How a pod is chosen for a request that has no session.
                  type: object
                  properties:
                    type:
                      description: "`RoundRobin`, the default, takes pods in turn. `ConsistentHash` sends equal keys to the same pod, and by
                        default ignores route weights other than 0. `LeastRequest` takes the pod with the fewest
                        requests in flight. `Random` takes any. `Adaptive` takes the pod that should answer soonest,
                        judging by its recent response times, its requests in flight and its failures."
                      type: string
                      enum:
                        - RoundRobin
                        - ConsistentHash
                        - LeastRequest
                        - Random
                        - Adaptive
                    preferSameZone:
                      description: Keeps traffic in the proxy's zone, and sends only the excess to other zones. The default is true if the
                        Service's `trafficDistribution` is `PreferSameZone` or `PreferClose`. Sessions and
                        `ConsistentHash` ignore zones.
                      type: boolean
                    consistentHash:
                      description: What to hash. Required by `ConsistentHash`, and ignored by the other strategies.
                      type: object
                      properties:
                        keyType:
                          description: "`SourceIP` is the client's address. `Hostname` is the request's host, in lower case and without its port.
                            `Path` is the normalised path without its query. `Header`, `Cookie` and `QueryParameter` are
                            the value of the one named."
                          type: string
                          enum:
                            - SourceIP
                            - Header
                            - Hostname
                            - Cookie
                            - QueryParameter
                            - Path
                        headerName:
                          description: The header to hash, in any letter case. Required when `keyType` is `Header`.
                          type: string
                          maxLength: 256
                        cookieName:
                          description: The application's cookie to hash. Required when `keyType` is `Cookie`.
                          type: string
                          maxLength: 256
                        queryParameterName:
                          description: The query parameter to hash. Required when `keyType` is `QueryParameter`.
                          type: string
                          maxLength: 256
                        onMissingKey:
                          description: For a request without the key. `HashEmpty`, the default, sends all such requests to one pod. `RoundRobin`
                            spreads them.
                          type: string
                          enum:
                            - HashEmpty
                            - RoundRobin
                        weighted:
                          description: Splits keys between a rule's backendRefs by weight. A key still always reaches the same pod, and raising a
                            weight moves keys only towards that backend.
                          type: boolean
                        maxLoadPercent:
                          description: No pod is given more than this percentage of the mean requests in flight, such as 125. The overflow goes to
                            the key's next pod until the load falls. By default there is no bound.
                          type: integer
                          format: int32
                          minimum: 101
                          maximum: 2147483647
                    slowStart:
                      description: Lets a new pod warm up. Not for `ConsistentHash`, which maps each key to one pod.
                      type: object
                      required:
                        - window
                      properties:
                        window:
                          description: A new pod's weight rises from a tenth to full over this time, such as `1m`.
                          type: string
                          pattern: ^([0-9]{1,5}(h|m|s|ms)){1,4}$
                outlierDetection:
                  description: Stops using a pod that keeps failing, for longer each time. `{}` turns it on with the defaults.
                  type: object
                  properties:
                    consecutive5xx:
                      description: How many failures in a row eject a pod. Resets, timeouts and failed gRPC calls count, as 5xx responses do.
                        The default is 5.
                      type: integer
                      format: int32
                      minimum: 1
                      maximum: 2147483647
                    baseEjectionTime:
                      description: How long the first ejection lasts. The second lasts twice that, and so on up to ten times. The default is
                        `30s`.
                      type: string
                      pattern: ^([0-9]{1,5}(h|m|s|ms)){1,4}$
                    maxEjectionPercent:
                      description: The highest percentage of pods ejected at once, rounded down. The default is 50.
                      type: integer
                      format: int32
                      minimum: 1
                      maximum: 100
                healthCheck:
                  description: Each proxy replica sends each pod a GET at each interval, and stops using those that fail. A status from
                    200 to 399 passes. A server that speaks only gRPC is checked with `grpc.health.v1` instead, and
                    passes if it lacks that service.
                  type: object
                  properties:
                    path:
                      description: The path to request. The default is `/`.
                      type: string
                      maxLength: 1024
                      pattern: ^/[!"$-~]*$
                    host:
                      description: The `Host` to send, with a port if needed. The default is the hostname of the port's BackendTLSPolicy, or
                        else the pod's address and port.
                      type: string
                      maxLength: 259
                      pattern: ^([A-Za-z0-9_.-]+|\[[0-9A-Fa-f:.]+\])(:[0-9]{1,5})?$
                    grpc:
                      description: Always uses `grpc.health.v1`, and only `SERVING` passes. A port that requests reach in HTTP/1.1 and that
                        speaks no gRPC still gets the GET.
                      type: object
                      properties:
                        service:
                          description: The service to ask about. The default is the empty name, for the whole server.
                          type: string
                          maxLength: 1024
                    interval:
                      description: The time from one check to the next. The default is `5s`.
                      type: string
                      pattern: ^([0-9]{1,5}(h|m|s|ms)){1,4}$
                    timeout:
                      description: How long a check may take. The default is `2s`, or `interval` if that is shorter.
                      type: string
                      pattern: ^([0-9]{1,5}(h|m|s|ms)){1,4}$
                    unhealthyThreshold:
                      description: How many failures in a row take a pod out of use. The default is 3.
                      type: integer
                      format: int32
                      minimum: 1
                      maximum: 1000
                    healthyThreshold:
                      description: How many passes in a row bring it back. The default is 2.
                      type: integer
                      format: int32
                      minimum: 1
                      maximum: 1000
                circuitBreaker:
                  description: Caps the load on each Service. A request over the cap gets 503 at once, unless there is a `queue`.
                  type: object
                  properties:
                    maxInflightRequests:
                      description: The most requests in flight to the Service, over all its ports and routes, within `scope`. If omitted or 0,
                        the gateway-wide default applies, which is no limit unless configured.
                      type: integer
                      format: int32
                      minimum: 0
                      maximum: 2147483647
                    scope:
                      description: "`Replica`, the default, gives each proxy replica the whole limit. `Gateway` applies it to all of a
                        Gateway's replicas together."
                      type: string
                      enum:
                        - Replica
                        - Gateway
                    adaptive:
                      description: "Each replica finds the limit itself: as high as the Service can go before requests only wait longer inside
                        it. `maxInflightRequests`, if set, is its ceiling."
                      type: boolean
                    queue:
                      description: Lets a request at the limit wait for its turn before it gets the 503.
                      type: object
                      required:
                        - maxWait
                      properties:
                        maxWait:
                          description: The longest that a request waits, such as `250ms`, and at most `1h`. Under lasting overload the wait is
                            shorter.
                          type: string
                          pattern: ^([0-9]{1,5}(h|m|s|ms)){1,4}$
                        maxLength:
                          description: The most requests that wait, for each Service and replica. When the queue is full, the key with the most
                            waiting loses one. The default is 1024.
                          type: integer
                          format: int32
                          minimum: 1
                          maximum: 65536
                        fairBy:
                          description: Keys take turns, so that a client who floods the Service delays only itself. By default all requests have
                            the same key.
                          type: object
                          required:
                            - keyType
                          properties:
                            keyType:
                              description: What tells clients apart, as in `consistentHash`.
                              type: string
                              enum:
                                - SourceIP
                                - Header
                                - Hostname
                                - Cookie
                                - QueryParameter
                                - Path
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
                retryConstraint:
                  description: Caps the retries that each proxy replica sends to each Service, so that they cannot multiply an overload. A
                    retry is sent if `budget` or `minRetryRate` allows it. `{}` turns it on with the defaults.
                  type: object
                  properties:
                    budget:
                      description: Allows retries in proportion to requests.
                      type: object
                      properties:
                        percent:
                          description: The most retries for each 100 requests in `interval`. The default is 20.
                          type: integer
                          format: int32
                          minimum: 0
                          maximum: 100
                        interval:
                          description: How far back requests and retries count, from `1s` to `1h`. The default is `10s`.
                          type: string
                          pattern: ^([0-9]{1,5}(h|m|s|ms)){1,4}$
                    minRetryRate:
                      description: Allows some retries however few requests there are.
                      type: object
                      properties:
                        count:
                          description: How many retries are always allowed in `interval`. The default is 10.
                          type: integer
                          format: int32
                          minimum: 1
                          maximum: 1000000
                        interval:
                          description: The time that `count` applies to, at most `1h`. The default is `1s`.
                          type: string
                          pattern: ^([0-9]{1,5}(h|m|s|ms)){1,4}$
            status:
              description: The policy's state. Plimsoll writes it.
              type: object
              properties:
                targets:
                  description: The targets' names, for `kubectl get`.
                  type: string
                strategy:
                  description: The load-balancing strategy, for `kubectl get`.
                  type: string
                conditions:
                  description: "Always four. `Accepted`: the policy is valid and in force on at least one Service. `Conflicted`: another
                    policy won one of its Services. `Invalid`: it breaks a rule, and has no effect. `TargetNotFound`:
                    one of its Services does not exist."
                  type: array
                  maxItems: 8
                  x-kubernetes-list-type: map
                  x-kubernetes-list-map-keys:
                    - type
                  items:
                    type: object
                    required:
                      - type
                      - status
                      - reason
                      - message
                      - lastTransitionTime
                    properties:
                      type:
                        description: What the condition is about.
                        type: string
                        maxLength: 316
                      status:
                        description: Whether the condition is true.
                        type: string
                        enum:
                          - "True"
                          - "False"
                          - Unknown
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
                ancestors:
                  description: The result for each target, in Gateway API's policy format.
                  type: array
                  maxItems: 16
                  x-kubernetes-list-type: atomic
                  items:
                    type: object
                    required:
                      - ancestorRef
                      - controllerName
                      - conditions
                    properties:
                      ancestorRef:
                        description: The target.
                        type: object
                        required:
                          - name
                        properties:
                          group:
                            description: Its API group.
                            type: string
                          kind:
                            description: Its kind.
                            type: string
                          namespace:
                            description: Its namespace.
                            type: string
                          name:
                            description: Its name.
                            type: string
                          sectionName:
                            description: A part of it. Plimsoll sets none.
                            type: string
                          port:
                            description: A port of it. Plimsoll sets none.
                            type: integer
                            format: int32
                      controllerName:
                        description: The controller that wrote this entry.
                        type: string
                      conditions:
                        description: Whether the policy is in force on this target.
                        type: array
                        maxItems: 8
                        x-kubernetes-list-type: map
                        x-kubernetes-list-map-keys:
                          - type
                        items:
                          type: object
                          required:
                            - type
                            - status
                            - reason
                            - message
                            - lastTransitionTime
                          properties:
                            type:
                              description: What the condition is about.
                              type: string
                              maxLength: 316
                            status:
                              description: Whether the condition is true.
                              type: string
                              enum:
                                - "True"
                                - "False"
                                - Unknown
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
