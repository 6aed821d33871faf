# At most two reports run at once. A third gets 503 straight away, rather than waiting in a queue.
apiVersion: gateway.networking.k8s.io/v1alpha2
kind: BackendLBPolicy
metadata:
  name: reports-limit
  namespace: nantian-demo
spec:
  targetRefs:
    - { group: "", kind: Service, name: reports-service }
  circuitBreaker:
    maxInflightRequests: 2
