# The source of truth for GatewayParameters, except for `spec.config`. After an edit, run `npm run generate`.
# `spec` has the shape of the chart's `dataplane` values. It has no defaults: what is left out is the release's.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: gatewayparameters.plimsoll.dev
spec:
  group: plimsoll.dev
  scope: Namespaced
  names:
    kind: GatewayParameters
    listKind: GatewayParametersList
    plural: gatewayparameters
    singular: gatewayparameters
    shortNames: [gwparams]
    categories: [gateway-api]
  versions:
    - name: v1alpha1
      served: true
      storage: true
      subresources:
        status: {}
      additionalPrinterColumns:
        - { name: Accepted, type: string, jsonPath: '.status.conditions[?(@.type=="Accepted")].status' }
        - { name: Age, type: date, jsonPath: .metadata.creationTimestamp }
      schema:
        openAPIV3Schema:
          description: >-
            Overrides the release's `dataplane` values for each Gateway of this namespace that names it in
            `spec.infrastructure.parametersRef`.
          type: object
          required: [spec]
          properties:
            apiVersion: { type: string }
            kind: { type: string }
            metadata: { type: object }
            status:
              description: The state of the parameters. Plimsoll writes it.
              type: object
              properties:
                conditions:
                  description: >-
                    Always two. `Accepted`: the parameters are valid. `ResolvedRefs` is true, since they refer to
                    nothing. Whether they could be applied is in each Gateway's `Programmed`.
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
            spec:
              description: >-
                Merged into the release's values as Helm merges a values file: maps key by key, while a list or a single
                value replaces the release's, and `null` removes it.
              type: object
              properties:
                replicas:
                  description: The number of proxies. Not enforced under an autoscaler, or when `null`.
                  type: integer
                  nullable: true
                  minimum: 0
                  maximum: 2147483647
                autoscaling:
                  description: A HorizontalPodAutoscaler for the proxies.
                  type: object
                  properties:
                    enabled:
                      description: Whether there is one. The other fields apply only then.
                      type: boolean
                    minReplicas:
                      description: The fewest proxies.
                      type: integer
                      minimum: 1
                      maximum: 2147483647
                    maxReplicas:
                      description: The most proxies.
                      type: integer
                      minimum: 1
                      maximum: 2147483647
                    targetCPUUtilizationPercentage:
                      description: The CPU use to aim for, as a percentage of the CPU request.
                      type: integer
                      minimum: 1
                      maximum: 2147483647
                podDisruptionBudget:
                  description: A PodDisruptionBudget for the proxies.
                  type: object
                  properties:
                    enabled:
                      description: Whether there is one.
                      type: boolean
                    maxUnavailable:
                      description: How many proxies may be evicted at once, as a number or a percentage such as `25%`.
                      anyOf: [{ type: integer }, { type: string }]
                      x-kubernetes-int-or-string: true
                service:
                  description: The Service in front of the proxies. Its ports are the Gateway's listeners'.
                  type: object
                  properties:
                    type:
                      description: As in a Service.
                      type: string
                      enum: [LoadBalancer, NodePort, ClusterIP]
                    externalTrafficPolicy:
                      description: '`Local` keeps the client''s address. Not used with `ClusterIP`.'
                      type: string
                      enum: [Local, Cluster]
                    labels:
                      description: Labels of the Service. The Gateway's `spec.infrastructure.labels` override them.
                      type: object
                      nullable: true
                      additionalProperties: &text { type: string, nullable: true }
                    annotations:
                      description: >-
                        Annotations of the Service, as for a cloud's load balancer. The Gateway's
                        `spec.infrastructure.annotations` override them.
                      type: object
                      nullable: true
                      additionalProperties: *text
                    loadBalancerClass:
                      description: >-
                        As in a Service; `""` is the cluster's default. Kubernetes refuses to change it on an existing
                        load balancer.
                      type: string
                      maxLength: 317
                    loadBalancerSourceRanges:
                      description: The CIDRs that the load balancer admits; `[]` admits all. Only for `LoadBalancer`.
                      type: array
                      items: { type: string }
                    ipFamilyPolicy:
                      description: As in a Service; `""` is the cluster's default.
                      type: string
                      enum: ['', SingleStack, PreferDualStack, RequireDualStack]
                resources:
                  description: The proxy container's resources. Its heap and default number of workers follow the limits.
                  type: object
                  nullable: true
                  properties:
                    requests:
                      description: 'Quantities by resource, such as `cpu: 500m`.'
                      type: object
                      nullable: true
                      # It has no type, because a quantity may be text or any number, such as 0.5.
                      additionalProperties: &quantity { x-kubernetes-preserve-unknown-fields: true, nullable: true }
                    limits:
                      description: 'Quantities by resource, such as `memory: 1Gi`.'
                      type: object
                      nullable: true
                      additionalProperties: *quantity
                nodeSelector:
                  description: As in a pod.
                  type: object
                  nullable: true
                  additionalProperties: *text
                tolerations:
                  description: As in a pod.
                  type: array
                  items:
                    type: object
                    properties:
                      key: { type: string }
                      operator: { type: string, enum: ['', Equal, Exists] }
                      value: { type: string }
                      effect: { type: string, enum: ['', NoSchedule, PreferNoSchedule, NoExecute] }
                      tolerationSeconds: { type: integer }
                affinity:
                  description: As in a pod.
                  type: object
                  nullable: true
                  properties:
                    nodeAffinity:
                      type: object
                      nullable: true
                      properties:
                        requiredDuringSchedulingIgnoredDuringExecution:
                          type: object
                          required: [nodeSelectorTerms]
                          properties:
                            nodeSelectorTerms:
                              type: array
                              minItems: 1
                              items: &nodeTerm
                                type: object
                                properties:
                                  matchExpressions: &nodeRequirements
                                    type: array
                                    items:
                                      type: object
                                      required: [key, operator]
                                      properties:
                                        key: { type: string }
                                        operator: { type: string, enum: [In, NotIn, Exists, DoesNotExist, Gt, Lt] }
                                        values: &texts { type: array, items: { type: string } }
                                  matchFields: *nodeRequirements
                        preferredDuringSchedulingIgnoredDuringExecution:
                          type: array
                          items:
                            type: object
                            required: [weight, preference]
                            properties:
                              weight: &weight { type: integer, minimum: 1, maximum: 100 }
                              preference: *nodeTerm
                    podAffinity: &podAffinity
                      type: object
                      nullable: true
                      properties:
                        requiredDuringSchedulingIgnoredDuringExecution:
                          type: array
                          items: &podTerm
                            type: object
                            required: [topologyKey]
                            properties:
                              topologyKey: { type: string, minLength: 1 }
                              labelSelector: &selector
                                type: object
                                properties:
                                  matchLabels: { type: object, additionalProperties: { type: string } }
                                  matchExpressions:
                                    type: array
                                    items:
                                      type: object
                                      required: [key, operator]
                                      properties:
                                        key: { type: string }
                                        operator: { type: string, enum: [In, NotIn, Exists, DoesNotExist] }
                                        values: *texts
                              namespaceSelector: *selector
                              namespaces: *texts
                              matchLabelKeys: *texts
                              mismatchLabelKeys: *texts
                        preferredDuringSchedulingIgnoredDuringExecution:
                          type: array
                          items:
                            type: object
                            required: [weight, podAffinityTerm]
                            properties:
                              weight: *weight
                              podAffinityTerm: *podTerm
                    podAntiAffinity: *podAffinity
                topologySpreadConstraints:
                  description: As in a pod. A constraint without `labelSelector` selects the pods of the same Gateway.
                  type: array
                  items:
                    type: object
                    required: [maxSkew, topologyKey, whenUnsatisfiable]
                    properties:
                      maxSkew: &count { type: integer, minimum: 1, maximum: 2147483647 }
                      topologyKey: { type: string, minLength: 1 }
                      whenUnsatisfiable: { type: string, enum: [DoNotSchedule, ScheduleAnyway] }
                      labelSelector: *selector
                      matchLabelKeys: *texts
                      minDomains: *count
                      nodeAffinityPolicy: &inclusion { type: string, enum: [Honor, Ignore] }
                      nodeTaintsPolicy: *inclusion
                podLabels:
                  description: Labels of the pods. Those by which the operator selects its pods are refused.
                  type: object
                  nullable: true
                  additionalProperties: *text
                podAnnotations:
                  description: >-
                    Annotations of the pods. Those known to set a pod's security settings, images, volumes or
                    environment are refused.
                  type: object
                  nullable: true
                  additionalProperties: *text
                # The rest of this file is generated from the settings that the chart's schema marks x-per-gateway.
                config:
                  description: The proxy's config. A change replaces the pods.
                  type: object
                  properties:
                    workers:
                      description: The number of worker threads. The default is the CPUs that the proxy may use, at most 4
                        without a CPU limit.
                      type: integer
                      minimum: 1
                      maximum: 256
                    circuit_breaker:
                      description: The circuit breaker of a Service whose policy sets none.
                      type: object
                      properties:
                        max_inflight_requests:
                          description: The limit for each Service. 0 is no limit.
                          type: integer
                          minimum: 0
                          maximum: 2147483647
                    rate_limit:
                      description: "The Valkey or Redis that keeps the counts of rate limits with `scope: Gateway`."
                      type: object
                      properties:
                        url:
                          description: "`redis://[USER@]HOST[:PORT][/DB]`, or `rediss://` for TLS. It may hold no password.
                            The release's password and CA are used only with the release's URL."
                          type: string
                          maxLength: 512
                          pattern: ^((redis|valkey)s?://([-._~a-zA-Z0-9]+@)?([-._a-zA-Z0-9]+|\[[0-9a-fA-F:.]+\])(:([1-9][0-9]{0,3}|[1-5][0-9]{4}|6[0-4][0-9]{3}|65[0-4][0-9]{2}|655[0-2][0-9]|6553[0-5]))?(/[0-9]{0,5})?)?$
                        timeout_ms:
                          description: How long a request waits for the store before its replica limits by itself.
                          type: integer
                          minimum: 1
                          maximum: 60000
                    trusted_proxies:
                      description: CIDRs of the peers whose `X-Forwarded-*` headers are trusted.
                      type: array
                      items:
                        type: string
                        pattern: ^([0-9]{1,3}(\.[0-9]{1,3}){3}|[0-9a-fA-F.]*:[0-9a-fA-F:.]+)(/[0-9]{1,3})?$
                    transport:
                      description: "`direct` makes the system calls for plain TCP itself. `node` uses Node's sockets."
                      enum:
                        - direct
                        - node
                      type: string
                    proxy_protocol:
                      description: Whether trusted proxies may name the client in a PROXY protocol header. `true` needs
                        `trusted_proxies` beside it.
                      type: boolean
                    access_log:
                      description: Whether each request and stream is logged.
                      type: boolean
                    access_log_headers:
                      description: The headers that the access log shows. Those that carry credentials or sessions are refused.
                      type: object
                      properties:
                        request:
                          description: Names of request headers, logged as `requestHeaders`.
                          type: array
                          maxItems: 16
                          items:
                            description: a header's name such as user-agent
                            type: string
                            pattern: ^[-_.a-zA-Z0-9]{1,128}$
                        response:
                          description: Names of response headers, logged as `responseHeaders`.
                          type: array
                          maxItems: 16
                          items:
                            description: a header's name such as user-agent
                            type: string
                            pattern: ^[-_.a-zA-Z0-9]{1,128}$
                    request_id:
                      description: "Whether each request has an `x-request-id`: a trusted proxy's, or else a new one."
                      type: boolean
                    tracing:
                      description: OpenTelemetry tracing. It is on if the release sets an endpoint.
                      type: object
                      properties:
                        sample_ratio:
                          description: The share of requests that are traced, of those for which no trusted proxy has decided.
                          type: number
                          minimum: 0
                          maximum: 1
                    zone:
                      description: The zone that every proxy counts as in. The default is its node's.
                      type: string
                    request_metrics:
                      description: Whether requests and streams are counted in the metrics.
                      type: boolean
                    shutdown:
                      description: How a proxy stops. The pod's termination grace period follows from it.
                      type: object
                      properties:
                        delay_seconds:
                          description: How long a stopping proxy still accepts connections.
                          type: integer
                          minimum: 0
                          maximum: 86400
                        drain_seconds:
                          description: How long it then waits for the requests in flight.
                          type: integer
                          minimum: 0
                          maximum: 86400
                    log_level:
                      description: The least severe messages that are logged.
                      enum:
                        - debug
                        - info
                        - warn
                        - error
                        - silent
                      type: string
