# A RouteFilter that is missing, invalid or unresolved is not sent, and the proxy answers 500 for a rule that names it.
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
        - { type: ExtensionRef, extensionRef: { group: plimsoll.dev, kind: RouteFilter, name: missing } }
    - backendRefs: [ { name: orders, port: 8080 } ]
      filters:
        - { type: ExtensionRef, extensionRef: { group: plimsoll.dev, kind: RouteFilter, name: invalid } }
    - backendRefs: [ { name: orders, port: 8080 } ]
      filters:
        - { type: ExtensionRef, extensionRef: { group: plimsoll.dev, kind: RouteFilter, name: keyless } }
    - backendRefs: [ { name: orders, port: 8080 } ]
      filters:
        - { type: ExtensionRef, extensionRef: { group: plimsoll.io, kind: RouteFilter, name: invalid } }
---
apiVersion: plimsoll.dev/v1alpha1
kind: RouteFilter
metadata: { name: invalid, namespace: shop }
spec:
  maxRequestBodySize: 10m
---
apiVersion: plimsoll.dev/v1alpha1
kind: RouteFilter
metadata: { name: keyless, namespace: shop }
spec:
  jwt: { jwks: { configMapRef: { name: keys } } }
