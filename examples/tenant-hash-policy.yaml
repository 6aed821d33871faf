# A tenant always reaches the same pod, through any proxy. When a pod goes, only its own tenants move.
apiVersion: gateway.networking.k8s.io/v1alpha2
kind: BackendLBPolicy
metadata:
  name: tenant-hash
  namespace: nantian-demo
spec:
  targetRefs:
    - { group: "", kind: Service, name: tenant-service }
  loadBalancing:
    type: ConsistentHash
    consistentHash:
      keyType: Header
      headerName: x-tenant-id
