# Each request goes to the pod with the fewest in flight, which suits requests of uneven cost.
apiVersion: gateway.networking.k8s.io/v1alpha2
kind: BackendLBPolicy
metadata:
  name: least-req-lb
  namespace: nantian-demo
spec:
  targetRefs:
    - { group: "", kind: Service, name: slow-backend }
  loadBalancing:
    type: LeastRequest
