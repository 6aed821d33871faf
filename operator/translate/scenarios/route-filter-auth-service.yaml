# An auth service in another namespace needs a grant to the kind RouteFilter of the group plimsoll.dev. Its policies
# apply as to any backend.
apiVersion: gateway.networking.k8s.io/v1
kind: Gateway
metadata: { name: public, namespace: shop }
spec:
  gatewayClassName: plimsoll
  listeners: [ { name: http, protocol: HTTP, port: 80 } ]
---
apiVersion: v1
kind: Service
metadata: { name: orders, namespace: shop }
spec:
  ports: [ { name: http, port: 8080 } ]
---
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata: { name: orders, namespace: shop }
spec:
  parentRefs: [ { name: public } ]
  rules:
    - backendRefs: [ { name: orders, port: 8080 } ]
      filters:
        - { type: ExtensionRef, extensionRef: { group: plimsoll.dev, kind: RouteFilter, name: granted } }
    - backendRefs: [ { name: orders, port: 8080 } ]
      filters:
        - { type: ExtensionRef, extensionRef: { group: plimsoll.dev, kind: RouteFilter, name: denied } }
---
apiVersion: plimsoll.dev/v1alpha1
kind: RouteFilter
metadata: { name: granted, namespace: shop }
spec:
  externalAuth: { protocol: GRPC, backendRef: { namespace: auth, name: login, port: 8080 } }
---
apiVersion: plimsoll.dev/v1alpha1
kind: RouteFilter
metadata: { name: denied, namespace: shop }
spec:
  externalAuth: { protocol: GRPC, backendRef: { namespace: auth, name: admin, port: 8080 } }
---
apiVersion: v1
kind: Service
metadata: { name: login, namespace: auth }
spec:
  ports: [ { name: http, port: 8080 } ]
---
apiVersion: v1
kind: Service
metadata: { name: admin, namespace: auth }
spec:
  ports: [ { name: http, port: 8080 } ]
---
apiVersion: gateway.networking.k8s.io/v1
kind: ReferenceGrant
metadata: { name: login, namespace: auth }
spec:
  from: [ { group: plimsoll.dev, kind: RouteFilter, namespace: shop } ]
  to: [ { group: '', kind: Service, name: login } ]
---
apiVersion: gateway.networking.k8s.io/v1
kind: ReferenceGrant
metadata: { name: others, namespace: auth }
spec:
  from:
    - { group: gateway.networking.k8s.io, kind: HTTPRoute, namespace: shop }
    - { group: gateway.networking.k8s.io, kind: RouteFilter, namespace: shop }
  to: [ { group: '', kind: Service } ]
---
apiVersion: gateway.networking.k8s.io/v1
kind: BackendTLSPolicy
metadata: { name: login, namespace: auth }
spec:
  targetRefs: [ { group: '', kind: Service, name: login } ]
  validation: { hostname: login.example.com, wellKnownCACertificates: System }
---
apiVersion: gateway.networking.k8s.io/v1alpha2
kind: BackendLBPolicy
metadata: { name: login, namespace: auth }
spec:
  targetRefs: [ { kind: Service, name: login } ]
  loadBalancing: { type: LeastRequest }
