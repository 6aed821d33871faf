# The tenant comes from a verified token. Each has its own rate, takes turns in the queue, and keeps its pod.
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata: { name: billing, namespace: nantian-demo }
spec:
  parentRefs: [{ name: public-gateway }]
  rules:
    - matches: [{ path: { type: PathPrefix, value: /billing } }]
      filters: [{ type: ExtensionRef, extensionRef: { group: plimsoll.dev, kind: RouteFilter, name: tenant } }]
      backendRefs: [{ name: billing-service, port: 8080 }]
---
apiVersion: plimsoll.dev/v1alpha1
kind: RouteFilter
metadata: { name: tenant, namespace: nantian-demo }
spec:
  jwt:
    issuer: https://login.example.com
    audiences: [billing]
    jwks: { configMapRef: { name: demo-keys } } # or your provider's: { uri: "https://..." }
    claimsToHeaders: [{ claim: tenant, header: x-tenant-id }] # a client's own x-tenant-id is removed
  rateLimit: { requests: 60, per: 1m, by: { keyType: Header, headerName: x-tenant-id } }
---
apiVersion: gateway.networking.k8s.io/v1alpha2
kind: BackendLBPolicy
metadata: { name: billing, namespace: nantian-demo }
spec:
  targetRefs: [{ group: "", kind: Service, name: billing-service }]
  loadBalancing: { type: ConsistentHash, consistentHash: { keyType: Header, headerName: x-tenant-id } }
  circuitBreaker:
    maxInflightRequests: 8
    queue: { maxWait: 10s, fairBy: { keyType: Header, headerName: x-tenant-id } }
---
# This key verifies the tokens in local/tokens/, which anyone can read. Use your own.
apiVersion: v1
kind: ConfigMap
metadata: { name: demo-keys, namespace: nantian-demo }
data:
  jwks.json: '{ "keys": [{ "kty": "OKP", "crv": "Ed25519", "x": "YjMf8_jJKZPADNehJBuwX0XdrYVfL2IUE7rxAaGvjis" }] }'
