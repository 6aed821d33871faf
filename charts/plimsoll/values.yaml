# Replaces the release's name in the names of its objects.
fullnameOverride: ''
# Added to each object of the release.
commonLabels: {}
# Helm passes these to every subchart. Plimsoll reads none.
global: {}

# One image holds both the operator and the proxy.
image:
  # Default: the image that was published with this chart. The chart in the source tree has none, so set yours.
  repository: ''
  # Default: the published image's digest, or the chart's appVersion for any other repository.
  tag: ''
  # `sha256:…`. Takes precedence over the tag.
  digest: ''
  pullPolicy: IfNotPresent
# `- name: …`. Each Secret must exist in the release's namespace and in every Gateway's.
imagePullSecrets: []

crds:
  # Install and upgrade Plimsoll's own CRDs. They are never removed.
  install: true

rbac:
  # Let Kubernetes' role view read objects of Plimsoll's own kinds, and its roles edit and admin change them.
  aggregateRoles: true

certificates:
  # true, false, or auto: use cert-manager if the cluster has it. Without it the operator issues its own.
  certManager: auto
  # How long a new CA is published before it is relied on. Kubelets take a minute or two to deliver it to the proxies.
  trustDelaySeconds: 600

operator:
  replicas: 2
  # debug, info, warn, error or silent.
  logLevel: info
  # For an API server that cannot reach pods, as on EKS with another CNI. Each replica then needs a node of its own.
  hostNetwork: false
  # Where the pods listen. With hostNetwork, these must be free on the nodes. The Service's ports do not change.
  ports: { webhook: 9443, snapshots: 9444, metrics: 19090 }
  # The heap size is derived from the memory limit.
  resources:
    requests: { cpu: 50m, memory: 192Mi }
    limits: { memory: 1Gi }
  podDisruptionBudget:
    enabled: true
    maxUnavailable: 1
  podLabels: {}
  podAnnotations: {}
  podSecurityContext:
    runAsNonRoot: true
    seccompProfile: { type: RuntimeDefault }
  securityContext:
    allowPrivilegeEscalation: false
    readOnlyRootFilesystem: true
    capabilities: { drop: [ALL] }
  priorityClassName: ''
  nodeSelector: {}
  tolerations: []
  affinity: {}
  # Default: spread over nodes and zones where possible. A constraint without labelSelector selects these pods.
  topologySpreadConstraints:
    - { maxSkew: 1, topologyKey: kubernetes.io/hostname, whenUnsatisfiable: ScheduleAnyway }
    - { maxSkew: 1, topologyKey: topology.kubernetes.io/zone, whenUnsatisfiable: ScheduleAnyway }
  extraEnv: []
  extraVolumes: []
  extraVolumeMounts: []

# The proxies. Each Gateway gets its own, in its namespace. GatewayParameters override most of this for one Gateway.
dataplane:
  # Not enforced while a HorizontalPodAutoscaler targets the Deployment, or when null.
  replicas: 2
  autoscaling:
    enabled: false
    minReplicas: 2
    maxReplicas: 10
    # A percentage of the CPU request.
    targetCPUUtilizationPercentage: 80
  podDisruptionBudget:
    enabled: true
    maxUnavailable: 1
  service:
    # LoadBalancer, NodePort or ClusterIP.
    type: LoadBalancer
    # Local keeps the client's address, which SourceIP hashing and X-Forwarded-For depend on.
    externalTrafficPolicy: Local
    labels: {}
    annotations: {}
    loadBalancerClass: ''
    loadBalancerSourceRanges: []
    # SingleStack, PreferDualStack or RequireDualStack. Default: the cluster's.
    ipFamilyPolicy: ''

  # The key that signs session cookies: 32 characters or more, as `openssl rand -hex 32` prints. Set one source at most.
  # With none, the operator generates a key and keeps it in a Secret that outlives the release.
  sessionPersistence:
    # The key itself.
    sharedSecret: ''
    # A Secret in the release's namespace, with the key in its entry `key`.
    existingSecret: ''
    # A path in the proxies' pods, mounted by extraVolumes and extraVolumeMounts.
    sharedSecretFile: ''

  rateLimit:
    # For config.rate_limit.url: a Secret in the release's namespace, with the entry `password`, `ca.crt` or both.
    existingSecret: ''

  # The proxy's config file. A change rolls the pods.
  config:
    # Default: the CPUs that it may use, at most 4 without a CPU limit.
    # workers: 2
    # Default: direct, which makes the system calls for plain TCP itself. Node's sockets take more CPU time.
    # transport: node
    # Default: the label topology.kubernetes.io/zone of each proxy's node. If set, every proxy counts as in this zone.
    # zone: eu-west-1a
    # The same as sharedSecretFile.
    # session_persistence: { secret_key_file: /etc/session-secret/key }
    circuit_breaker:
      # The limit per Service where no policy sets one. 0: none.
      max_inflight_requests: 0
    # The Valkey or Redis for rate limits with `scope: Gateway`. rediss:// is TLS. The password goes in rateLimit above.
    # rate_limit: { url: 'rediss://valkey.plimsoll-system.svc:6379', timeout_ms: 250 }
    # CIDRs of peers whose X-Forwarded-* headers are trusted.
    trusted_proxies: []
    # Whether those peers may name the client in a PROXY protocol header, as cloud load balancers can.
    proxy_protocol: false
    # The names that ExternalName Services and FQDN EndpointSlices may point to, such as "*.example.com".
    external_names: []
    # admin: { address: 127.0.0.1 }
    shutdown:
      # A stopping pod still accepts connections for this long, until nodes and load balancers have dropped it.
      delay_seconds: 5
      # It then waits this long for the requests in flight.
      drain_seconds: 25
    log_level: info
    # A line of JSON on standard output for each request and stream.
    access_log: false
    # Headers for those lines. Those that carry credentials or sessions are refused.
    # access_log_headers: { request: [user-agent, referer], response: [content-type] }
    # Whether each request has an x-request-id: a trusted proxy's, or else a new one.
    request_id: false
    # The base URL of an OTLP/HTTP collector, and the share of requests to trace.
    # tracing: { endpoint: 'http://collector.monitoring.svc:4318', sample_ratio: 0.01 }
    # Whether requests and streams are counted in the metrics.
    request_metrics: true

  # The heap size is derived from the memory limit.
  resources:
    requests: { cpu: 50m, memory: 128Mi }
    limits: { memory: 1Gi }
  podLabels: {}
  podAnnotations: {}
  podSecurityContext:
    runAsNonRoot: true
    seccompProfile: { type: RuntimeDefault }
  securityContext:
    allowPrivilegeEscalation: false
    readOnlyRootFilesystem: true
    capabilities: { drop: [ALL] }
  priorityClassName: ''
  nodeSelector: {}
  tolerations: []
  affinity: {}
  # A constraint without labelSelector selects the pods of the same Gateway.
  topologySpreadConstraints:
    - { maxSkew: 1, topologyKey: kubernetes.io/hostname, whenUnsatisfiable: ScheduleAnyway }
    - { maxSkew: 1, topologyKey: topology.kubernetes.io/zone, whenUnsatisfiable: ScheduleAnyway }
  extraEnv: []
  extraVolumes: []
  extraVolumeMounts: []

# Limits who reaches the operator: anyone may call its webhook, and only proxies may get snapshots.
networkPolicy:
  enabled: false
  # NetworkPolicy peers that may scrape its metrics. Default: anyone.
  metricsFrom: []

# For the Prometheus Operator: a ServiceMonitor for the operator and a PodMonitor for the proxies.
serviceMonitor:
  enabled: false
  labels: {}
  interval: 30s

# Alert rules for the Prometheus Operator. They expect the labels that the monitors above add.
prometheusRule:
  enabled: false
  labels: {}
  # Names of alerts to leave out.
  disabledAlerts: []

# A dashboard in a ConfigMap, which Grafana's sidecar finds by its labels.
grafanaDashboard:
  enabled: false
  labels: { grafana_dashboard: '1' }
  # Default: the release's.
  namespace: ''
