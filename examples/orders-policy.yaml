# All three features at once. A client's first request is placed by its tenant; from then on its cookie decides.
apiVersion: gateway.networking.k8s.io/v1alpha2
kind: BackendLBPolicy
metadata:
  name: orders-lb-policy
  namespace: nantian-demo
spec:
  targetRefs:
    - { group: "", kind: Service, name: orders-service }
  session_persistence:
    sessionName: orders-session
    type: Cookie
    absoluteTimeout: 30m # however busy the session is
    idleTimeout: 10m # without a request
    cookie:
      lifetimeType: Session # the browser drops it on closing
  loadBalancing:
    type: ConsistentHash
    consistentHash:
      keyType: Header
      headerName: x-tenant-id
  circuitBreaker:
    maxInflightRequests: 200 # for each proxy replica; the next request gets 503
