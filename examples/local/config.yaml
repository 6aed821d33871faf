# The proxy's settings under `npm start`. In a cluster, a proxy has its node's zone.
dataplane:
  config:
    zone: west
    request_id: true
