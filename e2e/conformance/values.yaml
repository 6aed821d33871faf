# The suite makes some ninety Gateways, so each gets one small proxy that leaves at once.
operator:
  replicas: 1
dataplane:
  replicas: 1
  service: { type: ClusterIP }
  resources:
    requests: { cpu: 10m, memory: 64Mi }
  config:
    workers: 1
    shutdown: { delay_seconds: 0, drain_seconds: 1 }
